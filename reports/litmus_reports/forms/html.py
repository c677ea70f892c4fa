"""The report as one HTML file: no script, no request, and every recorded text escaped."""

import re

from markupsafe import Markup

from litmus_reports import evidence as wording
from litmus_reports import fates, gauntlet, labels, versions
from litmus_reports.cases import Casebook
from litmus_reports.continuity import causes, grid, terms
from litmus_reports.continuity import headline as continuity_headline
from litmus_reports.document import Command
from litmus_reports.gauntlet import page as gauntlet_page
from litmus_reports.headline import headline
from litmus_reports.membership import baseline_fates
from litmus_reports.rates import rates_table
from litmus_reports.runs import runs_table
from litmus_reports.templating import fill, with_code, wrap_matches
from litmus_reports.text import figure, inert
from litmus_reports.verification import INSTALLING, Verification
from litmus_verifier.findings import Audit, CassetteFinding
from litmus_verifier.pairs import subject_of

_SIGNS = {"held": "●", "lost": "✕", "absent": "○", "opaque": "?", "skipped": "–"}  # noqa: RUF001
_MOST_COLUMNS = 5
_MOST_RUNS = 500


def render(audit: Audit, verification: Verification) -> str:
    book = Casebook(audit, verification, with_summaries=True)
    findings = [*continuity_headline.sentences(book), gauntlet.finding(audit)]
    return fill(
        "report.html",
        audit=audit,
        book=book,
        headline=headline(audit, findings),
        numbers={path.path: number for number, path in enumerate(book.worst_first, start=1)},
        by_model=grid.by_model(book.paths, _MOST_COLUMNS),
        rates=rates_table(audit),
        runs=runs_table(audit, _MOST_RUNS),
        installing=INSTALLING,
        causes=causes,
        fates=fates,
        gauntlet=gauntlet,
        gauntlet_page=gauntlet_page,
        labels=labels,
        terms=terms,
        versions=versions,
        wording=wording,
        baseline_fates=baseline_fates,
        command=Command,
        figure=figure,
        highlighted=_highlighted,
        signs=_SIGNS,
        subject_of=subject_of,
        with_code=with_code,
    )


def _highlighted(text: str, path: CassetteFinding) -> Markup:
    """With the values of the path's facts marked."""
    if not path.fields:
        return Markup.escape(inert(text))
    longest_first = sorted(
        (re.escape(fact.expected) for fact in path.fields), key=len, reverse=True
    )
    return wrap_matches(text, f"({'|'.join(longest_first)})", Markup("<mark>{}</mark>"))
