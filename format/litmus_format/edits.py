"""Replacing values in recorded bytes without re-serialising anything around them."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

#: What stands where a value was taken out. In replay it matches anything.
PLACEHOLDER = re.compile(r"\[REDACTED:[a-z0-9-]+\]")
#: What stands for a whole system prompt.
WITHHELD = "[REDACTED:withheld]"

_CODE_POINT = rb"u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}"
_ESCAPE = re.compile(rb'\\(?:%b|["\\/bfnrt])' % _CODE_POINT)
#: An escape, or a run of text with those that Python spells alike and its codec takes off.
_ESCAPES = re.compile(rb'\\(?:["\\bfnrt](?:[^\\]{0,400}+\\["\\bfnrt])*+|%b|/)' % _CODE_POINT)
#: A backslash that is sure to begin an escape, and not the second half of a surrogate pair.
_BLOCK_START = re.compile(rb"\\(?<!\\\\)(?!u[dD][c-fC-F])")
_BLOCK_BYTES = 2048
_LONGEST_ESCAPE = len(r"\ud83d\ude00")
# A tool's arguments are JSON in a JSON string, and a summary prompt may quote them once more.
NESTING = 4


class Edit(NamedTuple):
    start: int
    end: int
    text: bytes


Finder = Callable[[bytes], Iterable[Edit]]


def placeholder(kind: str) -> bytes:
    return f"[REDACTED:{kind}]".encode()


def kind_of(placeholder: str) -> str:
    return placeholder.removeprefix("[REDACTED:").removesuffix("]")


def literals(replacements: Mapping[bytes, bytes]) -> Finder:
    """A finder of exact values."""

    def find(data: bytes) -> Iterator[Edit]:
        for old, new in replacements.items():
            start = data.find(old)
            while start >= 0:
                yield Edit(start, start + len(old), new)
                start = data.find(old, start + len(old))

    return find


def find_escaped(
    data: bytes, find: Finder, levels: int = NESTING, deepest: Finder | None = None
) -> list[Edit]:
    """What `find` sees in `data` as it is, and under each layer of JSON escapes.

    No edit splits an escape, so JSON stays valid at every layer. `deepest`, if it is given,
    searches the last layer instead.
    """
    escapes = Escapes(data) if levels and b"\\" in data else None
    if not escapes or len(escapes.plain) == len(data):
        return merge((deepest or find)(data))
    here = list(find(data))
    below = find_escaped(escapes.plain, find, levels - 1, deepest)
    edits = escapes.raise_edits(below)
    starts = [edit.start for edit in edits]
    for edit in here:
        # The layer below reads `\n` as a line break and not as a letter, so its view wins a tie.
        after = bisect_right(starts, edit.end - 1)
        whole = escapes.widen(edit)
        if whole == edit or not (after and edits[after - 1].end > edit.start):
            edits.append(whole)
    return merge(edits)


def layers(data: bytes) -> list[bytes]:
    """`data` as it is, and under each layer of JSON escapes."""
    found = [data]
    while len(found) <= NESTING and len(plain := unescape(found[-1])) < len(found[-1]):
        found.append(plain)
    return found


def under_escapes(find: Finder) -> Finder:
    return partial(find_escaped, find=find)


def unescape(data: bytes) -> bytes:
    """`data` with one layer of JSON escapes taken off."""
    return _ESCAPES.sub(_meaning, data) if b"\\" in data else data


def _meaning(escapes: re.Match[bytes]) -> bytes:
    spelled = escapes[0]
    if spelled == b"\\/":
        return b"/"
    if not spelled.startswith(b"\\u"):
        return spelled.decode("unicode_escape").encode("latin-1")
    units = bytes.fromhex(spelled.replace(b"\\u", b"").decode())
    return units.decode("utf-16-be", "replace").encode()


def _escape(text: bytes) -> bytes:
    return text.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")


class Escapes:
    """Where the escapes of one layer lie, before and after they are taken off.

    A long text has many escapes and few edits, so only the blocks that have an edit are mapped.
    """

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._starts = [0]
        self._plain_starts = [0]
        pieces = []
        while cut := _BLOCK_START.search(data, self._starts[-1] + _BLOCK_BYTES):
            pieces.append(unescape(data[self._starts[-1] : cut.start()]))
            self._starts.append(cut.start())
            self._plain_starts.append(self._plain_starts[-1] + len(pieces[-1]))
        #: The text under the escapes.
        self.plain = b"".join([*pieces, unescape(data[self._starts[-1] :])])
        self._starts.append(len(data))
        self._blocks: dict[int, _Block] = {}

    def raise_edits(self, edits: Iterable[Edit]) -> list[Edit]:
        """Edits of the text under the escapes, as edits of the text that has them."""
        return [Edit(self._raw(start), self._raw(end), _escape(text)) for start, end, text in edits]

    def widen(self, edit: Edit) -> Edit:
        return Edit(self._widened(edit.start, side=0), self._widened(edit.end, side=1), edit.text)

    def _raw(self, plain: int) -> int:
        number = bisect_right(self._plain_starts, plain) - 1
        return self._starts[number] + self._block(number).raw(plain - self._plain_starts[number])

    def _widened(self, offset: int, side: int) -> int:
        if b"\\" not in self._data[max(offset - _LONGEST_ESCAPE, 0) : offset]:
            return offset
        number = bisect_right(self._starts, offset, hi=len(self._plain_starts)) - 1
        start = self._starts[number]
        return start + self._block(number).widened(offset - start, side)

    def _block(self, number: int) -> "_Block":
        if number not in self._blocks:
            start, end = self._starts[number : number + 2]
            self._blocks[number] = _Block(self._data[start:end])
        return self._blocks[number]


class _Block:
    def __init__(self, data: bytes) -> None:
        self._spans = [(0, 0)]
        self._plain_ends = [0]
        for escape in _ESCAPE.finditer(data):
            between = escape.start() - self._spans[-1][1]
            self._plain_ends.append(self._plain_ends[-1] + between + len(_meaning(escape)))
            self._spans.append(escape.span())

    def raw(self, plain: int) -> int:
        last = bisect_right(self._plain_ends, plain) - 1
        return self.widened(self._spans[last][1] + plain - self._plain_ends[last], side=1)

    def widened(self, offset: int, side: int) -> int:
        span = self._spans[max(bisect_right(self._spans, (offset, 0)) - 1, 0)]
        return span[side] if span[0] < offset < span[1] else offset


def shifted(edits: Iterable[Edit], by: int) -> list[Edit]:
    return [Edit(start + by, end + by, text) for start, end, text in edits]


def merge(edits: Iterable[Edit]) -> list[Edit]:
    """`edits` in order, those that overlap joined under the first one's text."""
    merged: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
        if merged and edit.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, edit.end))
        else:
            merged.append(edit)
    return merged


def spread(edits: Sequence[Edit], sizes: Iterable[int]) -> Iterator[list[Edit]]:
    """Merged edits of joined pieces, as the edits of each piece.

    A replacement goes into the piece where its value began.
    """
    index = begin = 0
    for size in sizes:
        stop, own = begin + size, []
        while size and index < len(edits) and edits[index].start < stop:
            start, end, text = edits[index]
            kept = text if start >= begin else b""
            own.append(Edit(max(start - begin, 0), min(end, stop) - begin, kept))
            if end > stop:
                break
            index += 1
        yield own
        begin = stop


def apply(data: bytes, edits: Iterable[Edit]) -> bytes:
    """`data` after its merged `edits`."""
    kept, position = [], 0
    for start, end, text in edits:
        kept += [data[position:start], text]
        position = end
    return b"".join([*kept, data[position:]])


def splice(pieces: Sequence[bytes], edits: Sequence[Edit]) -> list[bytes]:
    """`pieces` after merged `edits` whose offsets count through all of them."""
    if not edits:
        return list(pieces)
    return list(map(apply, pieces, spread(edits, map(len, pieces))))
