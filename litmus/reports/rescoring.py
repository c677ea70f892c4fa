"""What `--rescore` adds to a report: where today's rules differ from those that sealed a result."""

from collections import Counter
from collections.abc import Iterator

from litmus.reports.text import count
from litmus_verifier.findings import Audit, CassetteFinding, Rescored


def rescoring(audit: Audit) -> Iterator[str]:
    older = [(cassette, cassette.rescored) for cassette in audit.cassettes if cassette.rescored]
    if not older:
        return
    changed = [(then, now) for then, now in older if _result(then) != _result(now)]
    _, today = older[0]
    yield (
        f"Rescored {count(len(older), 'cassette')} under today's rules (scoring "
        f"{today.scoring}): {len(changed) or 'none'} changed. All else here is as sealed."
    )
    for then, now in changed:
        because = f" Reason: {now.reason.rstrip('.')}." if now.reason else ""
        yield (
            f"{then.path} was sealed as {_result(then)} under scoring {then.scoring}, "
            f"and is {_result(now)} under today's rules.{because}"
        )


def _result(found: CassetteFinding | Rescored) -> str:
    if found.totals:
        return f"{found.totals.grounded}/{found.totals.total} grounded"
    if found.verdict != "FAIL":
        return found.verdict or "no verdict"
    losses = Counter(f"{field.lost_at}, {field.whose}" for field in found.fields if field.lost_at)
    if not losses:
        return "FAIL"
    counts = [f"{number} {cause}" for cause, number in losses.items()]
    return f"FAIL ({'; '.join(counts)})"
