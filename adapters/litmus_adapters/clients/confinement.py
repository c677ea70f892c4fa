"""Keeping an agent's tools inside its workspace, and what it is told when one is refused."""

from pathlib import Path

from litmus_suites.shell import READERS

# These reach the model, so changing one would make old recordings diverge in a replay.
NO_TOOLS = "No tool is allowed in this turn."
ONLY_READERS = f"Only these commands are allowed, inside the workspace: {', '.join(READERS)}."


def is_inside(workspace: Path, path: str) -> bool:
    return "\0" not in path and (workspace / path).resolve().is_relative_to(workspace)
