"""The report as one HTML file: no script, no request, and every recorded text escaped."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from litmus.reports import gauntlet, versions, wording
from litmus.reports.text import figure, inert, interval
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
    "unknown": 4,
}
_ORDER = {"FAIL": 0, "INCONCLUSIVE": 1, "PASS": 2}
_SIGNS = {"held": "●", "lost": "✕", "absent": "○", "opaque": "?", "skipped": ""}


class Station(NamedTuple):
    state: str
    sign: str
    #: Whether the value was still on its way, for the line that leads here.
    live: bool


def render(audit: Audit, target: str) -> str:
    environment = Environment(
        loader=PackageLoader("litmus.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
    )
    paths = wording.distinct_paths(audit)
    rates = {(rate.subject, wording.boundary_label(rate)): rate for rate in audit.rates}
    return environment.get_template("report.html").render(
        audit=audit,
        command=f"litmus verify {shlex.quote(target)}",
        paths=sorted(paths, key=lambda p: (_ORDER[p.verdict or "PASS"], p.boundary == "none")),
        rates=rates,
        subjects=list(dict.fromkeys(subject for subject, _ in rates)),
        boundaries=list(dict.fromkeys(boundary for _, boundary in rates)),
        stages=STAGES,
        versions=versions,
        wording=wording,
        gauntlet=gauntlet,
        figure=figure,
        highlighted=_highlighted,
        interval=interval,
        stations=_stations,
        subject_of=subject_of,
    )


def _stations(field: FieldFinding) -> Iterator[Station]:
    way, lost = field.way, _LOST_STAGE.get(field.lost_at or "", len(STAGES))
    for stage, seen in enumerate(
        (way.given, way.shown, way.summarised, way.delivered, field.exact)
    ):
        if stage == lost:
            state = "lost"
        elif seen is None:
            state = "opaque" if "opaque" in field.carried_by else "skipped"
        else:
            state = "held" if seen else "absent"
        yield Station(state, _SIGNS[state], stage <= lost)


def _highlighted(path: CassetteFinding) -> Markup:
    values = sorted((re.escape(field.expected) for field in path.fields), key=len, reverse=True)
    pieces = re.split(f"({'|'.join(values) or '(?!)'})", inert(path.summary or ""))
    mark = Markup("<mark>{}</mark>")
    return Markup().join(mark.format(piece) if n % 2 else piece for n, piece in enumerate(pieces))
