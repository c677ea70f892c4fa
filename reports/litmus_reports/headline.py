"""The whole audit in a sentence or two."""

from typing import NamedTuple

from litmus_reports import evidence as wording
from litmus_reports.membership import distinct_paths
from litmus_reports.text import count
from litmus_verifier.findings import Audit


class Headline(NamedTuple):
    finding: str
    #: The sentences after the first, such as the count of verdicts.
    rest: str = ""
    #: What to run next. Nothing in it is recorded text, and backticks mark code.
    advice: str = ""

    def __str__(self) -> str:
        return f"{self.finding} {self.rest}".strip()


def headline(audit: Audit, findings: list[str | None]) -> Headline:
    """`findings` are what the suites have to say. Unsound evidence overrides them."""
    if not audit.ok:
        return Headline(wording.unsoundness(audit), _what_is_shown(audit))
    sentences = [finding for finding in findings if finding]
    if not sentences:
        return _without_verdicts(audit)
    return Headline(sentences[0], " ".join(sentences[1:]))


def _what_is_shown(audit: Audit) -> str:
    """A table of passes must not look like the whole story, when a failure may have been cut."""
    if distinct_paths(audit) or any(run.arms for run in audit.runs):
        return "The results below are only of the cassettes that are sound, so some may be missing."
    return "No result is shown."


def _without_verdicts(audit: Audit) -> Headline:
    cassettes = audit.cassettes
    calls = sum(cassette.exchanges for cassette in cassettes)
    # An imported recording has at least one exchange.
    if not calls and {cassette.source for cassette in cassettes} == {"imported"}:
        return Headline(
            f"Verified {count(len(cassettes), 'imported session file')}.",
            "A session file is not a recording, and has no verdict.",
            "`litmus explain` reads it.",
        )
    return Headline(
        f"Verified {count(len(cassettes), 'cassette')} with {count(calls, 'exchange')}.",
        "Nothing here has a verdict, since no test was run.",
        "`litmus explain` says what each compaction left out." if calls else "",
    )
