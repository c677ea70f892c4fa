"""An explanation as one HTML file: no script, no request, and every recorded text escaped."""

from litmus.explaining import wording
from litmus.explaining.audited import Audited
from litmus.explaining.chart import chart_of
from litmus.explaining.results import Explanation
from litmus.reports.templating import fill, with_code
from litmus.reports.text import count
from litmus.reports.verification import INSTALLING


def render(explanation: Explanation, audited: Audited | None = None) -> str:
    return fill(
        "sessions.html",
        explanation=explanation,
        audited=audited,
        installing=with_code(INSTALLING),
        wording=wording,
        chart_of=chart_of,
        count=count,
    )
