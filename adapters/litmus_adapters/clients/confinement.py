"""Keeping an agent's file tools inside its workspace."""

from pathlib import Path


def is_inside(workspace: Path, path: str) -> bool:
    return "\0" not in path and (workspace / path).resolve().is_relative_to(workspace)
