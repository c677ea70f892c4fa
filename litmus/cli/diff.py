"""litmus diff"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from litmus.cli import console, flags
from litmus_reports.text import count

if TYPE_CHECKING:
    from litmus.comparing.cassettes import CassetteDiff
    from litmus_reports.document import Block

_MOST_LINES = 18


def diff(
    a: Annotated[Path, Argument(help="A cassette or a run.")],
    b: Annotated[Path, Argument(help="Another.")],
    verbose: flags.Verbose = False,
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
        console.print_blocks(*_blocks(differing, len(comparisons), verbose))
    if exit_code and differing:
        raise Exit(1)


def _blocks(differing: list["CassetteDiff"], total: int, verbose: bool) -> Iterator["Block"]:
    """Changed results come first. Unless `verbose`, all but the first cassette get one line."""
    from litmus_reports.document import Facts, Heading, Paragraph, Section, Table

    tally = f"Differences in {len(differing)} of" if differing else "No difference in"
    yield Heading(f"{tally} {count(total, 'cassette')}.")
    rows, is_whole = [], True
    for number, each in enumerate(sorted(differing, key=lambda each: not each.results)):
        lines = [*each.results, *each.requests]
        shown = lines if verbose else lines[: 1 if number else _MOST_LINES]
        is_whole &= shown == lines
        if verbose or not number:
            yield Section(each.label, [Facts([("", "\n".join(shown))], "verbatim")])
        else:
            rows.append([each.label, shown[0].removesuffix(":")])
    yield Table(["", ""], rows)
    yield Paragraph("" if is_whole else "--verbose has the rest.", "soft")
