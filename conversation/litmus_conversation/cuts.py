"""Finding the place where a message was cut short on its way into another request."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from litmus_conversation.search import Found, excerpt, layers
from litmus_conversation.threads import Entry

_OPENING = 48


class Cut(NamedTuple):
    line: int
    #: The last words that were kept, and what stands after them.
    excerpt: str


def find_cut(found: Found, entries: Iterable[Entry]) -> Cut | None:
    """Where `entries` hold the start of the text that `found` is in, and stop short of it."""
    original = found.within[: found.end]
    if found.start < _OPENING:
        return None
    for entry in entries:
        for reading in layers(entry.message.content):
            if (start := reading.find(original[:_OPENING])) < 0:
                continue
            end = start + _shared_length(original, reading[start : start + len(original)])
            return Cut(entry.line, excerpt(reading, end, end))
    return None


def _shared_length(original: str, copy: str) -> int:
    """For how many characters they begin alike."""
    return bisect_left(
        range(len(copy)), True, key=lambda at: not original.startswith(copy[: at + 1])
    )
