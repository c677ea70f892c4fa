"""The parts of a long cassette, left on disk until they are needed.

Whatever is read again is held against the commitment that was checked the first time.
"""

import tempfile
import weakref
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from pathlib import Path
from threading import Lock
from typing import IO, NamedTuple

import msgspec

from litmus_format import lines
from litmus_format.errors import Tampered, Unreadable
from litmus_format.events import Part

#: A cassette of up to this size is simply held in memory.
LONG_CASSETTE = 32 << 20
_SMALL_PART = 4 << 10
_RECENT_BYTES = 16 << 20
_LINE = msgspec.json.Decoder(lines.Line)


class _Location(NamedTuple):
    offset: int
    length: int
    salt: bytes
    commitment: bytes


class PartsOnDisk(Mapping[Part, bytes]):
    """Small parts and the latest large ones are in memory. Safe to read from several threads.

    A bundle's member has no `path` at which to seek, so its lines go to a nameless temporary file.
    """

    def __init__(self, name: str, path: Path | None, size: int) -> None:
        #: Of the whole cassette, in bytes.
        self.size = size
        self._name = name
        self._is_a_copy = path is None
        # Held open, so that the cassette may be moved or deleted while it is in use.
        self._file = path.open("rb") if path else _temporary_file()
        if self._file:
            weakref.finalize(self, self._file.close)
        self._lock = Lock()
        self._parts: dict[Part, bytes | _Location] = {}
        self._recent: OrderedDict[Part, bytes] = OrderedDict()
        self._recent_bytes = 0

    def add(
        self, part: Part, data: bytes, line: bytes, offset: int, salt: bytes, commitment: bytes
    ) -> None:
        """Take a part that has been checked. Its `line` starts at `offset` in the cassette."""
        self._parts[part] = data
        if len(data) <= _SMALL_PART or self._file is None:
            return
        if self._is_a_copy:
            try:
                offset = self._file.seek(0, 2)
                if self._file.write(line) != len(line):
                    return
            except OSError:  # the disk is full, so the part stays in memory
                return
        self._parts[part] = _Location(offset, len(line), salt, commitment)

    def __getitem__(self, part: Part) -> bytes:
        location = self._parts[part]
        if isinstance(location, bytes):
            return location
        with self._lock:
            if part in self._recent:
                self._recent.move_to_end(part)
                return self._recent[part]
            self._recent[part] = data = self._read(part, location)
            self._recent_bytes += len(data)
            while self._recent_bytes > _RECENT_BYTES and len(self._recent) > 1:
                self._recent_bytes -= len(self._recent.popitem(last=False)[1])
            return data

    def __contains__(self, part: object) -> bool:
        return part in self._parts

    def __iter__(self) -> Iterator[Part]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    def _read(self, part: Part, location: _Location) -> bytes:
        assert self._file  # without one, no part has a place
        try:
            self._file.seek(location.offset)
            data = _LINE.decode(self._file.read(location.length)).content
        except OSError as error:
            raise Unreadable(f"{self._name} cannot be read: {error.strerror}.") from None
        except (ValueError, RecursionError):
            data = b""
        if lines.commit(location.salt, data) != location.commitment:
            raise Tampered(
                f"{self._name} line {part}: part {part} is not what it was when it was checked. "
                "The file changed while litmus was reading it."
            )
        return data


def _temporary_file() -> IO[bytes] | None:
    try:
        return tempfile.TemporaryFile(buffering=0)
    except OSError:
        return None
