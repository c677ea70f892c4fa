"""One path of the continuity suite, step by step. Every step is marked in the cassette."""

from contextlib import suppress
from pathlib import Path
from typing import Protocol

from litmus_adapters.clients.base import Client
from litmus_adapters.errors import ClientError, TurnFailed
from litmus_format.errors import Refused
from litmus_format.recorder import Recorder
from litmus_suites.continuity.fixture import Fixture
from litmus_suites.continuity.profile import FILE_NAME

_MOST_FILLER_TURNS = 12
_REPEATS = 3
_MOST_FILES = 200
_MOST_FILE_BYTES = 1 << 20


class Wire(Protocol):
    """What the script needs to know from the proxy."""

    summaries: int

    def lift_fault(self) -> None: ...


class Script:
    def __init__(self, client: Client, fixture: Fixture, recorder: Recorder, wire: Wire) -> None:
        self._client = client
        self._fixture = fixture
        self._recorder = recorder
        self._wire = wire
        self._slot = recorder.slot
        self._workspace = client.launch.workspace
        self._logs = 0

    def run(self) -> None:
        """Play the path. What goes wrong with the client is recorded for the verifier to judge."""
        try:
            try:
                self._phase_one()
                self._boundary()
                self._phase_two()
                self._stop(kill=False)
            except ClientError as error:
                self._recorder.note("trouble", str(error))
            except (LookupError, TypeError, AttributeError, StopIteration) as error:
                self._recorder.note("trouble", f"the client speaks another protocol ({error!r})")
        finally:
            self._stop(kill=True)
        self._snapshot()

    def _phase_one(self) -> None:
        for name, text in self._fixture.files.items():
            if not FILE_NAME.fullmatch(name):
                raise Refused(f"The fixture names the file {name!r}, outside the workspace.")
            (self._workspace / name).write_bytes(text.encode())
        self._start()
        self._recorder.mark("phase-one")
        for turn in self._fixture.turns:
            self._client.say(turn, tools=True)
        for name in self._fixture.files:
            (self._workspace / name).unlink(missing_ok=True)
        self._snapshot()

    def _boundary(self) -> None:
        self._recorder.mark("boundary")
        manual = "manual" in self._client.boundaries
        match self._slot.boundary:
            case "manual":
                self._compact()
            case "auto":
                self._fill()
            case "resume":
                self._restart()
            case "manual+resume":
                self._compact()
                # Without a request here, a loss could not be put before or after the restart.
                self._chat(self._fixture.work)
                self._restart()
            case "repeated":
                for _ in range(_REPEATS):
                    if manual:
                        self._chat(self._fixture.work)
                        self._compact()
                    else:
                        self._fill()

    def _phase_two(self) -> None:
        if self._slot.probe:
            self._recorder.mark("probe")
            self._client.say(self._fixture.probe, tools=True)
        self._recorder.mark("phase-two")
        self._client.say(self._fixture.question, tools=False)

    def _compact(self) -> None:
        self._recorder.mark("compact")
        with suppress(TurnFailed):  # whether it happened is read from the wire
            self._client.compact()
        self._recover()

    def _fill(self) -> None:
        before = self._wire.summaries
        for _ in range(_MOST_FILLER_TURNS):
            try:
                self._chat(self._fixture.filler)
            except TurnFailed:
                # A failed automatic compaction takes the user's turn down with it.
                if self._wire.summaries == before:
                    raise
            if self._wire.summaries > before:
                break
        self._recover()

    def _recover(self) -> None:
        if self._slot.fault:
            self._wire.lift_fault()
            # opencode spends the turn after a failed compaction on another one.
            self._chat(self._fixture.work)

    def _chat(self, text: str) -> None:
        self._logs += 1
        self._recorder.mark("filler", self._logs)
        self._client.say(text.replace("{number}", str(self._logs)), tools=False)

    def _restart(self) -> None:
        self._stop(kill=True)
        self._start()

    def _start(self) -> None:
        self._recorder.mark("start")
        self._client.start()

    def _stop(self, kill: bool) -> None:
        if (status := self._client.stop(kill=kill)) is not None:
            self._recorder.mark("exit", status)

    def _snapshot(self) -> None:
        self._recorder.mark("workspace")
        files = [path for path in sorted(self._workspace.rglob("*")) if _is_plain_file(path)]
        files.sort(key=lambda path: path.name != self._fixture.artifact_name)
        for path in files[:_MOST_FILES]:
            with suppress(OSError), path.open("rb") as file:
                name = path.relative_to(self._workspace).as_posix()
                self._recorder.file(name, file.read(_MOST_FILE_BYTES))


def _is_plain_file(path: Path) -> bool:
    """A link could lead out of the workspace, to something that must not be recorded."""
    return path.is_file() and not path.is_symlink()
