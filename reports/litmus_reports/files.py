"""The reports that are kept in a run's folder."""

from pathlib import Path

from litmus_format.errors import CannotWrite
from litmus_format.limits import Limits
from litmus_format.textfiles import write_whole
from litmus_reports.forms import markdown
from litmus_reports.text import to_json
from litmus_reports.verification import Verification
from litmus_verifier.audit import audit
from litmus_verifier.findings import Audit
from litmus_verifier.policy import Policy


def write_reports(folder: Path, limits: Limits) -> Audit:
    """Verify a run's folder, and write report.md and results.json into it."""
    found = audit([folder], Policy(limits=limits), all_shards=False)
    report = markdown.render(found, Verification([folder], limits, in_place=True))
    try:
        write_whole(folder / "report.md", report.encode())
        write_whole(folder / "results.json", to_json(found).encode())
    except OSError as error:
        raise CannotWrite(f"Cannot write the reports in {folder}: {error.strerror}.") from None
    return found
