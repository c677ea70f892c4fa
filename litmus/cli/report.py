"""litmus report"""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from litmus.cli import console, flags
from litmus_format.errors import Refused

Format = Literal["html", "md", "junit", "json"]

_BY_SUFFIX = {".html": "html", ".htm": "html", ".xml": "junit", ".json": "json"}
_NOT_WRITTEN = (".pdf", ".docx", ".png")


def report(
    path: Annotated[Path, Argument(help="A folder, a cassette, a .zip or a session file.")],
    format_: Annotated[
        str | None,
        Option("--format", metavar="html|md|junit|json", help="[default: by --output, else md]"),
    ] = None,
    output: flags.OutputFile = None,
    trust: flags.Trust = None,
    dataset: flags.WithheldDatasets = None,
    limit: flags.Limit = None,
) -> None:
    """Verify a recording, and write a report for people or for CI.

    HTML, Markdown and JUnit lose what `litmus redact` removes by default.
    For a session or a recorded command, it is the account that `litmus explain` gives.

    \b
    Example:
      litmus report cassettes/examples --format html --output report.html
    """
    from litmus_reports import files
    from litmus_reports.evidence import Verification
    from litmus_verifier.audit import audit

    suffix = output.suffix.lower() if output else ""
    kind = flags.choose("format", format_, Format) or _BY_SUFFIX.get(suffix, "md")
    if suffix in _NOT_WRITTEN and not format_:
        raise Refused(f"litmus writes no {suffix} file. Write .html, and print or convert that.")
    policy = replace(flags.policy(trust, limit, dataset), details=kind == "html")
    if account := files.of_session_files(path, kind, policy.limits):
        if trust:
            raise Refused(f"--trust: {path} is a session file, which nobody has signed.")
        console.write_output(output, account, files.OPENING)
        return
    found = audit([path], policy, os.cpu_count() or 1)
    verified = Verification([path], trust, dataset or (), limit or ())
    account = files.of_recorded_command(found, verified, kind, policy.limits)
    console.write_output(output, account or files.of_audit(found, verified, kind), files.OPENING)
    if not found.ok:
        console.say(f"litmus: {found.problems[0]}")
        raise Exit(3)
