"""Proving from the recording that each step of a scenario happened (docs/scenarios.md)."""

import re
from collections.abc import Callable
from typing import NamedTuple

from litmus_conversation.calls import ModelCall
from litmus_suites.scenarios.scenario import CROSSINGS, Step
from litmus_verifier.rules.v2.continuity import boundaries
from litmus_verifier.rules.v2.continuity.never_given import shows_some_of
from litmus_verifier.rules.v2.continuity.reasons import quote
from litmus_verifier.rules.v2.continuity.timeline import NEVER, Timeline
from litmus_verifier.rules.v2.continuity.tool_uses import ToolUse, tool_uses

_KEEPS_A_LIST = re.compile(r"(?i)todo|plan|task")


class Span(NamedTuple):
    """A step, with the lines of its mark and of the next step's."""

    number: int
    step: Step
    start: int
    end: int


def spans(path: Timeline) -> list[Span]:
    """A baseline has no `compact` or `restart`. A step that was never marked starts `NEVER`."""
    lines = {(mark.name, mark.number): mark.line for mark in path.evidence.marks}
    planned = [
        (number, step, lines.get((step.do, number), NEVER))
        for number, step in enumerate(path.task.steps, start=1)
        if not (path.slot.boundary == "none" and step.do in CROSSINGS)
    ]
    ends = [start for *_, start in planned[1:]] + [NEVER]
    return [Span(*step, end) for step, end in zip(planned, ends, strict=True)]


def step_unproven(path: Timeline) -> str | None:
    """Why the recording does not prove one of the steps, or None when it proves all."""
    all_spans = spans(path)
    for span, following in zip(all_spans, [*all_spans[1:], None], strict=True):
        if following and span.step.how == "mid-turn":
            span = span._replace(end=following.end)
        why = "it was never begun" if span.start == NEVER else _PROOFS[span.step.do](path, span)
        if why:
            return f"step {span.number} ({span.step.do}) is unproven: {why}"
    return None


def _calls(path: Timeline, span: Span) -> list[ModelCall]:
    return [call for call in path.evidence.calls if span.start < call.line < span.end]


def _uses(path: Timeline, span: Span) -> list[ToolUse]:
    return list(tool_uses(_calls(path, span), path.evidence.calls))


def _last_word(path: Timeline, span: Span) -> str:
    """What may explain why the agent did not do as it was told."""
    for use in reversed(_uses(path, span)):
        return f" ({use.call.name} gave {quote(use.result or '')})"
    return " (the model called no tool)"


def _said(path: Timeline, span: Span) -> str | None:
    if shows_some_of(path, span.step.says or span.step.text, _calls(path, span)):
        return None
    return "no request holds its text"


def _filled(path: Timeline, span: Span) -> str | None:
    answered = {path.step_at(call.line) for call in _calls(path, span) if call.answer.text}
    return None if len(answered) >= span.step.turns else "not all of its turns were answered"


def _read(path: Timeline, span: Span) -> str | None:
    # After a compaction in mid-turn, only the summary call may hold what was read.
    later = [call for call in path.evidence.calls if call.line > span.start]
    named = any(span.step.file in use.text for use in _uses(path, span))
    if named and shows_some_of(path, span.step.text, later):
        return None
    return f"the model was not given {span.step.file}{_last_word(path, span)}"


def _loaded(path: Timeline, span: Span) -> str | None:
    if shows_some_of(path, span.step.text, path.main_calls(span.start)):
        return None
    asked = _last_word(path, span) if span.step.says else ""
    return f"the client did not put its text into the context{asked}"


def _listed(path: Timeline, span: Span) -> str | None:
    lists = (
        use
        for use in _uses(path, span)
        if _KEEPS_A_LIST.search(use.call.name) or "update_plan" in use.text
    )
    values = [value for value in path.task.expected.values() if value in span.step.text]
    written = "\n".join(use.text for use in lists)
    if written and all(path.needle(value).find(written) for value in values):
        return None
    return f"the model did not put it on a list{_last_word(path, span)}"


def _delegated(path: Timeline, span: Span) -> str | None:
    threads = (thread for thread in path.conversation.threads if thread.role == "sub-agent")
    calls = [
        call for thread in threads for call in thread.turns if span.start < call.line < span.end
    ]
    if not calls:
        return f"no sub-agent made a call{_last_word(path, span)}"
    if not shows_some_of(path, span.step.text, calls):
        return f"the sub-agent was not given {span.step.file}{_last_word(path, span)}"
    return None


def _compacted(path: Timeline, span: Span) -> str | None:
    step, faults = span.step, {call.fault for call in _calls(path, span)}
    if step.how == "mid-turn" and "mid-turn" not in faults:
        return "the next step had no tool call"
    if step.how == "overflow":  # a client may as well fail the turn, and keep its history
        return None if "overflow" in faults else "no request was too long"
    if step.fault:
        return None if step.fault in faults else boundaries.NO_SUMMARY_CALL
    within = [
        change
        for change in boundaries.compactions(path)
        if change.line > span.start and change.before and change.before.line < span.end
    ]
    if step.how == "mid-turn":
        within = [c for c in within if c.line < span.end and c.before and c.before.answer.calls]
    # A restart may throw away a compaction that did happen. That is a loss, and no lack of proof.
    answered = [
        call for call in path.summaries if span.start < call.line < span.end and call.answer.text
    ]
    if (
        answered
        and _restarts_next(path, span)
        and path.reported(path.traits.compacted, span.start, span.end)
    ):
        return None
    return boundaries.compaction_unproven(path, len(within[:1]), 1, span.start)


def _restarts_next(path: Timeline, span: Span) -> bool:
    return [step.do for step in path.task.steps[span.number : span.number + 1]] == ["restart"]


def _restarted(path: Timeline, span: Span) -> str | None:
    return boundaries.restart_unproven(path, span.start, span.end)


def _shown_by_the_question(path: Timeline, span: Span) -> None:
    """What an undo did shows in the question's request, and rule 1 has seen that."""


_PROOFS: dict[str, Callable[[Timeline, Span], str | None]] = {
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
    "revert": _shown_by_the_question,
    "ask": _shown_by_the_question,
}
