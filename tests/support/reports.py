"""An audit or an explanation in each form, with the detail that its command gives it."""

from pathlib import Path

from litmus_explain.results import Explanation
from litmus_reports import audit, sessions
from litmus_reports.document import Detail
from litmus_reports.evidence import Verification
from litmus_reports.forms import html, markdown, terminal


def document(found, detail, *paths):
    if isinstance(found, Explanation):
        return sessions.document(found, detail)
    return audit.document(found, Verification(list(map(Path, paths))), detail)


def printed(found, *paths, detail=None):
    """As `explain` prints it, or `verify --verbose`."""
    detail = detail or (Detail.BRIEF if isinstance(found, Explanation) else Detail.LONG)
    return terminal.render(document(found, detail, *paths).blocks)


def posted(found, *paths):
    return markdown.render(document(found, Detail.LONG, *paths))


def page(found, *paths):
    return html.render(document(found, Detail.FULL, *paths))
