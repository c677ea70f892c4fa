"""litmus diff"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from litmus.cli import console, flags
from litmus_reports.text import count, inert


def diff(
    a: Annotated[Path, Argument(help="A cassette or a run.")],
    b: Annotated[Path, Argument(help="Another.")],
    json: flags.Json = False,
    ignore: flags.Ignore = None,
    verdicts: Annotated[
        bool, Option("--verdicts", help="Compare only verdicts and lost facts, not the wording.")
    ] = False,
    exit_code: Annotated[bool, Option("--exit-code", help="Exit 1 if they differ.")] = False,
    limit: flags.Limit = None,
) -> None:
    """Compare the verdicts, facts and requests of two recordings.

    \b
    Example:
      litmus diff cassettes/examples/codex-pass/0[12].cassette.jsonl
    """
    from litmus.comparing.cassettes import compare
    from litmus_format.limits import Limits

    comparisons = compare(a, b, ignore or [], Limits.parse(limit or ()), only_verdicts=verdicts)
    differing = [comparison for comparison in comparisons if comparison.differs]
    if json:
        console.print_json({"same": not differing, "cassettes": comparisons})
    else:
        tally = f"Differences in {len(differing)} of" if differing else "No difference in"
        print(f"{tally} {count(len(comparisons), 'cassette')}.")
        for each in differing:
            print(inert("\n  ".join([f"\n{each.label}", *each.results, *each.requests])))
    if exit_code and differing:
        raise Exit(1)
