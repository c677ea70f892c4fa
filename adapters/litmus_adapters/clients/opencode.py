"""opencode, through its headless server. Each HTTP call and reply is logged as one message."""

import json
import re
import secrets
import socket
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from itertools import takewhile

import httpx

from litmus_adapters.clients import logins
from litmus_adapters.clients.base import Client, with_settings, write_file
from litmus_adapters.clients.child import Child, Json
from litmus_adapters.clients.home_files import HomeLayout, merged
from litmus_adapters.clients.layouts import Place
from litmus_adapters.clients.layouts import opencode as layout
from litmus_adapters.errors import ClientError, TurnFailed
from litmus_conversation.clients import OPENCODE
from litmus_format.errors import Refused
from litmus_suites.actions import Abilities, HistoryItem
from litmus_suites.shell import READERS

_DISABLED = (
    "AUTOUPDATE",
    "MODELS_FETCH",
    "LSP_DOWNLOAD",
    "CLAUDE_CODE",
    "EXTERNAL_SKILLS",
)
_TOOLS = {"skill": "skill", "todo": "todowrite", "delegate": "task"}
_SKIPPED_PLUGIN = r'(Failed to (load|install) plugin|Plugin \S+ skipped)(\\.|[^"])*'
_OUTPUT_LIMIT = 4_000
#: The most that it asks of any model. A lower limit could cut a long summary short.
_OWN_OUTPUT_LIMIT = 32_000
_CONTEXT_LIMIT = 200_000
_LOW_LIMIT = 10_000
#: Its own OpenAI provider, which talks Responses and knows each model's limits.
_BUILT_IN = 'enabled_providers=["openai"]'


