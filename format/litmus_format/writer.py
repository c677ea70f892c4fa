"""Appending hashed lines to a cassette file."""

import os
from pathlib import Path

import msgspec

from litmus_format import lines
from litmus_format.errors import CannotWrite
from litmus_format.events import Event, Part
from litmus_format.keys import SigningKey
from litmus_format.lines import Line
from litmus_format.seals import Result, sign


class Writer:
    """Writes a new file. An event, with the parts before it, reaches the system in one write.

    After one failed write every later one fails too: a cassette may stop, but has no gaps.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.failure: CannotWrite | None = None
        self.size = 0
        #: The head of the chain over the lines that reached the file whole.
        self.digest = lines.EMPTY_CHAIN.hex()
        self._head = lines.EMPTY_CHAIN
        self._count = 0
        self._waiting: list[tuple[bytes, bytes]] = []
        try:
            self._file = path.open("xb", buffering=0)
        except OSError as error:
            raise self._fail(error) from None

    def part(self, data: bytes) -> Part:
        line = Line.of_part(self._count + 1, data)
        self._append(line, lines.PART)
        return line.n

    def event(self, event: Event) -> None:
        raw = msgspec.json.encode(event)
        digest = lines.hash_event(raw).hex()
        self._append(Line(self._count + 1, digest, event=msgspec.Raw(raw)), lines.EVENT)
        self._flush()

    def seal(self, key: SigningKey, result: Result) -> None:
        envelope = sign(key, "cassette", self._head.hex(), result)
        self._waiting.append((Line(self._count + 1, seal=envelope).encode(), self._head))
        self._flush(sync=True)

    def close(self) -> None:
        self._file.close()
        self.failure = self.failure or CannotWrite(f"{self.path} is closed.")

    def _append(self, line: Line, kind: bytes) -> None:
        self._count += 1
        self._head = lines.extend(self._head, kind, bytes.fromhex(line.hash))
        self._waiting.append((line.encode(), self._head))

    def _flush(self, sync: bool = False) -> None:
        waiting, self._waiting = self._waiting, []
        if self.failure:
            raise self.failure
        data, written = memoryview(b"".join(line for line, _ in waiting)), 0
        try:
            while written < len(data):
                written += self._file.write(data[written:])
            if sync:
                os.fsync(self._file.fileno())
        except OSError as error:
            raise self._fail(error) from None
        finally:
            self.size += written
            for line, head in waiting:
                written -= len(line)
                if written >= -1:  # a last line is whole without its line break
                    self.digest = head.hex()

    def _fail(self, error: OSError) -> CannotWrite:
        self.failure = CannotWrite(
            f"Cannot write {self.path}: {error.strerror}. The recording has stopped, and no call "
            "went through unrecorded. Free some space or choose another --output."
        )
        return self.failure
