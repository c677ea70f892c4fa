"""The continuity suite's part of the terminal and Markdown reports."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from litmus_reports import fates, labels, versions
from litmus_reports.cases import Case, Casebook
from litmus_reports.continuity import causes, grid, terms
from litmus_reports.document import Block, Command, Facts, Heading, Paragraph, Quoted, Table
from litmus_reports.exhibits import Exhibit
from litmus_reports.membership import baseline_fates
from litmus_reports.rates import rates_table
from litmus_reports.text import count
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.pairs import subject_of

if TYPE_CHECKING:
    from litmus_reports.quotes import Quote

_CUT_MARK = "<<< CUT HERE >>>"
_ALL_IN_HTML = "`litmus report --format html` has every path, its quotes and its command."
_MOST_COLUMNS = 4
_MOST_QUOTED = 3
_MOST_PASSES = 6


def outline(book: Casebook, most_in_full: int) -> Iterator[Block]:
    """The first findings get their quotes, and the rest a sentence each."""
    yield from _overview(book)
    yield from _what_happened(book, most_in_full)


def _overview(book: Casebook) -> Iterator[Block]:
    yield Paragraph(terms.METHOD)
    for results in grid.by_model(book.paths, _MOST_COLUMNS):
        yield Heading(results.title)
        if results.explanation:
            yield Paragraph(results.explanation)
        for each in results.grids:
            yield each.as_text()
    yield Facts(list(terms.used_in(book.paths)))
    if rates := rates_table(book.audit):
        yield rates
        yield Paragraph(terms.STATISTICS)
    for title, table in versions.version_tables(book.audit):
        yield Heading(title)
        yield table


def _what_happened(book: Casebook, most_in_full: int) -> Iterator[Block]:
    groups = _alike(book.worst_first)
    passes = [paths for paths in groups if paths[0].verdict == "PASS"]
    others = [paths for paths in groups if paths[0].verdict != "PASS"]
    in_full = book.examples[:most_in_full] or [book.worst_first[0].path]
    if groups:
        yield Heading("What happened")
    for first, *rest in others:
        case = book.case(first)
        told = [*causes.account(first, case.exhibits), f"See {first.path}.", _likewise(first, rest)]
        yield Paragraph(f"{_title(first)}: {' '.join(told)}".strip(), first.verdict or "")
        if first.path in in_full:
            yield from _in_full(book, case)
    for first, *rest in passes[:_MOST_PASSES]:
        text = f"{_title(first)}: {_how_it_passed(first)}. {_likewise(first, rest)}"
        yield Paragraph(text.strip(), "PASS")
    if len(others) > len(in_full) or len(passes) > _MOST_PASSES:
        yield Paragraph(_ALL_IN_HTML, has_code=True)
    if not others:
        first = book.worst_first[0]
        yield from _reproducing(book.case(first), f'To record "{labels.task_label(first)}" again:')


def _alike(paths: list[CassetteFinding]) -> list[list[CassetteFinding]]:
    """Paths that ended the same way are told once, and a baseline that passed is not told."""
    alike: defaultdict[object, list[CassetteFinding]] = defaultdict(list)
    for path in paths:
        is_baseline = path.boundary == "none"
        if is_baseline and path.verdict == "PASS":
            continue
        test = subject_of(path), path.scenario, path.fault, is_baseline
        ends = tuple((fact.carried_by, fact.lost_at, fact.whose) for fact in path.fields)
        alike[test, path.verdict, path.reason, ends].append(path)
    return list(alike.values())


def _title(path: CassetteFinding) -> str:
    test = path.profile
    if path.boundary != "steps":
        test = f"{labels.boundary_label(path)}, {path.profile}"
    return f"{test} ({labels.subject_label(subject_of(path))})"


def _likewise(first: CassetteFinding, rest: list[CassetteFinding]) -> str:
    """Names the other paths of a group by what sets them apart from the first."""
    if not rest:
        return ""
    sentence = f"{count(len(rest), 'more path')} ended the same way"
    if any(path.profile != first.profile for path in rest):
        tests = [labels.task_label(path) for path in rest]
    elif any(path.boundary != first.boundary for path in rest):
        tests = [labels.boundary_label(path) for path in rest]
    else:
        return f"{sentence}."
    return f"{sentence} ({'; '.join(dict.fromkeys(tests))})."


def _how_it_passed(path: CassetteFinding) -> str:
    by_fate = defaultdict(list)
    for fact in path.fields:
        by_fate[fates.fate(path, fact)].append(fact.name)
    clauses = [path.reason] if path.reason else []
    for fate, names in by_fate.items():
        subject = "every fact was" if len(by_fate) == 1 else ", ".join(names)
        clauses.append(f"{subject} {fate}")
    return "; ".join(clauses)


def _in_full(book: Casebook, case: Case) -> Iterator[Block]:
    if case.recipe and case.recipe.purpose:
        yield Paragraph(case.recipe.purpose)
    if case.exhibits:
        yield _fates_table(case.path, baseline_fates(book.audit, case.path))
    for exhibit in case.exhibits[:_MOST_QUOTED]:
        yield from _exhibit(case, exhibit)
    yield from _reproducing(case, "To reproduce it:")


def _fates_table(path: CassetteFinding, baseline: dict[str, str]) -> Table:
    columns = ["fact", "what happened", "lost by"]
    if baseline:
        columns.append("in baseline")
    rows = []
    for fact in path.fields:
        row = [fact.name, fates.fate(path, fact), fates.blame(path, fact)]
        if baseline:
            row.append(baseline.get(fact.name, ""))
        rows.append(row)
    return Table(columns, rows)


def _reproducing(case: Case, opening: str) -> Iterator[Block]:
    if case.recipe:
        yield Paragraph(opening)
        yield Command(case.recipe.command)
        yield Paragraph(case.recipe.note)


def _exhibit(case: Case, exhibit: Exhibit) -> Iterator[Block]:
    if moment := case.moment(exhibit):
        yield Paragraph(moment)
    quotes = exhibit.given[:_MOST_QUOTED]
    if exhibit.got:
        quotes.append(exhibit.got)
    by_caption = defaultdict(list)
    for quote in quotes:
        by_caption[quote.caption].append(_marked(quote))
    for caption, texts in by_caption.items():
        yield Quoted(f"{caption}:", "\n".join(texts))


def _marked(quote: "Quote") -> str:
    if quote.after_cut is None:
        return quote.text or "(no text)"
    return f"{quote.text} {_CUT_MARK} {quote.after_cut}"
