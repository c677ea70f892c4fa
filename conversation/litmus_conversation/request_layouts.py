"""Which parts of a stored request are the messages of its history, and which stand round them.

Clients resend their history, so reading it part by part saves most of the work. But whoever wrote
the cassette chose where the parts end. A layout is given only after checking that the parts, read
one by one, mean what the whole request means.
"""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from litmus_format.events import Part

_OPENS_HISTORY = re.compile(rb'[\s\]]*[{,]\s*"(messages|contents|input)"\s*:\s*\[')
_NEXT_ELEMENT = re.compile(rb"[ \t\r\n]*,(?=[ \t\r\n]*\{)")
_MEMBERS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_VALUE = msgspec.json.Decoder(msgspec.Raw)
_ELEMENT = ","


class Layout(NamedTuple):
    #: The top-level member that holds the history.
    member: str
    #: These join to the request with only the first element of its history.
    frame: tuple[Part, ...]
    #: The other elements.
    elements: tuple[Part, ...]


class RequestLayouts:
    """For the requests of one cassette. Each part is examined once."""

    def __init__(self, parts: Mapping[Part, bytes]) -> None:
        self._parts = parts
        #: For each part: the member that it opens, `_ELEMENT`, or nothing.
        self._kinds: dict[Part, str] = {}
        self._sound: dict[tuple[int, tuple[Part, ...]], bool] = {}
        self._mark = b'"mark%b"' % os.urandom(16).hex().encode()

    def of(self, body: tuple[Part, ...]) -> Layout | None:
        """None if the request has to be read whole."""
        kinds = [self._kinds[part] if part in self._kinds else self._kind(part) for part in body]
        opening = next((at for at, kind in enumerate(kinds) if kind not in ("", _ELEMENT)), None)
        if opening is None:
            return None
        start = end = opening + 1
        while end < len(body) and kinds[end] == _ELEMENT:
            end += 1
        frame = body[:start] + body[end:]
        if (start, frame) not in self._sound:
            self._sound[start, frame] = self._ends_history(kinds[opening], frame, start)
        if not self._sound[start, frame]:
            return None
        return Layout(kinds[opening], frame, body[start:end])

    def join(self, parts: tuple[Part, ...]) -> bytes:
        return b"".join(map(self._parts.__getitem__, parts))

    def alone(self, member: str, element: Part) -> bytes:
        """A request that has nothing but this element of a history, at the depth that it had."""
        data = self._parts[element]
        value = memoryview(data)[data.index(b",") + 1 :]
        return b"".join([b'{"%b":[' % member.encode(), value, b"]}"])

    def _kind(self, part: Part) -> str:
        data, kind = self._parts[part], ""
        if comma := _NEXT_ELEMENT.match(data):
            kind = _ELEMENT if _is_one_value(memoryview(data)[comma.end() :]) else ""
        elif opening := _OPENS_HISTORY.match(data):
            kind = opening[1].decode()
        self._kinds[part] = kind
        return kind

    def _ends_history(self, member: str, frame: tuple[Part, ...], start: int) -> bool:
        """Whether an element that is put in before `frame[start]` is the last of the history."""
        marked = b"%b,%b%b" % (self.join(frame[:start]), self._mark, self.join(frame[start:]))
        try:
            history = bytes(_MEMBERS.decode(marked)[member])
        except (ValueError, RecursionError, KeyError):
            return False
        return history.endswith(b"]") and history[:-1].rstrip().endswith(self._mark)


def _is_one_value(data: memoryview) -> bool:
    try:
        _VALUE.decode(data)
    except (ValueError, RecursionError):
        return False
    return True
