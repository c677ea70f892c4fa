"""The one driver of agents that speak the Agent Client Protocol. A description says the rest."""

import json
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, ClassVar

from msgspec.structs import replace

from litmus_adapters.clients.base import is_inside, may_touch, split_config, with_settings
from litmus_adapters.clients.child import Json
from litmus_adapters.clients.description import BLANK, Description, parse_description
from litmus_adapters.clients.rpc import RpcClient
from litmus_adapters.errors import ClientError
from litmus_conversation.clients import ACP
from litmus_conversation.traits import Traits


class AcpClient(RpcClient):
    description: ClassVar[Description]

    _tools_allowed = False

    def __init_subclass__(cls) -> None:
        agent = cls.description
        cls.command, cls.package, cls.validated = agent.command, agent.package, agent.validated
        cls.default_model, cls.chooses_model = agent.model, agent.chooses_model
        cls.default_base_url, cls.key_variable = agent.base_url, agent.key_variable
        cls.boundaries, cls.newer_flags = agent.boundaries, agent.newer_flags
        cls.abilities = agent.abilities
        cls.home_layout = replace(
            agent.home,
            settings_files=(*agent.home.settings_files, *filter(None, [agent.settings_file])),
            reserved_files=(*agent.home.reserved_files, *agent.files),
        )
        if "traits" not in vars(cls):
            cls.traits = _with_protocol(agent.traits)

    def adapter_settings(self) -> Mapping[str, str]:
        settings = dict(self.description.low_limit) if self.launch.low_limit else {}
        for need in sorted(self.launch.needs):
            settings |= self.description.needs.get(need, {})
        if self.launch.is_customised:
            settings |= self.description.customised
        return {key: _as_text(value) for key, value in settings.items()}

    def start(self) -> None:
        self.spawn(self._arguments(), self._prepare())
        self.call("initialize", {"protocolVersion": 1, "clientCapabilities": {}})
        opening: Json = {"cwd": str(self.launch.workspace), "mcpServers": []}
        if self.session:
            self.call("session/load", opening | {"sessionId": self.session})
        else:
            opened = self.call("session/new", opening)
            self.session = opened["sessionId"]
            self.chosen_model = (opened.get("models") or {}).get("currentModelId")

    def say(self, text: str, *, tools: bool) -> None:
        self._turn([{"type": "text", "text": text}], tools)

    def show(self, text: str, picture: str) -> None:
        image = {"type": "image", "mimeType": "image/png", "data": picture}
        self._turn([image, {"type": "text", "text": text}], tools=False)

    def _turn(self, prompt: list[Json], tools: bool) -> None:
        self._tools_allowed = tools
        self.call("session/prompt", {"sessionId": self.session, "prompt": prompt})

    def compact(self) -> None:
        # The protocol has no signal for a compaction, so only the recorded requests can show it.
        if self.description.compact is None:
            return super().compact()
        return self.say(self.description.compact, tools=False)

    def serve(self, request: Json) -> Json:
        if request["method"] != "session/request_permission":
            return super().serve(request)
        allowed = self._tools_allowed and self._is_harmless(request["params"]["toolCall"])
        wanted = "allow_once" if allowed else "reject_once"
        outcome = {"outcome": "cancelled"}
        for option in request["params"]["options"]:
            if option["kind"] == wanted:
                outcome = {"outcome": "selected", "optionId": option["optionId"]}
                break
        return {"result": {"outcome": outcome}}

    def _is_harmless(self, use: Json) -> bool:
        if use.get("kind") in ("edit", "read"):
            locations = use.get("locations") or ()
            allows = may_touch if use["kind"] == "edit" else is_inside
            return all(allows(self.launch.workspace, each["path"]) for each in locations)
        if use.get("kind") in ("other", "think") and self.launch.needs & {"skill", "delegate"}:
            return True  # the protocol has no kind for a skill or a sub-agent
        arguments = use.get("rawInput")
        command = arguments.get("command") if isinstance(arguments, dict) else None
        return self.permits(command or use.get("title"))

    def _arguments(self) -> list[str]:
        return list(self._filled(self.description.arguments))

    def _prepare(self) -> dict[str, str]:
        """Write the agent's files, and return its variables."""
        agent = self.description
        variables, changes = split_config(self.all_settings())
        if changes and not (agent.settings_file or agent.settings_variable):
            raise ClientError(
                f"{agent.name} has no setting {min(changes)}: it takes only variables, in capitals"
            )
        settings = self._filled(agent.settings)
        environment: dict[str, str] = self._filled(agent.environment)
        if agent.settings_variable:
            environment[agent.settings_variable] = json.dumps(with_settings(settings, changes))
        if agent.settings_file:
            self.write_settings(agent.settings_file, settings, changes)
        for name, content in self._filled(agent.files).items():
            self.write_home_file(name, content)
        return environment | variables

    def _filled(self, value: Any) -> Any:
        """A copy with its blanks filled in. With no model, whatever has `{model}` is left out."""
        if isinstance(value, str):
            return BLANK.sub(lambda blank: str(getattr(self.launch, blank[1]) or ""), value)
        if isinstance(value, dict):
            pairs = [pair for pair in value.items() if all(map(self._can_fill, pair))]
            return {self._filled(key): self._filled(inner) for key, inner in pairs}
        if isinstance(value, list | tuple):
            return [self._filled(element) for element in value if self._can_fill(element)]
        return value

    def _can_fill(self, value: object) -> bool:
        return bool(self.launch.model) or not (isinstance(value, str) and "{model}" in value)


def built_in(file: str) -> Description:
    return parse_description(files(__package__).joinpath("agents", file).read_text("utf-8"), file)


def described(description: Description, folder: Path) -> type[AcpClient]:
    """The driver of the user's own agent. A `command` with a slash is looked for from `folder`."""
    if "/" in description.command:
        command = folder / Path(description.command).expanduser()
        description = replace(description, command=str(command.absolute()))
    return type("DescribedAgent", (AcpClient,), {"description": description})


def _with_protocol(traits: Traits) -> Traits:
    return replace(
        traits,
        failed=traits.failed or ACP.failed,
        answer=traits.answer or ACP.answer,
        session=traits.session or ACP.session,
    )


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
