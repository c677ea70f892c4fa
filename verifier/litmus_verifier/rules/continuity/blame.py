"""Following each fact along the wire: how it reached the question, or who lost it where.

A party is named only where the recording shows that it lost the fact. Otherwise it is `unknown`.
"""

from collections.abc import Iterable
from typing import NamedTuple

from litmus_conversation.dialects.neutral import Message
from litmus_conversation.search import unescaped
from litmus_conversation.threads import Change
from litmus_conversation.trace import Crossing, Trace, trace
from litmus_verifier.findings import FieldFinding, Sightings
from litmus_verifier.losses import Reason
from litmus_verifier.rules.continuity.answers import StateReport
from litmus_verifier.rules.continuity.carriers import carriers
from litmus_verifier.rules.continuity.never_given import NOBODYS, Cause, why_never_given
from litmus_verifier.rules.continuity.timeline import Timeline


class FactOutcome(NamedTuple):
    field: FieldFinding
    #: Why a wrong answer for this fact says nothing of the client or of the model's memory.
    excuse: Reason | None = None
    #: The change that lost it.
    lost_in: Change | None = None


def follow(timeline: Timeline, name: str, report: StateReport) -> FactOutcome:
    value, observed = timeline.task.expected[name], report.observed.get(name)
    traced = trace(timeline.thread, timeline.needle(value))
    carried_by, seen = carriers(timeline, traced), _sightings(timeline, traced)
    if name in timeline.task.absent:
        whose = _who_brought_it_back(traced, observed)
        is_gone = whose is None
        field = FieldFinding(name, value, observed, is_gone, carried_by, None, whose, seen)
        return FactOutcome(field)
    if observed == value:
        return FactOutcome(FieldFinding(name, value, observed, True, carried_by, None, None, seen))
    cause = _cause(timeline, name, traced, report)
    field = FieldFinding(name, value, observed, False, carried_by, cause.lost_at, cause.whose, seen)
    return FactOutcome(field, cause.excuse, traced.loss.change if traced.loss else None)


def _who_brought_it_back(traced: Trace, observed: str | None) -> str | None:
    """For a fact that should be gone. None if it is."""
    if traced.state == "kept":
        return "client"
    return "unknown" if observed == traced.text else None


def _cause(timeline: Timeline, name: str, traced: Trace, report: StateReport) -> Cause:
    if traced.state == "kept":
        return _why_answered_wrongly(timeline, name, report)
    if traced.state == "never-seen":
        return why_never_given(timeline, name)
    loss = traced.loss
    if loss is None or loss.state == "cannot-tell" or timeline.spans(loss.change, "revert"):
        return NOBODYS
    if timeline.spans(loss.change, "start") and _was_lost_by_the_restart(timeline, loss):
        return Cause("at-resume", "client")
    summary = loss.change.summary
    if loss.lost_at == "in-summary" and summary:
        if timeline.task.is_kept_by_the_client(traced.text):
            return Cause("in-summary", "client")  # it could have attached the source again
        shown = [entry.message for entry in summary.shown or ()]
        is_usable = _is_usable(timeline, name, shown, summary.line)
        if loss.whose != "client" and (_was_stopped(loss.change) or not is_usable):
            return NOBODYS
    return Cause(loss.lost_at or "unknown", loss.whose or "unknown")


def _why_answered_wrongly(timeline: Timeline, name: str, report: StateReport) -> Cause:
    if name not in report.observed and not report.is_json:
        text = "the answer is not in the format that was asked for, one JSON object"
        return Cause("unknown", "unknown", Reason("format", text))
    question = timeline.asking[0]
    if not _is_usable(timeline, name, question.prompt.messages, question.line):
        return NOBODYS
    return Cause("in-answer", "model")


def _was_stopped(change: Change) -> bool:
    """Whether the provider ended the summary, at a limit or by a filter, before the model did."""
    return any(call.answer.finish in ("length", "other") for call in change.summary_calls[-1:])


def _was_lost_by_the_restart(timeline: Timeline, loss: Crossing) -> bool:
    """Of a compaction and a restart with no turn between them, whether it was the restart."""
    summary = loss.change.summary
    if summary is None:
        return True
    restart = max(line for line in timeline.marks("start") if line < loss.change.line)
    if summary.line < restart:
        return loss.lost_at == "after-summary"
    return loss.lost_at == "before-summary"


def _is_usable(timeline: Timeline, name: str, given: Iterable[Message], line: int) -> bool:
    """Whether the model that was `given` the value, at `line`, can be held to it.

    It cannot if the value stood only in earlier thinking, which providers may drop unread. Nor can
    it if a cut parted the value from its name.
    """
    needle = timeline.needle(timeline.task.expected[name])
    holders = [message for message in filter(needle.find_in, given) if message.kind != "thinking"]
    if not holders:
        return False
    if timeline.task.is_a_hash(name):
        return True  # a tool printed it, and it never had a name beside it
    return timeline.is_stated(name, holders) or _was_reworded(timeline, name, before=line)


def _was_reworded(timeline: Timeline, name: str, before: int) -> bool:
    """Whether a model was shown the fact as it was stated, and put it in its own words."""
    needle, statement = timeline.needle(timeline.task.expected[name]), timeline.task.statement(name)
    for call in timeline.calls:
        if call.line >= before or not timeline.is_stated(name, call.prompt.messages):
            continue
        for said in filter(needle.find_in, call.answer.messages()):
            if needle.find(unescaped(said.content).replace(statement, "")):
                return True
    return False


def _sightings(timeline: Timeline, traced: Trace) -> Sightings:
    """Where the value was seen at the change that lost it, or else at its last summary."""
    delivered = None if traced.state == "cannot-tell" else traced.state == "kept"
    crossing = traced.loss
    if crossing is None:
        crossing = next((each for each in reversed(traced.crossings) if each.change.summary), None)
    if crossing and crossing.change.summary:
        shown, summarised = crossing.steps["shown"], crossing.steps["summary"]
        return Sightings(True, shown.held, summarised.held, delivered)
    given = traced.source is not None
    was_reset = crossing and crossing.lost_at == "before-summary"
    if crossing and was_reset and not timeline.spans(crossing.change, "start"):
        return Sightings(given, False, None, delivered)  # no summariser was shown anything
    return Sightings(given, None, None, delivered)
