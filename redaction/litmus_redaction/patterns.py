"""A user's regular expressions, matched against text as its reader sees it.

Against raw JSON, `\\S+` would run through the end of a string, and `.*` through every line in it.
"""

import re
from collections.abc import Iterator

from litmus_format import jsonio
from litmus_format.edits import NESTING, Edit, Escapes, merge, placeholder, shifted, unescape

_STRING = re.compile(jsonio.STRING, re.DOTALL)
#: All that lies between the strings of JSON, of a piece of it, or of server-sent events.
_STRUCTURE = re.compile(
    rb"(?:^(?:event|id|retry|):.*|true|false|null|data|DONE|[\s\d{}\[\],:.eE+-])*+", re.MULTILINE
)


def find_pattern(data: bytes, pattern: re.Pattern[str], levels: int = NESTING) -> list[Edit]:
    """The matches in each string that `data` holds, and those that only `data` as a whole has."""
    inner: list[Edit] = []
    for offset, text in _texts(data) if levels else ():
        if found := find_pattern(unescape(text), pattern, levels - 1):
            inner += shifted(Escapes(text).raise_edits(found), offset)
    if not (outer := list(_matches(data, pattern))):
        return inner
    taken = bytearray(len(data))
    for start, end, _ in inner:
        taken[start:end] = b"\1" * (end - start)
    widened = map(Escapes(data).widen, outer)
    return merge([*inner, *(edit for edit in widened if taken.find(1, edit.start, edit.end) < 0)])


def _texts(data: bytes) -> list[tuple[int, bytes]]:
    """The strings of JSON. Anything else with escapes may be the inside of one: joined deltas."""
    if b'"' in data and _STRUCTURE.fullmatch(_STRING.sub(b"0", data)):
        return [(string.start(1), string[1]) for string in _STRING.finditer(data)]
    return [(0, data)] if unescape(data) != data else []


def _matches(data: bytes, pattern: re.Pattern[str]) -> Iterator[Edit]:
    text = data.decode(errors="surrogateescape")
    read = end = 0
    for found in pattern.finditer(text):
        start = end + len(text[read : found.start()].encode(errors="surrogateescape"))
        read, end = found.end(), start + len(found[0].encode(errors="surrogateescape"))
        if found[0]:
            yield Edit(start, end, placeholder("pattern"))
