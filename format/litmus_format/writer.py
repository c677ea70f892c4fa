"""Appending hashed lines to a cassette file."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import msgspec

from litmus_format import lines
from litmus_format.errors import CannotWrite
from litmus_format.events import Event, Part
from litmus_format.keys import SigningKey
from litmus_format.lines import Line
from litmus_format.seals import Result, sign


class Writer:
    """Writes a new file. An event, with the parts before it, is written whole or not at all.

    After one failed write every later one fails too, until `recover` is called.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.failure: CannotWrite | None = None
        self.size = 0
        #: How many lines are in the file, and the head of the chain over them.
        self.written = 0
        self._written_head = lines.EMPTY_CHAIN
        self._head = lines.EMPTY_CHAIN
        self._waiting: list[bytes] = []
        try:
            self._file = path.open("xb+", buffering=0)
        except OSError as error:
            raise self._fail(error) from None

    @property
    def digest(self) -> str:
        return self._written_head.hex()

    def part(self, data: bytes) -> Part:
        line = Line.of_part(self._next_line, data)
        self._append(line, lines.PART)
        return line.n

    def event(self, event: Event) -> None:
        raw = msgspec.json.encode(event)
        digest = lines.hash_event(raw).hex()
        self._append(Line(self._next_line, digest, event=msgspec.Raw(raw)), lines.EVENT)
        self._flush()

    def seal(self, key: SigningKey, result: Result) -> None:
        envelope = sign(key, "cassette", self._head.hex(), result)
        self._waiting.append(Line(self._next_line, seal=envelope).encode())
        self._flush(sync=True)

    def recover(self) -> None:
        """Go on from the last whole event. Parts that came after it are forgotten."""
        self._waiting, self._head = [], self._written_head
        with suppress(OSError, ValueError):
            self._cut_back()
            self.failure = None

    def restore(self) -> None:
        """Write the file again, from its open descriptor, if it has been deleted."""
        if self.path.exists():
            return
        try:
            copy = self.path.open("xb+", buffering=0)
            self._file.seek(0)
            with self._file as deleted:
                self._file = copy
                shutil.copyfileobj(deleted, copy)
        except OSError as error:
            raise self._fail(error) from None

    def close(self) -> None:
        self._file.close()
        self.failure = self.failure or CannotWrite(f"{self.path} is closed.")

    @property
    def _next_line(self) -> int:
        return self.written + len(self._waiting) + 1

    def _append(self, line: Line, kind: bytes) -> None:
        self._head = lines.extend(self._head, kind, bytes.fromhex(line.hash))
        self._waiting.append(line.encode())

    def _flush(self, sync: bool = False) -> None:
        waiting, self._waiting = self._waiting, []
        if self.failure:
            raise self.failure
        data, done = memoryview(b"".join(waiting)), 0
        try:
            while done < len(data):
                done += self._file.write(data[done:])
            if sync:
                os.fsync(self._file.fileno())
        except OSError as error:
            with suppress(OSError):
                self._cut_back()
            raise self._fail(error) from None
        self.size += done
        self.written += len(waiting)
        self._written_head = self._head

    def _cut_back(self) -> None:
        self._file.truncate(self.size)
        self._file.seek(self.size)

    def _fail(self, error: OSError) -> CannotWrite:
        self.failure = CannotWrite(
            f"Cannot write {self.path}: {error.strerror}. "
            "Free some space or choose another --output."
        )
        return self.failure
