"""The tables of results: by client and test, and as rates.

No table is wider than its page. Clients that do not fit go into a further one.
"""

from collections import defaultdict
from collections.abc import Iterator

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
from litmus_reports.runs import is_of
from litmus_reports.text import grouped, interval
from litmus_suites.statistics import FEWEST_FOR_A_TEST
from litmus_verifier.findings import Audit, CassetteFinding, Rate

_MOST_COLUMNS = {Detail.LONG: 4, Detail.FULL: 5}
_SIGNIFICANT = 0.05


def by_model(
    audit: Audit, paths: list[CassetteFinding], numbers: dict[str, int], detail: Detail
) -> Iterator[Block]:
    """Live models' results and each stand-in's are never mixed. `numbers` anchor the paths."""
    columns = _columns(paths)
    most = _MOST_COLUMNS[detail]
    for stand_in, own in grouped(paths, lambda path: path.stand_in).items():
        yield Heading(f"With the {stand_in} stand-in model" if stand_in else "With a live model")
        yield Paragraph(terms.stand_in(stand_in), "soft")
        by_client = grouped(own, lambda path: columns[path.path])
        for task, tested in grouped(_in_order(own), _task).items():
            clients = [name for name in by_client if any(columns[t.path] == name for t in tested)]
            for start in range(0, len(clients), most):
                shown = {name: by_client[name] for name in clients[start : start + most]}
                yield Table([task, *shown], list(_rows(audit, tested, shown, numbers)), "grid")


def _task(path: CassetteFinding) -> str:
    return "scenario" if path.scenario else path.profile or ""


def _test(path: CassetteFinding) -> str:
    return labels.task_label(path) if path.scenario else labels.boundary_label(path)


def _rows(
    audit: Audit,
    tested: list[CassetteFinding],
    columns: dict[str, list[CassetteFinding]],
    numbers: dict[str, int],
) -> Iterator[list[Text]]:
    for test, row in grouped(tested, _test).items():
        files = {path.path for path in row}
        cells = [[path for path in column if path.path in files] for column in columns.values()]
        if any(cells):
            pairs = zip(cells, columns.values(), strict=True)
            yield [test, *(_cell(own, numbers) or _not_run(audit, c, row) for own, c in pairs)]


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
            cell += [" ", Span(extent if len(same) == 1 else f"{extent} each", verdict, link)]
        if extent and (lost := sum(fact.lost_at is not None for fact in first.fields)):
            cell.append(Bar([("lost", lost / len(first.fields))]))
    return cell[1:]


def _not_run(audit: Audit, column: list[CassetteFinding], row: list[CassetteFinding]) -> Span:
    """A plan gives each of its clients each of its tests, but for those that it cannot do."""
    why = "not run: no run asked for it"
    for run in audit.runs:
        if not any(is_of(path, run) for path in column):
            continue
        own = [cassette for cassette in audit.cassettes if is_of(cassette, run)]
        if not run.complete or run.missing or any(cassette.problem for cassette in own):
            return Span("no result: its run is incomplete or unsound", "soft")
        # With no --boundary, a client that can be told to compact is not also given `auto`.
        tested = {(each.adapter, each.boundary) for each in own if each.boundary != "none"}
        may_be_by_default = row[0].boundary == "auto" and len(tested) == len(dict(tested))
        if any(is_of(path, run) for path in row) and not may_be_by_default:
            why = "not run: its adapter cannot do it"
    return Span(why, "soft")


def rates(audit: Audit) -> Iterator[Block]:
    """Only of repeated live paths: a stand-in does the same every time, and one pair is no rate."""
    rows = []
    for rate in audit.rates:
        if not rate.subject.stand_in and rate.pairs > 1:
            lossy = f"{rate.lossy} of {rate.pairs} ({interval(rate.interval)})"
            test = "scenarios" if rate.boundary == "steps" else labels.boundary_label(rate)
            rows.append([labels.subject_label(rate.subject), test, lossy, _against_baseline(rate)])
    if rows:
        yield Table(["client", "interruption", "pairs with a loss", "against baseline"], rows)
        yield Paragraph(terms.STATISTICS, "soft")


def _against_baseline(rate: Rate) -> str:
    if rate.pairs < FEWEST_FOR_A_TEST:
        return "too few pairs to tell"
    reading = "differs" if rate.p_value < _SIGNIFICANT else "no difference shown"
    return f"{reading}, p={rate.p_value:.2g}"
