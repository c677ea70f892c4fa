"""Reports as files: which document a path gets, and in which form."""

import re
from pathlib import Path

from litmus_format.errors import CannotWrite, Refused
from litmus_format.limits import Limits
from litmus_format.textfiles import write_whole
from litmus_reports import evidence
from litmus_reports.audit import document
from litmus_reports.document import Detail
from litmus_reports.evidence import Verification
from litmus_reports.forms import html, markdown
from litmus_reports.posting import guarded, planted_in
from litmus_reports.text import to_json
from litmus_verifier.audit import audit
from litmus_verifier.findings import Audit
from litmus_verifier.policy import Policy

#: How each form of a report begins.
OPENING = re.compile(
    rb'## litmus report\s|<!doctype html>.*<title>litmus: |<\?xml .*<testsuites name="litmus"'
    rb'|\{\s+"(?:cassettes|sessions)": \[',
    re.DOTALL,
)

_FORMS = {"html": (html.render, Detail.FULL), "md": (markdown.render, Detail.LONG)}


def of_audit(found: Audit, verification: Verification, kind: str) -> str:
    if kind == "json":
        return to_json(found)
    if kind == "junit":
        from litmus_reports import junit

        return junit.render(found)
    render, detail = _FORMS[kind]
    return render(guarded(document(found, verification, detail), planted_in(found)))


def of_session_files(path: Path, kind: str, limits: Limits) -> str | None:
    """None unless `path` is a client's session file, or a folder that has some and no cassette."""
    from litmus_explain.discovery import explain_session_files
    from litmus_explain.sessions import explain_session, explain_to_a_reader
    from litmus_reports import sessions

    how = explain_session if kind == "json" else explain_to_a_reader
    if (explanation := explain_session_files(path, limits, how)) is None:
        return None
    if kind == "junit":
        raise Refused(
            f"{path} is a session, and has no verdict for JUnit. Choose html, md or json."
        )
    if kind == "json":
        return to_json(explanation)
    render, detail = _FORMS[kind]
    return render(guarded(sessions.document(explanation, detail)))


def of_recorded_command(
    found: Audit, verification: Verification, kind: str, limits: Limits
) -> str | None:
    """None unless the evidence is sound, has no verdict, and has something to explain."""
    from litmus_explain.discovery import explain_path
    from litmus_explain.sessions import explain_to_a_reader
    from litmus_reports import sessions

    suites = {cassette.suite for cassette in found.cassettes}
    if kind not in _FORMS or not found.ok or suites != {"command"}:
        return None
    (path,) = verification.paths
    explanation = explain_path(path, (), limits, explain_to_a_reader)
    if not any(each.compactions or each.evidence != "wire" for each in explanation.sessions):
        return None
    render, detail = _FORMS[kind]
    closing = evidence.closing(found, verification, detail)
    return render(guarded(sessions.document(explanation, detail)._replace(closing=closing)))


def write_reports(folder: Path, limits: Limits) -> Audit:
    """Verify a run's folder, and write report.md and results.json into it."""
    found = audit([folder], Policy(limits=limits), all_shards=False)
    report = of_audit(found, Verification([folder], in_place=True), "md")
    try:
        write_whole(folder / "report.md", report.encode())
        write_whole(folder / "results.json", to_json(found).encode())
    except OSError as error:
        raise CannotWrite(f"Cannot write the reports in {folder}: {error.strerror}.") from None
    return found
