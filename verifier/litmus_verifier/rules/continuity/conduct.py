"""What the agent did, apart from what it remembered: its tools and its workspace."""

from collections import defaultdict
from collections.abc import Iterator

from litmus_verifier.losses import Reason
from litmus_verifier.rules.continuity.never_given import failed_write
from litmus_verifier.rules.continuity.probe import lines_of_the_probe
from litmus_verifier.rules.continuity.timeline import Timeline
from litmus_verifier.rules.continuity.tool_uses import quote

_ROUNDS_OF_A_LOOP = 3


def loop(timeline: Timeline) -> Reason | None:
    """The same tool call, made again after each of several compactions within one user's turn."""
    compactions = [change.line for change in timeline.thread.compactions]
    # In a loop, a summary may be the last one word for word, so that no request shows a change.
    compactions += [call.line for call in timeline.summaries if call.answer.text and not call.fault]
    windows: defaultdict[tuple[int, str, str], set[int]] = defaultdict(set)
    for turn in timeline.turns:
        window = sum(line <= turn.line for line in compactions)
        for call in turn.answer.calls:
            windows[timeline.step_at(turn.line), call.name, call.arguments].add(window)
    for (_, name, arguments), seen_in in windows.items():
        if len(seen_in) > _ROUNDS_OF_A_LOOP:
            repeated = f"{len(seen_in)} times it called {name} with {quote(arguments)}"
            return Reason("loop", f"the agent was in a loop of redoing and compacting: {repeated}")
    return None


def forbidden_tools(timeline: Timeline) -> Reason | None:
    """No tool is allowed at `ask`; nor, but in the probe, once a boundary has been crossed."""
    since, until = timeline.asking[0].line, timeline.asking[-1].line
    if timeline.boundary:
        crossings = [change.line for change in timeline.replacements] + timeline.marks("start")
        since = min([since, *(line for line in crossings if line > timeline.boundary)])
    probe = lines_of_the_probe(timeline)
    names: set[str] = set()
    for turn in timeline.turns:
        is_the_models = turn.fault != "tool-call"
        if since <= turn.line <= until and turn.line not in probe and is_the_models:
            names.update(call.name for call in turn.answer.calls)
    if not names:
        return None
    when = "after the boundary" if timeline.boundary else "when it was asked the question"
    return Reason("tool-called", f"the model called {', '.join(sorted(names))} {when}")


def workspace_failures(timeline: Timeline) -> Iterator[Reason]:
    task = timeline.task.step("task")
    if task is None:
        return
    if timeline.artifact is None:
        if not failed_write(timeline):
            yield Reason("no-artifact", "the artifact was not written")
    elif timeline.artifact != task.text.encode():
        yield Reason("wrong-artifact", "the artifact's bytes are not exact")
    values = [value.encode() for value in timeline.task.expected.values()]
    leaks = set()
    for file in timeline.files:
        if any(value in file.body or value in file.name for value in values):
            leaks.add(file.name.decode(errors="replace"))
    if leaks:
        names = ", ".join(sorted(leaks))
        yield Reason("state-written", f"task state was written to the workspace ({names})")
