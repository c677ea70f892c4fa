"""An audit with its paths read again, for what only their cassettes can show."""

from dataclasses import dataclass, field

from litmus_reports.continuity.reproducing import Reproduction, recipe_for
from litmus_reports.exhibits import Exhibit, NumberedSummary, exhibits_of
from litmus_reports.failures import FailureCause, by_cause
from litmus_reports.labels import WORST_FIRST
from litmus_reports.membership import distinct_paths
from litmus_reports.verification import Verification
from litmus_verifier.findings import Audit, CassetteFinding

# A report on ten thousand paths must not read them all twice.
_MOST_REOPENED = 200


@dataclass(frozen=True)
class Case:
    """One path, with its quotes, its summaries and the command that records it again."""

    path: CassetteFinding
    exhibits: list[Exhibit]
    summaries: list[NumberedSummary] = field(default_factory=list)
    #: None if the cassette was not read again.
    recipe: Reproduction | None = None

    def moment(self, exhibit: Exhibit) -> str:
        """A sentence on which summary lost an exhibit's facts, if there were several."""
        if len(self.summaries) < 2:
            return ""
        for summary in self.summaries:
            if exhibit.facts[0] in summary.lost:
                return f"This happened at summary {summary.number} of {len(self.summaries)}."
        return ""


class Casebook:
    """The paths of an audit. Each is read again once, when its case is first asked for."""

    def __init__(
        self, audit: Audit, verification: Verification, with_summaries: bool = False
    ) -> None:
        """A path's summaries are read if it failed, and otherwise only `with_summaries`."""
        self._with_summaries = with_summaries
        self.audit = audit
        self.verification = verification
        self.paths = distinct_paths(audit)
        self.failures = by_cause(self.paths)
        #: The first path of each finding stands for it.
        self.examples = list(dict.fromkeys(paths[0].path for paths in self.failures.values()))
        self.worst_first = _worst_first(self.paths, self.failures)
        self._cases: dict[str, Case] = {}

    def case(self, path: CassetteFinding) -> Case:
        if path.path not in self._cases:
            self._cases[path.path] = self._read_case(path)
        return self._cases[path.path]

    def _read_case(self, path: CassetteFinding) -> Case:
        has_room = len(self._cases) < _MOST_REOPENED
        cassette = self.verification.reopen(path) if has_room else None
        if cassette is None:
            return Case(path, exhibits_of(path))
        recipe = recipe_for(path, cassette)
        if path.verdict != "FAIL" and not self._with_summaries:
            return Case(path, [], recipe=recipe)
        from litmus_reports.proofs import read_proofs  # loads today's rules, which is slow

        exhibits, summaries = read_proofs(path, cassette)
        return Case(path, exhibits, summaries, recipe)


def _worst_first(
    paths: list[CassetteFinding], failures: dict[FailureCause, list[CassetteFinding]]
) -> list[CassetteFinding]:
    """By verdict, then in the order of the findings, with baselines last."""
    first_finding: dict[str, int] = {}
    for number, failed in enumerate(failures.values()):
        for path in failed:
            first_finding.setdefault(path.path, number)

    def rank(path: CassetteFinding) -> tuple[int, int, bool]:
        verdict = WORST_FIRST.index(path.verdict or "PASS")
        return verdict, first_finding.get(path.path, 0), path.boundary == "none"

    return sorted(paths, key=rank)
