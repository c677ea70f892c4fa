"""litmus fixture"""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from litmus.cli import console, flags
from litmus_format.errors import Refused
from litmus_reports.text import inert

if TYPE_CHECKING:
    from litmus_suites.continuity.fixture import Fixture
    from litmus_suites.scenarios.fixture import ScenarioFixture


def fixture(
    profile: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE",
            help="A built-in task, or a TOML file. [default: opaque-task-contract]",
        ),
    ] = None,
    scenario: Annotated[
        str | None, Option(metavar="NAME|FILE", help="One of `litmus scenarios`, or a TOML file.")
    ] = None,
    seed: Annotated[
        int,
        Option(min=0, max=flags.LARGEST_SEED, metavar="N", help="The values are drawn from it."),
    ] = 0,
    json: flags.Json = False,
) -> None:
    """Print what a test tells the agent, and the answer it expects.

    It starts no client and calls no model.

    \b
    Examples:
      litmus fixture --profile wait-for-user-state --seed 7
      litmus fixture --scenario mid-turn
    """
    from litmus.recording.definitions import load_profile, load_scenario
    from litmus_suites.continuity import fixture as profiles
    from litmus_suites.scenarios import fixture as scenarios

    if profile and scenario:
        raise Refused("Give one of --profile and --scenario.")
    made: Fixture | ScenarioFixture
    if scenario:
        made = scenarios.make_fixture(load_scenario(scenario), seed)
        sections = _steps(made)
    else:
        made = profiles.make_fixture(load_profile(profile or "opaque-task-contract"), seed)
        sections = _phases(made)
    if json:
        console.print_json(made)
        return
    sections["Expected"] = "\n".join(f"{name}: {value}" for name, value in made.expected.items())
    print(inert("\n\n".join(f"# {title}\n\n{text}".rstrip() for title, text in sections.items())))


def _phases(made: "Fixture") -> dict[str, str]:
    sections = {f"Phase one, turn {n}": turn for n, turn in enumerate(made.turns, start=1)}
    sections |= {f"In the workspace: {name}": text for name, text in made.files.items()}
    return sections | {"Phase two": made.question}


def _steps(made: "ScenarioFixture") -> dict[str, str]:
    sections = {}
    for number, step in enumerate(made.steps, start=1):
        title = [f"Step {number}: {step.do}"]
        for key in ("file", "folder", "name", "tokens", "how", "fault", "turns"):
            if value := getattr(step, key):
                title.append(f"{key} {value}")
        if step.absent:
            title.append(f"absent {' and '.join(step.absent)}")
        texts = [step.says] if step.do == "say" else [step.text, step.says]
        sections[", ".join(title)] = "\n\n".join(filter(None, texts))
    return sections
