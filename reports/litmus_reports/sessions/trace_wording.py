"""The answer to `--find` in words."""

from litmus_explain.results import TextTrace, TraceStep
from litmus_reports.sessions.wording import LOST_AT, with_and

_STAGES = {
    "before": "In the old context",
    "shown": "Given to the summariser",
    "summary": "In the summary",
    "after": "In the new context",
}


def trace_sentence(found: TextTrace) -> str:
    if found.state == "never-seen":
        if found.other_threads:
            return f"The main thread never had it. It was in {with_and(found.other_threads)}."
        return "It is nowhere in this conversation."
    entered = f"It first appears at line {found.line}"
    if not found.line:
        entered = "It is in no text that can be read"
    if found.state == "kept" and found.steps and found.steps[-1].held is False:
        return f"Lost, and back. {entered}, was left out as shown below, and came up again later."
    if found.state == "kept":
        return f"Kept. {entered}, and is in the context at the end."
    if found.state == "cannot-tell":
        return f"Cannot tell. {entered}, and may be in a part of the context that cannot be read."
    where = LOST_AT[found.lost_at or "unknown"]
    return f"Not found. {entered}, and is gone from line {found.compaction_line} on. {where}"


def step_row(step: TraceStep) -> tuple[str, str]:
    if step.held is None:
        return _STAGES[step.stage], "cannot tell"
    if step.held:
        return _STAGES[step.stage], f"yes, line {step.line}: {step.excerpt}"
    cut = f", cut at line {step.line}: {step.excerpt}" if step.excerpt else ""
    return _STAGES[step.stage], f"no{cut}"
