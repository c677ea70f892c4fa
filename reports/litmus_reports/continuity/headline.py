"""What the headline says of the continuity paths: the commonest failure, then the verdicts."""

from collections import Counter

from litmus_reports import labels
from litmus_reports.cases import Casebook
from litmus_reports.continuity import causes
from litmus_reports.exhibits import Exhibit
from litmus_reports.failures import FailureCause
from litmus_reports.text import one_line
from litmus_verifier.findings import CassetteFinding

# A cause is named exactly only if every path that it covers was read again.
_MOST_COMPARED = 30
_LONGEST_REASON = 240


def sentences(book: Casebook) -> list[str | None]:
    if not book.paths:
        return []
    if not book.failures:
        return [_nothing_lost(book.paths), _tally(book.paths)]
    return [_first_failure(book), _other_failures(book), _tally(book.paths)]


def _nothing_lost(paths: list[CassetteFinding]) -> str | None:
    if any(path.verdict != "PASS" for path in paths):
        return None
    clients = set(labels.client_labels(paths).values())
    if len(clients) > 1:
        return "No client lost a fact."
    return f"{clients.pop()} lost no fact."


def _tally(paths: list[CassetteFinding]) -> str:
    verdicts = Counter(path.verdict for path in paths)
    label = " with the stand-in model" if all(path.stand_in for path in paths) else ""
    if verdicts["PASS"] == len(paths):
        which = "The one path" if len(paths) == 1 else f"All {len(paths)} paths"
        return f"{which} PASS{label}."
    if verdicts["INCONCLUSIVE"] == len(paths):
        reason, _ = Counter(path.reason for path in paths).most_common(1)[0]
        return f"Nothing was conclusive: {len(paths)} INCONCLUSIVE{label}. Most often, {reason}."
    return f"{labels.verdict_counts(paths)}{label}."


def _first_failure(book: Casebook) -> str:
    cause, paths = next(iter(book.failures.items()))
    spread = f" across {len(paths):,} paths" if len(paths) > 1 else ""
    if cause.reason:
        told = f"With {cause.client}, {one_line(cause.reason, _LONGEST_REASON)}{spread}"
    else:
        told = f"{_loss(book, paths, cause)}{spread}"
    lost = sum(_lost(path) for path in book.paths)
    if lost > _facts_of(cause, paths):  # one finding's count must not pass for the whole loss
        return f"{told}; in all, {causes.were_lost(lost)}."
    return f"{told}."


def _lost(path: CassetteFinding) -> int:
    return sum(bool(fact.lost_at) for fact in path.fields) if path.verdict == "FAIL" else 0


def _facts_of(cause: FailureCause, paths: list[CassetteFinding]) -> int:
    facts = [fact for path in paths for fact in path.fields if not fact.exact]
    return sum((fact.lost_at, fact.whose) == (cause.lost_at, cause.whose) for fact in facts)


def _other_failures(book: Casebook) -> str | None:
    if len(book.failures) < 2:
        return None
    clients = len({paths[0].adapter for paths in book.failures.values()})
    among = f", on {clients} clients" if clients > 1 else ""
    return f"That is one of {len(book.failures):,} findings{among}."


def _loss(book: Casebook, paths: list[CassetteFinding], cause: FailureCause) -> str:
    """The sentence that the quotes of all these paths bear out, or else a more general one."""
    blame = cause.lost_at, cause.whose
    number = _facts_of(cause, paths)
    exact = set()
    if len(paths) <= _MOST_COMPARED:
        for path in paths:
            for exhibit in book.case(path).exhibits:
                if (exhibit.lost_at, exhibit.whose) == blame:
                    exact.add(causes.sentence(path, exhibit, number))
    if len(exact) == 1:
        return exact.pop()
    return causes.sentence(paths[0], Exhibit(*blame), number)
