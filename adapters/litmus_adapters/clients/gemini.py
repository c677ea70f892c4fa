"""Gemini CLI, through the Agent Client Protocol."""

import json

from litmus_adapters.clients.base import permits, with_settings
from litmus_adapters.clients.child import Json
from litmus_adapters.clients.rpc import RpcClient
from litmus_conversation.clients.gemini.traits import GEMINI

_OFF = (
    "advanced.autoConfigureMemory",
    "context.includeDirectoryTree",
    "experimental.autoMemory",
    "experimental.enableAgents",
    "general.enableAutoUpdate",
    "general.enableAutoUpdateNotification",
    "hooksConfig.enabled",
    "privacy.usageStatisticsEnabled",
    "skills.enabled",
    "telemetry.enabled",
    "tools.useRipgrep",
)
#: A fraction of the model's window of 1,048,576 tokens.
_LOW_LIMIT = "0.013"


class Gemini(RpcClient):
    command = "gemini"
    package = "@google/gemini-cli"
    validated = ("0.72.0",)
    traits = GEMINI
    # Without a terminal, `/compress` goes to the model as ordinary text.
    boundaries = ("none", "auto", "resume", "repeated")
    default_model = "gemini-2.5-pro"
    default_base_url = "https://generativelanguage.googleapis.com"
    key_variable = "GEMINI_API_KEY"

    _tools = False

    def start(self) -> None:
        launch = self.launch
        settings = dict.fromkeys(_OFF, "false") | {
            "security.auth.selectedType": "gemini-api-key",
            "model.skipNextSpeakerCheck": "true",
            "tools.shell.enableInteractiveShell": "false",
        }
        if launch.low_limit:
            settings["model.compressionThreshold"] = _LOW_LIMIT
        folder = launch.home / ".gemini"
        folder.mkdir(exist_ok=True)
        document = with_settings({}, {**settings, **launch.config})
        (folder / "settings.json").write_text(json.dumps(document))
        environment = {
            "GEMINI_API_KEY": launch.api_key or "",
            "GOOGLE_GEMINI_BASE_URL": launch.base_url or "",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        self.spawn(["--acp", "--extensions=none", f"--model={launch.model}"], environment)
        self.call("initialize", {"protocolVersion": 1, "clientCapabilities": {}})
        place: Json = {"cwd": str(launch.workspace), "mcpServers": []}
        if self.session:
            self.call("session/load", place | {"sessionId": self.session})
        else:
            self.session = self.call("session/new", place)["sessionId"]

    def say(self, text: str, *, tools: bool) -> None:
        self._tools = tools
        prompt = [{"type": "text", "text": text}]
        self.call("session/prompt", {"sessionId": self.session, "prompt": prompt})

    def serve(self, request: Json) -> Json:
        if request["method"] != "session/request_permission":
            return super().serve(request)
        use, options = request["params"]["toolCall"], request["params"]["options"]
        allowed = self._tools and (use.get("kind") == "edit" or permits(use.get("title")))
        kind = "allow_once" if allowed else "reject_once"
        chosen = next(option["optionId"] for option in options if option["kind"] == kind)
        return {"result": {"outcome": {"outcome": "selected", "optionId": chosen}}}
