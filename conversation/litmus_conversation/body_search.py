"""Searching the bytes of many requests for one text. Each stored part is searched once."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from litmus_conversation.search import Needle
from litmus_format.events import Part

# A recorder ends a part after one of the first, and before one of the second. None of them is
# markup or lies inside an escape, so a match can cross there only if the text has that sign.
_BEFORE_A_CUT = b'"}]'
_AFTER_A_CUT = b",]}"


class _Searched(NamedTuple):
    holds: bool
    #: Whether a match could reach over its start, and over its end.
    open_start: bool
    open_end: bool
    starts_at_a_cut: bool


class BodySearch:
    def __init__(self, parts: Mapping[Part, bytes], needle: Needle) -> None:
        self._parts = parts
        self._needle = needle
        signs = needle.text.encode(errors="replace")
        self._closed_starts = {bytes([sign]) for sign in _AFTER_A_CUT if sign not in signs}
        self._closed_ends = {bytes([sign]) for sign in _BEFORE_A_CUT if sign not in signs}
        self._searched: dict[Part, _Searched] = {}

    def holds(self, body: tuple[Part, ...]) -> bool:
        """Whether the joined parts hold the text."""
        searched = [self._searched.get(part) or self._search(part) for part in body]
        for before, after in pairwise(searched):
            if not after.starts_at_a_cut or (before.open_end and after.open_start):
                return self._is_in(b"".join(map(self._parts.__getitem__, body)))
        return any(part.holds for part in searched)

    def _search(self, part: Part) -> _Searched:
        data = self._parts[part]
        self._searched[part] = searched = _Searched(
            self._is_in(data),
            open_start=data[:1] not in self._closed_starts,
            open_end=data[-1:] not in self._closed_ends,
            starts_at_a_cut=_starts_at_a_cut(data),
        )
        return searched

    def _is_in(self, data: bytes) -> bool:
        return bool(self._needle.find(data.decode(errors="replace")))


def _starts_at_a_cut(data: bytes) -> bool:
    return bool(data) and data[0] in _AFTER_A_CUT
