"""The continuity suite's part of the terminal and Markdown reports."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from litmus.reports import causes, grid, labels, terms, versions
from litmus.reports.blocks import Block, Command, Facts, Heading, Paragraph, Quoted, Table
from litmus.reports.cases import Case, Casebook
from litmus.reports.exhibits import Exhibit
from litmus.reports.membership import baseline_fates
from litmus.reports.text import count
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.pairs import subject_of

if TYPE_CHECKING:
    from litmus.reports.quotes import Quote

_CUT_MARK = "<<< CUT HERE >>>"
_ALL_IN_HTML = "`litmus report --format html` has every path, its quotes and its command."
_MOST_QUOTED = 3
_MOST_PASSES = 6


def outline(book: Casebook, most_in_full: int) -> Iterator[Block]:
    """The first findings get their quotes, and the rest a sentence each."""
    yield from _overview(book)
    yield from _paths(book, most_in_full)


def _overview(book: Casebook) -> Iterator[Block]:
    yield Paragraph(terms.METHOD)
    for each in grid.grids(book.paths):
        yield Heading(each.title)
        if each.explanation:
            yield Paragraph(each.explanation)
        yield from each.tables()
    yield Facts(list(terms.used_in(book.paths)))
    if table := grid.statistics(book.audit):
        yield table
        yield Paragraph(terms.STATISTICS)
    for title, table in versions.version_tables(book.audit):
        yield Heading(title)
        yield table


def _paths(book: Casebook, most_in_full: int) -> Iterator[Block]:
    groups = _alike(book.worst_first)
    passes = [paths for paths in groups if paths[0].verdict == "PASS"]
    others = [paths for paths in groups if paths[0].verdict != "PASS"]
    in_full = book.examples[:most_in_full] or [book.worst_first[0].path]
    yield Heading("What happened")
    for paths in others:
        case = book.case(paths[0])
        told = " ".join(causes.account(case.path, case.exhibits))
        which = "See" if len(paths) == 1 else "That is the first of them,"
        text = f"{_title(paths)}: {told} {which} {case.path.path}."
        yield Paragraph(text, case.path.verdict or "")
        if case.path.path in in_full:
            yield from _in_full(book, case)
    for paths in passes[:_MOST_PASSES]:
        yield Paragraph(f"{_title(paths)}: {_how_it_passed(paths[0])}.", "PASS")
    if len(others) > len(in_full) or len(passes) > _MOST_PASSES:
        yield Paragraph(_ALL_IN_HTML, has_code=True)
    if not others:
        first = book.case(book.worst_first[0])
        yield from _reproducing(first, f"To record {labels.task_label(first.path)} again:")


def _alike(paths: list[CassetteFinding]) -> list[list[CassetteFinding]]:
    """Paths that went the same way are told once, and a baseline that passed is not told."""
    alike: defaultdict[object, list[CassetteFinding]] = defaultdict(list)
    for path in paths:
        if path.boundary != "none" or path.verdict != "PASS":
            ways = tuple((fact.carried_by, fact.lost_at, fact.whose) for fact in path.fields)
            test = path.scenario, path.boundary, path.fault
            alike[subject_of(path), test, path.verdict, path.reason, ways].append(path)
    return list(alike.values())


def _title(paths: list[CassetteFinding]) -> str:
    first = paths[0]
    test = first.scenario if first.boundary == "steps" else labels.boundary_label(first)
    which = [count(len(paths), "path")] if len(paths) > 1 else []
    if len({path.profile for path in paths}) == 1 and first.profile != test:
        which.insert(0, first.profile or "")
    return f"{', '.join([test or '', *which])} ({labels.subject_label(subject_of(first))})"


def _how_it_passed(path: CassetteFinding) -> str:
    by_fate = defaultdict(list)
    for fact in path.fields:
        by_fate[causes.fate(path, fact)].append(fact.name)
    fates = [f"{', '.join(names)} {fate}" for fate, names in by_fate.items()]
    if len(by_fate) == 1:
        fates = [f"every fact was {next(iter(by_fate))}"]
    return "; ".join(filter(None, [path.reason, *fates]))


def _in_full(book: Casebook, case: Case) -> Iterator[Block]:
    path = case.path
    if case.exhibits:
        baseline = baseline_fates(book.audit, path)
        rows = [
            [fact.name, causes.fate(path, fact), causes.blame(path, fact)]
            + ([baseline.get(fact.name, "")] if baseline else [])
            for fact in path.fields
        ]
        yield Table(["fact", "what happened", "lost by", "in baseline"][: len(rows[0])], rows)
    for exhibit in case.exhibits[:_MOST_QUOTED]:
        yield from _exhibit(case, exhibit)
    yield from _reproducing(case, "To reproduce it:")


def _reproducing(case: Case, opening: str) -> Iterator[Block]:
    if case.recipe:
        yield Paragraph(opening)
        yield Command(case.recipe.command)
        yield Paragraph(case.recipe.note)


def _exhibit(case: Case, exhibit: Exhibit) -> Iterator[Block]:
    if moment := case.moment(exhibit):
        yield Paragraph(moment)
    by_caption = defaultdict(list)
    for quote in (*exhibit.given[:_MOST_QUOTED], *filter(None, [exhibit.got])):
        by_caption[quote.caption].append(_marked(quote))
    for caption, texts in by_caption.items():
        yield Quoted(f"{caption}:", "\n".join(texts))


def _marked(quote: "Quote") -> str:
    if quote.after_cut is None:
        return quote.text or "(no text)"
    return f"{quote.text} {_CUT_MARK} {quote.after_cut}"
