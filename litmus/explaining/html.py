"""An explanation as one HTML file: no script, no request, and every recorded text escaped."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from litmus.explaining import wording
from litmus.explaining.chart import chart_of
from litmus.explaining.results import Explanation
from litmus.reports.text import count, inert


def render(explanation: Explanation, seals: Sequence[tuple[str, str]] = ()) -> str:
    """`seals` is what an audit says of the cassettes."""
    environment = Environment(
        loader=PackageLoader("litmus.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
    )
    return environment.get_template("sessions.html").render(
        explanation=explanation, seals=seals, wording=wording, chart_of=chart_of, count=count
    )
