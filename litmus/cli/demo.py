"""litmus demo"""

from pathlib import Path
from typing import Annotated

from typer import Option


def demo(
    output: Annotated[Path, Option(metavar="DIR", help="It gets a new folder here.")] = Path(
        "cassettes"
    ),
) -> None:
    """Record with the stand-in, verify, redact, replay, and write a report.

    Needs no key and no network. Without Codex and opencode it runs the gauntlet alone.

    \b
    Example:
      litmus demo
    """
    from litmus.cli.demo_steps import run_demo

    run_demo(output)
