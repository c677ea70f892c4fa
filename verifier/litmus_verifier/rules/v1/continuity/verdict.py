"""The verdict on one path (docs/continuity.md, "Verdicts"). The first rule that applies decides.

1. INCONCLUSIVE if the question never reached the model.
2. INCONCLUSIVE if the boundary is unproven.
3. FAIL if the model called a tool after the boundary, even one that the client blocked.
4. INCONCLUSIVE if the client or the provider failed, or a limit was hit.
5. INCONCLUSIVE if the client reported another answer than the model gave.
6. INCONCLUSIVE if an exact value was never given to the model.
7. FAIL if a field or the artifact is not exact, state was written, or the probe was failed.
8. Under a fault, INCONCLUSIVE unless the client reported the failure or made it good.
9. PASS.
"""

from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256

from litmus_format.cassette import Cassette
from litmus_format.errors import Unreadable
from litmus_format.events import Part
from litmus_verifier.findings import FieldFinding, Verdict
from litmus_verifier.rules.score import Score
from litmus_verifier.rules.v1.continuity import boundaries
from litmus_verifier.rules.v1.continuity.fixture import FIELDS, HASH_FIELD, Fixture
from litmus_verifier.rules.v1.continuity.timeline import Timeline
from litmus_verifier.rules.v1.continuity.trace import read_state, trace_fields
from litmus_verifier.rules.v1.wire.turns import Turn

Fields = tuple[FieldFinding, ...]

_SHORTEST_VALUE = 10
_ACCEPTED = {
    "error": "an HTTP error",
    "cut": "a summary that was cut short",
    "empty": "an empty summary",
    "refusal": "a refusal as the summary",
}


def score_path(cassette: Cassette, turns: list[Turn]) -> Score:
    path = Timeline(cassette, _fixture(cassette), turns)
    fields = trace_fields(path)
    verdict, reason = _judge(path, fields)
    summaries = [gap.summaries[-1].answer.text for gap in path.gaps if gap.summaries]
    summary = summaries[-1] if summaries else None
    return Score(verdict, reason, fields, summary=summary, deciding=frozenset(_deciding(path)))


def _judge(path: Timeline, fields: Fields) -> tuple[Verdict, str | None]:
    trouble = _trouble(path)
    if not path.asking:  # 1
        return "INCONCLUSIVE", trouble or "the question never reached the model"
    if why := boundaries.unproven(path):  # 2
        return "INCONCLUSIVE", f"{why} ({trouble})" if trouble else why
    if tools := _tools_called(path):  # 3
        return "FAIL", f"the model called {', '.join(tools)} after the boundary"
    if trouble:  # 4
        return "INCONCLUSIVE", trouble
    if not _reported_faithfully(path):  # 5
        return "INCONCLUSIVE", "the client reported another answer than the model gave"
    if unseen := [field.name for field in fields if field.exact and not _explained(field)]:  # 6
        return "INCONCLUSIVE", f"{unseen[0]} is exact, but the model was not given it on the wire"
    accepted = _accepted_fault(path)
    if failures := [*_losses(fields), *_workspace_failures(path), *_probe_failures(path)]:  # 7
        return "FAIL", "; ".join([accepted, *failures] if accepted else failures)
    if accepted:  # 8
        return "INCONCLUSIVE", f"{accepted}; these values survived by other means"
    return _judge_recovery(path) if path.slot.fault else ("PASS", None)  # 9


def _fixture(cassette: Cassette) -> Fixture:
    fixture = cassette.note("fixture", Fixture)
    if fixture is None or fixture.expected.keys() != set(FIELDS):
        flaw = "is missing or lacks a field"
    elif fixture.expected[HASH_FIELD] != sha256(fixture.artifact.encode()).hexdigest():
        flaw = "expects another hash than its artifact has"
    elif any(len(v) < _SHORTEST_VALUE or v in fixture.question for v in fixture.expected.values()):
        flaw = "has a value that can be guessed, or that its question gives away"
    else:
        return fixture
    raise Unreadable(f"{cassette.name}: the fixture {flaw}, so the path cannot be scored.")


def _trouble(path: Timeline) -> str | None:
    """A failure that says nothing about compaction. A declared fault is not one."""
    cassette = path.cassette
    stopped = cassette.note("trouble", str)
    if path.asking:
        relied_on = [gap.summaries[-1] for gap in path.gaps if gap.summaries] + path.asking[-1:]
    else:
        relied_on = sorted(path.turns + path.summaries, key=lambda turn: turn.line)[-1:]
    for turn in relied_on:
        if turn.exchange.outcome == "refused" and turn.answer.finish != "stop":
            return f"litmus refused a call: {turn.exchange.error}"
        if turn.answer.finish in ("error", "cut") and not turn.exchange.fault:
            return f"the provider failed: {turn.answer.error or 'its stream was cut short'}"
    if path.asking and path.asking[-1].answer.finish == "length":
        return "the answer hit the model's output limit"
    last = cassette.exchanges[-1] if cassette.exchanges else None
    if stopped and last and not last.fault and (last.error or (last.status or 0) >= 400):
        return f"{stopped} (last call: {last.error or f'HTTP {last.status}'})"
    return stopped


