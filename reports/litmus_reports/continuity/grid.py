"""The tables of results: a column for each client, a row for each test, and how much was lost.

No table is wider than its page. Clients that do not fit go into a further one.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from litmus_reports import fates, labels
from litmus_reports.continuity import terms
from litmus_reports.document import Table
from litmus_verifier.findings import CassetteFinding


class CellOutcome(NamedTuple):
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
    #: A profile's name, or `scenario`.
    task: str
    clients: list[str]
    #: For each test, a cell for each client. It is empty if that client did not run that test.
    rows: dict[str, list[list[CellOutcome]]]

    def as_text(self) -> Table:
        rows = [[test, *map(_cell_as_text, cells)] for test, cells in self.rows.items()]
        return Table([self.task, *self.clients], rows)


class ModelResults(NamedTuple):
    title: str
    explanation: str
    grids: list[Grid]


def by_model(paths: list[CassetteFinding], most_columns: int) -> Iterator[ModelResults]:
    """One for live models, and one for each stand-in: their results are never mixed."""
    columns = _columns(paths)
    by_stand_in = defaultdict(list)
    for path in paths:
        by_stand_in[path.stand_in].append(path)
    for stand_in, own in by_stand_in.items():
        title = f"With the {stand_in} stand-in model" if stand_in else "With a live model"
        grids = list(_grids(own, columns, most_columns))
        yield ModelResults(title, terms.stand_in(stand_in), grids)


def _grids(
    paths: list[CassetteFinding], columns: dict[str, str], most_columns: int
) -> Iterator[Grid]:
    all_clients = list(dict.fromkeys(columns[path.path] for path in paths))
    by_task = defaultdict(list)
    for path in _in_order(paths):
        by_task["scenario" if path.scenario else path.profile or ""].append(path)
    for task, own in by_task.items():
        clients = sorted({columns[path.path] for path in own}, key=all_clients.index)
        for start in range(0, len(clients), most_columns):
            yield _grid(task, clients[start : start + most_columns], own, columns)


def _grid(
    task: str, clients: list[str], paths: list[CassetteFinding], columns: dict[str, str]
) -> Grid:
    by_test: defaultdict[str, dict[str, list[CassetteFinding]]] = defaultdict(dict)
    for path in paths:
        client = columns[path.path]
        if client in clients:
            test = labels.task_label(path) if path.scenario else labels.boundary_label(path)
            by_test[test].setdefault(client, []).append(path)
    rows = {}
    for test, by_client in by_test.items():
        rows[test] = [_outcomes(by_client.get(client, [])) for client in clients]
    return Grid(task, clients, rows)


def _in_order(paths: list[CassetteFinding]) -> list[CassetteFinding]:
    """By task, then by boundary. The baseline comes first, and a fault after its plain test."""
    tasks = list(dict.fromkeys(path.profile for path in paths))
    boundaries = list(dict.fromkeys(["none", *(path.boundary for path in paths)]))

    def rank(path: CassetteFinding) -> tuple[int, int, str]:
        return tasks.index(path.profile), boundaries.index(path.boundary), path.fault or ""

    return sorted(paths, key=rank)


def _columns(paths: list[CassetteFinding]) -> dict[str, str]:
    """The name of each path's column, by its file."""
    clients = labels.client_labels(paths)
    columns = {}
    for path in paths:
        model = None if path.stand_in else path.model
        columns[path.path] = ", ".join(
            filter(None, [clients[path.path], model, *path.client_config])
        )
    return columns


def _outcomes(paths: list[CassetteFinding]) -> list[CellOutcome]:
    alike = defaultdict(list)
    for path in paths:
        detail = fates.extent(path) if path.verdict == "FAIL" else ""
        alike[path.verdict or "", detail].append(path)
    return [CellOutcome(*outcome, alike[outcome]) for outcome in sorted(alike)]


def _cell_as_text(cell: list[CellOutcome]) -> str:
    texts = [f"{each.label}, {each.detail}" if each.detail else each.label for each in cell]
    return "; ".join(texts).replace(" of ", "/") or labels.NOT_RUN
