"""A conversation with a LangChain agent: any graph whose state has `messages`."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain.chat_models import init_chat_model
from langchain_core.tools import tool

from .serving import Json, make


def default_agent(model: Any, tools: list[Any], limit: int | None, **middleware: Any) -> Any:
    if limit:
        middleware.setdefault("trigger", ("tokens", limit))
    return create_agent(model, tools, middleware=[SummarizationMiddleware(model, **middleware)])


class FrameworkAgent:
    async def start(self, orders: Json, tools: list[Callable[..., str]]) -> None:
        model = init_chat_model(orders["model"], model_provider="openai")
        offered = {"model": model, "tools": list(map(tool, tools)), "limit": orders["limit"]}
        self._agent = await make(orders, default_agent, **offered)
        self._thread = {"configurable": {"thread_id": orders["id"]}}
        self._state: Json = {"messages": []}

    async def say(self, text: str) -> str:
        # An agent without a checkpointer is handed back the state that it last returned.
        kept = {"messages": []} if getattr(self._agent, "checkpointer", None) else self._state
        given = kept | {"messages": [*kept["messages"], {"role": "user", "content": text}]}
        # Not `ainvoke`: middleware and checkpointers may have only their plain methods.
        self._state = await asyncio.to_thread(self._agent.invoke, given, self._thread)
        return str(self._state["messages"][-1].text)

    async def compact(self) -> None:
        raise NotImplementedError("LangChain has no call that compacts")
