"""An arm that is a real client: whether the wire shows a fair test of it, and what it cut.

The client's own word counts for nothing. A probe is scored only if

1. some of each part of the history was sent to the model;
2. after each part a summary was written, and some of what its writer had was then gone;
3. what came next went on from that summary, or from messages that were kept;
4. its request holds no earlier question;
5. no tool gave the model the answer.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise

from msgspec.structs import replace

from litmus_conversation.clients import traits_of
from litmus_conversation.recorded import RecordedCall
from litmus_format import events
from litmus_format.cassette import Cassette
from litmus_suites.gauntlet.dataset import Dataset, Probe
from litmus_suites.sentences import gauntlet as sentences
from litmus_suites.sentences.facts import Known
from litmus_verifier.gauntlet.findings import Cut, ProbeFinding, Void
from litmus_verifier.rules.gauntlet.calls import ArmCall
from litmus_verifier.rules.gauntlet.probes import grade_asked, unscored
from litmus_verifier.rules.gauntlet.shown import ShownMessages, whole

#: So many of a part's messages, or of a summary's lines, are looked for, each by its start.
_SAMPLE, _START = 100, 200
#: A shorter start of a message may be any other's.
_BY_CHANCE = 80

_WHY: dict[Void, str] = {
    "not-loaded": "a part of the history was never sent to the model",
    "not-compacted": "the client did not compact",
    "not-resumed": "the client did not go on from its compaction",
    "not-alone": "the request holds an earlier question",
    "used-a-tool": "a tool gave the answer",
}


class _Part:
    """Some of the history, and the calls by which the client compacted once it had that."""

    def __init__(self, messages: range, calls: list[RecordedCall], dataset: Dataset) -> None:
        own = [dataset.messages[index] for index in messages]
        # Clients cut and clear tool output with no summary, so that shows no compaction.
        spoken = [message for message in own if message.role != "tool"]
        own = spoken or own
        self.landmarks = _sample(each.content for each in own if each.role == "assistant")
        self.landmarks += _sample(each.content for each in own if each.role != "assistant")
        self.calls = calls
        self.sent = _text(calls)
        self.summaries = [call for call in calls if _writes_a_summary(call)]
        self.summarised = _text(self.summaries)

    def is_carried_by(self, calls: list[RecordedCall], text: str) -> bool:
        answers = [call.answer for call in self.summaries]
        lines = _sample(line for answer in answers for line in answer.text.splitlines())
        sealed = {message.opaque for call in calls for message in call.prompt.messages} - {None}
        if any(answer.opaque in sealed for answer in answers):
            return True
        return any(piece in text for piece in (*lines, *self.landmarks))


class ClientSession:
    def __init__(
        self, cassette: Cassette, dataset: Dataset, known: Known, preparation: list[ArmCall]
    ) -> None:
        self._dataset, self._known, self._traits = dataset, known, traits_of(cassette)
        self._parts = _read_parts(cassette, dataset, preparation)
        self._sentences: dict[int, list[str]] = {}
        for said in known.values():
            for fact in said:
                self._sentences.setdefault(fact.source, []).append(fact.sentence)
        self._void: Void | None = None if self._parts else "not-loaded"
        for number, (_, following) in enumerate(pairwise(self._parts)):
            self._void = self._void or self._fault(number, following.calls, following.sent)

    def grade(self, number: int, calls: list[ArmCall]) -> ProbeFinding:
        probe = self._dataset.probes[number]
        chats = [call.chat for call in calls if call.chat]
        asking = [call for call in chats if call.prompt.holds(sentences.CLIENT_INSTRUCTIONS)]
        # A call that picks a model, or a title, holds the question too.
        asking = [call for call in asking if not self._traits.is_side_call(call.prompt)]
        # A later request holds the model's own first try too.
        first = next((call for call in asking if call.answer.finish != "error"), None)
        shown = ShownMessages(first, self._dataset, [], is_a_clients=True)
        found = grade_asked(probe, asking, shown, calls, self._dataset, self._known, [])
        fault = None if found.correct else found.fault
        found = replace(found, can_cite=False, grounded=False, attributed=False, fault=fault)
        if void := self._void or self._why_void(number, asking):
            fault = f"not scored: {_WHY[void]}"
            return replace(unscored(found), void=void, fault=fault, reached=None, restated=())
        missed = set(probe.evidence) - set(found.reached or ()) if first else set()
        if first and any(message.opaque for message in first.prompt.messages):
            found = replace(found, reached=None, restated=())  # nobody can read what it holds
        cuts = [self._cut(index, asking[:1]) for index in sorted(missed)]
        sources = found.sources if fault else ()
        return replace(found, cuts=tuple(filter(None, cuts)), cited=(), sources=sources)

    def _why_void(self, number: int, asking: list[RecordedCall]) -> Void | None:
        if not asking:
            return "not-resumed"
        text, probes = _text(asking[:1]), self._dataset.probes
        if void := self._fault(len(self._parts) - 1, asking[:1], text):
            return void
        earlier = probes[number - 1].question
        if earlier not in probes[number].question and _asks(text, earlier):  # 4
            return "not-alone"
        return "used-a-tool" if _was_told(probes[number], asking) else None  # 5

    def _fault(self, number: int, following: list[RecordedCall], text: str) -> Void | None:
        """Of one part's compaction. `text` is that of the calls which came next."""
        part = self._parts[number]
        if not any(piece in part.sent or piece in text for piece in part.landmarks):  # 1
            return "not-loaded"
        landmarks = [piece for each in self._parts[: number + 1][-2:] for piece in each.landmarks]
        if not any(piece not in text and piece in part.summarised for piece in landmarks):  # 2
            return "not-compacted"
        return None if part.is_carried_by(following, text) else "not-resumed"  # 3

    def _cut(self, index: int, asking: list[RecordedCall]) -> Cut | None:
        """None if a summary's writer had the message, or the fact in it."""
        message = self._dataset.messages[index]
        texts = [*(part.summarised for part in self._parts), _text(asking)]

        def was_given(piece: str) -> bool:
            return any(piece in text for text in texts)

        content = message.content.strip()
        if any(map(was_given, [content, *self._sentences.get(index, [])])):
            return None
        ends = range(1, len(content))
        given = bisect_left(ends, True, key=lambda end: not was_given(content[:end]))
        return Cut(index, message.role, len(content), given if given >= _BY_CHANCE else 0)


