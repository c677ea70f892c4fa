"""Cutting JSON requests into parts, so that resent history is stored once."""

import re
from itertools import chain, pairwise

import msgspec

_NAME = re.compile(rb'[\s\]]*[{,]\s*"(?:[^"\\]|\\.)*+"\s*:\s*')
_BEFORE_ELEMENT = re.compile(rb"\s*[\[,]\s*")
_MEMBERS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_ELEMENTS = msgspec.json.Decoder(list[msgspec.Raw])

#: The pieces of each member in turn, and last what closes the object.
_Members = list[list[bytes]]


class Splitter:
    """Cuts a request after each top-level member, and after each element of a top-level array.

    The pieces always join to the request. Anything but a JSON object is one piece.

    A call is held up until it is stored, so history that the last request had too is only
    compared: it is left out of the parsing, and put back. That changes no cut.
    """

    def __init__(self) -> None:
        #: The last request's longest array, less the piece that has its name.
        self._history: list[bytes] = []

    def split(self, body: bytes) -> list[bytes]:
        members = self._around_history(body) or _parse(body)
        self._history = max(members, key=len)[1:]
        return list(chain.from_iterable(members))

    def _around_history(self, body: bytes) -> _Members | None:
        if len(self._history) < 2:
            return None
        anchor = self._history[0]
        start = body.find(anchor)
        if start < 0:
            return None
        resent, end = [], start
        for piece in self._history:
            if not body.startswith(piece, end):
                break
            resent.append(piece)
            end += len(piece)
        members, offset = _parse(body[:start] + anchor + body[end:]), 0
        for pieces in members:
            if pieces[1:2] == [anchor] and offset + len(pieces[0]) == start:
                pieces[1:2] = resent
                return members
            offset += sum(map(len, pieces))
        return None  # what looked like the history lies somewhere else in this request


def _parse(body: bytes) -> _Members:
    whole = [[body] if body else []]
    members, end = [], 0
    try:
        for value in _MEMBERS.decode(body).values():
            name = _NAME.match(body, end)
            if not (name and body.startswith(memoryview(value), name.end())):
                return whole  # a name is given twice
            cuts = [end, *_ends(body, name.end(), value)]
            members.append([body[start:stop] for start, stop in pairwise(cuts)])
            end = cuts[-1]
    except (ValueError, RecursionError):
        return whole
    return [*members, [body[end:]]]


def _ends(body: bytes, at: int, value: msgspec.Raw) -> list[int]:
    """Where each element of the array at `at` ends; for any other value, where it does."""
    elements = _ELEMENTS.decode(value) if body[at] == ord("[") else []
    if not elements:
        return [at + len(value)]
    ends = []
    for element in elements:
        before = _BEFORE_ELEMENT.match(body, at)
        assert before  # the array has been parsed
        at = before.end() + len(element)
        ends.append(at)
    return ends
