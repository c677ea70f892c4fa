"""The tables of results: by client and test, by release, and as rates.

No table is wider than its page. Clients that do not fit go into a further one.
"""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from litmus_conversation.versions import order
from litmus_reports import labels
from litmus_reports.continuity import facts, terms
from litmus_reports.document import (
    Bar,
    Block,
    Detail,
    Heading,
    Inline,
    Paragraph,
    Span,
    Table,
    Text,
)
from litmus_reports.text import grouped, interval
from litmus_verifier.findings import Audit, CassetteFinding, Rate
from litmus_verifier.pairs import subject_of

_NOT_RUN = "not run"
_MOST_COLUMNS = {Detail.LONG: 4, Detail.FULL: 5}
_SIGNIFICANT = 0.05
# With fewer pairs, McNemar's exact test cannot reach that level, however they fall.
_FEWEST_FOR_A_TEST = 6


def by_model(
    paths: list[CassetteFinding], numbers: dict[str, int], detail: Detail
) -> Iterator[Block]:
    """Live models' results and each stand-in's are never mixed. `numbers` anchor the paths."""
    columns = _columns(paths)
    most = _MOST_COLUMNS[detail]
    for stand_in, own in grouped(paths, lambda path: path.stand_in).items():
        yield Heading(f"With the {stand_in} stand-in model" if stand_in else "With a live model")
        yield Paragraph(terms.stand_in(stand_in), "soft")
        all_clients = list(dict.fromkeys(columns[path.path] for path in own))
        for task, tested in grouped(_in_order(own), _task).items():
            clients = sorted({columns[path.path] for path in tested}, key=all_clients.index)
            for start in range(0, len(clients), most):
                yield _grid(task, clients[start : start + most], tested, columns, numbers)


def _task(path: CassetteFinding) -> str:
    return "scenario" if path.scenario else path.profile or ""


def _test(path: CassetteFinding) -> str:
    return labels.task_label(path) if path.scenario else labels.boundary_label(path)


def _grid(
    task: str,
    clients: list[str],
    paths: list[CassetteFinding],
    columns: dict[str, str],
    numbers: dict[str, int],
) -> Table:
    rows: list[list[Text]] = []
    for test, own in grouped(
        [path for path in paths if columns[path.path] in clients], _test
    ).items():
        by_client = grouped(own, lambda path: columns[path.path])
        rows.append([test, *(_cell(by_client.get(client, []), numbers) for client in clients)])
    return Table([task, *clients], rows, "grid")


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
            filter(None, [clients[path.path], model, *labels.setting_labels(path)])
        )
    return columns


def _cell(paths: list[CassetteFinding], numbers: dict[str, int]) -> Text:
    """For the paths that ended alike: their verdict, a link to the first, and how much was lost."""
    alike = defaultdict(list)
    for path in paths:
        alike[path.verdict or "", facts.extent(path) if path.verdict == "FAIL" else ""].append(path)
    cell: list[Inline] = []
    for (verdict, extent), same in sorted(alike.items()):
        first, link = same[0], f"path-{numbers[same[0].path]}"
        label = verdict if len(same) == 1 else f"{len(same):,} {verdict}"
        cell += [Span("; ", "break"), Span(label, f"verdict {verdict}", link)]
        cell += [Span("", anchor=f"cell-{numbers[path.path]}") for path in same]
        if extent:
            cell += [" ", Span(extent, verdict, link)]
        if extent and (lost := sum(fact.lost_at is not None for fact in first.fields)):
            cell.append(Bar([("lost", lost / len(first.fields))]))
    return cell[1:] or Span(_NOT_RUN, "soft")


def by_version(paths: list[CassetteFinding]) -> Iterator[Block]:
    """A table for each set-up that was recorded with more than one release."""
    setups = grouped(paths, lambda path: replace(subject_of(path), client_version=None))
    for subject, own in setups.items():
        if len({path.client_version for path in own} - {None}) < 2:
            continue
        tests = list(dict.fromkeys(map(labels.test_label, own)))
        releases = grouped(own, lambda path: path.client_version or "unknown")
        rows = []
        for version in sorted(releases, key=order):
            by_test = grouped(releases[version], labels.test_label)
            cells = [labels.verdict_counts(by_test.get(test, [])) or _NOT_RUN for test in tests]
            rows.append([version, *cells])
        yield Heading(f"By version: {labels.subject_label(subject)}")
        yield Table(["version", *tests], rows)


def rates(audit: Audit) -> Iterator[Block]:
    """Only of repeated live paths: a stand-in does the same every time, and one pair is no rate."""
    rows = []
    for rate in audit.rates:
        if not rate.subject.stand_in and rate.pairs > 1:
            lossy = f"{rate.lossy} of {rate.pairs} ({interval(rate.interval)})"
            test = "scenarios" if rate.boundary == "steps" else labels.boundary_label(rate)
            rows.append([labels.subject_label(rate.subject), test, lossy, _against_baseline(rate)])
    if rows:
        yield Table(["client", "test", "pairs with a loss", "against baseline"], rows)
        yield Paragraph(terms.STATISTICS, "soft")


def _against_baseline(rate: Rate) -> str:
    if rate.pairs < _FEWEST_FOR_A_TEST:
        return "too few pairs to tell"
    reading = "differs" if rate.p_value < _SIGNIFICANT else "no difference shown"
    return f"{reading}, p={rate.p_value:.2g}"
