"""litmus diff"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from litmus.cli import console, flags


def diff(
    a: Annotated[Path, Argument(help="A cassette or a run.")],
    b: Annotated[Path, Argument(help="Another.")],
    json: flags.Json = False,
    ignore: flags.Ignore = None,
    limit: flags.Limit = None,
) -> None:
    """Compare the verdicts, carried facts and requests of two recordings.

    \b
    Example:
      litmus diff cassettes/examples/codex-pass/0[12].cassette.jsonl
    """
    from litmus.comparing import compare
    from litmus_format.limits import Limits
    from litmus_verifier.reports.text import count, inert

    comparisons = compare(a, b, ignore or [], Limits.parse(limit or ()))
    differing = [comparison for comparison in comparisons if comparison.differs]
    if json:
        console.print_json({"same": not differing, "cassettes": comparisons})
        return
    compared = count(len(comparisons), "cassette")
    print(
        f"Differences in {len(differing)} of {compared}."
        if differing
        else f"No difference in {compared}."
    )
    for each in differing:
        print(inert("\n  ".join([f"\n{each.label}", *each.results, *each.requests])))
