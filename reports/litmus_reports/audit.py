"""An audit as a document: the headline, each suite's results, and then the evidence.

A suite's part is imported only for an audit that has that suite, so that `verify` starts quickly.
"""

from litmus_reports import evidence, shown
from litmus_reports.document import Block, Detail, Document, Paragraph, Span, Title, with_code
from litmus_reports.evidence import Verification
from litmus_reports.runs import distinct_paths
from litmus_reports.text import count
from litmus_verifier.findings import Audit


def document(audit: Audit, verification: Verification, detail: Detail) -> Document:
    audit = shown.marked(audit)
    findings: list[str] = []
    results: list[Block] = []
    if paths := distinct_paths(audit):
        from litmus_reports import continuity

        findings += continuity.headline(paths)
        results += continuity.section(audit, paths, verification, detail)
    if runs := [run for run in audit.runs if run.arms]:
        from litmus_reports import gauntlet

        findings.append(gauntlet.headline(audit, runs))
        for run in runs:
            results += gauntlet.section(audit, run, detail)
    name = " ".join(_title(audit, findings)[0]).strip()
    body = opening(audit, findings, detail) + results
    return Document(name, body, evidence.closing(audit, verification, detail))


def opening(audit: Audit, findings: list[str], detail: Detail) -> list[Block]:
    """The headline, and each problem with the evidence."""
    title, advice = _title(audit, findings)
    blocks: list[Block] = [title, Paragraph(with_code(advice) if advice else "")]
    if shown.has_marks(audit):
        blocks.append(Paragraph(shown.FOOTNOTE, "soft"))
    problems = [
        Paragraph([Span("Problem:", "strong FAIL"), f" {each}"], "problem")
        for each in audit.problems
    ]
    return [*blocks, *evidence.first_few(problems, "problem", detail)]


def _title(audit: Audit, findings: list[str]) -> tuple[Title, str]:
    """With what to run next, if anything. Unsound evidence overrides what the suites found."""
    if not audit.ok:
        # A table of passes must not look like the whole story, when a failure may have been cut.
        shown = (
            "The results below are only of the cassettes that are sound, so some may be missing."
        )
        return Title(evidence.unsoundness(audit), shown if findings else "No result is shown."), ""
    if findings:
        return Title(findings[0], " ".join(findings[1:])), ""
    cassettes = audit.cassettes
    calls = sum(cassette.exchanges for cassette in cassettes)
    # An imported recording has at least one exchange.
    if not calls and {cassette.source for cassette in cassettes} == {"imported"}:
        verified = f"Verified {count(len(cassettes), 'imported session file')}."
        title = Title(verified, "A session file is not a recording, and has no verdict.")
        return title, "`litmus explain` reads it."
    verified = f"Verified {count(len(cassettes), 'cassette')} with {count(calls, 'exchange')}."
    title = Title(verified, "Nothing here has a verdict, since no test was run.")
    return title, "`litmus explain` says what each compaction left out." if calls else ""
