"""The verdict on one path (docs/continuity.md, "Verdicts"). The first rule that applies decides.

1. FAIL if the agent was in a loop of redoing and compacting, or could not find its own session.
2. INCONCLUSIVE if the question never reached the model.
3. INCONCLUSIVE if a step is unproven.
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
from litmus_verifier.losses import Reason, SummaryText
from litmus_verifier.rules.continuity import conduct, faults, histories, probe
from litmus_verifier.rules.continuity.answers import StateReport, read_report, read_state
from litmus_verifier.rules.continuity.blame import FactOutcome, follow
from litmus_verifier.rules.continuity.excerpts import find_losses
from litmus_verifier.rules.continuity.never_given import failed_write
from litmus_verifier.rules.continuity.steps import step_unproven
from litmus_verifier.rules.continuity.timeline import Timeline
from litmus_verifier.rules.continuity.troubles import failed_summary, find_trouble, lost_session
from litmus_verifier.rules.score import Score

_MOST_NAMED = 8
_NOT_ASKED = Reason("not-asked", "the question never reached the model")
_MISREPORTED = Reason("misreported", "the client reported another answer than the model gave")
_SURVIVED = Reason("survived", "these values survived by other means")
_OTHER_FORMAT = Reason(
    "format",
    "the answer is not in the format that was asked for, one JSON object, "
    "and was read by the names in it",
)


def judge_path(timeline: Timeline) -> Score:
    report, facts = None, []
    if timeline.asking:
        report = read_report(timeline.asking, timeline.task.expected)
        facts = [follow(timeline, name, report) for name in timeline.task.expected]
    verdict, reasons = _judge(timeline, report, facts)
    fields = [fact.field for fact in facts]
    if verdict == "INCONCLUSIVE":
        fields = list(map(_blaming_nobody, fields))
    summaries = [change.summary for change in timeline.thread.changes if change.summary]
    return Score(
        verdict,
        "; ".join(dict.fromkeys(reason.text for reason in reasons)) or None,
        tuple(fields),
        summary=_summary_to_show(timeline, facts),
        reasons=tuple(dict.fromkeys(reason.code for reason in reasons)),
        reason_parts=tuple(dict.fromkeys(reasons)),
        losses=find_losses(timeline, fields) if verdict == "FAIL" else (),
        summaries=tuple(SummaryText(each.line, each.text) for each in summaries),
    )


def _judge(
    timeline: Timeline, report: StateReport | None, facts: list[FactOutcome]
) -> tuple[Verdict, list[Reason]]:
    trouble = find_trouble(timeline)
    if stuck := conduct.loop(timeline) or lost_session(timeline):  # 1
        return "FAIL", [stuck]
    if report is None:  # 2
        return "INCONCLUSIVE", [trouble or _NOT_ASKED]
    if unproven := step_unproven(timeline):  # 3
        causes = [trouble or failed_summary(timeline)]
        return "INCONCLUSIVE", [unproven, *filter(None, causes)]
    if called := conduct.forbidden_tools(timeline):  # 4
        return "FAIL", [called]
    if trouble:  # 5
        return "INCONCLUSIVE", [trouble]
    if not _was_passed_on_faithfully(timeline, report):  # 6
        return "INCONCLUSIVE", [_MISREPORTED]
    accepted = faults.accepted_fault(timeline)
    remarks = [] if report.is_json else [_OTHER_FORMAT]
    if failures := list(_failures(timeline, facts)):  # 7
        cause = [accepted] if accepted else []
        return "FAIL", cause + failures + remarks
    if doubt := next(_doubts(timeline, facts), None):  # 8
        return "INCONCLUSIVE", [doubt]
    if accepted:  # 9
        return "INCONCLUSIVE", [accepted, _SURVIVED]
    if faults.was_spoiled(timeline):
        verdict, recovery = faults.judge_recovery(timeline)
        return verdict, [recovery, *remarks]
    return "PASS", remarks  # 10


def _was_passed_on_faithfully(timeline: Timeline, report: StateReport) -> bool:
    """Whether the client gave its user the values that the model gave it."""
    if timeline.traits.answer is None:
        return True
    expected = timeline.task.expected
    passed_on = timeline.reported(timeline.traits.answer, after=timeline.question_mark)
    state = read_state("".join(text for text in passed_on if isinstance(text, str)), expected)
    # Of an answer that was continued, a client may pass on only the last continuation.
    last = timeline.asking[-1].answer.text
    return state in (read_state(report.text, expected), read_state(last, expected))


def _failures(timeline: Timeline, facts: list[FactOutcome]) -> Iterator[Reason]:
    lost, came_back = defaultdict(list), []
    for field, excuse, _ in facts:
        if field.lost_at and not excuse:
            lost[field.lost_at].append(field.name)
        if field.name in timeline.task.absent and field.whose == "client":
            came_back.append(field.name)
    for lost_at, names in lost.items():
        is_all_six = timeline.task.step("task") and len(names) == len(facts)
        what = "all six fields" if is_all_six else _listed(names)
        yield Reason("lost", f"lost {what} ({lost_at})")
    if came_back:
        text = f"the model was still given {_listed(came_back)}, which should be gone"
        yield Reason("came-back", text)
    yield from histories.lost_by_a_restart(timeline)
    yield from histories.unpaired_tool_uses(timeline)
    yield from conduct.workspace_failures(timeline)
    yield from probe.failures(timeline)


def _doubts(timeline: Timeline, facts: list[FactOutcome]) -> Iterator[Reason]:
    if failure := failed_write(timeline):
        yield failure
    yield from (fact.excuse for fact in facts if fact.excuse)
    for field, *_ in facts:
        is_absent = field.name in timeline.task.absent
        was_delivered = field.way.given and field.carried_by
        if is_absent and not field.way.given:
            yield Reason("never-given", f"{field.name} is absent, but the model never had it")
        elif field.observed == field.expected and not was_delivered:
            text = f"{field.name} is exact, but the model was not given it on the wire"
            yield Reason("unexplained", text)
        elif is_absent and not field.exact:
            yield Reason("unexplained", f"{field.name} came back, perhaps in an encrypted item")
    yield from probe.doubts(timeline)


def _blaming_nobody(field: FieldFinding) -> FieldFinding:
    return field if field.exact else replace(field, lost_at="unknown", whose="unknown")


def _summary_to_show(timeline: Timeline, facts: list[FactOutcome]) -> str | None:
    """The first summary at which a fact was lost; or else the last one."""
    lossy = [fact.lost_in for fact in facts if fact.lost_in]
    lossy.sort(key=lambda change: change.line)
    for change in (*lossy, *reversed(timeline.thread.changes)):
        if change.summary:
            return change.summary.text or ""
    return None


def _listed(names: list[str]) -> str:
    if len(names) <= _MOST_NAMED:
        return ", ".join(names)
    return f"{', '.join(names[:_MOST_NAMED])} and {len(names) - _MOST_NAMED} more"
