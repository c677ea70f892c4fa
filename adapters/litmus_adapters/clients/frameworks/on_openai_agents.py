"""A conversation with an agent of the OpenAI Agents SDK, and its session."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agents import Agent, Runner, SQLiteSession, function_tool
from agents.memory import OpenAIResponsesCompactionSession

from .serving import Json, make

_CHARACTERS_A_TOKEN = 4


def default_agent(model: str, tools: list[Any], store: Any, limit: int | None, **more: Any) -> Any:
    def is_full(context: Json) -> bool:
        tokens = len(json.dumps(context["session_items"], default=str)) // _CHARACTERS_A_TOKEN
        return limit is not None and tokens > limit

    session = OpenAIResponsesCompactionSession(
        store.session_id, store, model=model, should_trigger_compaction=is_full, **more
    )
    return Agent(name="Assistant", model=model, tools=tools), session


class FrameworkAgent:
    async def start(self, orders: Json, tools: list[Callable[..., str]]) -> None:
        store = SQLiteSession(orders["id"], Path.home() / "sessions.db")
        offered = {"model": orders["model"], "limit": orders["limit"], "store": store}
        made = await make(orders, default_agent, tools=list(map(function_tool, tools)), **offered)
        self._agent, self._session = made if isinstance(made, tuple) else (made, store)

    async def say(self, text: str) -> str:
        result = await Runner.run(self._agent, text, session=self._session)
        return str(result.final_output)

    async def compact(self) -> None:
        await self._session.run_compaction({"force": True})
