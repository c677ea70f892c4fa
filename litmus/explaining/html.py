"""An explanation as one HTML file: no script, no request, and every recorded text escaped."""

from collections.abc import Sequence

from litmus.explaining import wording
from litmus.explaining.chart import chart_of
from litmus.explaining.results import Explanation
from litmus.reports.templating import fill
from litmus.reports.text import count


def render(explanation: Explanation, seals: Sequence[tuple[str, str]] = ()) -> str:
    """`seals` is what an audit says of the cassettes."""
    return fill(
        "sessions.html",
        explanation=explanation,
        seals=seals,
        wording=wording,
        chart_of=chart_of,
        count=count,
    )
