"""Joining the shards of a plan into one run.

Every shard signs the whole plan and its own place in it, so any one of them shows which others
there must be.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence

from litmus_format.manifest import Plan
from litmus_verifier.findings import RunFinding
from litmus_verifier.gauntlet.totals import pool_arms
from litmus_verifier.pairs import pair_paths
from litmus_verifier.runs import CheckedRun

_MOST_NAMED = 8
#: The runs that claim each shard of one plan, by the shard's number.
_Claims = dict[int, list[CheckedRun]]


def join_shards(runs: Sequence[CheckedRun], require_all: bool) -> list[CheckedRun]:
    """`runs`, with one run in place of each plan's shards."""
    joined = []
    plans: dict[str, Plan] = {}
    claims: defaultdict[str, _Claims] = defaultdict(dict)
    for run in runs:
        plan = run.manifest.plan if run.manifest else None
        if plan and plan.shard and not run.finding.resumed_by:
            plans[plan.whole] = plan
            claims[plan.whole].setdefault(plan.shard.number, []).append(run)
        else:
            joined.append(run)
    for whole, plan in plans.items():
        joined.append(_join(plan, claims[whole], require_all, has_other_plans=len(plans) > 1))
    return joined


def _join(plan: Plan, claims: _Claims, require_all: bool, has_other_plans: bool) -> CheckedRun:
    assert plan.shard
    shards = [run for number in sorted(claims) for run in claims[number]]
    findings = [run.finding for run in shards]
    cassettes = [cassette for run in shards for cassette in run.cassettes]
    total = plan.shard.of
    absent = [f"{number}/{total}" for number in range(1, total + 1) if number not in claims]

    problems = [problem for finding in findings for problem in finding.problems]
    problems += _doubled(claims, total)
    if absent and require_all:
        problems.append(_missing(absent, findings[0].path, has_other_plans))

    missing = [name for finding in findings for name in finding.missing]
    signers = {finding.signer for finding in findings}
    finding = RunFinding(
        posixpath.commonpath([finding.path for finding in findings]) or ".",
        complete=not (problems or absent) and all(finding.complete for finding in findings),
        missing=(*missing, *(f"shard {name}" for name in absent)),
        problems=tuple(problems),
        plan=plan.whole,
        signer=signers.pop() if len(signers) == 1 else None,
        abandoned=tuple(name for finding in findings for name in finding.abandoned),
        pairs=pair_paths(cassettes),
        arms=pool_arms(cassettes),
        shards=tuple(finding.path for finding in findings),
    )
    return CheckedRun(finding, cassettes)


def _doubled(claims: _Claims, total: int) -> Iterator[str]:
    for number, runs in sorted(claims.items()):
        if len(runs) > 1:
            names = " and ".join(run.finding.path for run in runs)
            yield f"Shard {number}/{total} is here more than once: {names}. Keep one."


def _missing(absent: list[str], present: str, has_other_plans: bool) -> str:
    names = ", ".join(absent[:_MOST_NAMED])
    if len(absent) > _MOST_NAMED:
        names += f" and {len(absent) - _MOST_NAMED} more"
    where = "This run" if present == "." else present
    problem = f"{where} is one share of a plan, and shard {names} of that plan is missing."
    if has_other_plans:
        return (
            f"{problem} Other shards here are from another plan: "
            "record each with the same flags, files and client version."
        )
    return f"{problem} Verify all its shards together."
