"""The failed paths, sorted into findings: one for each client and cause."""

from collections import defaultdict
from typing import NamedTuple

from litmus_reports import labels
from litmus_reports.continuity import causes
from litmus_reports.exhibits import exhibits_of
from litmus_verifier.findings import CassetteFinding


class FailureCause(NamedTuple):
    client: str
    #: For a path that failed for something else than its facts.
    reason: str | None = None
    lost_at: str | None = None
    whose: str | None = None
    #: Made without any quote, so that it is true of every path with this cause.
    sentence: str = ""
    #: Whether it is a stand-in's own doing.
    on_purpose: bool = False


def by_cause(paths: list[CassetteFinding]) -> dict[FailureCause, list[CassetteFinding]]:
    """The commonest first, but what a stand-in does on purpose last."""
    alike = defaultdict(list)
    for path in paths:
        if path.verdict == "FAIL":
            for cause in _causes_of(path):
                alike[cause].append(path)
    order = sorted(alike, key=lambda cause: (cause.on_purpose, -len(alike[cause])))
    return {cause: alike[cause] for cause in order}


def _causes_of(path: CassetteFinding) -> list[FailureCause]:
    client = labels.client_label(path)
    exhibits = exhibits_of(path)
    if not (exhibits and causes.failed_by_its_facts(path)):
        return [FailureCause(client, path.reason or "no reason was given")]
    found = []
    for each in exhibits:
        on_purpose = bool(path.stand_in) and each.whose != "client"
        sentence = causes.sentence(path, each, 1)
        found.append(FailureCause(client, None, each.lost_at, each.whose, sentence, on_purpose))
    return found
