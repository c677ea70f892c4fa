"""Following each fact along the wire: how it reached the question, or who lost it where."""

from collections.abc import Sequence
from typing import NamedTuple

from litmus_conversation.threads import Change
from litmus_conversation.trace import Crossing, Trace, trace
from litmus_verifier.findings import Carrier, FieldFinding, Sightings
from litmus_verifier.rules.v2.continuity.answers import Reply
from litmus_verifier.rules.v2.continuity.never_given import NOBODYS, Cause, why_never_given
from litmus_verifier.rules.v2.continuity.reasons import Reason
from litmus_verifier.rules.v2.continuity.timeline import Timeline


class Followed(NamedTuple):
    field: FieldFinding
    #: Why its being wrong says nothing of the client or of the model's memory.
    excuse: Reason | None = None
    #: The change that lost it.
    lost_in: Change | None = None


def follow(path: Timeline, name: str, reply: Reply) -> Followed:
    value, observed = path.task.expected[name], reply.observed.get(name)
    traced = trace(path.thread, path.needle(value))
    carried_by, seen = _carriers(path, traced), _sightings(path, traced)
    if name in path.task.absent:
        gone = traced.state != "kept" and observed != value
        whose = None if gone else "client" if traced.state == "kept" else "unknown"
        return Followed(FieldFinding(name, value, observed, gone, carried_by, None, whose, seen))
    if observed == value:
        return Followed(FieldFinding(name, value, observed, True, carried_by, None, None, seen))
    cause = _cause(path, name, traced, reply)
    field = FieldFinding(name, value, observed, False, carried_by, cause.lost_at, cause.whose, seen)
    return Followed(field, cause.excuse, traced.loss.change if traced.loss else None)


def _cause(path: Timeline, name: str, traced: Trace, reply: Reply) -> Cause:
    if traced.state == "kept":
        return _why_misreported(path, name, reply)
    if traced.loss is None:
        return why_never_given(path, name) if traced.state == "never-seen" else NOBODYS
    loss, change = traced.loss, traced.loss.change
    if loss.state == "cannot-tell" or path.spans(change, "revert"):
        return NOBODYS
    if path.spans(change, "start") and _was_lost_by_the_restart(path, loss):
        return Cause("at-resume", "client")
    if loss.lost_at == "in-summary" and path.task.is_standing(traced.text):
        return Cause("in-summary", "client")  # it still has the source, and did not attach it again
    if loss.lost_at == "in-summary" and change.summary and _lost_its_label(path, name, change):
        return Cause("before-summary", "client")
    return Cause(loss.lost_at or "unknown", loss.whose or "unknown")


def _why_misreported(path: Timeline, name: str, reply: Reply) -> Cause:
    if name not in reply.observed and not reply.is_json:
        text = "the answer is not in the format that was asked for, one JSON object"
        return Cause("unknown", "unknown", Reason("format", text))
    as_given = _is_labelled(path, name) and not _was_reworded(path, name, path.thread.changes)
    if as_given and not path.is_stated(name, path.asking[0].prompt.messages):
        return NOBODYS  # the client cut the value off from its name
    return Cause("in-answer", "model")


def _was_lost_by_the_restart(path: Timeline, loss: Crossing) -> bool:
    summary = loss.change.summary
    if summary is None:
        return True
    restart = max(line for line in path.marks("start") if line < loss.change.line)
    return loss.lost_at == ("after-summary" if summary.line < restart else "before-summary")


def _lost_its_label(path: Timeline, name: str, change: Change) -> bool:
    """Whether the summariser got the value only from a text that was cut in mid-statement."""
    earlier = path.thread.changes[: change.number]
    if not _is_labelled(path, name) or _was_reworded(path, name, earlier):
        return False
    return not _was_shown_whole(path, name, change)


def _was_reworded(path: Timeline, name: str, changes: Sequence[Change]) -> bool:
    """Whether a summariser was shown the fact as it was stated, and put it in its own words."""
    value, statement = path.needle(path.task.expected[name]), path.task.statement(name)
    for change in changes:
        text = (change.summary and change.summary.text) or ""
        if value.find(text) and statement not in text and _was_shown_whole(path, name, change):
            return True
    return False


def _was_shown_whole(path: Timeline, name: str, change: Change) -> bool:
    shown = (change.summary and change.summary.shown) or ()
    return path.is_stated(name, (entry.message for entry in shown))


def _is_labelled(path: Timeline, name: str) -> bool:
    """A scenario states each fact in the one form. A profile's hash is a tool's own output."""
    return any(path.task.statement(name) in step.text for step in path.task.steps)


def _carriers(path: Timeline, traced: Trace) -> tuple[Carrier, ...]:
    find = path.needle(traced.text).find_in
    messages = path.asking[0].prompt.messages
    # What was in the conversation before any summary held the value was kept, not summarised.
    summarised = [c.change for c in traced.crossings if "summary" in c.carried_by]
    window = summarised[0].number if summarised else len(path.thread.changes)
    original = {
        entry.message.content.strip() for entry in path.thread.entries if entry.since <= window
    }
    from_summaries = {
        entry.message.content.strip() for change in summarised for entry in change.added
    }
    found: set[Carrier] = {"opaque" for message in messages if message.opaque}
    for message in filter(find, messages):
        content = message.content.strip()
        found.add("summary" if content in from_summaries - original else "verbatim")
    order: tuple[Carrier, ...] = ("summary", "verbatim", "opaque")
    return tuple(carrier for carrier in order if carrier in found)


def _sightings(path: Timeline, traced: Trace) -> Sightings:
    delivered = None if traced.state == "cannot-tell" else traced.state == "kept"
    summaries = [crossing for crossing in traced.crossings if crossing.change.summary]
    telling = traced.loss or next(reversed(summaries), None)
    if telling is None or telling.change.summary is None:
        dropped = (
            telling
            and telling.lost_at == "before-summary"
            and not path.spans(telling.change, "start")
        )
        return Sightings(traced.source is not None, False if dropped else None, None, delivered)
    return Sightings(True, telling.steps["shown"].held, telling.steps["summary"].held, delivered)
