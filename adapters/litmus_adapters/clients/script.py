"""The one runner of a path's actions. Every step is marked in the cassette."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Protocol, assert_never

from litmus_adapters.clients.base import Client, is_settings
from litmus_adapters.clients.plain_text import check_script
from litmus_adapters.errors import ClientError, TurnFailed
from litmus_format.errors import Refused
from litmus_format.recorder import Recorder
from litmus_suites import actions
from litmus_suites.actions import Action, Script
from litmus_suites.continuity.profile import ARTIFACT

_MOST_FILES = 200
_MOST_FILE_BYTES = 1 << 20
_INSIDE = re.compile(r"(\.?\w[\w.-]*/)*\w[\w.-]*")


class Director(Protocol):
    """What the runner needs of the proxy's director, which this package may not import."""

    summaries: int

    def expect_faults(self) -> None: ...

    def declare(self, what: str, tokens: int | None = None) -> None: ...

    def lift(self) -> None: ...

    def begin_turn(self) -> None: ...


class Runner:
    def __init__(self, client: Client, recorder: Recorder, director: Director) -> None:
        self._client = client
        self._recorder = recorder
        self._director = director
        self._workspace = client.launch.workspace
        self._fillers = 0

    def run(self, script: Script) -> None:
        """What goes wrong with the client is recorded, for the verifier to judge."""
        check_script(script)
        if self._client.launch.has_hooks:
            self._recorder.mark("hooks")
        if script.declares:
            self._director.expect_faults()
        try:
            for action in script.actions:
                self._do(action)
            self._stop(kill=False)
        except ClientError as error:
            self._recorder.note("trouble", str(error))
        except (LookupError, TypeError, AttributeError, StopIteration) as error:
            self._recorder.note("trouble", f"the client speaks another protocol ({error!r})")
        finally:
            self._stop(kill=True)
        self._snapshot()

    def _do(self, action: Action) -> None:
        match action:
            case actions.MarkPhase():
                self._recorder.mark(action.name, action.number)
            case actions.Load():
                self._client.load(action.history)
            case actions.Start():
                self._recorder.mark("start")
                self._client.start()
            case actions.Stop():
                self._stop(action.kill)
            case actions.Put():
                self._put(action)
            case actions.Remove():
                with suppress(IsADirectoryError, NotADirectoryError):
                    self._path(action.file).unlink(missing_ok=True)
            case actions.Snapshot():
                self._snapshot()
            case actions.Say():
                self._say(action)
            case actions.Show():
                self._director.begin_turn()
                self._client.show(action.text, action.picture)
            case actions.Chat():
                self._chat(action.text)
            case actions.ChatUntilCompacted():
                self._chat_until_compacted(action)
            case actions.Compact():
                self._compact()
            case actions.Declare():
                self._director.declare(action.what, action.tokens)
            case actions.Lift():
                self._director.lift()
            case actions.Revert():
                self._client.revert(action.turns)
            case _:
                assert_never(action)

    def _put(self, action: actions.Put) -> None:
        path = self._path(action.file)
        # The fixture may be a stranger's, and a client runs the hooks in its project's settings.
        if is_settings(self._workspace, action.file) and not action.is_skill:
            raise Refused(f"The fixture has the file {action.file!r}, where clients keep settings.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(action.text.encode())
        except (FileExistsError, IsADirectoryError, NotADirectoryError):
            raise ClientError(f"something is in the way of the file {action.file}") from None

    def _path(self, name: str) -> Path:
        path = self._workspace / name
        if not (_INSIDE.fullmatch(name) and path.resolve().is_relative_to(self._workspace)):
            raise Refused(f"The fixture names the file {name!r}, outside the workspace.")
        return path

    def _say(self, action: actions.Say) -> None:
        self._director.begin_turn()
        try:
            self._client.say(action.text, tools=action.tools)
        except TurnFailed:
            if not action.may_fail:
                raise

    def _chat(self, text: str) -> None:
        self._fillers += 1
        self._recorder.mark("filler", self._fillers)
        self._say(actions.Say(text.replace("{number}", str(self._fillers)), tools=False))

    def _chat_until_compacted(self, action: actions.ChatUntilCompacted) -> None:
        before = self._director.summaries
        for text in action.texts:
            try:
                self._chat(text)
            except TurnFailed:
                # A failed automatic compaction takes the user's turn down with it.
                if self._director.summaries == before and not action.may_fail:
                    raise
            if self._director.summaries > before:
                return
        if action.then_ask:
            self._compact()

    def _compact(self) -> None:
        self._director.begin_turn()
        with suppress(TurnFailed):  # whether it happened is read from the recorded requests
            self._client.compact()

    def _stop(self, kill: bool) -> None:
        if (status := self._client.stop(kill=kill)) is not None:
            self._recorder.mark("exit", status)

    def _snapshot(self) -> None:
        self._recorder.mark("workspace")
        files = [path for path in sorted(self._workspace.rglob("*")) if _is_plain_file(path)]
        files.sort(key=lambda path: path.name != ARTIFACT)
        for path in files[:_MOST_FILES]:
            with suppress(OSError), path.open("rb") as file:
                name = path.relative_to(self._workspace).as_posix()
                self._recorder.file(name, file.read(_MOST_FILE_BYTES))


def _is_plain_file(path: Path) -> bool:
    """A link could lead out of the workspace, to something that must not be recorded."""
    return path.is_file() and not path.is_symlink()
