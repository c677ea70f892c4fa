"""What the headline says of the continuity paths: the commonest failure, then the verdicts."""

from collections import Counter

from litmus.reports import causes
from litmus.reports.cases import Casebook
from litmus.reports.exhibits import Exhibit
from litmus.reports.failures import Cause
from litmus.reports.text import one_line
from litmus_verifier.findings import CassetteFinding

# A cause is named exactly only if every path that it covers was read again.
_MOST_COMPARED = 30
_LONGEST_REASON = 240


def sentences(book: Casebook) -> list[str | None]:
    return [_first_failure(book), _other_failures(book), _tally(book.paths)]


def _tally(paths: list[CassetteFinding]) -> str | None:
    if not paths:
        return None
    verdicts = Counter(path.verdict for path in paths)
    label = " with the stand-in model" if all(path.stand_in for path in paths) else ""
    if verdicts["PASS"] == len(paths):
        return f"{'The one path' if len(paths) == 1 else f'All {len(paths)} paths'} PASS{label}."
    if verdicts["INCONCLUSIVE"] == len(paths):
        reason, _ = Counter(path.reason for path in paths).most_common(1)[0]
        return f"Nothing was conclusive: {len(paths)} INCONCLUSIVE{label}. Most often, {reason}."
    tally = ", ".join(f"{verdicts[v]} {v}" for v in ("FAIL", "INCONCLUSIVE", "PASS") if verdicts[v])
    return f"{tally}{label}."


def _first_failure(book: Casebook) -> str | None:
    for cause, paths in book.failures.items():
        spread = f" across {len(paths):,} paths" if len(paths) > 1 else ""
        if cause.reason:
            return f"With {cause.client}, {one_line(cause.reason, _LONGEST_REASON)}{spread}."
        return f"{_loss(book, paths, cause)}{spread}."
    return None


def _other_failures(book: Casebook) -> str | None:
    if len(book.failures) < 2:
        return None
    clients = len({paths[0].adapter for paths in book.failures.values()})
    among = f", on {clients} clients" if clients > 1 else ""
    return f"That is one of {len(book.failures):,} findings{among}."


def _loss(book: Casebook, paths: list[CassetteFinding], cause: Cause) -> str:
    place = cause.lost_at, cause.whose
    wrong = (fact for path in paths for fact in path.fields if not fact.exact)
    number = sum((fact.lost_at, fact.whose) == place for fact in wrong)
    if len(paths) <= _MOST_COMPARED:
        exact = {
            causes.sentence(path, exhibit, number)
            for path in paths
            for exhibit in book.case(path).exhibits
            if (exhibit.lost_at, exhibit.whose) == place
        }
        if len(exact) == 1:
            return exact.pop()
    return causes.sentence(paths[0], Exhibit(*place), number)
