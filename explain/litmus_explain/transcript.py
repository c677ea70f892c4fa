"""A cassette call by call: what `litmus show` prints and `litmus.open` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from litmus_conversation.body_search import BodySearch
from litmus_conversation.clients import traits_of
from litmus_conversation.dialects.neutral import Answer, Message, ToolCall, Usage
from litmus_conversation.labels import read_labels
from litmus_conversation.recorded import RecordedCall, read_calls
from litmus_conversation.search import Needle
from litmus_conversation.session_files.stored import imported_client
from litmus_conversation.threads import Conversation
from litmus_conversation.wire import conversation_of, read_conversation
from litmus_format import events
from litmus_format.cassette import Cassette, Exchange
from litmus_format.errors import Integrity
from litmus_format.events import Part, Source

_UNFINISHED = {
    "cut": "cut short",
    "length": "cut off at the output limit",
    "pending": "still running in the background",
}

#: The kind and the thread of the call on each line.
_Roles = dict[int, tuple[str, str | None]]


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
    #: `main`, or such as `sub-agent 1`. None for bytes, and in a gauntlet.
    thread: str | None
    outcome: str | None
    fault: str | None
    text: str
    tool_calls: tuple[ToolCall, ...]
    usage: Usage | None
    error: str | None
    #: Whether the answer has an encrypted compaction item.
    opaque: bool
    #: What the server wrote in place of the history, before it answered.
    summary: str | None
    #: The API's names for content in the answer that is not text, a tool call or thinking.
    other_content: tuple[str, ...]
    _source: RecordedCall | Exchange = field(repr=False, compare=False)

    @property
    def request_body(self) -> bytes:
        return self._source.request_body

    @property
    def response_body(self) -> bytes:
        return self._source.response_body

    @property
    def messages(self) -> tuple[Message, ...]:
        """The whole conversation that the model was given."""
        return self._source.prompt.messages if isinstance(self._source, RecordedCall) else ()

    @property
    def discarded(self) -> tuple[Message, ...]:
        """What was sent, and what the server had compacted or cleared."""
        return self._source.prompt.discarded if isinstance(self._source, RecordedCall) else ()

    @property
    def answered(self) -> tuple[Message, ...]:
        if not isinstance(self._source, RecordedCall):
            return ()
        return tuple(dict.fromkeys((*self._source.answer.messages(), *self._source.answer.extras)))

    def sent(self, value: str) -> bool:
        return self.request_holds(Needle(value))

    def received(self, value: str) -> bool:
        return self.answer_holds(Needle(value))

    def request_holds(self, needle: Needle, bodies: BodySearch | None = None) -> bool:
        """Give `bodies` when asking of many calls."""
        if any(map(needle.find_in, self.messages)):
            return True
        if any(map(needle.find_in, self.discarded)):
            return False
        if bodies is None:
            return bool(needle.find(self.request_body.decode(errors="replace")))
        if isinstance(self._source, RecordedCall):
            return bodies.holds(self._source.request_parts)
        return bodies.holds(self._source.request.body)

    def answer_holds(self, needle: Needle) -> bool:
        if self.kind == "bytes":
            return bool(needle.find(self.response_body.decode(errors="replace")))
        return any(map(needle.find_in, self.answered))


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
    #: If it holds a session file and no recording: whose.
    session_of: str | None
    _conversation: Conversation = field(repr=False, compare=False)
    _parts: Mapping[Part, bytes] = field(repr=False, compare=False)


def read_transcript(cassette: Cassette) -> Transcript:
    calls = read_calls(cassette)
    if cassette.opening.slot.arm:
        # Each of a gauntlet's questions starts afresh, which would pass for a compaction.
        conversation = read_conversation([])
        roles: _Roles = {call.line: (_kind_alone(call, cassette), None) for call in calls}
    else:
        conversation = conversation_of(cassette, calls)
        roles = _roles_by_line(conversation)
    model_calls = {call.exchange.line for call in calls}
    sources: list[RecordedCall | Exchange] = [*calls]
    sources += [exchange for exchange in cassette.exchanges if exchange.line not in model_calls]
    sources.sort(key=lambda source: source.line)
    opening, session_of = cassette.opening, imported_client(cassette)
    return Transcript(
        cassette.name,
        f"A session file of {session_of}" if session_of else str(opening.slot),
        cassette.integrity,
        cassette.digest,
        cassette.signer,
        opening.source,
        opening.stand_in,
        tuple(_entry(number, source, roles) for number, source in enumerate(sources, start=1)),
        tuple((line, _mark_name(mark)) for line, mark in cassette.find(events.Mark)),
        tuple(cassette.note("losses", list[str]) or ()),
        session_of,
        conversation,
        cassette.parts,
    )


def _kind_alone(call: RecordedCall, cassette: Cassette) -> str:
    if not cassette.opening.slot.adapter:
        return "turn"
    labels = read_labels(call.decoded(), [traits_of(cassette)])
    if labels.summary or labels.marked:
        return "summary"
    return "side" if labels.helper else "turn"


def _roles_by_line(conversation: Conversation) -> _Roles:
    roles: _Roles = {}
    for thread in conversation.threads:
        kind = "side" if thread.role == "helper" else "turn"
        roles |= {call.line: (kind, thread.name) for call in thread.turns}
        roles |= {call.line: ("summary", thread.name) for call in thread.summary_calls}
    return roles


def _mark_name(mark: events.Mark) -> str:
    return mark.name if mark.number is None else f"{mark.name} {mark.number}"


def _entry(number: int, source: RecordedCall | Exchange, roles: _Roles) -> TranscriptEntry:
    if isinstance(source, RecordedCall):
        exchange, answer = source.exchange, source.answer
    else:
        exchange, answer = source, Answer(error=source.error)
    kind, thread = roles.get(source.line, ("bytes", None))
    others = (extra.label or extra.kind for extra in answer.extras if extra.kind != "thinking")
    return TranscriptEntry(
        number,
        source.line,
        exchange.method,
        exchange.url,
        exchange.status,
        kind,
        thread,
        exchange.outcome,
        exchange.fault,
        answer.text,
        answer.calls,
        answer.usage,
        _trouble(answer),
        answer.opaque is not None,
        answer.summary,
        tuple(others),
        source,
    )


def _trouble(answer: Answer) -> str | None:
    if answer.error:
        return answer.error
    if answer.finish == "other":
        return f"stopped by the provider: {answer.stop_reason or 'no reason was given'}"
    if answer.finish == "length" and "context" in (answer.stop_reason or ""):
        return "cut off at the end of the context window"
    return _UNFINISHED.get(answer.finish)
