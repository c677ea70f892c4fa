"""litmus verify"""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from litmus.cli import console, flags


def verify(
    paths: Annotated[
        list[Path], Argument(metavar="PATH", help="Folders, cassettes or .zip files.")
    ],
    json: flags.Json = False,
    trust: flags.Trust = None,
    require_pass: Annotated[
        bool, Option("--require-pass", help="Exit 1 unless every path of a checked run passes.")
    ] = False,
    jobs: Annotated[
        int | None, Option(min=1, metavar="N", help="Processes. [default: all cores]")
    ] = None,
    dataset: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A gauntlet's dataset, where it was withheld. Repeatable."),
    ] = None,
    rescore: flags.Rescore = False,
    limit: flags.Limit = None,
) -> None:
    """Audit recordings offline, and derive every verdict again.

    Exits 0 when the evidence is sound, even where it shows a FAIL, and 3 when it is not.

    \b
    Example:
      litmus verify cassettes/ --trust cassettes/examples/keys.pub
    """
    from litmus_verifier.audit import audit

    policy = flags.policy(trust, limit, rescore=rescore)
    if dataset:
        from litmus.recording.gauntlet_datasets import with_datasets

        policy = with_datasets(policy, dataset)
    found = audit(paths, policy, jobs or os.cpu_count() or 1, console.count_up)
    if json:
        console.print_json(found)
    else:
        console.print_audit(found)
    if not found.ok:
        more = f" (and {len(found.problems) - 1} more)" if len(found.problems) > 1 else ""
        console.say(f"litmus: {found.problems[0]}{more}")
        raise Exit(3)
    if require_pass and found.gate_failure:
        console.say(f"litmus: --require-pass: {found.gate_failure}.")
        raise Exit(1)
