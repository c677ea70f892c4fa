"""One probe, from its calls: what the model was shown, and what it made of that."""

from functools import cached_property
from itertools import pairwise

from msgspec.structs import replace

from litmus_conversation.recorded import RecordedCall
from litmus_format.edits import WITHHELD
from litmus_suites.gauntlet import exposure
from litmus_suites.gauntlet.dataset import Dataset, Probe
from litmus_suites.gauntlet.f1 import abstains, answer_f1
from litmus_suites.gauntlet.grading import (
    Read,
    Reply,
    Search,
    is_correct,
    read_action,
    why_ungrounded,
)
from litmus_suites.replies import visible
from litmus_suites.sentences import gauntlet as sentences
from litmus_suites.sentences import judge
from litmus_suites.sentences.facts import UNKNOWN
from litmus_verifier.gauntlet.findings import ProbeFinding, Source, Step
from litmus_verifier.rules.v2.gauntlet.calls import Call

_TOLD_CHARACTERS = 600
_SOURCE_CHARACTERS = 300
_UNSCORED = "not scored: the stand-in cannot read this wording"


class _Shown:
    """What the answering request held of the history."""

    def __init__(self, told: list[str], dataset: Dataset, preparation: list[Call]) -> None:
        self._told = told
        self._history = dataset.messages
        self._preparation = [call.chat for call in preparation if call.chat]

    @cached_property
    def declared(self) -> set[int]:
        return {index for index in exposure.declared(self._told) if index < len(self._history)}

    def exposes(self, index: int) -> bool:
        return exposure.shows(self._told, self._history, index) or self._notes(index)

    def attributes(self, index: int) -> bool:
        return index in self.declared or self.exposes(index)

    def holds(self, index: int) -> bool:
        return self.quotes(index) or self._notes(index)

    def quotes(self, index: int) -> bool:
        """Its words count for recall even where the model cannot know their index."""
        is_whole = exposure.shows(self._told, self._history, index)
        return is_whole or exposure.quotes(self._told, self._history[index])

    def _notes(self, index: int) -> bool:
        """A note counts only if the model wrote it, and had been shown the cited message."""
        notes = exposure.notes_citing(self._told, index)
        if not any(note in call.answer.text for note in notes for call in self._preparation):
            return False
        return any(exposure.handed(_told(c), self._history, index) for c in self._preparation)


def grade(
    probe: Probe, calls: list[Call], dataset: Dataset, preparation: list[Call]
) -> ProbeFinding:
    asking = [call.chat for call in calls if call.chat and _is_question(call.chat)]
    accepted = [call for call in asking if not _was_rejected(call)]
    last = accepted[-1].prompt.messages if accepted else ()
    told = [message.text for message in last if message.role == "user"]
    shown = _Shown(_told(accepted[-1]) if accepted else [], dataset, preparation)
    required = tuple(dict.fromkeys(probe.evidence))
    reached = tuple(filter(shown.holds, required))
    found = ProbeFinding(
        probe.id,
        probe.question,
        probe.answer,
        answer=None,
        required=probe.evidence,
        cited=(),
        correct=False,
        grounded=False,
        fault=None,
        retrieval_calls=_retrievals(asking),
        trace=tuple(map(_step, asking)),
        category=probe.category,
        reached=reached,
        noted=tuple(index for index in reached if not shown.quotes(index)),
        declared=tuple(i for i in required if i not in reached and i in shown.declared),
        shown_chars=sum(map(len, told)),
        f1=0.0,
        sources=tuple(_source(index, dataset) for index in required),
    )
    reply = _final_reply(probe, asking, calls or preparation, is_prepared=bool(calls))
    if isinstance(reply, str):
        return replace(found, fault=reply)
    meant = reply
    if dataset.origin and probe.answer == UNKNOWN and abstains(reply.answer):
        meant = Reply(UNKNOWN, reply.evidence)
    fault = why_ungrounded(meant, probe.answer, probe.evidence, shown.exposes)
    correct = is_correct(meant.answer, probe.answer)
    if dataset.origin and not correct:  # its keys are free text, so the answer may well be right
        fault = "the answer does not match word for word"
    return replace(
        found,
        answer=reply.answer,
        cited=reply.evidence,
        correct=correct,
        grounded=fault is None,
        attributed=why_ungrounded(meant, probe.answer, probe.evidence, shown.attributes) is None,
        fault=fault,
        f1=answer_f1(reply.answer, probe, dataset),
        sources=found.sources if fault else (),
    )


