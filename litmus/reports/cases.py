"""An audit with its paths read again, for what only their cassettes can show."""

from dataclasses import dataclass, field

from litmus.reports import wording
from litmus.reports.exhibits import Exhibit, NumberedSummary, exhibits_of, summaries_of
from litmus.reports.failures import by_cause
from litmus.reports.reproducing import Recipe, recipe_for
from litmus.reports.verification import Verification
from litmus_conversation.recorded import read_calls
from litmus_format.cassette import Cassette
from litmus_format.errors import BadEvidence
from litmus_verifier.findings import Audit, CassetteFinding

# A report on ten thousand paths must not read them all twice.
_MOST_REOPENED = 200
_WORST_FIRST = {"FAIL": 0, "INCONCLUSIVE": 1, "PASS": 2}


@dataclass(frozen=True)
class Case:
    path: CassetteFinding
    exhibits: list[Exhibit]
    summaries: list[NumberedSummary] = field(default_factory=list)
    #: None if the cassette was not read again.
    recipe: Recipe | None = None

    def moment(self, exhibit: Exhibit) -> str:
        """Which of several summaries an exhibit is of."""
        for summary in self.summaries:
            if len(self.summaries) > 1 and exhibit.facts[0] in summary.lost:
                return f"This happened at summary {summary.number} of {len(self.summaries)}."
        return ""


class Casebook:
    def __init__(self, audit: Audit, verification: Verification) -> None:
        self.audit = audit
        self.verification = verification
        self.paths = wording.distinct_paths(audit)
        self.failures = by_cause(self.paths)
        #: The first path of each finding stands for it.
        self.examples = list(dict.fromkeys(paths[0].path for paths in self.failures.values()))
        places: dict[str, int] = {}
        for place, paths in enumerate(self.failures.values()):
            for path in paths:
                places.setdefault(path.path, place)
        self.worst_first = sorted(self.paths, key=lambda path: _rank(path, places))
        self._cases: dict[str, Case] = {}

    def case(self, path: CassetteFinding) -> Case:
        if path.path not in self._cases:
            has_room = len(self._cases) < _MOST_REOPENED
            cassette = self.verification.reopen(path) if has_room else None
            self._cases[path.path] = _read_case(path, cassette)
        return self._cases[path.path]


def _rank(path: CassetteFinding, places: dict[str, int]) -> tuple[int, int, bool]:
    return _WORST_FIRST[path.verdict or "PASS"], places.get(path.path, 0), path.boundary == "none"


def _read_case(path: CassetteFinding, cassette: Cassette | None) -> Case:
    from litmus_verifier.rules.v2.continuity.evidence import read_evidence
    from litmus_verifier.rules.v2.continuity.task import read_task
    from litmus_verifier.rules.v2.continuity.timeline import Timeline

    if cassette is None:
        return Case(path, exhibits_of(path, None))
    recipe = recipe_for(path, cassette)
    try:
        timeline = Timeline(read_evidence(cassette, read_calls(cassette)), read_task(cassette))
    except BadEvidence:  # it is sound under the older rules that sealed it all the same
        return Case(path, exhibits_of(path, None), recipe=recipe)
    exhibits = exhibits_of(path, timeline)
    return Case(path, exhibits, summaries_of(timeline, exhibits), recipe)
