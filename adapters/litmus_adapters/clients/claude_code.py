"""Claude Code, through its stream-json protocol."""

import getpass
import json
import re
import sys
import uuid
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from litmus_adapters.clients import logins
from litmus_adapters.clients.base import NO_TOOLS, ONLY_READERS, Client, split_config, with_settings
from litmus_adapters.clients.child import Json
from litmus_adapters.clients.home_files import HomeLayout
from litmus_adapters.clients.layouts import SESSION, store
from litmus_adapters.clients.layouts import claude_code as layout
from litmus_adapters.errors import ClientError, TurnFailed
from litmus_conversation.clients import CLAUDE_CODE
from litmus_conversation.dialects.members import mapping, mappings
from litmus_format.errors import Refused
from litmus_suites.actions import Abilities, HistoryItem

_ENVIRONMENT = {
    "CLAUDE_CODE_ATTRIBUTION_HEADER": "0",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_GATEWAY_HINT_HEADERS": "1",
    "DISABLE_AUTOUPDATER": "1",
}
_SETTINGS = ".claude/settings.json"
_LOW_LIMIT = {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "100000", "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "15"}
_WINDOW = {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "200000"}
_TOOLS = {"folder-rules": "Read", "skill": "Skill", "todo": "TaskCreate", "delegate": "Agent"}
_FEW_RETRIES = {"CLAUDE_CODE_MAX_RETRIES": "1"}
#: It must not refuse a loaded history as too long. Whether it clears old output is up to a flag
#: from its provider, which an offline run does not get.
_LOADED = {"DISABLE_MICROCOMPACT": "1", "CLAUDE_CODE_BLOCKING_LIMIT_OVERRIDE": "10000000"}
_ONLY_WHEN_ASKED = {"DISABLE_AUTO_COMPACT": "1"}


class ClaudeCode(Client):
    command = "claude"
    package = "@anthropic-ai/claude-code"
    validated = ("2.1.358",)
    newer_flags = dict.fromkeys(("--safe-mode", "--no-session-persistence", "--tools"), "")
    traits = CLAUDE_CODE
    abilities = Abilities(
        rules_file="CLAUDE.md",
        folder_rules=True,
        skills_folder=".claude/skills",
        system=True,
        todo=True,
        delegate=True,
        load=True,
        image=True,
        full_context=190_000,
    )
    home_layout = HomeLayout(
        folders=(".claude", ".claude.json"),
        settings_files=(_SETTINGS,),
        reserved_settings=(
            *("model", "apiKeyHelper", "permissions.defaultMode", "env.CLAUDE_CODE_USE_*"),
            *("env.ANTHROPIC_BASE_URL", "env.ANTHROPIC_A*", "env.*_PROXY", "env.*_proxy"),
        ),
        reserved_files=(".claude/.credentials.json",),
    )
    outranked_config = ("model", "permissions.defaultMode")
    default_model = "claude-sonnet-4-6"
    chooses_model = True
    default_base_url = "https://api.anthropic.com"
    key_variable = "ANTHROPIC_API_KEY"
    login_arguments = ("auth", "login")

    _tools_allowed = False

    @classmethod
    def login_environment(cls, home: Path) -> dict[str, str]:
        if sys.platform != "darwin":
            return cls.home_environment(home)
        # The login is in the keychain, which macOS finds through HOME, under the user's name.
        variables = cls.home_environment(Path.home()) | {"USER": getpass.getuser()}
        if home != Path.home():  # with this variable it looks for another item of the keychain
            variables["CLAUDE_CONFIG_DIR"] = str(home / ".claude")
        return variables

    @classmethod
    def made_up_login(cls, headers: Mapping[str, str]) -> Mapping[str, Json]:
        if "x-api-key" in headers:
            key = {"primaryApiKey": logins.TOKEN}
            return {".claude.json": key, ".claude/.claude.json": key}  # the second is for macOS
        tokens = dict.fromkeys(("accessToken", "refreshToken"), logins.TOKEN)
        login = tokens | {"expiresAt": logins.far_off() * 1000, "scopes": ["user:inference"]}
        return {".claude/.credentials.json": {"claudeAiOauth": login}}

    def adapter_settings(self) -> Mapping[str, str]:
        settings: dict[str, str] = {}
        if "full-context" in self.launch.needs:
            settings |= _WINDOW
        elif self.launch.low_limit:
            settings |= _LOW_LIMIT
        elif "load" in self.launch.needs:
            settings |= _ONLY_WHEN_ASKED
        if self.launch.few_retries:
            settings |= _FEW_RETRIES
        if "load" in self.launch.needs:
            settings |= _LOADED
        return settings

    def load(self, history: Sequence[HistoryItem]) -> None:
        workspace = self.launch.workspace
        project = re.sub(r"[^A-Za-z0-9]", "-", str(workspace))
        file = self.launch.home / f".claude/projects/{project}/{SESSION}.jsonl"
        store(file, partial(layout.rows, history, workspace), link="uuid")
        self.session = SESSION

    def start(self) -> None:
        launch = self.launch
        resuming = self.session is not None
        self.session = self.session or str(uuid.uuid4())
        arguments = [
            *("--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"),
            *self._features(),
            "--permission-mode=acceptEdits",
            *("--resume" if resuming else "--session-id", self.session),
        ]
        if launch.model:
            arguments.append(f"--model={launch.model}")
        if not (launch.durable or launch.has_hooks):  # a hook may read the session's file
            arguments.append("--no-session-persistence")
        variables, settings = split_config(self.all_settings())
        if settings:
            arguments.append(f"--settings={json.dumps(with_settings({}, settings))}")
        access = {"ANTHROPIC_BASE_URL": launch.base_url, "ANTHROPIC_API_KEY": launch.api_key}
        environment = _ENVIRONMENT | {name: value for name, value in access.items() if value}
        self.spawn(arguments, environment | variables)
        hooks = {"PreToolUse": [{"hookCallbackIds": ["litmus"]}]}
        self._control({"subtype": "initialize", "hooks": hooks})
        given = {"flagSettings": with_settings({}, settings)}
        if launch.files:
            given["userSettings"] = launch.files.settings.get(_SETTINGS, {})
        if any(given.values()):
            self._require_loaded(given)

    def _control(self, request: Json) -> Json:
        self.child.send({"type": "control_request", "request_id": "start", "request": request})
        return self.wait(_is_handshake, "its handshake")

    def _require_loaded(self, given: dict[str, Json]) -> None:
        """Without a terminal, it skips an invalid hook, or a whole file, and says nothing."""
        with self.child.unlogged():
            reply = self._control({"subtype": "get_settings"})["response"]
        if "sources" not in reply.get("response", {}):
            return  # an older version cannot tell
        loaded = {each["source"]: each["settings"] for each in reply["response"]["sources"]}
        for source, settings in given.items():
            if key := _first_skipped(settings, loaded.get(source, {})):
                raise Refused(f"Claude Code would skip the setting {key}. Is it well formed?")

    def _features(self) -> list[str]:
        needs = self.launch.needs
        tools = ["Bash", "Write", *(tool for need, tool in _TOOLS.items() if need in needs)]
        arguments = [f"--tools={','.join(tools) if self.launch.tools else ''}"]
        sources = ["project"] if needs & {"rules", "folder-rules", "skill"} else []
        if self.launch.files:
            sources.insert(0, "user")
        else:  # a home with a login may have servers of its own
            arguments.append("--strict-mcp-config")
        arguments.append(f"--setting-sources={','.join(sources)}")
        if not (sources or self.launch.is_customised):
            arguments.append("--safe-mode")
        if self.launch.system:
            arguments.append(f"--append-system-prompt={self.launch.system}")
        return arguments

    def say(self, text: str, *, tools: bool) -> None:
        self._turn(text, tools)

    def show(self, text: str, picture: str) -> None:
        source = {"type": "base64", "media_type": "image/png", "data": picture}
        self._turn([{"type": "image", "source": source}, {"type": "text", "text": text}], False)

    def _turn(self, content: object, tools: bool) -> None:
        self._tools_allowed = tools
        self.child.send({"type": "user", "message": {"role": "user", "content": content}})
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
        if message.get("subtype") == "init":
            self.chosen_model = message.get("model")
        return message.get("type") == "result"

    def _decide(self, use: Json) -> Json:
        if not self._tools_allowed:
            return _denial(NO_TOOLS)
        tool = use.get("tool_name")
        if tool not in ("Bash", "Skill"):
            return {}  # acceptEdits keeps Write and Read inside the workspace
        if tool == "Bash" and not self.permits(use["tool_input"].get("command")):
            return _denial(ONLY_READERS)
        return {"permissionDecision": "allow"}


def _first_skipped(given: Json, loaded: Json) -> str | None:
    if given and not loaded:
        return f"{next(iter(given))}, with all the others"
    hooks = mapping(loaded.get("hooks"))
    for event, groups in mapping(given.get("hooks")).items():
        if groups and _handlers(hooks.get(event)) < max(_handlers(groups), 1):
            return f"hooks.{event}"
    return None


def _handlers(groups: object) -> int:
    return sum(len(mappings(group.get("hooks"))) for group in mappings(groups))


def _denial(reason: str) -> Json:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def _is_handshake(message: Json) -> bool:
    if message.get("type") == "result" and message.get("errors"):
        raise ClientError(f"the client did not start: {message['errors'][0]}")
    return message.get("type") == "control_response"
