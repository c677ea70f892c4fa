"""litmus verify"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from litmus.cli import console, flags
from litmus_format.errors import Refused

if TYPE_CHECKING:
    from litmus_reports.evidence import Verification
    from litmus_verifier.findings import Audit


def verify(
    paths: Annotated[
        list[Path], Argument(metavar="PATH", help="Folders, cassettes or .zip files.")
    ],
    verbose: flags.Verbose = False,
    json: flags.Json = False,
    trust: flags.Trust = None,
    require_pass: Annotated[
        bool, Option("--require-pass", help="Exit 1 unless every test of a checked run passes.")
    ] = False,
    expect: Annotated[
        Path | None,
        Option(metavar="FILE", help="Exit 1 for a failure that this file does not list."),
    ] = None,
    update: Annotated[
        bool, Option("--update", help="Write the results into the --expect file.")
    ] = False,
    jobs: Annotated[
        int | None, Option(min=1, metavar="N", help="Processes. [default: all cores]")
    ] = None,
    dataset: flags.WithheldDatasets = None,
    limit: flags.Limit = None,
) -> None:
    """Audit recordings offline, and derive every verdict again.

    Exits 0 when the evidence is sound, even where it shows a FAIL, and 3 when it is not.

    \b
    Examples:
      litmus verify cassettes/ --trust cassettes/examples/keys.pub
      litmus verify cassettes/ --expect expected.json --update
    """
    from litmus_reports.evidence import Verification
    from litmus_verifier.audit import audit

    if update and not expect:
        raise Refused("--update writes the file that --expect names. Give both.")
    if expect and require_pass:
        raise Refused("--expect allows known failures, and --require-pass none. Give one.")
    found = audit(paths, flags.policy(trust, limit, dataset), jobs or os.cpu_count() or 1)
    if json:
        console.print_json(found)
    else:
        _print(found, Verification(paths, trust, dataset or (), limit or ()), verbose)
    if not found.ok:
        more = f" (and {len(found.problems) - 1} more)" if len(found.problems) > 1 else ""
        console.say(f"litmus: {found.problems[0]}{more}")
        raise Exit(3)
    if require_pass and found.gate_failure:
        console.say(f"litmus: --require-pass: {found.gate_failure}.")
        raise Exit(1)
    if expect:
        _hold_against(expect, found, update)


def _print(found: "Audit", verification: "Verification", verbose: bool) -> None:
    from litmus_reports import audit, summary
    from litmus_reports.document import Detail, Paragraph

    if verbose:
        console.print_blocks(*audit.document(found, verification, Detail.LONG).blocks)
    else:
        more = Paragraph("--verbose has the rest, and `litmus report` writes it to share.", "soft")
        console.print_blocks(*summary.blocks(found, verification), more)


def _hold_against(file: Path, found: "Audit", update: bool) -> None:
    from litmus.comparing import expected as expecting

    if found.gate_gap:
        console.say(f"litmus: --expect: {found.gate_gap}.")
        raise Exit(1)
    outcomes = expecting.outcomes_of(found)
    if update:
        expecting.write_outcomes(file, outcomes)
        console.say(f"Wrote {file}")
        return
    changes = expecting.changes(expecting.read_outcomes(file), outcomes)
    for label in changes.absent:
        console.say(f"Expected, and not recorded: {label}.")
    for mend in changes.fixed:
        console.say(f"Fixed: {mend}. Give --update to hold it to that.")
    for failure in changes.new:
        console.say(f"New: {failure}.")
    if changes.new:
        console.say(f"litmus: --expect: the results are worse than {file} allows.")
        raise Exit(1)
    console.say(f"Nothing is worse than {file} allows.")