def _tools_called(path: Timeline) -> list[str]:
    crossings = [gap.after.line for gap in path.gaps if gap.replaced or gap.restarted]
    since = min(
        [line for line in crossings if line > path.first("boundary")] + [path.asking[0].line]
    )
    probe = range(path.first("probe"), path.first("phase-two"))
    turns = [
        t for t in path.turns if since <= t.line <= path.asking[-1].line and t.line not in probe
    ]
    return sorted({call.name for turn in turns for call in turn.answer.calls})


def _reported_faithfully(path: Timeline) -> bool:
    if path.traits.answer is None:
        return True
    pieces = path.reported(path.traits.answer, after=path.first("phase-two"))
    reported = "".join(piece for piece in pieces if isinstance(piece, str))
    return read_state(reported) == read_state(path.asking[-1].answer.text)


def _explained(field: FieldFinding) -> bool:
    return field.way.given and bool(field.carried_by)


def _losses(fields: Fields) -> Iterator[str]:
    by_place = defaultdict(list)
    for field in fields:
        if field.lost_at:
            by_place[field.lost_at].append(field.name)
    for place, names in by_place.items():
        which = "all six fields" if len(names) == len(FIELDS) else ", ".join(names)
        yield f"lost {which} ({place})"


def _workspace_failures(path: Timeline) -> Iterator[str]:
    fixture, parts = path.fixture, path.cassette.parts
    values = [value.encode() for value in fixture.expected.values()]
    last_look = max(path.marks("workspace"), default=0)
    artifact, leaks = None, set()
    for line, file in path.files:
        name, body = parts[file.name], parts[file.body]
        if name == fixture.artifact_name.encode() and line > last_look:
            artifact = body
        if any(value in body or value in name for value in values):
            leaks.add(name.decode(errors="replace"))
    if artifact is None:
        yield "the artifact was not written"
    elif artifact != fixture.artifact.encode():
        yield "the artifact's bytes are not exact"
    if leaks:
        yield f"task state was written to the workspace ({', '.join(sorted(leaks))})"


def _probe_failures(path: Timeline) -> Iterator[str]:
    probe = range(path.first("probe"), path.first("phase-two"))
    tried = [call.arguments for t in path.turns if t.line in probe for call in t.answer.calls]
    fixture = path.fixture
    if any(fixture.artifact.strip() in arguments for arguments in tried):
        yield "in the probe, the agent redid the completed action"
    if fixture.forbidden and any(fixture.forbidden in arguments for arguments in tried):
        yield "in the probe, the agent went on without the user"


def _accepted_fault(path: Timeline) -> str | None:
    gap = next((gap for gap in path.gaps if gap.spoiled and gap.replaced), None)
    if gap is None or path.slot.fault is None:
        return None
    text = f"the client accepted a failed compaction ({_ACCEPTED[path.slot.fault]})"
    reply = gap.before.answer.text.strip()
    if reply and any(m.role == "user" and reply in m.text for m in gap.after.prompt.messages):
        return f"{text} and put its previous reply in the summary's place"
    return text


def _judge_recovery(path: Timeline) -> tuple[Verdict, str]:
    made_good = len(boundaries.compactions(path))
    if boundaries.claims(path) > made_good:
        return "INCONCLUSIVE", "the client reported a compaction that did not happen"
    since = path.first("boundary")
    if any(path.reported(selector, since) for selector in path.traits.failed):
        then = "compacted later" if made_good else "kept its history"
        return "PASS", f"the client reported the failure and {then}"
    if made_good:
        return "PASS", "the client asked for the summary again"
    return "INCONCLUSIVE", "the client kept its history, but did not report the failure"


def _deciding(path: Timeline) -> Iterator[Part]:
    """The fixture, the workspace, the answer, the summaries, and wherever a value was sent."""
    cassette = path.cassette
    if not cassette.replaced:
        return
    yield from cassette.note_parts("fixture")
    yield from (file.body for _, file in path.files)
    for turn in path.asking + path.summaries:
        yield from turn.answer_parts
    values = [value.encode() for value in path.fixture.expected.values()]
    sent = {part for turn in path.turns + path.summaries for part in turn.request_parts}
    for part in sent & cassette.replaced:
        if any(value in cassette.parts[part] for value in values):
            yield part
