"""A client's process: every line in and out is logged, and nothing outlives it."""

import json
import queue
import re
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from litmus_adapters import leftovers
from litmus_adapters.clients.executables import cause_in
from litmus_adapters.errors import Cancelled, ClientError
from litmus_adapters.janitor import kill_group
from litmus_format.errors import LitmusError, Refused
from litmus_format.events import Channel

Log = Callable[[Channel, bytes], None]
Json = dict[str, Any]

_LONGEST_LINE = 16 << 20
_KEPT_LINES = 200
_EXITED: Json = {}


class Child:
    def __init__(
        self,
        argv: Sequence[str],
        environment: Mapping[str, str],
        folder: Path,
        log: Log,
        cancel: threading.Event,
        skipping: str | None = None,
    ) -> None:
        """`skipping` matches a line of stderr which says that it skips what the user gave it."""
        self._skipping = skipping
        self._skipped: str | None = None
        self._log = log
        self._cancel = cancel
        self._inbox: queue.SimpleQueue[Json | Exception] = queue.SimpleQueue()
        self._error_lines: deque[str] = deque(maxlen=_KEPT_LINES)
        self._is_past_start = False
        try:
            self._process = subprocess.Popen(
                argv,
                env=environment,
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise ClientError(f"the client could not be started: {error.strerror}") from None
        leftovers.watch(self._process.pid)
        self._threads: list[threading.Thread] = []
        self.spawn(self._read_errors, self._process.stderr)
        self.spawn(self._read_output, self._process.stdout)

    def spawn(self, work: Callable[..., None], *arguments: object) -> None:
        """Do `work` beside the client. What it raises comes out of `wait`."""

        def run() -> None:
            try:
                work(*arguments)
            except Exception as error:
                self._inbox.put(error)

        thread = threading.Thread(target=run, daemon=True)
        self._threads.append(thread)
        thread.start()

    @contextmanager
    def unlogged(self) -> Iterator[None]:
        """For a call whose reply quotes the user's own files."""
        log, self._log = self._log, lambda channel, line: None
        try:
            yield
        finally:
            self._log = log

    def note_sent(self, message: Json) -> bytes:
        if self._is_past_start:
            self._error_lines.clear()  # it is still running, so those errors were not fatal
        line = json.dumps(message, separators=(",", ":")).encode()
        self._log("send", line)
        return line

    def send(self, message: Json) -> None:
        # A client that has stopped reading would block this thread, and with it the time limit.
        self.spawn(self._write, self.note_sent(message) + b"\n")
        self._threads[-1].join(1)

    def receive(self, line: bytes) -> None:
        """Log a line from the client and queue it. One that is not an object becomes `{"line"}`."""
        self._log("receive", line)
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            message = None
        if not (isinstance(message, dict) and message):
            message = {"line": line.decode(errors="replace")}
        self._inbox.put(message)

    def wait(self, wanted: Callable[[Json], object], what: str, timeout: float) -> Json:
        """The next message that `wanted` accepts. It is shown every message, in order."""
        deadline = time.monotonic() + timeout
        stray = ""
        while time.monotonic() < deadline:
            if self._cancel.is_set():
                raise Cancelled
            self.require_nothing_skipped()
            try:
                message = self._inbox.get(timeout=0.1)
            except queue.Empty:
                continue
            if isinstance(message, Exception):
                raise message
            if message is _EXITED:
                cause = cause_in(self._error_lines.copy()) or stray
                exited = f"the client exited with status {self.stop()} before {what}"
                raise ClientError(f"{exited}: {cause}" if cause else exited)
            if wanted(message):
                self._is_past_start = True
                return message
            stray = str(message.get("line", stray))[:200]
        other = f"; it wrote {stray!r}, which is not its protocol" if stray else ""
        limit = f"{timeout:g} s (--timeout)"
        raise ClientError(f"the client did not finish {what} within {limit}{other}")

    def require_nothing_skipped(self) -> None:
        if self._skipped:
            raise Refused(f"The client skips what you gave it: {self._skipped}")

    def stop(self, grace: float = 0) -> int:
        """Let the process end by itself for `grace` seconds, then kill its whole group."""
        process = self._process
        if grace and process.stdin:
            self.spawn(process.stdin.close)
            with suppress(subprocess.TimeoutExpired):
                process.wait(grace)
        kill_group(process.pid)
        leftovers.forget(process.pid)
        status = process.wait()
        for thread in self._threads:
            thread.join(2)
        if process.stdin:
            with suppress(OSError):
                process.stdin.close()
        return status

    def _write(self, line: bytes) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # `wait` reports the exit, with its cause
            self._process.stdin.write(line)
            self._process.stdin.flush()

    def _read_output(self, output: IO[bytes]) -> None:
        with output:
            while line := output.readline(_LONGEST_LINE):
                if line := line.strip():
                    self.receive(line)
        self._threads[0].join(1)  # its last words on stderr are the reason
        self._inbox.put(_EXITED)

    def _read_errors(self, errors: IO[bytes]) -> None:
        with errors, suppress(LitmusError):
            while line := errors.readline(_LONGEST_LINE):
                text = line[:1000].decode(errors="replace")
                self._error_lines.append(text)
                self._log("stderr", line)
                if self._skipping and (said := re.search(self._skipping, text)):
                    self._skipped = said[0]
