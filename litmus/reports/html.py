"""The report as one HTML file: no script, no request, and every recorded text escaped."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from litmus.reports import (
    causes,
    continuity_headline,
    gauntlet,
    grid,
    labels,
    terms,
    versions,
    wording,
)
from litmus.reports.blocks import Command
from litmus.reports.cases import Casebook
from litmus.reports.headline import headline
from litmus.reports.membership import baseline_fates
from litmus.reports.rates import rates_table
from litmus.reports.runs import runs_table
from litmus.reports.text import figure, inert, interval
from litmus.reports.verification import INSTALLING, Verification
from litmus_verifier.findings import Audit, CassetteFinding, FieldFinding
from litmus_verifier.pairs import subject_of

STAGES = ("given", "shown to summariser", "in summary", "in next request", "answered")
_LOST_STAGE = {
    "never-established": 0,
    "before-model": 0,
    "pruned": 3,
    "before-summary": 1,
    "in-summary": 2,
    "after-summary": 3,
    "at-resume": 3,
    "in-answer": 4,
}
_SIGNS = {"held": "●", "lost": "✕", "absent": "○", "opaque": "?", "skipped": "–"}  # noqa: RUF001
_MOST_COLUMNS = 6
_MOST_RUNS = 500


class Station(NamedTuple):
    stage: str
    state: str
    sign: str
    #: Whether the value was still on its way, for the line that leads here.
    live: bool


def render(audit: Audit, verification: Verification) -> str:
    environment = Environment(
        loader=PackageLoader("litmus.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
    )
    book = Casebook(audit, verification, with_summaries=True)
    findings = [*continuity_headline.sentences(book), gauntlet.finding(audit)]
    return environment.get_template("report.html").render(
        audit=audit,
        book=book,
        headline=headline(audit, findings),
        numbers={path.path: number for number, path in enumerate(book.worst_first, start=1)},
        by_model=grid.by_model(book.paths, _MOST_COLUMNS),
        rates=rates_table(audit),
        runs=runs_table(audit, _MOST_RUNS),
        installing=INSTALLING,
        causes=causes,
        gauntlet=gauntlet,
        labels=labels,
        terms=terms,
        versions=versions,
        wording=wording,
        baseline_fates=baseline_fates,
        command=Command,
        figure=figure,
        highlighted=_highlighted,
        interval=interval,
        stages=STAGES,
        stations=_stations,
        subject_of=subject_of,
        with_code=_with_code,
    )


def _stations(path: CassetteFinding, field: FieldFinding) -> Iterator[Station]:
    # Scoring 1 names a place on an INCONCLUSIVE path too.
    place = field.lost_at if path.verdict == "FAIL" else None
    way, lost = field.way, _LOST_STAGE.get(place or "", len(STAGES))
    answered = field.observed == field.expected
    sightings = (way.given, way.shown, way.summarised, way.delivered, answered)
    live = True
    for number, (stage, seen) in enumerate(zip(STAGES, sightings, strict=True)):
        if number == lost:
            state = "lost"
        elif seen is None:
            state = "opaque" if "opaque" in field.carried_by else "skipped"
        else:
            state = "held" if seen else "absent"
        reaches_further = any(sightings[number:]) or number <= lost < len(STAGES)
        yield Station(stage, state, _SIGNS[state], live and reaches_further)
        live = number < lost


def _highlighted(text: str, path: CassetteFinding) -> Markup:
    values = sorted((re.escape(field.expected) for field in path.fields), key=len, reverse=True)
    return _wrap_matches(text, f"({'|'.join(values) or '(?!)'})", Markup("<mark>{}</mark>"))


def _with_code(text: str) -> Markup:
    return _wrap_matches(text, "`([^`]+)`", Markup("<code>{}</code>"))


def _wrap_matches(text: str, pattern: str, tag: Markup) -> Markup:
    pieces = re.split(pattern, inert(text))
    return Markup().join(tag.format(piece) if n % 2 else piece for n, piece in enumerate(pieces))
