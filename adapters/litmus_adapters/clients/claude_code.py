"""Claude Code, through its stream-json protocol."""

import json
import uuid

from litmus_adapters.clients.base import COMMANDS, Client, permits, with_settings
from litmus_adapters.clients.child import Json
from litmus_adapters.errors import TurnFailed
from litmus_conversation.clients.claude_code.traits import CLAUDE_CODE

_ENVIRONMENT = {
    "CLAUDE_CODE_ATTRIBUTION_HEADER": "0",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_GATEWAY_HINT_HEADERS": "1",
    "CLAUDE_CODE_MAX_RETRIES": "1",
    "DISABLE_AUTOUPDATER": "1",
}
_LOW_LIMIT = {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "100000", "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "15"}


class ClaudeCode(Client):
    command = "claude"
    package = "@anthropic-ai/claude-code"
    validated = ("2.1.358",)
    traits = CLAUDE_CODE
    default_model = "claude-sonnet-4-6"
    default_base_url = "https://api.anthropic.com"
    key_variable = "ANTHROPIC_API_KEY"
    login_arguments = ("auth", "login")

    _tools = False

    def start(self) -> None:
        launch = self.launch
        resuming = self.session is not None
        self.session = self.session or str(uuid.uuid4())
        arguments = [
            *("--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"),
            *("--safe-mode", "--setting-sources=", "--strict-mcp-config"),
            *("--permission-mode=acceptEdits", "--tools=Bash,Write", f"--model={launch.model}"),
            *("--resume" if resuming else "--session-id", self.session),
        ]
        if not launch.durable:
            arguments.append("--no-session-persistence")
        # Claude Code is set up through both: capitals name a variable, anything else a setting.
        variables = {key: value for key, value in launch.config.items() if key.isupper()}
        if settings := {key: value for key, value in launch.config.items() if not key.isupper()}:
            arguments.append(f"--settings={json.dumps(with_settings({}, settings))}")
        access = {"ANTHROPIC_BASE_URL": launch.base_url, "ANTHROPIC_API_KEY": launch.api_key}
        environment = _ENVIRONMENT | {name: value for name, value in access.items() if value}
        self.spawn(arguments, environment | (_LOW_LIMIT if launch.low_limit else {}) | variables)
        hooks = {"PreToolUse": [{"hookCallbackIds": ["litmus"]}]}
        request = {"subtype": "initialize", "hooks": hooks}
        self.child.send({"type": "control_request", "request_id": "start", "request": request})
        self.wait(lambda message: message.get("type") == "control_response", "its handshake")

    def say(self, text: str, *, tools: bool) -> None:
        self._tools = tools
        self.child.send({"type": "user", "message": {"role": "user", "content": text}})
        result = self.wait(self._is_result, "the turn")
        if result["is_error"]:
            raise TurnFailed(f"the turn failed: {result.get('result') or result['subtype']}")

    def compact(self) -> None:
        # A failed /compact still ends in a `success` result. Only `compact_boundary` counts.
        self.say("/compact", tools=False)

    def _is_result(self, message: Json) -> bool:
        if message.get("type") == "control_request":
            decision = self._decide(message["request"].get("input", {}))
            body = {"hookSpecificOutput": {"hookEventName": "PreToolUse"} | decision}
            response = {"subtype": "success", "request_id": message["request_id"], "response": body}
            self.child.send({"type": "control_response", "response": response})
        return message.get("type") == "result"

    def _decide(self, use: Json) -> Json:
        if not self._tools:
            reason = "No tool is allowed in this turn."
        elif use.get("tool_name") != "Bash":
            return {}  # acceptEdits keeps Write inside the workspace
        elif permits(use["tool_input"].get("command")):
            return {"permissionDecision": "allow"}
        else:
            reason = f"Only these commands are allowed, on one file: {', '.join(COMMANDS)}."
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}
