"""The line on which a quoted text stands.

A message is known by the line where its call or record begins. A call's own line only lists its
parts, and a record of an indented JSON document takes many lines.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from litmus_format import events
from litmus_format.cassette import Cassette

#: Stretches of a text that have nothing which JSON's writers spell in ways of their own.
_PHRASE = re.compile(r"[\w .,:=`-]{12,}")
_WORD = re.compile(r"\w{4,}")
_ENOUGH = 500


def likeliest_line(text: str, lines: Iterable[tuple[int, bytes]]) -> int | None:
    """The first of the numbered `lines` that has most of `text`. A stream has it in pieces."""
    phrases, words = (_spellings(each.findall(text[:_ENOUGH])) for each in (_PHRASE, _WORD))
    whole = sum(len(plain) for plain, _ in phrases), sum(len(plain) for plain, _ in words)
    best, most = None, (0, 0)
    for line, content in lines:
        likeness = _length_found(phrases, content), _length_found(words, content)
        if likeness > most:
            best, most = line, likeness
        if most == whole:
            break
    return best


def _spellings(pieces: list[str]) -> list[tuple[bytes, bytes]]:
    """Each in UTF-8, and with JSON's escapes."""
    return [(piece.encode(), json.dumps(piece)[1:-1].encode()) for piece in pieces]


def _length_found(spellings: list[tuple[bytes, bytes]], content: bytes) -> int:
    return sum(len(plain) for plain, escaped in spellings if plain in content or escaped in content)


class CassetteLines:
    """A call is a request, or a frame that the client sent over a WebSocket."""

    def __init__(self, cassette: Cassette) -> None:
        self._cassette = cassette

    def of_text(self, line: int, text: str, is_answer: bool = False) -> int | None:
        """Of the call at `line`, the part that has `text`."""
        sent, received = self._calls.get(line, ([], []))
        parts = received if is_answer else [*reversed(sent), *received]
        best = likeliest_line(text, ((part, self._cassette.parts[part]) for part in parts))
        # A stream may break every word of a short text.
        return best or (received[0] if is_answer and text and received else None)

    @cached_property
    def _calls(self) -> dict[int, tuple[list[int], list[int]]]:
        """By each call's line, the parts that it sent and received."""
        calls: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for exchange in self._cassette.exchanges:
            sent, received = calls[exchange.line]
            sent += exchange.request.body
            for line, event in exchange.flow:
                if not isinstance(event, events.Frame):
                    received.append(event.body)
                else:
                    sent, received = calls[line]
                    sent += event.body
        return calls
