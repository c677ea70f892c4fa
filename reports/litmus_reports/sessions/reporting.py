"""When `litmus report` gives the account of a session, and not a table of verdicts."""

from pathlib import Path

from litmus_explain.results import Explanation
from litmus_explain.sessions import explain_path, explain_session_files
from litmus_format.errors import Refused
from litmus_format.limits import Limits
from litmus_reports import evidence as wording
from litmus_reports.document import Command
from litmus_reports.sessions import html, markdown
from litmus_reports.sessions.audited import Audited
from litmus_reports.text import to_json
from litmus_reports.verification import Verification
from litmus_verifier.findings import Audit


def report_session(path: Path, kind: str, limits: Limits) -> str | None:
    if (explanation := explain_session_files(path, limits)) is None:
        return None
    if kind == "junit":
        raise Refused(
            f"{path} is a session, and has no verdict for JUnit. Choose html, md or json."
        )
    return to_json(explanation) if kind == "json" else _render(explanation, kind, None)


def report_recording(audit: Audit, verification: Verification, kind: str) -> str | None:
    """None unless the evidence is sound, has no verdict, and has something to explain."""
    suites = {cassette.suite for cassette in audit.cassettes}
    if kind not in ("html", "md") or not audit.ok or suites != {"command"}:
        return None
    (path,) = verification.paths
    explanation = explain_path(path, (), verification.limits)
    if not any(each.compactions or each.evidence != "wire" for each in explanation.sessions):
        return None
    notes = [("Note", caveat) for caveat in wording.caveats(audit)]
    rows = [*wording.evidence(audit), *notes]
    return _render(explanation, kind, Audited(rows, Command(verification.command)))


def _render(explanation: Explanation, kind: str, audited: Audited | None) -> str:
    render = html.render if kind == "html" else markdown.render
    return render(explanation, audited)
