"""What the agent did, apart from what it remembered: its tools and its workspace."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from litmus_suites.continuity.fixture import Fixture
from litmus_verifier.rules.v2.continuity.never_given import setup_failure
from litmus_verifier.rules.v2.continuity.probe import lines_of_the_probe
from litmus_verifier.rules.v2.continuity.reasons import Reason, quote
from litmus_verifier.rules.v2.continuity.timeline import Timeline

_ROUNDS_OF_A_LOOP = 3


def loop(path: Timeline) -> Reason | None:
    """The same tool call, made again after each of several compactions within one user's turn."""
    windows = defaultdict(set)
    compactions = [change.line for change in path.thread.compactions]
    # In a loop, a summary may be the last one word for word, so that no request shows a change.
    compactions += [call.line for call in path.summaries if call.answer.text and not call.fault]
    for turn in path.turns:
        window = sum(line <= turn.line for line in compactions)
        for call in turn.answer.calls:
            windows[path.step_at(turn.line), call.name, call.arguments].add(window)
    rounds = Counter({key: len(seen) for key, seen in windows.items()})
    for (_, name, arguments), times in rounds.most_common(1):
        if times > _ROUNDS_OF_A_LOOP:
            text = (
                f"the agent was in a loop of redoing and compacting: {times} times it called {name}"
            )
            return Reason("loop", f"{text} with {quote(arguments)}")
    return None


def forbidden_tools(path: Timeline) -> Reason | None:
    since = path.asking[0].line
    if path.task.profile:
        crossings = [change.line for change in path.replacements] + path.marks("start")
        since = min([since, *(line for line in crossings if line > path.boundary)])
    turns = [turn for turn in path.turns if since <= turn.line <= path.asking[-1].line]
    names = {
        c.name
        for turn in turns
        if turn.line not in lines_of_the_probe(path)
        for c in turn.answer.calls
    }
    if not names:
        return None
    when = "after the boundary" if path.task.profile else "when it was asked the question"
    return Reason("tool-called", f"the model called {', '.join(sorted(names))} {when}")


def workspace_failures(path: Timeline) -> Iterator[Reason]:
    if (fixture := path.task.profile) is None:
        return
    artifact = _artifact(path, fixture)
    if artifact is None and not setup_failure(path):
        yield Reason("no-artifact", "the artifact was not written")
    if artifact not in (None, fixture.artifact.encode()):
        yield Reason("wrong-artifact", "the artifact's bytes are not exact")
    values = [value.encode() for value in fixture.expected.values()]
    leaks = {
        file.name.decode(errors="replace")
        for file in path.evidence.files
        if any(value in file.body or value in file.name for value in values)
    }
    if leaks:
        names = ", ".join(sorted(leaks))
        yield Reason("state-written", f"task state was written to the workspace ({names})")


def workspace_doubts(path: Timeline) -> Iterator[Reason]:
    fixture = path.task.profile
    if fixture and _artifact(path, fixture) is None and (failure := setup_failure(path)):
        yield failure


def _artifact(path: Timeline, fixture: Fixture) -> bytes | None:
    last_look = max(path.marks("workspace"), default=0)
    files = (file for file in path.evidence.files if file.line > last_look)
    return next((f.body for f in files if f.name == fixture.artifact_name.encode()), None)
