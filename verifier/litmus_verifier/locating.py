"""The line of a cassette on which a quoted text stands. A call's own line only lists its parts."""

import re

from msgspec.structs import replace

from litmus_format import events
from litmus_format.cassette import Cassette
from litmus_verifier.losses import Excerpt, Loss, SummaryText

#: Stretches of a text that no JSON writer escapes.
_PLAIN = re.compile(rb"[\w .,:=`-]{12,}")
_WORD = re.compile(rb"\w{4,}")
_ENOUGH = 500


def with_parts(loss: Loss, cassette: Cassette) -> Loss:
    given = [_with_part(excerpt, cassette) for excerpt in loss.given]
    return replace(loss, given=given, got=loss.got and _with_part(loss.got, cassette))


def summary_with_part(summary: SummaryText, cassette: Cassette) -> SummaryText:
    opening = (summary.text or "")[:_ENOUGH]
    return replace(summary, part=_part_holding(cassette, summary.line, opening, is_answer=True))


def _with_part(excerpt: Excerpt, cassette: Cassette) -> Excerpt:
    if excerpt.line is None:
        return excerpt
    is_answer = excerpt.place in ("in-summary", "summary", "answer")
    text = f"{excerpt.text}\n{excerpt.after_cut or ''}"
    return replace(excerpt, part=_part_holding(cassette, excerpt.line, text, is_answer))


def _part_holding(cassette: Cassette, line: int, text: str, is_answer: bool) -> int | None:
    """Of the call at `line`, the part that has most of `text`. A stream has it in pieces."""
    quoted = text.encode(errors="replace")
    pieces = _PLAIN.findall(quoted), _WORD.findall(quoted)

    def likeness(part: int) -> list[int]:
        content = cassette.parts[part]
        return [sum(len(piece) for piece in each if piece in content) for each in pieces]

    sent, received = _parts_of_call(cassette, line)
    best = max(received if is_answer else [*sent, *received], key=likeness, default=None)
    return best if best and any(likeness(best)) else None


def _parts_of_call(cassette: Cassette, line: int) -> tuple[list[int], list[int]]:
    """A call is a request, or a frame that the client sent over a WebSocket."""
    sent: list[int] = []
    received: list[int] = []
    for exchange in cassette.exchanges:
        is_its = exchange.line == line
        if is_its:
            sent += exchange.request.body
        for at, event in exchange.flow:
            if isinstance(event, events.Frame):
                is_its = at == line
                sent += event.body if is_its else ()
            elif is_its:
                received.append(event.body)
    return sent, received
