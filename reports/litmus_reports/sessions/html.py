"""An explanation as one HTML file: no script, no request, and every recorded text escaped."""

from litmus_explain.results import Explanation
from litmus_reports.sessions import wording
from litmus_reports.sessions.audited import Audited
from litmus_reports.sessions.chart import chart_of
from litmus_reports.templating import fill, with_code
from litmus_reports.text import count
from litmus_reports.verification import INSTALLING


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
