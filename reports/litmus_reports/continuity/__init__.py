"""The continuity suite's part of a report: the tables of results, and then what happened."""

from collections.abc import Iterator

from litmus_reports.continuity import grid, terms
from litmus_reports.continuity.causes import headline as headline
from litmus_reports.continuity.paths import what_happened, worst_first
from litmus_reports.document import Block, Detail, Facts, Paragraph
from litmus_reports.evidence import Verification
from litmus_verifier.findings import Audit, CassetteFinding


def section(
    audit: Audit, paths: list[CassetteFinding], verification: Verification, detail: Detail
) -> Iterator[Block]:
    ranked = worst_first(paths)
    numbers = {path.path: number for number, path in enumerate(ranked, start=1)}
    yield Paragraph(terms.METHOD, "soft")
    yield from grid.by_model(audit, paths, numbers, detail)
    yield Facts(list(terms.used_in(paths)), "soft")
    yield from grid.rates(audit)
    yield from what_happened(audit, ranked, verification, detail)
