"""The answer to `--find` in words."""

from litmus.explaining.results import TextTrace, TraceStep
from litmus.explaining.wording import PLACES, listed

_STAGES = {
    "before": "Before it",
    "shown": "Given to the summariser",
    "summary": "In the summary",
    "after": "After it",
}


def trace_sentence(found: TextTrace) -> str:
    if found.state == "never-seen":
        if found.other_threads:
            return f"The main thread never had it. It was in {listed(found.other_threads)}."
        return "It is nowhere in this conversation."
    entered = f"It entered at line {found.line}" if found.line else "It is nowhere in plain view"
    if found.state == "kept":
        return f"Kept. {entered}, and is in the context at the end."
    if found.state == "cannot-tell":
        return f"Cannot tell. {entered}, and may be in a part of the context that cannot be read."
    place = PLACES[found.lost_at or "unknown"]
    return f"Not found. {entered}, and is gone from line {found.compaction_line} on. {place}"


def step_row(step: TraceStep) -> tuple[str, str]:
    if step.held is None:
        return _STAGES[step.stage], "cannot tell"
    if step.held:
        return _STAGES[step.stage], f"yes, line {step.line}: {step.excerpt}"
    cut = f", cut at line {step.line}: {step.excerpt}" if step.excerpt else ""
    return _STAGES[step.stage], f"no{cut}"
