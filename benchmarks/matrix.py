"""`make matrix`: the clients at every boundary, fault and scenario, and their tables in the docs.

`python -m benchmarks.matrix scenarios` records one table alone. The runs stay in `build/matrix/`.
"""

import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import litmus
from litmus_suites.scenarios.library import BUILT_IN, built_in
from litmus_verifier.findings import CassetteFinding

ROOT = Path(__file__).parents[1]
CLIENTS = ("claude-code", "codex-cli", "gemini-cli", "opencode-cli")

_FAITHFUL = "--stand-in faithful --profile opaque-task-contract"
_COMPACTING = "manual,auto,manual+resume,repeated"
#: What a client could attach again, whatever the summary says.
_KEPT_BY_THE_CLIENT = (
    "rules-file,subfolder-rules,system-prompt,skill-after-resume,todo-list,sub-agent,image"
)


class Table(NamedTuple):
    """A table in the docs, and how to record what it shows."""

    name: str
    page: Path
    headings: tuple[str, ...]
    #: A path's row, or None for one that the table leaves out.
    row: Callable[[CassetteFinding], tuple[str, ...] | None]
    #: The flags of each `litmus record`.
    runs: tuple[str, ...]

    @property
    def in_its_page(self) -> re.Pattern[str]:
        """Matches the table's text, between its two comments."""
        return re.compile(rf"(?<=<!-- {self.name} -->\n).*?(?=\n<!-- /{self.name} -->)", re.DOTALL)


def _boundary_row(path: CassetteFinding) -> tuple[str, ...]:
    if path.profile == "tool-output-state" and path.boundary != "none":
        return "its default", f"`{path.profile}`, {path.stand_in}"
    return f"`{path.boundary}`", f"fault `{path.fault}`" if path.fault else ""


def _scenario_row(path: CassetteFinding) -> tuple[str, ...] | None:
    is_baseline = path.boundary == "none" and built_in(path.scenario or "").has_baseline
    return None if is_baseline else (f"`{path.scenario}`", path.stand_in or "")


def _summary_row(path: CassetteFinding) -> tuple[str, ...] | None:
    return (f"`{path.fault}`",) if path.fault else None


BOUNDARIES = Table(
    "matrix",
    ROOT / "docs" / "clients.md",
    ("Boundary", "Condition"),
    _boundary_row,
    (
        f"{_FAITHFUL} --boundary {_COMPACTING},resume --jobs 2",
        # Some clients retry a spoiled call for over a minute, asleep for most of it.
        f"{_FAITHFUL} --boundary {_COMPACTING} --fault error,cut,empty,refusal --jobs 4",
        "--stand-in faithful --profile tool-output-state --jobs 2",
        "--stand-in forgetful --profile tool-output-state --jobs 2",
    ),
)
SCENARIOS = Table(
    "scenarios",
    ROOT / "docs" / "clients.md",
    ("Scenario", "Stand-in"),
    _scenario_row,
    (
        f"--stand-in faithful --scenario {','.join(BUILT_IN)} --jobs 2",
        f"--stand-in forgetful --scenario {_KEPT_BY_THE_CLIENT} --jobs 2",
    ),
)
SUMMARIES = Table(
    "summaries",
    ROOT / "docs" / "clients.md",
    ("Fault",),
    _summary_row,
    (f"{_FAITHFUL} --fault rate-limit,notice,tool-call,length,reasoning-only --jobs 3",),
)
TABLES = {"boundaries": BOUNDARIES, "summaries": SUMMARIES, "scenarios": SCENARIOS}


def render(table: Table, audit: litmus.Audit) -> str:
    rows: dict[tuple[str, ...], dict[str | None, str]] = {}
    for path in audit.cassettes:
        if row := table.row(path):
            rows.setdefault(row, {}).setdefault(path.adapter, _cell(path))
    lines = [[*table.headings, *CLIENTS], ["---"] * (len(table.headings) + len(CLIENTS))]
    for row, cells in rows.items():
        lines.append([*row, *(cells.get(name, "unsupported") for name in CLIENTS)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(path: CassetteFinding) -> str:
    if path.verdict != "FAIL":
        return path.verdict or ""
    counts = Counter(field.lost_at for field in path.fields if field.lost_at)
    losses = ", ".join(f"{count} {lost_at}" for lost_at, count in counts.items())
    return f"**FAIL** {losses}".strip()


def record(table: Table, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    clients = f"--adapter {','.join(CLIENTS)} --repetitions 1 --timeout 400"
    for number, flags in enumerate(table.runs, 1):
        command = ["record", *f"{clients} {flags}".split(), "--output", f"{folder}/{number}"]
        subprocess.run([sys.executable, "-m", "litmus", *command], check=True)


def main(names: list[str]) -> None:
    if unknown := set(names) - set(TABLES):
        sys.exit(f"There is no table {unknown.pop()}. Choose from: {', '.join(TABLES)}.")
    if not shutil.which("rg"):
        sys.exit("opencode's skill tool needs ripgrep. Put rg on PATH.")
    for name in names or TABLES:
        table, folder = TABLES[name], ROOT / "build" / "matrix" / name
        record(table, folder)
        text = render(table, litmus.verify(folder))
        page = table.page.read_text("utf-8")
        table.page.write_text(table.in_its_page.sub(text, page), "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
