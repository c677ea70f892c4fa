"""Re-scoring a results.json of the reference harness (czip-continuity-gauntlet) from its traces.

Such a file has no seal and no prompts. It can be shown to be consistent, never to be true.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec

from litmus_format import jsonio
from litmus_format.errors import Refused, Unreadable
from litmus_format.limits import Limits
from litmus_format.manifest import MANIFEST
from litmus_format.textfiles import read_text
from litmus_suites.gauntlet.dataset import SCHEMA
from litmus_suites.gauntlet.grading import AnswerAction, is_correct, read_action, why_ungrounded
from litmus_verifier.findings import CassetteFinding, RunFinding
from litmus_verifier.gauntlet.findings import ArmFinding, Cost, ProbeFinding, Step
from litmus_verifier.gauntlet.totals import add_costs, total_arm
from litmus_verifier.policy import Policy

_Count = int | None
_Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e9)]


class _Usage(msgspec.Struct):
    prompt_tokens: _Count = None
    completion_tokens: _Count = None


class _Step(msgspec.Struct):
    model: str | None = None
    usage: _Usage | None = None
    tool: dict[str, Any] | None = None
    result: Any = None


class _Row(msgspec.Struct):
    id: str
    arm: str
    error: str | None = None
    expected: str = ""
    answer: Any = None
    gold_evidence: tuple[int, ...] = ()
    cited_evidence: Any = None
    correct: bool = False
    grounded: bool = False
    evidence_read: bool = False
    tool_calls: int = 0
    input_chars: int = 0
    usage: _Usage | None = None
    latency_seconds: _Seconds = 0
    trace: tuple[_Step, ...] = ()


class _Figures(msgspec.Struct):
    total: int
    accuracy: float
    grounded_accuracy: float
    tool_calls: int
    input_chars: int
    prompt_tokens: _Count


class _Preparation(msgspec.Struct):
    calls: int = 0
    input_chars: int = 0
    seconds: _Seconds = 0
    usage: _Usage | None = None


class _Pack(msgspec.Struct):
    paket_bayt: _Count = None


class _Results(msgspec.Struct):
    results: Annotated[tuple[_Row, ...], msgspec.Meta(min_length=1)]
    summary: dict[str, _Figures]
    model: str | None = None
    dataset_sha256: str | None = None
    czip_sha256: str | None = None
    summary_setup: _Preparation | None = None
    pack_stats: _Pack | None = None
    pack_seconds: _Seconds | None = None


def is_published(path: Path) -> bool:
    return path.suffix.lower() == ".json" and path.name != MANIFEST and path.is_file()


def _read_results(path: Path, name: str, limits: Limits) -> _Results:
    try:
        data = read_text(path, limits).encode()
    except Refused as error:
        raise Unreadable(str(error)) from None
    jsonio.check_depth(data, limits, name)
    try:
        document = msgspec.json.decode(data)
        if not _is_results(document):
            raise Refused(
                f"{name} is not a cassette or the reference harness's results. No verdict is read "
                "from a litmus results.json: verify the folder that it is in."
            )
        return msgspec.convert(document, _Results)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"{name} is not a readable results file: {error}.") from None


def _is_results(document: object) -> bool:
    """A dataset has the same schema name, and `messages` besides."""
    if not isinstance(document, dict):
        return False
    return document.get("schema") == SCHEMA and "messages" not in document


def audit_published(
    path: Path, name: str, policy: Policy
) -> tuple[RunFinding, list[CassetteFinding]]:
    results = _read_results(path, name, policy.limits)
    problems, arms, findings = [], {}, []
    for arm in dict.fromkeys([*results.summary, *(row.arm for row in results.results)]):
        rows = [row for row in results.results if row.arm == arm]
        probes = tuple(map(_grade, rows))
        arms[arm] = _total(results, arm, rows, probes)
        flaws = [*_probe_flaws(rows, probes), *_arm_flaws(results.summary.get(arm), arms[arm])]
        problems += [f"{name}, arm {arm}: {flaw}." for flaw in flaws]
        findings.append(
            CassetteFinding(
                name,
                "unsealed",
                reproduced=not flaws,
                source="imported",
                suite="gauntlet",
                arm=arm,
                model=results.model,
                conditions=_conditions(results, arm),
                probes=tuple(probe if policy.details else probe.brief() for probe in probes),
                totals=arms[arm],
            )
        )
    if policy.trusted is not None:
        problems.append(f"{name} is unsealed, so --trust cannot accept it.")
    run = RunFinding(
        name,
        complete=True,
        checked=False,
        problems=tuple(problems),
        arms=arms,
        integrity="unsealed",
        claimed=tuple(_only_claimed(list(arms))),
    )
    return run, findings


def _conditions(results: _Results, arm: str) -> dict[str, str]:
    conditions = {}
    if results.dataset_sha256:
        conditions["dataset"] = results.dataset_sha256
    if arm == "czip" and results.czip_sha256:
        conditions["engine"] = results.czip_sha256
    return conditions


def _only_claimed(arms: list[str]) -> Iterator[str]:
    """What the file states and its traces cannot bear out."""
    yield "the answer key"
    yield "input characters and latency"
    if "summary" in arms:
        yield "the summary arm's grounding and preparation (its note is not in the file)"
    if others := [arm for arm in arms if arm not in ("summary", "czip")]:
        yield f"what {' and '.join(others)} showed the model (no prompt is in the file)"


def _final(row: _Row) -> AnswerAction | None:
    replies = [step.model for step in row.trace if step.model is not None]
    action = read_action(replies[-1]) if replies else None
    return action if isinstance(action, AnswerAction) else None


def _grade(row: _Row) -> ProbeFinding:
    reply = _final(row)
    results = [step.result for step in row.trace if isinstance(step.result, dict)]
    read = [result.get("index") for result in results if result.get("messages")]

    def exposed(index: int) -> bool:
        return index in read if row.arm == "czip" else row.evidence_read

    fault: str | None = row.error or "the last reply holds no JSON answer"
    if reply:
        fault = why_ungrounded(reply, row.expected, row.gold_evidence, exposed)
    return ProbeFinding(
        row.id,
        question="",
        expected=row.expected,
        answer=reply.answer if reply else None,
        required=row.gold_evidence,
        cited=reply.evidence if reply else (),
        correct=bool(reply and is_correct(reply.answer, row.expected)),
        grounded=fault is None,
        fault=fault,
        retrieval_calls=sum(step.tool is not None for step in row.trace),
        trace=tuple(_steps(row)),
    )


def _steps(row: _Row) -> Iterator[Step]:
    """Each reply, with the result of the tool call just before it."""
    told = ""
    for step in row.trace:
        if step.model:
            yield Step(told, step.model)
        told = jsonio.text_of(step.result) if step.tool else ""


def _row_cost(row: _Row) -> Cost:
    usages = [step.usage or _Usage() for step in row.trace if step.model is not None]
    calls = add_costs([Cost(1, 0, u.prompt_tokens, u.completion_tokens, 0, 0) for u in usages])
    took = round(row.latency_seconds * 1000)
    return msgspec.structs.replace(calls, input_chars=row.input_chars, milliseconds=took)


def _total(
    results: _Results, arm: str, rows: list[_Row], probes: tuple[ProbeFinding, ...]
) -> ArmFinding:
    preparation = add_costs([])
    if arm == "summary" and (setup := results.summary_setup):
        usage = setup.usage or _Usage()
        tokens = usage.prompt_tokens, usage.completion_tokens
        preparation = Cost(setup.calls, setup.input_chars, *tokens, round(setup.seconds * 1000), 0)
    pack: tuple[int | None, int | None] = None, None
    if arm == "czip" and results.pack_stats:
        pack = results.pack_stats.paket_bayt, round((results.pack_seconds or 0) * 1000)
    return total_arm(probes, add_costs([*map(_row_cost, rows), preparation]), preparation, pack)


def _probe_flaws(rows: list[_Row], probes: tuple[ProbeFinding, ...]) -> Iterator[str]:
    for row, probe in zip(rows, probes, strict=True):
        if flaw := _first_difference(row, probe):
            yield flaw
    if len({row.id for row in rows}) < len(rows):
        yield "a probe is counted twice"


def _first_difference(row: _Row, probe: ProbeFinding) -> str | None:
    """Between what a row states and what its trace gives."""
    answer, evidence = row.answer or "", tuple[int, ...]()
    if probe.answer is not None:  # read them as the reply in the trace was read
        stated = {"action": "answer", "answer": row.answer, "evidence": row.cited_evidence}
        if isinstance(reply := read_action(jsonio.text_of(stated)), AnswerAction):
            answer, evidence = reply
    tokens = row.usage.prompt_tokens if row.usage else None
    for what, says, traced in (
        ("the answer", answer, probe.answer or ""),
        ("the evidence", evidence, probe.cited),
        ("correct", row.correct, probe.correct),
        ("grounded", row.grounded, probe.grounded),
        ("retrieval calls", row.tool_calls, probe.retrieval_calls),
        ("prompt tokens", tokens or None, _row_cost(row).prompt_tokens or None),
    ):
        if says != traced:
            return f"{row.id} gives {what} as {says!r}, and its trace gives {traced!r}"
    return None


def _arm_flaws(figures: _Figures | None, totals: ArmFinding) -> Iterator[str]:
    if figures is None:
        yield "it has results but no figures"
        return
    for what, says, derived in (
        ("probes", figures.total, totals.total),
        ("correct answers", round(figures.accuracy * figures.total, 6), totals.correct),
        ("grounded answers", round(figures.grounded_accuracy * figures.total, 6), totals.grounded),
        ("retrieval calls", figures.tool_calls, totals.retrieval_calls),
        ("input characters", figures.input_chars, totals.input_chars),
        ("prompt tokens", figures.prompt_tokens or None, totals.prompt_tokens or None),
    ):
        if says != derived:
            yield f"the file claims {says} {what}, and its traces give {derived}"
