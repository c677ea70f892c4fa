"""An audit as a short document, which the terminal and Markdown each print their own way."""

from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter

from litmus.reports import gauntlet, versions, wording
from litmus.reports.blocks import Block, Facts, Heading, Paragraph, Table, first_few
from litmus.reports.membership import is_of
from litmus.reports.text import count, interval
from litmus_verifier.findings import Audit, CassetteFinding, Pair, Rate, Subject
from litmus_verifier.pairs import subject_of

__all__ = ["Block", "Facts", "Heading", "Paragraph", "Table", "outline"]


def outline(audit: Audit) -> Iterator[Block]:
    """Everything after the finding."""
    yield from first_few([Paragraph(problem, "Problem") for problem in audit.problems], "problem")
    yield Facts(list(wording.evidence(audit)))
    yield from first_few([Paragraph(caveat) for caveat in wording.caveats(audit)], "note")
    for title, table in versions.version_tables(audit):
        yield Heading(title)
        yield table
    for subject in dict.fromkeys(rate.subject for rate in audit.rates):
        yield from _subject(audit, subject)
    for run in audit.runs:
        if run.arms:
            yield from gauntlet.outline(audit, run)


def _subject(audit: Audit, subject: Subject) -> Iterator[Block]:
    yield Heading(wording.subject_label(subject))
    columns = ["boundary", "PASS", "FAIL", "INCONCL.", "pairs with loss", "vs baseline"]
    yield Table(columns, [_rate_row(rate) for rate in audit.rates if rate.subject == subject])
    yield from map(Paragraph, versions.adapter_settings(audit, subject))
    # Paths that went the same way are told once.
    alike: defaultdict[object, list[CassetteFinding]] = defaultdict(list)
    for path in wording.distinct_paths(audit):
        plain_baseline = path.boundary == "none" and path.verdict == "PASS"
        if subject_of(path) == subject and not plain_baseline:
            ways = tuple((field.carried_by, field.lost_at) for field in path.fields)
            alike[path.boundary, path.fault, path.verdict, path.reason, ways].append(path)
    for paths in sorted(alike.values(), key=lambda paths: paths[0].verdict == "PASS"):
        yield from _paths(paths, _pair_of(audit, paths[0]))


def _pair_of(audit: Audit, path: CassetteFinding) -> Pair | None:
    labels = attrgetter("adapter", "profile", "boundary", "fault", "repetition")
    pairs = (pair for run in audit.runs if is_of(path, run) for pair in run.pairs)
    return next((pair for pair in pairs if labels(pair) == labels(path)), None)


def _rate_row(rate: Rate) -> list[str]:
    lossy = f"{rate.lossy}/{rate.pairs} ({interval(rate.interval)})" if rate.pairs else ""
    verdicts = map(str, (rate.passed, rate.failed, rate.inconclusive))
    return [wording.boundary_label(rate), *verdicts, lossy, wording.against_baseline(rate)]


def _paths(paths: list[CassetteFinding], pair: Pair | None) -> Iterator[Block]:
    first = paths[0]
    which = wording.path_label(first) if len(paths) == 1 else count(len(paths), "path")
    text = f"{wording.boundary_label(first)}, {which}"
    if first.verdict == "PASS" and len({field.carried_by for field in first.fields}) == 1:
        carried = f"every field was carried by {' + '.join(first.fields[0].carried_by)}"
        yield Paragraph(f"{text}: {'; '.join(filter(None, [first.reason, carried]))}.", "PASS")
        return
    text += f": {first.reason}." if first.reason else "."
    if first.verdict != "PASS":
        text += f" See {first.path}."
    yield Paragraph(text, first.verdict or "")
    if first.fields and first.verdict != "INCONCLUSIVE":
        baseline = (
            dict.fromkeys(pair.lost, "kept") | dict.fromkeys(pair.shared, "missed") if pair else {}
        )
        rows = [
            [
                field.name,
                " + ".join(field.carried_by) or "nothing",
                field.lost_at or "",
                field.whose or "",
                baseline.get(field.name, ""),
            ]
            for field in first.fields
        ]
        width = 5 if any(field.lost_at for field in first.fields) else 2
        columns = ["field", "carried by", "lost at", "whose", "baseline"]
        yield Table(columns[:width], [row[:width] for row in rows])
