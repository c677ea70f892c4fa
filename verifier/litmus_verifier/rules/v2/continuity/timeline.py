"""One path's recording, sorted into what happened when. Nothing here judges."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from litmus_conversation.clients import traits_of
from litmus_conversation.dialects.neutral import Message
from litmus_conversation.recorded import RecordedCall
from litmus_conversation.traits import Selector
from litmus_format import events, jsonio
from litmus_format.cassette import Cassette
from litmus_suites.continuity.fixture import Fixture

NEVER = 1 << 62


@dataclass(frozen=True, slots=True)
class Gap:
    """What lies between two consecutive turns of the conversation."""

    before: RecordedCall
    after: RecordedCall
    summaries: list[RecordedCall]
    replaced: bool
    restarted: bool

    def spans(self, line: int) -> bool:
        return self.before.line < line < self.after.line

    @property
    def spoiled(self) -> bool:
        """Whether the summary that the client last asked for was a declared fault."""
        return bool(self.summaries and self.summaries[-1].exchange.fault)


class Timeline:
    def __init__(self, cassette: Cassette, fixture: Fixture, turns: list[RecordedCall]) -> None:
        self.cassette = cassette
        self.fixture = fixture
        self.slot = cassette.opening.slot
        self.traits = traits = traits_of(cassette)
        self._marks: dict[str, list[int]] = {}
        self._received: list[tuple[int, bytes]] = []
        self.files: list[tuple[int, events.File]] = []
        for line, event in cassette.events:
            if isinstance(event, events.Control):
                if event.channel == "receive":
                    self._received.append((line, cassette.parts[event.body]))
            elif isinstance(event, events.Mark):
                self._marks.setdefault(event.name, []).append(line)
            elif isinstance(event, events.File):
                self.files.append((line, event))

        #: The conversation's own turns, and the calls for a summary of it.
        self.turns: list[RecordedCall] = []
        self.summaries: list[RecordedCall] = []
        for turn in turns:
            if turn.sent and not traits.is_side_call(turn.prompt):
                (self.summaries if traits.is_summary(turn.prompt) else self.turns).append(turn)

        #: Phase two: from the turn that first puts the question, to the one that ends it.
        self.asking: list[RecordedCall] = []
        for turn in self.turns:
            begun = turn.line > self.first("phase-two")
            if self.asking or (begun and turn.prompt.holds(fixture.question)):
                self.asking.append(turn)
                if turn.answer.finish == "stop" and turn.answer.text and not turn.answer.calls:
                    break

        until = self.asking[0].line if self.asking else NEVER
        self.gaps = [self._gap(a, b) for a, b in pairwise(self.turns) if b.line <= until]

    def marks(self, name: str) -> list[int]:
        return self._marks.get(name, [])

    def first(self, name: str) -> int:
        return min(self.marks(name), default=NEVER)

    def reported(self, selector: Selector | None, after: int = 0, before: int = NEVER) -> list[Any]:
        """What `selector` picks from the client's messages between two lines."""
        if selector is None:
            return []
        raw = (data for line, data in self._received if after < line < before)
        limits = self.cassette.limits
        return selector.values(
            jsonio.decode(data, jsonio.ANY, limits) for data in selector.sift(raw)
        )

    def _gap(self, before: RecordedCall, after: RecordedCall) -> Gap:
        summaries = [turn for turn in self.summaries if before.line < turn.line < after.line]
        restarted = any(before.line < line < after.line for line in self.marks("start"))
        return Gap(before, after, summaries, _history_replaced(before, after), restarted)


def _history_replaced(before: RecordedCall, after: RecordedCall) -> bool:
    """Whether something that the model had said is gone from the next request.

    Only the model's own messages count: clients rewrite their context and reminders all the time.
    """
    had, has = _said(before.prompt.messages), _said(after.prompt.messages)
    answered = before.answer.finish == "stop" and bool(before.answer.text.strip())
    return bool(had - has) or has.total() < had.total() + answered


def _said(messages: tuple[Message, ...]) -> Counter[str]:
    return Counter(
        message.call.name if message.call else message.opaque or message.text.strip()
        for message in messages
        if message.role == "assistant"
    )