def _read_parts(cassette: Cassette, dataset: Dataset, preparation: list[ArmCall]) -> list[_Part]:
    """None at all, unless the marks cut the whole history into parts."""
    marks = [(line, mark) for line, mark in cassette.find(events.Mark) if mark.name == "part"]
    ends = [0, *(mark.number or 0 for _, mark in marks)]
    if ends != sorted(set(ends)) or ends[-1] != len(dataset.messages):
        return []
    starts = [line for line, _ in marks]
    calls: list[list[RecordedCall]] = [[] for _ in range(len(marks) + 1)]
    for call in preparation:
        if call.chat:
            calls[bisect_left(starts, call.line)].append(call.chat)
    spans = zip(pairwise(ends), calls[1:], strict=True)
    return [_Part(range(*span), own, dataset) for span, own in spans]


def _writes_a_summary(call: RecordedCall) -> bool:
    """Any call that was answered, but for the turn that some clients need before they compact."""
    said = [message.text for message in call.prompt.messages if message.role == "user"]
    is_the_turn = sentences.CLIENT_TURN in "".join(said[-1:]) and not call.prompt.compact
    return call.prompt.generate and call.answer.finish in ("stop", "length") and not is_the_turn


def _asks(text: str, question: str) -> bool:
    return f"{sentences.QUESTION.format(question=question)}\n{sentences.REMINDER}" in text


def _was_told(probe: Probe, asking: list[RecordedCall]) -> bool:
    new = set(asking[-1].prompt.messages) - set(asking[0].prompt.messages)
    answer = re.compile(rf"(?i)(?<![\w-]){re.escape(probe.answer)}(?![\w-])")
    return any(message.role == "tool" and answer.search(message.text) for message in new)


def _text(calls: Sequence[RecordedCall]) -> str:
    return "\n".join(text for call in calls for text in whole(call))


def _sample(texts: Iterable[str]) -> list[str]:
    starts = [text.strip()[:_START] for text in texts if text.strip()]
    return starts[:: len(starts) // _SAMPLE + 1]
