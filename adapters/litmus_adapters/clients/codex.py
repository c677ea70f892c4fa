"""Codex, through `codex app-server`."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from litmus_adapters.clients import logins
from litmus_adapters.clients.child import Json
from litmus_adapters.clients.home_files import HomeLayout
from litmus_adapters.clients.layouts import SESSION, store
from litmus_adapters.clients.layouts import codex as layout
from litmus_adapters.clients.rpc import RpcClient
from litmus_adapters.errors import TurnFailed
from litmus_conversation.clients import CODEX
from litmus_format.errors import Refused
from litmus_suites.actions import Abilities, HistoryItem

_OFF = (
    "check_for_update_on_startup",
    "analytics.enabled",
    "feedback.enabled",
    "skills.bundled.enabled",
    "features.plugins",
    "features.remote_plugin",
    "features.apps",
    "features.shell_snapshot",
    "features.unbounded_connection_retries",
    "features.daemon_auto_start",
    "features.daemon_updates",
)
#: It has no one switch for its tools. Those that are left find no environment to work in.
_TOOLS = ("features.shell_tool", "features.view_image", "features.multi_agent")
_OF_PROVIDER = ("openai_base_url", "model_providers.")
_SETTINGS = ".codex/config.toml"
_LOW_LIMIT = 12_000


class Codex(RpcClient):
    command = "codex"
    package = "@openai/codex"
    validated = ("0.177.3",)
    traits = CODEX
    # It loads the rules of the folder that it starts in and of those above, and no others.
    abilities = Abilities(
        rules_file="AGENTS.md",
        skills_folder=".agents/skills",
        system=True,
        todo=True,
        delegate=True,
        revert=True,
        load=True,
        image=True,
        full_context=265_000,
    )
    home_layout = HomeLayout(
        folders=(".codex", ".agents"),
        settings_files=(_SETTINGS, ".codex/hooks.json"),
        reserved_settings=(
            *("model", "model_provider", "model_providers", "openai_base_url", "profile"),
            *("approval_policy", "sandbox_mode", "cli_auth_credentials_store"),
        ),
        reserved_files=(".codex/auth.json", "auth.json"),
    )
    default_model = "gpt-5.5"
    chooses_model = True
    default_base_url = "https://api.openai.com/v1"
    key_variable = "OPENAI_API_KEY"
    # The built-in provider talks WebSocket and compacts on the server. Any other does neither.
    hosted_config = ("model_provider=openai",)
    login_arguments = ("login",)

    #: The ids of the user's turns.
    _turns: tuple[str, ...] = ()

    @classmethod
    def home_environment(cls, home: Path) -> dict[str, str]:
        # Users think of either `~` or `~/.codex` as Codex's home.
        own = home if (home / "auth.json").exists() else home / ".codex"
        own.mkdir(exist_ok=True)
        return super().home_environment(home) | {"CODEX_HOME": str(own)}

    @classmethod
    def made_up_login(cls, headers: Mapping[str, str]) -> Mapping[str, Json]:
        if "chatgpt-account-id" not in headers:
            return {".codex/auth.json": {"OPENAI_API_KEY": logins.TOKEN}}
        # It looks itself up by this id in the recorded list of accounts.
        identity = headers["chatgpt-account-id"]
        account = {"chatgpt_plan_type": "plus", "chatgpt_account_id": identity}
        token = logins.unsigned_jwt({"https://api.openai.com/auth": account})
        tokens = dict.fromkeys(("id_token", "access_token", "refresh_token"), token)
        tokens["account_id"] = identity
        now = datetime.now(UTC).isoformat()
        return {".codex/auth.json": {"tokens": tokens, "last_refresh": now}}

    def adapter_settings(self) -> Mapping[str, str]:
        settings = {}
        if self.launch.low_limit:
            settings["model_auto_compact_token_limit"] = str(_LOW_LIMIT)
        if "todo" in self.launch.needs:
            settings["tools.update_plan.enabled"] = "true"
        if self.launch.few_retries and not self._uses_built_in_provider:
            settings["model_providers.litmus.request_max_retries"] = "0"
            settings["model_providers.litmus.stream_max_retries"] = "0"
        return settings

    @property
    def _uses_built_in_provider(self) -> bool:
        return self.launch.config.get("model_provider") == "openai" or not self.launch.api_key

    def load(self, history: Sequence[HistoryItem]) -> None:
        provider = "openai" if self._uses_built_in_provider else "litmus"
        own = Path(self.home_environment(self.launch.home)["CODEX_HOME"])
        store(own / layout.FILE, partial(layout.rows, history, self.launch.workspace, provider))
        self.session = SESSION

    def start(self) -> None:
        launch, built_in = self.launch, self._uses_built_in_provider
        # The provider's list of models holds Codex's prompts, so each cassette needs that call.
        own = Path(self.home_environment(launch.home)["CODEX_HOME"])
        (own / "models_cache.json").unlink(missing_ok=True)
        settings = {
            key: json.dumps(value, ensure_ascii=False)
            for key, value in self._settings(built_in).items()
            if not (launch.files and launch.files.sets(key))
        }
        if launch.api_key:  # the proxy's address holds its secret, and `ps` shows arguments
            names = [name for name in settings if name.startswith(_OF_PROVIDER)]
            self.write_settings(_SETTINGS, {}, {name: settings.pop(name) for name in names})
        settings |= self.all_settings()
        arguments = [f"--config={key}={value}" for key, value in settings.items()]
        if launch.version in self.validated:
            # It catches a misspelt --client-config. Other versions lack some of litmus's own keys.
            arguments.insert(0, "--strict-config")
        key = {"LITMUS_API_KEY": launch.api_key} if launch.api_key and not built_in else {}
        self.spawn(["app-server", *arguments], key)
        client = {"name": "litmus", "version": "1"}
        self.call("initialize", {"clientInfo": client, "capabilities": {"experimentalApi": True}})
        self.child.send({"method": "initialized"})
        if built_in and launch.api_key:
            self.call("account/login/start", {"type": "apiKey", "apiKey": launch.api_key})
        thread: Json = {
            "cwd": str(launch.workspace),
            "approvalPolicy": "never",
            "sandbox": "workspace-write",
        }
        if launch.has_hooks:
            thread["config"] = {"hooks.state": self._trust()}
        if self.session:
            self.call("thread/resume", thread | {"threadId": self.session})
        else:
            is_stored = launch.durable or launch.has_hooks  # a hook may read the session's file
            started = self.call("thread/start", thread | {"ephemeral": not is_stored})
            self.session = started["thread"]["id"]
            self.chosen_model = started.get("model")

    def _trust(self) -> Json:
        """Codex skips a hook until its user trusts it. Those that they have just given count."""
        sources = ("sessionFlags", "user", "plugin") if self.launch.files else ("sessionFlags",)
        with self.child.unlogged():
            (found,) = self.call("hooks/list", {"cwds": [str(self.launch.workspace)]})["data"]
        if flaws := found["warnings"] or found["errors"]:
            raise Refused(f"Codex would skip a hook: {flaws[0]}")
        given = (hook for hook in found["hooks"] if hook["source"] in sources)
        return {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in given}

    def say(self, text: str, *, tools: bool) -> None:
        self._send([{"type": "text", "text": text}], tools)

    def show(self, text: str, picture: str) -> None:
        image = {"type": "image", "url": f"data:image/png;base64,{picture}"}
        self._send([image, {"type": "text", "text": text}], tools=False)

    def _send(self, content: list[Json], tools: bool) -> None:
        # With no environment, tools are still advertised and every command is refused.
        # But the environment is also where Codex finds its rules.
        environments = [{"environmentId": "local", "cwd": str(self.launch.workspace)}]
        if not (tools or self.launch.needs & {"rules", "skill"}):
            environments = []
        params = {"input": content, "environments": environments}
        self._turns += (self._turn("turn/start", params),)

    def compact(self) -> None:
        self._turn("thread/compact/start", {})

    def revert(self, turns: int) -> None:
        self.call("thread/revert", {"threadId": self.session, "beforeTurnId": self._turns[-turns]})
        self._turns = self._turns[:-turns]

    def _turn(self, method: str, params: Json) -> str:
        """Returns the turn's id."""
        turn = self.call(method, params | {"threadId": self.session}, self._ends)["params"]["turn"]
        if turn["status"] != "completed":
            raise TurnFailed(
                f"the turn {turn['status']}: {(turn.get('error') or {}).get('message')}"
            )
        return str(turn.get("id"))

    def _ends(self, message: Json) -> bool:
        """A sub-agent's turns end on the same channel."""
        is_an_end = message.get("method") == "turn/completed"
        return is_an_end and message["params"].get("threadId", self.session) == self.session

    def _settings(self, built_in: bool) -> dict[str, object]:
        launch = self.launch
        settings: dict[str, object] = dict.fromkeys(_OFF, False)
        settings |= {"web_search": "disabled", "otel.metrics_exporter": "none"}
        if not launch.tools:
            settings |= dict.fromkeys(_TOOLS, False)
        if launch.files:
            del settings["features.plugins"]
        if launch.model:
            settings["model"] = launch.model
        if launch.system:
            settings["developer_instructions"] = launch.system
        # The sandbox would otherwise let commands write to the system's temporary folder.
        settings["sandbox_workspace_write.exclude_slash_tmp"] = True
        if launch.api_key:
            settings["cli_auth_credentials_store"] = "ephemeral"
        if built_in:
            settings["model_provider"] = "openai"
            if launch.base_url:
                settings["openai_base_url"] = launch.base_url
            return settings
        provider = {
            "name": "litmus",
            "base_url": launch.base_url,
            "wire_api": "responses",
            "env_key": "LITMUS_API_KEY",
        }
        settings["model_provider"] = "litmus"
        return settings | {f"model_providers.litmus.{k}": value for k, value in provider.items()}
