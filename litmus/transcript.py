"""A cassette as a conversation: what `litmus show` prints and `litmus.open` returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from litmus_conversation.clients import traits_of
from litmus_conversation.dialects.neutral import Answer, Message, ToolCall, Usage
from litmus_conversation.recorded import RecordedCall, read_calls
from litmus_conversation.traits import Traits
from litmus_format import events
from litmus_format.cassette import Cassette, Exchange
from litmus_format.edits import find_escaped, literals
from litmus_format.errors import Integrity
from litmus_format.events import Source


@dataclass(frozen=True)
class TranscriptEntry:
    """An HTTP exchange, or one round on a WebSocket. An unknown API has only bytes."""

    number: int
    line: int
    method: str
    url: str
    status: int | None
    #: `turn`, `summary`, `side` (a title, a warm-up) or `bytes`.
    kind: str
    outcome: str | None
    fault: str | None
    request_body: bytes
    response_body: bytes
    #: The whole conversation that the model was given.
    messages: tuple[Message, ...]
    text: str
    tool_calls: tuple[ToolCall, ...]
    usage: Usage | None
    error: str | None
    #: Whether the answer is an encrypted compaction item.
    opaque: bool

    def sent(self, value: str) -> bool:
        # On a WebSocket, earlier messages count although the body only names them.
        texts = [self.request_body, *(message.content.encode() for message in self.messages)]
        return any(_holds(text, value) for text in texts)

    def received(self, value: str) -> bool:
        if self.kind != "bytes":
            said = [self.text, *(call.arguments for call in self.tool_calls)]
            return any(_holds(text.encode(), value) for text in said)
        return _holds(self.response_body, value)


@dataclass(frozen=True)
class Transcript:
    path: str
    label: str
    integrity: Integrity
    digest: str
    signer: str | None
    source: Source
    stand_in: str | None
    exchanges: tuple[TranscriptEntry, ...]
    #: The steps of the recording, each with the line where it began.
    marks: tuple[tuple[int, str], ...]
    #: For an import: where the original bytes were not kept.
    losses: tuple[str, ...]


def read_transcript(cassette: Cassette) -> Transcript:
    turns, traits = read_calls(cassette), traits_of(cassette)
    spoken = {turn.exchange.line for turn in turns}
    others = [(e.line, e, None) for e in cassette.exchanges if e.line not in spoken]
    ordered = sorted([*others, *((t.line, t.exchange, t) for t in turns)], key=lambda each: each[0])
    opening = cassette.opening
    return Transcript(
        cassette.name,
        str(opening.slot),
        cassette.integrity,
        cassette.digest,
        cassette.signer,
        opening.source,
        opening.stand_in,
        tuple(_call(number, *each, traits) for number, each in enumerate(ordered, start=1)),
        tuple(
            (line, mark.name if mark.number is None else f"{mark.name} {mark.number}")
            for line, mark in cassette.find(events.Mark)
        ),
        tuple(cassette.note("losses", list[str]) or ()),
    )


def _call(
    number: int, line: int, exchange: Exchange, turn: RecordedCall | None, traits: Traits
) -> TranscriptEntry:
    answer, kind = turn.answer if turn else Answer(error=exchange.error), "bytes"
    if turn and turn.sent:
        side, summary = traits.is_side_call(turn.prompt), traits.is_summary(turn.prompt)
        kind = "side" if side else "summary" if summary else "turn"
    return TranscriptEntry(
        number,
        line,
        exchange.method,
        exchange.url,
        exchange.status,
        kind,
        exchange.outcome,
        exchange.fault,
        turn.request_body if turn else exchange.request_body,
        turn.response_body if turn else exchange.response_body,
        turn.prompt.messages if turn else (),
        answer.text,
        answer.calls,
        answer.usage,
        answer.error
        or {"cut": "cut short", "length": "cut off at the output limit"}.get(answer.finish),
        answer.opaque is not None,
    )


def _holds(data: bytes, value: str) -> bool:
    return bool(find_escaped(data, literals({value.encode(errors="surrogateescape"): b""})))


def vanishings(
    transcript: Transcript, value: str
) -> Iterator[tuple[TranscriptEntry, TranscriptEntry, list[TranscriptEntry]]]:
    """Each call that had `value`, the next, which lacks it, and the summaries between."""
    calls = transcript.exchanges
    main = [call for call in calls if call.kind == "turn"] or list(calls)
    for before, after in pairwise(main):
        if (before.sent(value) or before.received(value)) and not after.sent(value):
            between = calls[before.number : after.number - 1]
            yield before, after, [call for call in between if call.kind == "summary"]


def as_json(transcript: Transcript, value: str | None) -> dict[str, Any]:
    def brief(call: TranscriptEntry) -> dict[str, Any]:
        long = ("request_body", "response_body", "messages")
        return {name: field for name, field in vars(call).items() if name not in long}

    document = vars(transcript) | {"exchanges": list(map(brief, transcript.exchanges))}
    document["marks"] = [{"line": line, "name": name} for line, name in transcript.marks]
    if value is not None:
        document["find"] = {
            "text": value,
            "requests": [call.number for call in transcript.exchanges if call.sent(value)],
            "answers": [call.number for call in transcript.exchanges if call.received(value)],
            "vanished_at": [after.number for _, after, _ in vanishings(transcript, value)],
        }
    return document
