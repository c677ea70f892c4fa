"""litmus demo"""

from pathlib import Path
from typing import Annotated

from typer import Option

from litmus_format.errors import CannotWrite

_OUTPUT = Path("cassettes")


def demo(
    output: Annotated[
        Path, Option(metavar="DIR", help="The demo makes a new folder in this one.")
    ] = _OUTPUT,
    examples: Annotated[
        bool,
        Option(
            "--examples",
            help="Run nothing. Copy the example files that the manual and the help name to DIR.",
        ),
    ] = False,
) -> None:
    """See litmus at work, with no key and no network.

    It explains a session, reproduces a loss, verifies the shared copy, fixes it with a hook and
    replays the fix. Then it runs the gauntlet. Without opencode, it does what needs no client.

    \b
    Examples:
      litmus demo
      litmus demo --examples
    """
    if output.is_file():
        raise CannotWrite(f"--output {output} is a file. Name a folder.")
    if examples:
        from litmus.cli.demo_examples import copy_examples

        copy_examples(output)
        return

    from litmus.cli.demo_steps import run_demo

    run_demo(output)
