"""What litmus needs from a client: start, say, compact, stop."""

import json
import os
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, get_args

from litmus_adapters.clients import executables
from litmus_adapters.clients.child import Child, Json, Log
from litmus_adapters.clients.home_files import HomeFiles, HomeLayout, merged, settings_text
from litmus_adapters.errors import ClientError
from litmus_conversation.traits import Traits
from litmus_suites import shell
from litmus_suites.actions import Abilities, Boundary, HistoryItem, Need

_REASONING_MODEL = re.compile(r"o[0-9]|gpt-([5-9]|[1-9][0-9])")
_INHERITED = ("PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT")
_HOOK_SETTINGS = ("hooks", "plugin", "extensions", "packages")

# These reach the model, so changing one would make old recordings diverge in a replay.
NO_TOOLS = "No tool is allowed in this turn."
ONLY_READERS = f"Only these commands are allowed, inside the workspace: {', '.join(shell.READERS)}."


def bare_environment(home: Path) -> dict[str, str]:
    """Enough to run a program, and nothing else of the user's."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return inherited | {"HOME": str(home), "USERPROFILE": str(home), "LANG": "C.UTF-8", "TZ": "UTC"}


@dataclass(frozen=True)
class Launch:
    """All that one session is given. Only a `home` that holds a login outlives it."""

    binary: Path
    home: Path
    workspace: Path
    scratch: Path
    #: None leaves the choice to a client that `chooses_model`.
    model: str | None
    #: None leaves the client to find its provider, through the proxy in `environment`.
    base_url: str | None
    #: None when `home` is logged in.
    api_key: str | None
    environment: Mapping[str, str]
    #: The client's own settings, from `--client-config`.
    config: Mapping[str, str]
    #: Whether the client's own threshold should fire after a few filler turns.
    low_limit: bool
    #: Whether the session must survive its process.
    durable: bool
    timeout: float
    log: Log
    cancel: threading.Event
    #: The executable's version, if it tells.
    version: str | None = None
    #: Whether litmus will spoil a call. Retries would only repeat that, for minutes.
    few_retries: bool = False
    #: The abilities that a scenario uses. The others stay switched off.
    needs: frozenset[Need] = frozenset()
    #: To be added to the client's system prompt.
    system: str | None = None
    #: Those of `--client-files`. They are in `home` already.
    files: HomeFiles | None = None
    #: False if the model is to be offered no tool, not even one that only reads.
    tools: bool = True
    #: The model's context in tokens, where the run gives one, for a client that has to be told.
    window: int | None = None

    @property
    def is_customised(self) -> bool:
        """Whether the user may have given a hook or a plugin, so that those must be on."""
        return bool(self.files or self.config)

    @property
    def has_hooks(self) -> bool:
        return bool(self.files) or any(key.startswith(_HOOK_SETTINGS) for key in self.config)

    def is_given(self, key: str) -> bool:
        """Whether the user has made this dotted setting, by a flag or in a file."""
        return key in self.config or bool(self.files and self.files.sets(key))


class Client(ABC):
    """A driver. One instance is one session, which may span several processes."""

    #: The executable, the package that has it, and the versions that litmus is tested with.
    command: ClassVar[str]
    package: ClassVar[str]
    validated: ClassVar[tuple[str, ...]] = ()
    registry: ClassVar[Literal["npm", "pypi"]] = "npm"
    #: Other packages that must be installed beside it.
    companions: ClassVar[tuple[str, ...]] = ()
    #: Flags that some versions lack, each with the flag to give those instead, or "".
    newer_flags: ClassVar[Mapping[str, str]] = {}
    traits: ClassVar[Traits]
    boundaries: ClassVar[tuple[Boundary, ...]] = get_args(Boundary)
    abilities: ClassVar[Abilities] = Abilities()
    home_layout: ClassVar[HomeLayout] = HomeLayout()
    #: Settings that the driver's flags outrank, even when `--client-config` gives them.
    outranked_config: ClassVar[tuple[str, ...]] = ()
    #: The model without `--model`. A client that `chooses_model` gets it only with the stand-in,
    #: so that those results differ by the client's version alone.
    default_model: ClassVar[str]
    chooses_model: ClassVar[bool] = False
    default_base_url: ClassVar[str]
    key_variable: ClassVar[str]
    #: Settings that apply when the client talks to its own provider.
    hosted_config: ClassVar[tuple[str, ...]] = ()
    #: Whether those settings switch it from OpenAI's Chat Completions to Responses.
    switches_to_responses: ClassVar[bool] = False
    #: The setting by which the driver has a client keep just one short turn when it compacts.
    #: Unless the user sets it, litmus gives the client that turn before it asks for a compaction.
    tail_setting: ClassVar[str | None] = None
    #: Settings that the driver once made. A recording that has one is replayed with it.
    former_settings: ClassVar[tuple[str, ...]] = ()
    #: The arguments of the client's own login command. Empty if litmus supports only keys.
    login_arguments: ClassVar[tuple[str, ...]] = ()

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.session: str | None = None
        #: The client's own name for the model that it is using, if it says.
        self.chosen_model: str | None = None
        self._child: Child | None = None

    @abstractmethod
    def start(self) -> None:
        """Start a process and open a session; when `session` is set, resume that one."""

    @abstractmethod
    def say(self, text: str, *, tools: bool) -> None:
        """Send a user's turn and wait for its end. Raises `TurnFailed` if the client says so."""

    def show(self, text: str, picture: str) -> None:
        """As `say` with no tools, and with a PNG in base64."""
        raise ClientError("this client takes no image")

    def compact(self) -> None:
        """Make the client's documented compaction call and wait for its end."""
        raise ClientError("this client has no manual compaction")

    def load(self, history: Sequence[HistoryItem]) -> None:
        """Store a history in the client's layout, and set `session`, so that `start` resumes it.

        A second history is added to that session, after whatever the client has written since.
        """
        raise ClientError("this client cannot be given a history")

    def compact_history(self) -> None:
        """Start a process, and have it compact what was loaded."""
        self.start()
        self.compact()

    def revert(self, turns: int) -> None:
        """Take back the user's last turns, with the client's own undo."""
        raise ClientError("this client has no undo")

    def permits(self, command: object) -> bool:
        """Whether the agent may run this shell command."""
        return shell.is_harmless(command, str(self.launch.workspace))

    def stop(self, *, kill: bool = False) -> int | None:
        """End the process, if there is one, and return its exit status."""
        child, self._child = self._child, None
        if child is None:
            return None
        status = child.stop(0 if kill else 2)
        child.require_nothing_skipped()  # Gemini CLI says so only as it ends
        return status

    def adapter_settings(self) -> Mapping[str, str]:
        """What this driver sets for this session that can bear on a verdict. Reports show it."""
        return {}

    def own_settings(self) -> dict[str, str]:
        """Those of `adapter_settings` that the user has not set."""
        own = self.adapter_settings()
        return {key: value for key, value in own.items() if not self.launch.is_given(key)}

    def all_settings(self) -> dict[str, str]:
        return {**self.own_settings(), **self.launch.config}

    @classmethod
    def live_config(cls, model: str | None, own_provider: bool) -> tuple[str, ...]:
        """Those of `hosted_config` that a live run needs."""
        # On Chat Completions, reasoning models reject what agents send, such as `max_tokens`.
        # Other servers often have only Chat Completions, so that stays for other models.
        needs_responses = cls.switches_to_responses and _REASONING_MODEL.match(model or "")
        return cls.hosted_config if own_provider or needs_responses else ()

    @classmethod
    def made_up_login(cls, headers: Mapping[str, str]) -> Mapping[str, Json]:
        """Files that make a home look logged in, in the way that these recorded headers show."""
        return {}

    @classmethod
    def find_version(cls, binary: Path) -> str | None:
        if version := executables.packaged_version(binary, cls.package):
            return version
        return executables.version_in(
            executables.printed(binary, ("--version",), cls.home_environment)
        )

    @classmethod
    def home_environment(cls, home: Path) -> dict[str, str]:
        """The variables that make the client use `home`, and nothing of the user's."""
        return bare_environment(home)

    @classmethod
    def login_environment(cls, home: Path) -> dict[str, str]:
        """The same, for a home that holds a login, or is about to."""
        return cls.home_environment(home)

    @property
    def child(self) -> Child:
        assert self._child, "the client is not running"
        return self._child

    def spawn(self, arguments: Sequence[str], environment: Mapping[str, str]) -> None:
        """Start the executable in the workspace, with the proxy's variables and these."""
        launch = self.launch
        temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(launch.scratch))
        in_home = self.home_environment if launch.api_key else self.login_environment
        full = {**in_home(launch.home), **temporary, **launch.environment}
        if self.newer_flags and launch.version not in self.validated:
            arguments = executables.known_arguments(
                launch.binary, arguments, self.newer_flags, self.home_environment
            )
        argv = [str(launch.binary), *arguments]
        skipping = self.home_layout.skipping if launch.is_customised else None
        self._child = Child(
            argv, {**full, **environment}, launch.workspace, launch.log, launch.cancel, skipping
        )

    def wait(self, wanted: Callable[[Json], object], what: str) -> Json:
        """The next message that `wanted` accepts. `what` names it in an error."""
        return self.child.wait(wanted, what, self.launch.timeout)

    def system_file(self) -> Path:
        """For a client that would take a path or a variable in the text itself for an order."""
        write_file(path := self.launch.scratch / "system-prompt.txt", self.launch.system or "")
        return path

    def write_home_file(self, name: str, content: str | Json) -> None:
        write_file(self.launch.home / name, content)

    def write_settings(self, name: str, defaults: Json, changes: Mapping[str, str]) -> None:
        """The user's file of this name outranks `defaults`, and dotted `changes` outrank both."""
        given = self.launch.files.settings.get(name, {}) if self.launch.files else {}
        table = with_settings(deepcopy(merged(defaults, given)), changes)
        self.write_home_file(name, settings_text(name, table))


def write_file(path: Path, content: str | Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


def split_config(config: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """The variables, which are named in capitals, and the settings."""
    variables = {key: value for key, value in config.items() if key.isupper()}
    return variables, {key: value for key, value in config.items() if key not in variables}


def with_settings(document: Json, config: Mapping[str, str]) -> Json:
    """`document` with each dotted key of `config` set. A value is JSON, or else a string."""
    for key, text in config.items():
        *parents, last = key.split(".")
        table: Any = document
        for parent in parents:
            if not isinstance(table.get(parent), dict):
                table[parent] = {}
            table = table[parent]
        try:
            table[last] = json.loads(text)
        except ValueError:
            table[last] = text
    return document


def is_settings(workspace: Path, path: str) -> bool:
    """Whether a client could take this file of the workspace for its settings, or for a hook."""
    return shell.names_settings((workspace / path).resolve().relative_to(workspace))


def may_touch(workspace: Path, path: str) -> bool:
    """Whether the agent may write a file. In a replay, the agent is a stranger's recording."""
    return is_inside(workspace, path) and not is_settings(workspace, path)


def is_inside(workspace: Path, path: str) -> bool:
    return "\0" not in path and (workspace / path).resolve().is_relative_to(workspace)
