"""Proving from the recording that each step happened. Clients report success where they failed.

Each kind of step has a function here that says why it is unproven, or None when it is proven.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from litmus_conversation.calls import ModelCall
from litmus_conversation.threads import Change
from litmus_suites.scenarios.scenario import Step
from litmus_verifier.losses import Reason
from litmus_verifier.rules.continuity.timeline import NEVER, Timeline
from litmus_verifier.rules.continuity.tool_uses import ToolUse, quote, tool_uses

_KEEPS_A_LIST = re.compile(r"(?i)todo|plan|task")


class Span(NamedTuple):
    """A step, with the lines of its mark and of the next step's."""

    number: int
    step: Step
    start: int
    end: int

    def holds(self, line: int) -> bool:
        return self.start < line < self.end


def step_unproven(timeline: Timeline) -> Reason | None:
    """Why the recording does not prove one of the steps, or None when it proves all."""
    for span in _spans(timeline):
        if span.start == NEVER:
            why: str | None = "it was never begun"
        else:
            why = _PROOFS[span.step.do](timeline, span)
        if not why:
            continue
        if span.step.mark is None:  # a profile's user has written no steps to count
            why = f"step {span.number} ({span.step.do}) is unproven: {why}"
        return Reason("unproven", why, step=span.step.do)
    return _compacted_unplanned(timeline)


def _spans(timeline: Timeline) -> Iterator[Span]:
    steps = list(enumerate(timeline.task.steps, start=1))
    if timeline.slot.boundary == "none":
        steps = [(number, step) for number, step in steps if not step.kind.is_crossing]
    lines = {(mark.name, mark.number): mark.line for mark in timeline.all_marks}
    starts = [lines.get((step.do, number), NEVER) for number, step in steps] + [NEVER, NEVER]
    for index, (number, step) in enumerate(steps):
        if step.mark is not None:
            start = timeline.first(step.mark) if step.mark else timeline.boundary
            yield Span(number, step, start, timeline.question_mark)
            continue
        length = 2 if step.how == "mid-turn" else 1  # that compaction comes during the next step
        yield Span(number, step, starts[index], starts[index + length])


def _compacted_unplanned(timeline: Timeline) -> Reason | None:
    """A baseline that compacted is none, and nor does it test a profile's restart alone."""
    boundary = timeline.slot.boundary or "none"
    if boundary in ("none", "resume") and any(map(timeline.is_a_compaction, timeline.replacements)):
        text = f"the client compacted by itself, so this is not the boundary `{boundary}`"
        return Reason("unproven", text)
    return None


def _calls(timeline: Timeline, span: Span) -> list[ModelCall]:
    return [call for call in timeline.calls if span.holds(call.line)]


def _uses(timeline: Timeline, span: Span) -> list[ToolUse]:
    return tool_uses(_calls(timeline, span), timeline.calls)


def _last_tool_result(timeline: Timeline, span: Span) -> str:
    """What may explain why the agent did not do as it was told."""
    uses = _uses(timeline, span)
    if not uses:
        return " (the model called no tool)"
    return f" ({uses[-1].call.name} gave {quote(uses[-1].result or '')})"


def _resumed(timeline: Timeline, span: Span) -> str | None:
    """The turn after loading shows what the client had before it compacted."""
    if any(call.line < span.end for call in timeline.summaries):
        return "the client compacted the history before any turn showed what it had loaded"
    turns = [turn for turn in timeline.turns if span.holds(turn.line)]
    for name in reversed(timeline.task.loaded):
        if timeline.was_sent(timeline.task.expected[name], turns):
            return None
    return "no request holds any of the history"


def _said(timeline: Timeline, span: Span) -> str | None:
    if span.step.image and not timeline.shows_some_of(span.step.text, _calls(timeline, span)):
        return "no request holds the image as it was given, so litmus cannot follow it"
    if timeline.shows_some_of(span.step.says or span.step.text, _calls(timeline, span)):
        return None
    return "no request holds its text"


def _filled(timeline: Timeline, span: Span) -> str | None:
    answered = {timeline.step_at(call.line) for call in _calls(timeline, span) if call.answer.text}
    return None if len(answered) >= span.step.turns else "not all of its turns were answered"


def _read(timeline: Timeline, span: Span) -> str | None:
    # After a compaction in mid-turn, only the summary call may hold what was read.
    later = [call for call in timeline.calls if call.line > span.start]
    named = any(span.step.file in use.text for use in _uses(timeline, span))
    if named and timeline.shows_some_of(span.step.text, later):
        return None
    return f"the model was not given {span.step.file}{_last_tool_result(timeline, span)}"


