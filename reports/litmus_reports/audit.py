"""An audit as a short document, which the terminal and Markdown each print their own way.

A suite's part is imported only for an audit that has that suite, so that `verify` starts quickly.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from litmus_reports import evidence as wording
from litmus_reports.continuity import terms
from litmus_reports.document import Block, Command, Facts, Heading, Paragraph, first_few
from litmus_reports.headline import headline
from litmus_reports.membership import distinct_paths
from litmus_reports.runs import runs_table
from litmus_reports.verification import INSTALLING, Verification
from litmus_verifier.findings import Audit

_MOST_RUNS = 20


class Outline(NamedTuple):
    headline: str
    #: Made as they are read, so a reader that runs out of room reopens no more cassettes.
    results: Iterator[Block]
    #: How far the evidence can be trusted.
    evidence: Iterator[Block]
    how_to_check: Iterator[Block]


def outline(audit: Audit, verification: Verification, most_in_full: int) -> Outline:
    """Up to `most_in_full` findings come with their quotes and their command."""
    problems = [Paragraph(problem, "Problem") for problem in audit.problems]
    results: list[Iterable[Block]] = [first_few(problems, "problem")]
    findings: list[str | None] = []
    settings: list[Paragraph] = []
    if distinct_paths(audit):
        from litmus_reports import cases, versions
        from litmus_reports.continuity import headline as continuity_headline
        from litmus_reports.continuity import paths as continuity

        book = cases.Casebook(audit, verification)
        findings += continuity_headline.sentences(book)
        results.append(continuity.outline(book, most_in_full))
        settings += map(Paragraph, versions.all_adapter_settings(audit))
    gauntlets = [run for run in audit.runs if run.arms]
    if gauntlets:
        from litmus_reports import gauntlet

        findings.append(gauntlet.finding(audit))
        results += [gauntlet.outline(audit, run, verification) for run in gauntlets]
    opening = headline(audit, findings)
    if opening.advice:
        results.append([Paragraph(opening.advice, has_code=True)])
    return Outline(
        str(opening),
        chain.from_iterable(results),
        chain(_evidence(audit), first_few(settings, "setting")),
        _how_to_check(audit, verification),
    )


def _evidence(audit: Audit) -> Iterator[Block]:
    yield Heading("The evidence")
    yield Paragraph(terms.EVIDENCE)
    yield Facts(list(wording.evidence(audit)))
    if table := runs_table(audit, _MOST_RUNS):
        yield table
    yield from first_few([Paragraph(caveat) for caveat in wording.caveats(audit)], "note")


def _how_to_check(audit: Audit, verification: Verification) -> Iterator[Block]:
    if not verification.paths:
        return
    where = " in the run's folder" if verification.in_place else ""
    check = f"Then check this report{where}, offline and without quota:"
    if audit.ok and any(run.shards and run.missing for run in audit.runs):
        check = f"Then check it{where}, adding the other shards' folders to this command:"
    yield Paragraph(f"{INSTALLING} {check}", has_code=True)
    yield Command(verification.command)
