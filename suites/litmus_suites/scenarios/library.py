"""The built-in scenarios. Each names the public reports of the loss that it tests."""

from functools import cache
from importlib.resources import files

from litmus_suites.scenarios.parsing import parse_scenario
from litmus_suites.scenarios.scenario import Scenario

BUILT_IN = (
    "your-words",
    "rules-file",
    "subfolder-rules",
    "system-prompt",
    "skill-after-resume",
    "todo-list",
    "sub-agent",
    "long-report",
    "image",
    "mid-turn",
    "summary-overflow",
    "pruning",
    "newest-turn-after-resume",
    "revert",
)


@cache
def built_in(name: str) -> Scenario:
    source = files("litmus_suites.scenarios") / "built_in" / f"{name}.toml"
    return parse_scenario(source.read_text("utf-8"), name)
