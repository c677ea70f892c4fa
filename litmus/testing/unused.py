"""The cassettes that no test has a use for, once a whole suite has run."""

from collections.abc import Collection
from pathlib import Path

import pytest

_NARROWING = ("keyword", "markexpr", "deselect", "ignore", "ignore_glob", "lf", "stepwise")


def is_whole_suite(config: pytest.Config) -> bool:
    if any(config.getoption(name, None) for name in _NARROWING):
        return False
    return all((config.invocation_params.dir / word).is_dir() for word in config.args)


def unused_cassettes(modules: Collection[Path], used: Collection[Path]) -> list[Path]:
    """Those in the default place, beside any of `modules`. A skipped test's cassette is in use."""
    used = {path.resolve() for path in used}
    unused = []
    for folder in sorted({module.parent for module in modules}):
        for path in sorted(folder.glob("cassettes/*/*.cassette.jsonl")):
            module = folder / f"{path.parent.name}.py"
            was_not_collected = module.exists() and module not in modules
            is_of_a_run = path.with_name("manifest.json").exists()
            if not (was_not_collected or is_of_a_run or path.resolve() in used):
                unused.append(path)
    return unused
