"""The verdict on one path (docs/continuity.md, "Verdicts"). The first rule that applies decides.

1. FAIL if the agent was in a loop of redoing and compacting, or could not find its own session.
2. INCONCLUSIVE if the question never reached the model.
3. INCONCLUSIVE if the boundary, or a step, is unproven.
4. FAIL if the model called a tool where none was allowed, even one that the client blocked.
5. INCONCLUSIVE if the client or the provider failed, or a limit was hit.
6. INCONCLUSIVE if the client reported another answer than the model gave.
7. FAIL if a fact was lost or came back, or the history, the workspace or the probe was not right.
8. INCONCLUSIVE if a fact tested nothing: its set-up failed, or the wire does not explain it.
9. Under a fault, INCONCLUSIVE unless the client reported the failure or made it good.
10. PASS.
"""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from litmus_verifier.findings import FieldFinding, Verdict
from litmus_verifier.rules.score import Score
from litmus_verifier.rules.v2.continuity import conduct, faults, histories, probe
from litmus_verifier.rules.v2.continuity.answers import Reply, read_reply, read_state
from litmus_verifier.rules.v2.continuity.blame import Followed, follow
from litmus_verifier.rules.v2.continuity.boundaries import boundary_unproven
from litmus_verifier.rules.v2.continuity.lost_session import lost_session
from litmus_verifier.rules.v2.continuity.reasons import Reason, listed
from litmus_verifier.rules.v2.continuity.steps import step_unproven
from litmus_verifier.rules.v2.continuity.timeline import Timeline
from litmus_verifier.rules.v2.continuity.troubles import trouble

_OTHER_FORMAT = Reason(
    "format",
    "the answer is not in the format that was asked for, one JSON object, "
    "and was read by the names in it",
)


def judge_path(path: Timeline) -> Score:
    reply = read_reply(path.asking, path.task.expected) if path.asking else None
    facts = [follow(path, name, reply) for name in path.task.expected] if reply else []
    verdict, reasons = _judge(path, reply, facts)
    fields = [fact.field for fact in facts]
    if verdict == "INCONCLUSIVE":
        fields = list(map(_blaming_nobody, fields))
    return Score(
        verdict,
        "; ".join(dict.fromkeys(reason.text for reason in reasons)) or None,
        tuple(fields),
        summary=_telling_summary(path, facts),
        reasons=tuple(dict.fromkeys(reason.code for reason in reasons)),
    )


def _judge(
    path: Timeline, reply: Reply | None, facts: list[Followed]
) -> tuple[Verdict, list[Reason]]:
    failure = trouble(path)
    if stuck := conduct.loop(path) or lost_session(path):  # 1
        return "FAIL", [stuck]
    if reply is None:  # 2
        return "INCONCLUSIVE", [
            failure or Reason("not-asked", "the question never reached the model")
        ]
    if why := boundary_unproven(path) if path.task.profile else step_unproven(path):  # 3
        return "INCONCLUSIVE", [Reason("unproven", why), *filter(None, [failure])]
    if called := conduct.forbidden_tools(path):  # 4
        return "FAIL", [called]
    if failure:  # 5
        return "INCONCLUSIVE", [failure]
    if not _reported_faithfully(path, reply):  # 6
        text = "the client reported another answer than the model gave"
        return "INCONCLUSIVE", [Reason("misreported", text)]
    accepted = list(filter(None, [faults.accepted_fault(path)]))
    remarks = [] if reply.is_json else [_OTHER_FORMAT]
    if failures := list(_failures(path, facts)):  # 7
        return "FAIL", accepted + failures + remarks
    if doubts := list(_doubts(path, facts)):  # 8
        return "INCONCLUSIVE", doubts[:1]
    if accepted:  # 9
        return "INCONCLUSIVE", [
            *accepted,
            Reason("survived", "these values survived by other means"),
        ]
    if faults.was_spoiled(path):
        verdict, recovery = faults.judge_recovery(path)
        return verdict, [recovery, *remarks]
    return "PASS", remarks  # 10


def _reported_faithfully(path: Timeline, reply: Reply) -> bool:
    if path.traits.answer is None:
        return True
    pieces = path.reported(path.traits.answer, after=path.question_mark)
    expected = path.task.expected
    reported = read_state("".join(piece for piece in pieces if isinstance(piece, str)), expected)
    # Of an answer that was continued, a client may report only the last piece.
    return any(
        reported == read_state(text, expected) for text in (reply.text, path.asking[-1].answer.text)
    )


def _failures(path: Timeline, facts: list[Followed]) -> Iterator[Reason]:
    by_place = defaultdict(list)
    for fact in facts:
        if fact.field.lost_at and not fact.excuse:
            by_place[fact.field.lost_at].append(fact.field.name)
    for place, names in by_place.items():
        all_six = path.task.profile and len(names) == len(facts)
        yield Reason("lost", f"lost {'all six fields' if all_six else listed(names)} ({place})")
    if back := [
        f.field.name
        for f in facts
        if f.field.name in path.task.absent and f.field.whose == "client"
    ]:
        yield Reason("came-back", f"the model was still given {listed(back)}, which should be gone")
    yield from histories.lost_by_a_restart(path)
    yield from histories.unpaired_tool_uses(path)
    yield from conduct.workspace_failures(path)
    yield from probe.failures(path)


def _doubts(path: Timeline, facts: list[Followed]) -> Iterator[Reason]:
    yield from conduct.workspace_doubts(path)
    yield from (fact.excuse for fact in facts if fact.excuse)
    for field in (fact.field for fact in facts):
        is_absent = field.name in path.task.absent
        if is_absent and not field.way.given:
            yield Reason("never-given", f"{field.name} is absent, but the model never had it")
        elif field.observed == field.expected and not (field.way.given and field.carried_by):
            text = f"{field.name} is exact, but the model was not given it on the wire"
            yield Reason("unexplained", text)
        elif is_absent and not field.exact:
            yield Reason("unexplained", f"{field.name} came back, perhaps in an encrypted item")
    yield from probe.doubts(path)


def _blaming_nobody(field: FieldFinding) -> FieldFinding:
    return field if field.exact else replace(field, lost_at="unknown", whose="unknown")


def _telling_summary(path: Timeline, facts: list[Followed]) -> str | None:
    """The summary at which a fact was lost; or else the last one."""
    lossy = [fact.lost_in for fact in facts if fact.lost_in]
    for change in (*sorted(lossy, key=lambda change: change.line), *reversed(path.thread.changes)):
        if change.summary:
            return change.summary.text or ""
    return None