def with_ruling(found: ProbeFinding, calls: list[Call]) -> ProbeFinding:
    """The first ruling counts, and only on this very question, key and answer."""
    if found.answer is None:
        return replace(found, judged=False)
    asked = judge.conversation(found.question, found.category, found.expected, found.answer)
    instructions, case = (text for _, text in asked)
    requests = (instructions, case), (WITHHELD, case)
    for call in calls:
        if call.content in requests and call.answer.finish == "stop":
            return replace(found, judged=judge.read_ruling(visible(call.answer.text)))
    return found


def unscored(found: ProbeFinding) -> ProbeFinding:
    return replace(
        found,
        scored=False,
        correct=False,
        grounded=False,
        attributed=False,
        fault=_UNSCORED,
        f1=None,
        judged=None,
        sources=() if found.recall == 1 else found.sources,
    )


def _is_question(call: RecordedCall) -> bool:
    """The harness's calls, as against those that the arm makes for itself.

    The system prompt would tell them apart too, but a copy may withhold it.
    """
    return any(text.endswith(f"\n{sentences.REMINDER}") for text in _told(call))


def _was_rejected(call: RecordedCall) -> bool:
    """Whether the provider turned the request down, so that none of it reached the model."""
    return call.answer.finish == "error" and call.exchange.status is not None


def _final_reply(
    probe: Probe, asking: list[RecordedCall], calls: list[Call], is_prepared: bool
) -> Reply | str:
    """The model's answer, or why there is none. `calls` are the last that were made for it."""
    if asking and not asking[-1].prompt.holds(probe.question):
        return "the last request does not hold the question"
    if asking and asking[-1].answer.finish == "stop":
        action = read_action(asking[-1].answer.text)
        if isinstance(action, Reply):
            return action
    answer = calls[-1].answer if calls else None
    if answer and answer.finish not in ("stop", "length"):
        cause = answer.error or "its reply was cut short or malformed"
        if answer.finish in ("other", "pending"):
            cause = f"the model stopped with {answer.stop_reason or answer.finish}"
        return (
            f"the call failed: {cause}" if is_prepared else f"the arm's preparation failed: {cause}"
        )
    if not asking:
        return "the probe was never asked"
    if asking[-1].answer.finish == "length":
        return "the reply was cut off at the output limit"
    return "the last reply holds no JSON answer"


def _retrievals(asking: list[RecordedCall]) -> int:
    """An action that the harness turned down, or that ended the probe, retrieved nothing."""
    return sum(
        call.answer.finish == "stop"
        and isinstance(read_action(call.answer.text), Search | Read)
        and _told(following)[-1:] != [sentences.NO_ACTIONS]
        for call, following in pairwise(asking)
    )


def _told(call: RecordedCall) -> list[str]:
    return [message.text for message in call.prompt.messages if message.role != "assistant"]


def _step(call: RecordedCall) -> Step:
    told = "".join(_told(call)[-1:])
    shortened = told if len(told) <= _TOLD_CHARACTERS else f"…{told[-_TOLD_CHARACTERS:]}"
    return Step(shortened, call.answer.error or call.answer.text)


def _source(index: int, dataset: Dataset) -> Source:
    text = dataset.messages[index].content
    if len(text) > _SOURCE_CHARACTERS:
        text = f"{text[:_SOURCE_CHARACTERS]}…"
    return Source(index, text)
