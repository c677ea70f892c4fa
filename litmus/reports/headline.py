"""The whole audit in a sentence or two."""

from typing import NamedTuple

from litmus.reports import wording
from litmus.reports.text import count
from litmus_verifier.findings import Audit


class Headline(NamedTuple):
    finding: str
    #: Such as the count of verdicts, if the finding is not that.
    rest: str = ""

    def __str__(self) -> str:
        return f"{self.finding} {self.rest}".strip()


def headline(audit: Audit, findings: list[str | None]) -> Headline:
    """`findings` are what the suites have to say. Unsound evidence overrides them."""
    if not audit.ok:
        return Headline(wording.unsoundness(audit))
    sentences = [finding for finding in findings if finding]
    if not sentences:
        return Headline(_without_verdicts(audit))
    return Headline(sentences[0], " ".join(sentences[1:]))


def _without_verdicts(audit: Audit) -> str:
    calls = sum(cassette.exchanges for cassette in audit.cassettes)
    # An imported recording has at least one exchange.
    if not calls and {cassette.source for cassette in audit.cassettes} == {"imported"}:
        return (
            f"Verified {count(len(audit.cassettes), 'imported session file')}. A session file is "
            "not a recording, and has no verdict. `litmus explain` reads it."
        )
    recorded = f"{count(len(audit.cassettes), 'cassette')} with {count(calls, 'exchange')}"
    hint = " `litmus explain` says what each compaction left out." if calls else ""
    return f"Verified {recorded}. Nothing here has a verdict.{hint}"
