"""One probe, from its calls: what the model was shown, and what it made of that."""

from itertools import pairwise

from msgspec.structs import replace

from litmus_conversation.dialects.neutral import Answer
from litmus_conversation.recorded import RecordedCall
from litmus_format.edits import WITHHELD
from litmus_suites.gauntlet.dataset import Dataset, Probe
from litmus_suites.gauntlet.f1 import abstains, answer_f1, is_answerable
from litmus_suites.gauntlet.grading import (
    AnswerAction,
    ReadAction,
    SearchAction,
    is_correct,
    read_action,
    why_ungrounded,
)
from litmus_suites.replies import visible
from litmus_suites.sentences import gauntlet as sentences
from litmus_suites.sentences import judge
from litmus_suites.sentences.facts import UNKNOWN, Known, Text, read_facts
from litmus_verifier.gauntlet.findings import FailedCall, ProbeFinding, Source, Step
from litmus_verifier.rules.gauntlet.calls import ArmCall
from litmus_verifier.rules.gauntlet.shown import ShownMessages, told

_TOLD_CHARACTERS = 600
_SOURCE_CHARACTERS = 300
_UNSCORED = "not scored: the stand-in cannot read this wording"


def grade(
    probe: Probe, calls: list[ArmCall], dataset: Dataset, known: Known, preparation: list[ArmCall]
) -> ProbeFinding:
    asking = [call.chat for call in calls if call.chat and is_question(call.chat)]
    accepted = [call for call in asking if not _was_rejected(call)]
    shown = ShownMessages(accepted[-1] if accepted else None, dataset, preparation)
    return grade_asked(probe, asking, shown, calls, dataset, known, preparation)


def grade_asked(
    probe: Probe,
    asking: list[RecordedCall],
    shown: ShownMessages,
    calls: list[ArmCall],
    dataset: Dataset,
    known: Known,
    preparation: list[ArmCall],
) -> ProbeFinding:
    """`asking` are those of `calls` that put the question."""
    found = _unanswered(probe, asking, shown, dataset, known)
    if asking and not asking[-1].prompt.holds(probe.question):
        return replace(found, fault="the last request does not hold the question")
    if (reply := _final_reply(asking)) is None:
        why, failed_call = _why_unanswered(asking, calls, preparation)
        return replace(found, fault=why, failed_call=failed_call)

    meant = reply
    if dataset.is_free_text and probe.answer == UNKNOWN and abstains(reply.answer):
        meant = AnswerAction(UNKNOWN, reply.evidence)
    fault = why_ungrounded(meant, probe.answer, probe.evidence, shown.exposes)
    correct = is_correct(meant.answer, probe.answer)
    if dataset.is_free_text and not correct:  # the answer may well be right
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


def _unanswered(
    probe: Probe, asking: list[RecordedCall], shown: ShownMessages, dataset: Dataset, known: Known
) -> ProbeFinding:
    """All of a probe's finding that does not depend on its answer."""
    required = tuple(dict.fromkeys(probe.evidence))
    unquoted = [index for index in required if not shown.quotes(index)]
    restated = shown.restates(probe.question, known) if unquoted else set()
    noted = tuple(filter(shown.notes, unquoted))
    return ProbeFinding(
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
        answerable=is_answerable(probe, dataset),
        reached=tuple(index for index in required if index not in unquoted or index in restated),
        restated=tuple(index for index in unquoted if index in restated),
        noted=noted,
        declared=tuple(i for i in unquoted if i in shown.declared and i not in noted),
        shown_chars=shown.characters,
        f1=0.0,
        sources=tuple(_source(index, dataset) for index in required),
    )


def with_ruling(found: ProbeFinding, calls: list[ArmCall]) -> ProbeFinding:
    """The judge's first ruling on this very question, key and answer."""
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
        failed_call=None,
        f1=None,
        judged=None,
        sources=() if found.recall == 1 else found.sources,
    )


def is_question(call: RecordedCall) -> bool:
    """Whether the harness made this call, and not the arm for itself.

    The system prompt would tell them apart too, but a copy may withhold it.
    """
    return any(text.endswith(f"\n{sentences.REMINDER}") for text in told(call))


def _was_rejected(call: RecordedCall) -> bool:
    """Whether the provider turned the request down, so that none of it reached the model."""
    return call.answer.finish == "error" and call.exchange.status is not None


def _final_reply(asking: list[RecordedCall]) -> AnswerAction | None:
    if not asking or asking[-1].answer.finish != "stop":
        return None
    action = read_action(asking[-1].answer.text)
    return action if isinstance(action, AnswerAction) else None


def _why_unanswered(
    asking: list[RecordedCall], calls: list[ArmCall], preparation: list[ArmCall]
) -> tuple[str, FailedCall | None]:
    if calls and (cause := _failure(calls[-1].answer)):
        is_rejected = 400 <= (calls[-1].exchange.status or 0) < 500
        return f"the call failed: {cause}", "rejected" if is_rejected else "failed"
    if not calls and preparation and (cause := _failure(preparation[-1].answer)):
        return f"the arm's preparation failed: {cause}", "preparation"
    if not asking:
        return "the probe was never asked", None
    if asking[-1].answer.finish == "length":
        return "the reply was cut off at the output limit", None
    return "the last reply holds no JSON answer", None


def _failure(answer: Answer) -> str | None:
    if answer.finish in ("stop", "length"):
        return None
    if answer.finish in ("other", "pending"):
        return f"the model stopped with {answer.stop_reason or answer.finish}"
    return answer.error or "its reply was cut short or malformed"


def _retrievals(asking: list[RecordedCall]) -> int:
    """An action that the harness turned down, or that ended the probe, retrieved nothing."""
    retrievals = 0
    for call, following in pairwise(asking):
        if call.answer.finish != "stop" or told(following)[-1:] == [sentences.NO_ACTIONS]:
            continue
        retrievals += isinstance(read_action(call.answer.text), SearchAction | ReadAction)
    return retrievals


def _step(call: RecordedCall) -> Step:
    last = "".join(told(call)[-1:])
    if len(last) > _TOLD_CHARACTERS:
        last = f"…{last[-_TOLD_CHARACTERS:]}"
    return Step(last, call.answer.error or call.answer.text)


def _source(index: int, dataset: Dataset) -> Source:
    text = dataset.messages[index].content
    if len(text) > _SOURCE_CHARACTERS and dataset.tool_output_chars:
        text = next((f"…{line}…" for line in text.split("\n") if read_facts([Text(0, line)])), text)
    if len(text) > _SOURCE_CHARACTERS:
        text = f"{text[:_SOURCE_CHARACTERS]}…"
    return Source(index, text)
