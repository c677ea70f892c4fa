"""The table of results: a column for each client, a row for each test, and how much was lost."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from litmus.reports import causes, labels, terms
from litmus.reports.blocks import Table
from litmus.reports.text import interval
from litmus_verifier.findings import Audit, CassetteFinding, Rate

NOT_RUN = "not run"

_SIGNIFICANT = 0.05
# With fewer pairs, McNemar's exact test cannot reach that level, however they fall.
_FEWEST_FOR_A_TEST = 6
_MOST_COLUMNS = 4


class Outcome(NamedTuple):
    """The paths of a cell that ended alike."""

    verdict: str
    detail: str
    paths: list[CassetteFinding]

    @property
    def label(self) -> str:
        return self.verdict if len(self.paths) == 1 else f"{len(self.paths):,} {self.verdict}"

    @property
    def share_lost(self) -> float:
        facts = self.paths[0].fields
        if self.verdict != "FAIL" or not facts:
            return 0
        return sum(fact.lost_at is not None for fact in facts) / len(facts)


class Grid(NamedTuple):
    title: str
    explanation: str
    clients: list[str]
    #: For each profile, and for the scenarios: each test's cell for each client.
    sections: dict[str, dict[str, list[list[Outcome]]]]

    def tables(self) -> Iterator[Table]:
        """As text, and in parts if it is too wide for that."""
        for start in range(0, len(self.clients), _MOST_COLUMNS):
            part = slice(start, start + _MOST_COLUMNS)
            for task, tests in self.sections.items():
                rows = [[test, *map(_as_text, cells[part])] for test, cells in tests.items()]
                yield Table([task, *self.clients[part]], rows)


def grids(paths: list[CassetteFinding]) -> Iterator[Grid]:
    """One for live models, and one for each stand-in: their results are never mixed."""
    by_model = defaultdict(list)
    for path in paths:
        by_model[path.stand_in].append(path)
    columns = _columns(paths)
    for stand_in, own in by_model.items():
        cells = defaultdict(list)
        for path in own:
            cells[_test(path), columns[path.path]].append(path)
        clients = list(dict.fromkeys(client for _, client in cells))
        sections: defaultdict[str, dict[str, list[list[Outcome]]]] = defaultdict(dict)
        for task, test in _in_order(own):
            sections[task][test] = [_outcomes(cells[(task, test), each]) for each in clients]
        title = f"With the {stand_in} stand-in model" if stand_in else "With a live model"
        yield Grid(title, terms.stand_in(stand_in), clients, sections)


def _test(path: CassetteFinding) -> tuple[str, str]:
    """A path's section and its row."""
    if path.scenario:
        return "scenario", labels.task_label(path)
    return path.profile or "", labels.boundary_label(path)


def _in_order(paths: list[CassetteFinding]) -> list[tuple[str, str]]:
    """Tests of one task stay together, and of one boundary, each with its plain form first."""
    tasks = list(dict.fromkeys(path.profile for path in paths))
    boundaries = list(dict.fromkeys(["none", *(path.boundary for path in paths)]))

    def place(path: CassetteFinding) -> tuple[int, int, str]:
        return tasks.index(path.profile), boundaries.index(path.boundary), path.fault or ""

    return list(dict.fromkeys(map(_test, sorted(paths, key=place))))


def _columns(paths: list[CassetteFinding]) -> dict[str, str]:
    """Each path's column. A path that ended before its client gave a version needs no new one."""
    versioned = defaultdict(set)
    for path in paths:
        if path.client_version:
            versioned[path.adapter].add(labels.client_label(path))
    columns = {}
    for path in paths:
        known = versioned[path.adapter]
        client = next(iter(known)) if len(known) == 1 else labels.client_label(path)
        model = None if path.stand_in else path.model
        columns[path.path] = ", ".join(filter(None, [client, model, *path.client_config]))
    return columns


def _outcomes(paths: list[CassetteFinding]) -> list[Outcome]:
    alike = defaultdict(list)
    for path in paths:
        detail = causes.extent(path) if path.verdict == "FAIL" else ""
        alike[path.verdict or "", detail].append(path)
    return [Outcome(*outcome, alike[outcome]) for outcome in sorted(alike)]


def _as_text(cell: list[Outcome]) -> str:
    outcomes = (", ".join(filter(None, [each.label, each.detail])) for each in cell)
    return "; ".join(outcomes).replace(" of ", "/") or NOT_RUN


def statistics(audit: Audit) -> Table | None:
    """Only of repeated live paths: a stand-in does the same every time, and one pair is no rate."""
    rates = [rate for rate in audit.rates if not rate.subject.stand_in and rate.pairs > 1]
    if not rates:
        return None
    return Table(["client", "test", "pairs with a loss", "against baseline"], [*map(_row, rates)])


def _row(rate: Rate) -> list[str]:
    lossy = f"{rate.lossy} of {rate.pairs} ({interval(rate.interval)})"
    test = "scenarios" if rate.boundary == "steps" else labels.boundary_label(rate)
    return [labels.subject_label(rate.subject), test, lossy, _against_baseline(rate)]


def _against_baseline(rate: Rate) -> str:
    if rate.pairs < _FEWEST_FOR_A_TEST:
        return "too few pairs to tell"
    reading = "differs" if rate.p_value < _SIGNIFICANT else "no difference shown"
    return f"{reading}, p={rate.p_value:.2g}"
