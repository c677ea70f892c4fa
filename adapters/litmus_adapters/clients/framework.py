"""Agents that are built on a framework. The user's interpreter runs `frameworks/`, as a child."""

import json
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from litmus_adapters.clients import executables
from litmus_adapters.clients.base import NO_TOOLS, ONLY_READERS, Client, is_inside, split_config
from litmus_adapters.clients.child import Json
from litmus_adapters.errors import ClientError, TurnFailed
from litmus_conversation.clients import LANGCHAIN, OPENAI_AGENTS

_PROGRAM = Path(__file__).parent / "frameworks" / "__main__.py"
_LOW_LIMIT = 12_000


class Framework(Client):
    """`--client-config agent=MODULE:FUNCTION` names the factory. Other settings are given to it."""

    #: The module of `frameworks/` that knows this framework.
    module: ClassVar[str]

    command = "python"
    registry = "pypi"
    default_model = "gpt-5.5"
    default_base_url = "https://api.openai.com/v1"
    key_variable = "OPENAI_API_KEY"

    _tools_allowed = False

    @classmethod
    def find_version(cls, binary: Path) -> str | None:
        source = f"import importlib.metadata as m; print(m.version({cls.package!r}))"
        return executables.version_in(
            executables.printed(binary, ("-c", source), cls.home_environment)
        )

    def adapter_settings(self) -> Mapping[str, str]:
        settings = {} if "agent" in self.launch.config else self.default_options()
        if self.launch.low_limit:
            settings["limit"] = str(_LOW_LIMIT)
        return settings

    def default_options(self) -> dict[str, str]:
        """The settings of the default agent."""
        return {}

    def start(self) -> None:
        launch = self.launch
        self.session = self.session or str(uuid.uuid4())
        variables, options = split_config(self.all_settings())
        limit = options.pop("limit", "").strip()
        if limit not in ("", "None", "null") and not limit.isdecimal():
            raise ClientError(f"the client's limit={limit} is not a number of tokens such as 12000")
        orders = {
            "id": self.session,
            "project": str(Path.cwd()),
            "factory": options.pop("agent", None),
            "model": launch.model,
            "limit": int(limit) if limit.isdecimal() else None,
            "options": options,
        }
        environment = {"OPENAI_AGENTS_DISABLE_TRACING": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        for provider in ("ANTHROPIC", "OPENAI"):  # for a factory that makes its own model
            environment[f"{provider}_BASE_URL"] = launch.base_url or ""
            environment[f"{provider}_API_KEY"] = launch.api_key or ""
        self.spawn([str(_PROGRAM), self.module, json.dumps(orders)], environment | variables)
        self.wait(lambda message: message.get("event") == "ready", "making its agent")

    def say(self, text: str, *, tools: bool) -> None:
        self._tools_allowed = tools
        self._order({"say": text}, "the turn")

    def compact(self) -> None:
        self._order({"compact": True}, "the compaction")

    def _order(self, order: Json, what: str) -> None:
        self.child.send(order)
        ended = self.wait(self._is_end, what)
        if ended["event"] == "failed":
            raise TurnFailed(f"{what} failed: {ended['text'][:400]}")

    def _is_end(self, message: Json) -> bool:
        if message.get("event") == "tool":
            self.child.send({"refusal": self._refusal(message)})
        return message.get("event") in ("done", "failed")

    def _refusal(self, use: Json) -> str | None:
        if not self._tools_allowed:
            return NO_TOOLS
        if "path" in use:
            inside = is_inside(self.launch.workspace, use["path"])
            return None if inside else "That is outside the workspace."
        return None if self.permits(use["command"]) else ONLY_READERS


class LangChain(Framework):
    module = "on_langchain"
    package = "langchain"
    companions = ("langchain-openai",)
    validated = ("1.7.1",)
    traits = LANGCHAIN
    boundaries = ("none", "auto", "repeated")

    def default_options(self) -> dict[str, str]:
        return {"keep": '("messages", 2)'}


class OpenAIAgents(Framework):
    module = "on_openai_agents"
    package = "openai-agents"
    validated = ("0.28.0",)
    traits = OPENAI_AGENTS

    def default_options(self) -> dict[str, str]:
        return {"compaction_mode": "input"}
