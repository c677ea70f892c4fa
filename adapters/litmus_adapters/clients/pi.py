"""pi, through its RPC mode."""

import json
from collections.abc import Mapping, Sequence
from functools import partial

from litmus_adapters.clients.base import Client, Launch, may_touch, split_config, with_settings
from litmus_adapters.clients.child import Json
from litmus_adapters.clients.home_files import HomeLayout
from litmus_adapters.clients.layouts import SESSION, store
from litmus_adapters.clients.layouts import pi as layout
from litmus_adapters.errors import TurnFailed
from litmus_conversation.clients import PI
from litmus_suites.actions import Abilities, HistoryItem

#: pi has no permissions of its own. This extension puts each tool call to litmus.
_GUARD = """export default (pi) => pi.on("tool_call", async (call, context) => {
  if (!(await context.ui.confirm(call.toolName, JSON.stringify(call.input)))) {
    return { block: true, reason: "That is not allowed in this turn." };
  }
});
"""
_KEEP = "compaction.keepRecentTokens"
#: By default pi keeps the last 20,000 tokens, so a short task would never be summarised. This is
#: just under one of litmus's short turns. With less, pi would cut inside a turn, and summarise
#: that with a prompt which its users' earlier work does not go through.
_KEPT_TOKENS = 300
_LOADED = "loaded.jsonl"
_SETTINGS = ".pi/agent/settings.json"
_MODELS = ".pi/agent/models.json"
_GUARD_FILE = ".pi/agent/extensions/litmus.js"
_RESERVED = 4_000
_LOW_LIMIT = 10_000
#: Settings that go to models.json. The others go to settings.json.
_OF_MODEL = ("provider.", "model.")


class Pi(Client):
    command = "pi"
    package = "@mariozechner/pi-coding-agent"
    validated = ("0.73.1",)
    traits = PI
    abilities = Abilities(rules_file="AGENTS.md", system=True, load=True, image=True)
    home_layout = HomeLayout(
        folders=(".pi/agent", ".agents"),
        settings_files=(_SETTINGS,),
        reserved_settings=("defaultProvider", "defaultModel"),
        reserved_files=(_MODELS, _GUARD_FILE, ".pi/agent/auth.json"),
    )
    default_model = "gpt-5.5"
    default_base_url = "https://api.openai.com/v1"
    key_variable = "OPENAI_API_KEY"
    hosted_config = ("provider.api=openai-responses",)
    switches_to_responses = True
    tail_setting = _KEEP
    former_settings = (f"{_KEEP}=1",)

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._tools_allowed = False
        #: What pi has begun and not yet ended.
        self._busy: set[str] = set()
        self._error: str | None = None

    def adapter_settings(self) -> Mapping[str, str]:
        settings = {_KEEP: str(_KEPT_TOKENS)}
        if "load" in self.launch.needs:
            # A history is long enough for pi's own tail, and must not be compacted unasked.
            settings = {} if self.launch.low_limit else {"compaction.enabled": "false"}
        if self.launch.low_limit:
            settings["compaction.reserveTokens"] = str(_RESERVED)
            settings["model.contextWindow"] = str(_LOW_LIMIT + _RESERVED)
        if "image" in self.launch.needs:
            settings["model.input"] = '["text", "image"]'
        if self.launch.few_retries:
            settings["retry.maxRetries"] = "1"
        return settings

    def load(self, history: Sequence[HistoryItem]) -> None:
        rows = partial(layout.rows, history, self.launch.workspace)
        store(self.launch.home / _LOADED, rows, link="id")
        self.session = SESSION

    def start(self) -> None:
        launch = self.launch
        variables, settings = split_config(self.all_settings())
        self._configure(settings)
        arguments = ["--mode", "rpc", "--provider", "litmus", "--model", launch.model or ""]
        if launch.system:
            arguments += ["--append-system-prompt", str(self.system_file())]
        if not launch.tools:
            arguments.append("--no-tools")
        if "load" in launch.needs:
            arguments += ["--session", str(launch.home / _LOADED)]
        elif self.session:
            arguments.append("--continue")
        access = {"LITMUS_API_KEY": launch.api_key or "", "PI_OFFLINE": "1"}
        self.spawn(arguments, access | variables)
        self.session = self._command("get_state")["sessionId"]

    def say(self, text: str, *, tools: bool) -> None:
        self._turn(tools, message=text)

    def show(self, text: str, picture: str) -> None:
        image = {"type": "image", "mimeType": "image/png", "data": picture}
        self._turn(tools=False, message=text, images=[image])

    def _turn(self, tools: bool, **prompt: object) -> None:
        self._tools_allowed, self._busy, self._error = tools, {"turn"}, None
        self._command("prompt", **prompt)
        while self._busy:
            self.wait(self._is_idle_after, "the turn")
            # A retry or a compaction is announced only after the end of the turn that caused it.
            self._command("get_state")
        if self._error:
            raise TurnFailed(f"the turn failed: {self._error}")

    def compact(self) -> None:
        self._command("compact")

    def _configure(self, settings: Mapping[str, str]) -> None:
        launch = self.launch
        of_model = {key: value for key, value in settings.items() if key.startswith(_OF_MODEL)}
        others = {key: value for key, value in settings.items() if key not in of_model}
        provider = {"api": "openai-completions", "apiKey": "LITMUS_API_KEY"}
        tables = with_settings({"provider": provider, "model": {"id": launch.model}}, of_model)
        whole = tables["provider"] | {"baseUrl": launch.base_url, "models": [tables["model"]]}
        self.write_home_file(_MODELS, {"providers": {"litmus": whole}})
        self.write_settings(_SETTINGS, {}, others)
        self.write_home_file(_GUARD_FILE, _GUARD)

    def _command(self, name: str, **members: object) -> Json:
        def is_reply(message: Json) -> bool:
            self._follow(message)
            return message.get("type") == "response" and message.get("command") == name

        self.child.send({"type": name, **members})
        reply = self.wait(is_reply, f"`{name}`")
        if not reply["success"]:
            raise TurnFailed(f"the client refused `{name}`: {reply.get('error')}")
        return reply.get("data") or {}

    def _is_idle_after(self, message: Json) -> bool:
        self._follow(message)
        return not self._busy

    def _follow(self, message: Json) -> None:
        """Keep track of what pi is still doing, and answer the guard."""
        match message.get("type"):
            case "agent_start" | "auto_retry_start":
                self._busy.add("turn")
            case "agent_end":
                self._busy.discard("turn")
                self._error = message["messages"][-1].get("errorMessage")
            case "compaction_start" | "auto_compaction_start":
                self._busy.add("compaction")
            case "compaction_end" | "auto_compaction_end":
                self._busy.discard("compaction")
                if message.get("willRetry"):
                    self._busy.add("turn")
            case "extension_ui_request" if message["method"] == "confirm":
                allowed = self._tools_allowed and self._is_harmless(json.loads(message["message"]))
                reply = {"type": "extension_ui_response", "id": message["id"]}
                self.child.send(reply | {"confirmed": allowed})

    def _is_harmless(self, arguments: Json) -> bool:
        if "command" in arguments:
            return self.permits(arguments["command"])
        path = str(arguments.get("path", "/"))
        return not path.startswith(("~", "@")) and may_touch(self.launch.workspace, path)