class Opencode(Client):
    command = "opencode"
    package = "opencode-ai"
    validated = ("1.19.5",)
    newer_flags = {"--pure": ""}
    traits = OPENCODE
    abilities = Abilities(
        rules_file="AGENTS.md",
        folder_rules=True,
        skills_folder=".opencode/skills",
        system=True,
        todo=True,
        delegate=True,
        revert=True,
        load=True,
        image=True,
        full_context=_CONTEXT_LIMIT - _OUTPUT_LIMIT // 2,
    )
    home_layout = HomeLayout(
        folders=(".config/opencode", ".opencode"),
        settings_files=(".config/opencode/opencode.json", ".config/opencode/opencode.jsonc"),
        reserved_settings=("model", "small_model", "provider", "*abled_providers", "permission"),
        reserved_files=(".local/share/opencode/auth.json",),
        skipping="failed to load plugin.*",
    )
    # Left to itself it picks by name, and so takes a `-pro` model.
    default_model = "gpt-5.5"
    default_base_url = "https://api.openai.com/v1"
    key_variable = "OPENAI_API_KEY"
    hosted_config = (_BUILT_IN,)
    switches_to_responses = True
    login_arguments = ("auth", "login")

    #: The ids of the user's messages.
    _turns: tuple[str, ...] = ()

    @classmethod
    def live_config(cls, model: str | None, own_provider: bool) -> tuple[str, ...]:
        if model and "/" in model:
            return ()  # a login's other provider, or a router's name for a model
        return super().live_config(model, own_provider)

    @classmethod
    def made_up_login(cls, headers: Mapping[str, str]) -> Mapping[str, Json]:
        login = {"type": "api", "key": logins.TOKEN}
        providers = ("anthropic", "google", "openai", "openrouter")
        return {".local/share/opencode/auth.json": dict.fromkeys(providers, login)}

    def adapter_settings(self) -> Mapping[str, str]:
        return {f"limit.{name}": str(tokens) for name, tokens in self._limit().items()}

    def load(self, history: Sequence[HistoryItem]) -> None:
        file = self.launch.scratch / "history.json"
        place = Place.now() if self.session else Place()
        write_file(file, layout.document(history, self.launch.workspace, self._model(), place))
        self.spawn(["import", "--pure", str(file)], self._environment())
        self.wait(lambda message: layout.SESSION in message.get("line", ""), "importing a history")
        super().stop()
        self.session = layout.SESSION

    def _environment(self) -> dict[str, str]:
        config = self._config()
        for given in self.launch.files.settings.values() if self.launch.files else ():
            # It reads the file too, but this variable outranks that.
            config = merged(config, {key: deepcopy(given[key]) for key in given.keys() & config})
        config = with_settings(config, self.launch.config)
        environment = {f"OPENCODE_DISABLE_{name}": "1" for name in _DISABLED}
        environment |= {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "npm_config_offline": "true",  # or it fetches its plugin package despite --pure
        }
        if not self.launch.needs & {"rules", "folder-rules", "skill"}:
            environment["OPENCODE_DISABLE_PROJECT_CONFIG"] = "1"
        if self.launch.api_key:  # logins live in its default plugins
            environment["OPENCODE_DISABLE_DEFAULT_PLUGINS"] = "1"
        return environment

    def start(self) -> None:
        self._remove_project_settings()
        password = secrets.token_hex(16)
        environment = self._environment() | {"OPENCODE_SERVER_PASSWORD": password}
        arguments = ["serve", "--hostname=127.0.0.1", f"--port={_free_port()}"]
        has_plugins = self.launch.files or self.launch.is_given("plugin")
        arguments += ["--print-logs", "--log-level=ERROR"] if has_plugins else ["--pure"]
        self.spawn(arguments, environment)
        line = self.wait(lambda m: "listening" in m.get("line", ""), "starting its server")["line"]
        if not (address := re.search(r"http://127\.0\.0\.1:\d+", line)):
            raise ClientError(f"the client listens at no loopback address: {line}")
        self._origin, self._auth = address[0], ("opencode", password)
        if has_plugins:
            self._load_plugins()
        self.child.spawn(self._follow_events, self.child)
        self.wait(lambda message: message.get("type") == "server.connected", "its event stream")
        self.session = self.session or self._post("/session", {"title": "litmus"})["body"]["id"]

    def _remove_project_settings(self) -> None:
        """It would run what the agent wrote there, and that may be a stranger's recording."""
        workspace = self.launch.workspace
        for path in [*workspace.glob("opencode.json*"), *workspace.glob(".opencode/**/*")]:
            if path.is_file() and path.name != "SKILL.md":
                path.unlink()

    def _load_plugins(self) -> None:
        """It loads them for its first call, and tells of a failure before a session can listen."""
        toast, timeout = {"message": "litmus", "variant": "info"}, self.launch.timeout
        try:
            with self._http() as http, http.stream("GET", "/global/event", timeout=timeout) as sent:
                lines = sent.iter_lines()
                next(lines)
                http.post("/tui/show-toast", json=toast, timeout=timeout).raise_for_status()
                for line in takewhile(lambda line: '"message":"litmus"' not in line, lines):
                    if said := re.search(_SKIPPED_PLUGIN, line):
                        raise Refused(f"The client skips what you gave it: {said[0]}")
        except httpx.HTTPError as error:
            raise ClientError(f"the client's server failed: {error}") from None

    def say(self, text: str, *, tools: bool) -> None:
        self._turn([{"type": "text", "text": text}], tools)

    def show(self, text: str, picture: str) -> None:
        image = {"type": "file", "mime": "image/png", "url": f"data:image/png;base64,{picture}"}
        self._turn([image, {"type": "text", "text": text}], tools=False)

    def _turn(self, parts: list[Json], tools: bool) -> None:
        message: Json = {"model": self._model(), "parts": parts}
        # A turn's `tools` replace the session's permissions, and last until the next that has any.
        message["tools"] = {"webfetch": False} if tools else {"*": False}
        reply = self._post(f"/session/{self.session}/message", message)
        self._turns += (reply["body"]["info"].get("parentID"),)
        if error := reply["body"]["info"].get("error"):
            raise TurnFailed(f"the turn failed: {error.get('data', {}).get('message', error)}")

    def compact(self) -> None:
        # opencode returns true even when the summary call failed. Its events tell, once it is idle.
        self._post(f"/session/{self.session}/summarize", self._model(), until_idle=True)

    def revert(self, turns: int) -> None:
        self._post(f"/session/{self.session}/revert", {"messageID": self._turns[-turns]})
        self._turns = self._turns[:-turns]

    def stop(self, *, kill: bool = False) -> int | None:
        return super().stop(kill=True)  # the server does not end when its input does

    def _post(self, path: str, body: Json, until_idle: bool = False) -> Json:
        child, seen = self.child, dict[str, Json]()
        child.note_sent({"post": path, "body": body})
        child.spawn(self._request, child, path, body)

        def finished(message: Json) -> bool:
            if message.get("reply") == path:
                if message["status"] != 200:
                    raise ClientError(f"the client answered {message['status']}: {message['body']}")
                seen["reply"] = message
            elif message.get("type") == "session.status":
                status = message["properties"]["status"]["type"]
                seen[status] = message
                if status == "busy":
                    seen.pop("idle", None)
            return "reply" in seen and (not until_idle or seen.keys() >= {"busy", "idle"})

        self.wait(finished, f"POST {path.rpartition('/')[2]}")
        return seen["reply"]

    def _http(self) -> httpx.Client:
        # This is plain HTTP on loopback. `verify=False` only saves loading the certificates.
        return httpx.Client(
            base_url=self._origin, auth=self._auth, timeout=None, trust_env=False, verify=False
        )

    def _request(self, child: Child, path: str, body: Json) -> None:
        try:
            with self._http() as http:
                response = http.post(path, json=body)
            reply = {"reply": path, "status": response.status_code, "body": response.json()}
        except (httpx.HTTPError, ValueError) as error:
            raise ClientError(f"the client's server failed: {error}") from None
        child.receive(json.dumps(reply, separators=(",", ":")).encode())

    def _follow_events(self, child: Child) -> None:
        with (
            suppress(httpx.HTTPError),
            self._http() as http,
            http.stream("GET", "/event") as events,
        ):
            for line in events.iter_lines():
                if line.startswith("data:"):
                    child.receive(line[5:].strip().encode())

    def _model(self) -> Json:
        name = self.launch.model or self.default_model
        if self.launch.api_key:
            return {"providerID": "litmus" if self._is_compatible else "openai", "modelID": name}
        provider, _, model = name.partition("/")
        if not model:
            provider, model = "openai", provider
        return {"providerID": provider, "modelID": model}

    @property
    def _is_compatible(self) -> bool:
        """Whether it talks Chat Completions, through a provider of litmus's making."""
        key, _, built_in = _BUILT_IN.partition("=")
        return bool(self.launch.api_key) and self.launch.config.get(key) != built_in

    def _limit(self) -> dict[str, int]:
        if self.launch.low_limit:
            context = _LOW_LIMIT + _OUTPUT_LIMIT
            # Where its catalogue gives a model an `input` limit, that is the one that counts.
            room = {} if self._is_compatible else {"input": context}
            return {"context": context, "output": _OUTPUT_LIMIT} | room
        if self._is_compatible and (window := self.launch.window):
            return {"context": window, "output": min(window // 4, _OWN_OUTPUT_LIMIT)}
        if self._is_compatible:
            return {"context": _CONTEXT_LIMIT, "output": _OUTPUT_LIMIT}
        if "full-context" in self.launch.needs:
            return {"context": _CONTEXT_LIMIT, "input": _CONTEXT_LIMIT, "output": _OUTPUT_LIMIT}
        return {}

    def _config(self) -> Json:
        launch = self.launch
        name, model = self._model().values()
        provider: Json = {"options": {"baseURL": launch.base_url} if launch.base_url else {}}
        if launch.api_key:
            provider["options"]["apiKey"] = launch.api_key
        if self._is_compatible:
            provider["npm"] = "@ai-sdk/openai-compatible"
        # Naming the model lets it use one that is newer than its catalogue.
        limit = self._limit()
        provider["models"] = {model: {"limit": limit} if limit else {}}
        if "image" in launch.needs:
            provider["models"][model]["modalities"] = {
                "input": ["text", "image"],
                "output": ["text"],
            }
        shell = {"*": "deny"} | {f"{command} *": "allow" for command in READERS}
        tools = {tool: "allow" for need, tool in _TOOLS.items() if need in launch.needs}
        config: Json = dict.fromkeys(("autoupdate", "snapshot", "lsp", "formatter"), False)
        config |= {
            "model": f"{name}/{model}",
            "small_model": f"{name}/{model}",
            "enabled_providers": [name],
            "provider": {name: provider},
            "share": "disabled",
            "permission": {"*": "deny", "edit": "allow", "read": "allow", "bash": shell, **tools},
        }
        if "load" in launch.needs and "full-context" not in launch.needs and not launch.low_limit:
            config["compaction"] = {"auto": False}  # a long history must not be compacted unasked
        if launch.system:
            config["agent"] = {"build": {"prompt": f"{{file:{self.system_file().as_posix()}}}"}}
        return config


def _free_port() -> int:
    """Given port 0, opencode tries its usual port first, where parallel sessions collide."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port: int = probe.getsockname()[1]
        return port