def _loaded(timeline: Timeline, span: Span) -> str | None:
    if timeline.shows_some_of(span.step.text, timeline.main_calls(span.start)):
        return None
    asked = _last_tool_result(timeline, span) if span.step.says else ""
    return f"the client did not put its text into the context{asked}"


def _listed(timeline: Timeline, span: Span) -> str | None:
    written = "\n".join(use.text for use in _uses(timeline, span) if _writes_a_list(use))
    values = [value for value in timeline.task.expected.values() if value in span.step.text]
    if written and all(timeline.needle(value).find(written) for value in values):
        return None
    return f"the model did not put it on a list{_last_tool_result(timeline, span)}"


def _writes_a_list(use: ToolUse) -> bool:
    """Codex may call its `update_plan` from within another tool's program."""
    return bool(_KEEPS_A_LIST.search(use.call.name)) or "update_plan" in use.text


def _delegated(timeline: Timeline, span: Span) -> str | None:
    calls = []
    for thread in timeline.sub_agents:
        calls += [call for call in thread.turns if span.holds(call.line)]
    if not calls:
        return f"no sub-agent made a call{_last_tool_result(timeline, span)}"
    if not timeline.shows_some_of(span.step.text, calls):
        return f"the sub-agent was not given {span.step.file}{_last_tool_result(timeline, span)}"
    return None


def _compacted(timeline: Timeline, span: Span) -> str | None:
    step = span.step
    faults = {call.fault for call in _calls(timeline, span)}
    if step.how == "mid-turn" and "mid-turn" not in faults:
        return "the next step had no tool call"
    if step.how == "overflow":  # a client may as well fail the turn, and keep its history
        return None if "overflow" in faults else "no request was too long"
    if step.fault:
        # Older recordings of a profile declared the fault from the start.
        calls = timeline.summaries if step.mark == "" else _calls(timeline, span)
        if any(call.fault == step.fault for call in calls):
            return None
        return "the fault never fired: the client asked for no summary"
    if _was_done_just_before_a_restart(timeline, span):
        return None  # if the restart threw it away, that is a loss, and no lack of proof
    found = [change for change in timeline.compactions if _is_of_step(change, span)]
    if any(map(span.holds, timeline.marks("compact"))) and step.mark == "":
        if step.how == "auto":
            return "compaction was asked for, so it was not automatic"
        found = [change for change in found if timeline.spans(change, "compact")]
    return _too_few_compactions(timeline, span, len(found))


def _too_few_compactions(timeline: Timeline, span: Span, found: int) -> str | None:
    wanted = span.step.times
    if found >= wanted:
        return None
    if len(timeline.reported(timeline.traits.compacted, span.start)) > found:
        return "the client reported a compaction, but its next request held the same history"
    if found:
        return f"the history was replaced {found} of {wanted} times"
    return "the client did not compact: its history was never replaced"


def _is_of_step(change: Change, span: Span) -> bool:
    if change.before is None:
        return False
    if span.step.how == "mid-turn":
        return span.holds(change.line) and bool(change.before.answer.calls)
    # It may first show in a request of a later step.
    return change.line > span.start and change.before.line < span.end


def _was_done_just_before_a_restart(timeline: Timeline, span: Span) -> bool:
    """No request can show such a compaction, so its summary and the client's signal have to."""
    following = timeline.task.steps[span.number]  # there is one, since the last step is `ask`
    was_answered = any(span.holds(call.line) and call.answer.text for call in timeline.summaries)
    if following.do != "restart" or not was_answered:
        return False
    return bool(timeline.reported(timeline.traits.compacted, span.start, span.end))


def _restarted(timeline: Timeline, span: Span) -> str | None:
    exited = timeline.first("exit", after=span.start)
    started = timeline.first("start", after=exited)
    if started == NEVER or started > span.end:
        return "no exit and new process were recorded between the phases"
    before = timeline.reported(timeline.traits.session, before=exited)
    after = timeline.reported(timeline.traits.session, after=started)
    if not before or not after or before[-1] != after[-1]:
        return "the new process did not report the same session"
    return None


def _judged_later(timeline: Timeline, span: Span) -> None:
    """The question's request shows what such a step did, and later rules judge that."""


_PROOFS: dict[str, Callable[[Timeline, Span], str | None]] = {
    "load": _resumed,
    "say": _said,
    "read": _read,
    "rules": _loaded,
    "system": _loaded,
    "skill": _loaded,
    "todo": _listed,
    "delegate": _delegated,
    "fill": _filled,
    "compact": _compacted,
    "restart": _restarted,
    "revert": _judged_later,
    "ask": _judged_later,
    "task": _judged_later,
    "boundary": _judged_later,
    "probe": _judged_later,
}
