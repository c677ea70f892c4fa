"""litmus fixture"""

from typing import Annotated

from typer import Option

from litmus.cli import console, flags


def fixture(
    profile: Annotated[
        str, Option(metavar="NAME|FILE", help="A built-in profile or a TOML file.")
    ] = "opaque-task-contract",
    seed: Annotated[int, Option(min=0, max=flags.LARGEST_SEED, metavar="N")] = 0,
    json: flags.Json = False,
) -> None:
    """Print what a path would say and expect. Contacts nothing.

    \b
    Example:
      litmus fixture --profile wait-for-user-state --seed 7
    """
    from litmus.recording.continuity_plan import load_profile
    from litmus.reports.text import inert
    from litmus_suites.continuity.fixture import make_fixture

    made = make_fixture(load_profile(profile), seed)
    if json:
        console.print_json(made)
        return
    sections = {f"Phase one, turn {n}": turn for n, turn in enumerate(made.turns, start=1)}
    sections |= {f"In the workspace: {name}": text.rstrip() for name, text in made.files.items()}
    sections["Phase two"] = made.question
    sections["Expected"] = "\n".join(f"{name}: {value}" for name, value in made.expected.items())
    print(inert("\n\n".join(f"# {title}\n\n{text}" for title, text in sections.items())))
