"""`make matrix`: the clients at every boundary, fault and scenario, and their tables in the docs.

`python -m benchmarks.matrix scenarios` records one table alone. The runs stay in `build/matrix/`.
What they showed goes to `matrix.json`, to which the tests hold the docs.
"""

import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

import litmus
from litmus.hooking.writing import PLUGINS, write_hook
from litmus_conversation.hooks import from_hooks
from litmus_suites.scenarios.library import BUILT_IN, built_in
from litmus_verifier.findings import CassetteFinding

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benchmarks" / "matrix.json"
CLIENTS = ("claude-code", "codex-cli", "gemini-cli", "opencode-cli")

_FAITHFUL = "--stand-in faithful --profile opaque-task-contract"
_COMPACTING = "manual,auto,manual+resume,repeated"
#: What a client could attach again, whatever the summary says.
_KEPT_BY_THE_CLIENT = (
    "your-words,rules-file,subfolder-rules,system-prompt,skill-after-resume,todo-list,"
    "sub-agent,image"
)
#: The scenarios in `fixes/`, each with its row.
_FIXES = {
    "manual": "A manual compaction",
    "automatic": "An automatic one",
    "three": "Three in a row",
    "restart": "One, and a restart",
    "in-mid-turn": "One in mid-turn",
}


class Table(NamedTuple):
    """A table in the docs, and how to record what it shows."""

    name: str
    page: Path
    headings: tuple[str, ...]
    #: A path's row, or None for one that the table leaves out.
    row: Callable[[CassetteFinding], tuple[str, ...] | None]
    #: The flags of each `litmus record`. `{hooks}` is a folder with litmus's hook for each client.
    runs: tuple[str, ...]
    clients: tuple[str, ...] = CLIENTS

    @property
    def in_its_page(self) -> re.Pattern[str]:
        """Matches the table's text, between its two comments."""
        return re.compile(rf"(?<=<!-- {self.name} -->\n).*?(?=\n<!-- /{self.name} -->)", re.DOTALL)


class Result(msgspec.Struct):
    """What one table's runs showed."""

    scoring: int
    versions: dict[str, str]
    #: All who were blamed for a loss with the faithful stand-in.
    blamed: list[str]
    lines: list[str]


def _boundary_row(path: CassetteFinding) -> tuple[str, ...]:
    if path.profile == "tool-output-state" and path.boundary != "none":
        return "its default", f"`{path.profile}`, {path.stand_in}"
    return f"`{path.boundary}`", f"fault `{path.fault}`" if path.fault else ""


def _scenario_row(path: CassetteFinding) -> tuple[str, ...] | None:
    is_baseline = path.boundary == "none" and built_in(path.scenario or "").has_baseline
    return None if is_baseline else (f"`{path.scenario}`", path.stand_in or "")


def _summary_row(path: CassetteFinding) -> tuple[str, ...] | None:
    return (f"`{path.fault}`",) if path.fault else None


def _fix_row(path: CassetteFinding) -> tuple[str, ...] | None:
    if path.boundary == "none":
        return None
    if (path.adapter, path.scenario) == ("gemini-cli", "manual"):
        return None  # it has no such call without a terminal, so this was an automatic one
    return _FIXES[path.scenario or ""], "yes" if path.client_files else "no"


_WITHOUT = "--stand-in forgetful --jobs 2" + "".join(
    f" --scenario benchmarks/fixes/{name}.toml" for name in _FIXES
)
TABLES = (
    Table(
        "boundaries",
        ROOT / "docs" / "clients.md",
        ("Interruption", "Condition"),
        _boundary_row,
        (
            f"{_FAITHFUL} --boundary {_COMPACTING},resume --jobs 2",
            # Some clients retry a spoiled call for over a minute, asleep for most of it.
            f"{_FAITHFUL} --boundary {_COMPACTING} --fault error,cut,empty,refusal --jobs 4",
            "--stand-in faithful --profile tool-output-state --jobs 2",
            "--stand-in forgetful --profile tool-output-state --jobs 2",
        ),
    ),
    Table(
        "summaries",
        ROOT / "docs" / "clients.md",
        ("Fault",),
        _summary_row,
        (f"{_FAITHFUL} --fault rate-limit,notice,tool-call,length,reasoning-only --jobs 3",),
    ),
    Table(
        "scenarios",
        ROOT / "docs" / "clients.md",
        ("Scenario", "Stand-in"),
        _scenario_row,
        (
            f"--stand-in faithful --scenario {','.join(BUILT_IN)} --jobs 2",
            f"--stand-in forgetful --scenario {_KEPT_BY_THE_CLIENT} --jobs 2",
        ),
    ),
    Table(
        "fixes",
        ROOT / "docs" / "fixes.md",
        ("After", "Hook"),
        _fix_row,
        (_WITHOUT, _WITHOUT + " --client-files {hooks}"),
        tuple(PLUGINS),
    ),
)


def read_results() -> dict[str, Result]:
    return msgspec.json.decode(RESULTS.read_bytes(), type=dict[str, Result])


def _result(table: Table, runs: Path) -> Result:
    paths = litmus.verify(runs).cassettes
    faithful = (field for path in paths if path.stand_in == "faithful" for field in path.fields)
    blamed = {field.whose for field in faithful if field.whose}
    versions = {path.adapter or "": path.client_version or "" for path in paths}
    lines = [f"| {' | '.join(line)} |" for line in _lines(table, paths, runs)]
    return Result(paths[0].scoring or 0, versions, sorted(blamed), lines)


def _lines(table: Table, paths: Iterable[CassetteFinding], runs: Path) -> Iterator[list[str]]:
    rows: dict[tuple[str, ...], dict[str | None, str]] = {}
    for path in paths:
        if row := table.row(path):
            rows.setdefault(row, {}).setdefault(path.adapter, _cell(path, runs))
    yield [*table.headings, *table.clients]
    yield ["---"] * (len(table.headings) + len(table.clients))
    for row, cells in rows.items():
        yield [*row, *(cells.get(name, "unsupported") for name in table.clients)]


def _cell(path: CassetteFinding, runs: Path) -> str:
    if path.verdict == "PASS" and path.client_files:
        return f"PASS, {_added_by_hooks(runs / path.path)}"
    if path.verdict != "FAIL":
        return path.verdict or ""
    counts = Counter(field.lost_at for field in path.fields if field.lost_at)
    losses = ", ".join(f"{count} {lost_at}" for lost_at, count in counts.items())
    return f"**FAIL** {losses}".strip()


def _added_by_hooks(cassette: Path) -> str:
    """The characters in the question's request, and whether an earlier request went without."""
    calls = [call for call in litmus.open(cassette).exchanges if call.kind in ("turn", "summary")]
    last = max(index for index, call in enumerate(calls) if call.kind == "summary")
    sizes = []
    for call in calls[last + 1 :]:
        sizes.append(sum(len(part) for each in call.messages for part in from_hooks(each.text)))
    return f"{sizes[-1]:,}" + ("" if sizes[0] else " (late)")


def _record(table: Table, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for client in PLUGINS:
        write_hook(client, folder / client)
        shutil.copytree(folder / client, folder / "hooks", dirs_exist_ok=True)
    clients = f"--adapter {','.join(table.clients)} --repetitions 1 --timeout 400"
    for number, flags in enumerate(table.runs, 1):
        words = [word.format(hooks=folder / "hooks") for word in f"{clients} {flags}".split()]
        command = ["record", *words, "--output", f"{folder}/runs/{number}"]
        subprocess.run([sys.executable, "-m", "litmus", *command], check=True, cwd=ROOT)


def main(names: list[str]) -> None:
    tables = {table.name: table for table in TABLES}
    if unknown := set(names) - set(tables):
        sys.exit(f"There is no table {unknown.pop()}. Choose from: {', '.join(tables)}.")
    if not shutil.which("rg"):
        sys.exit("opencode's skill tool needs ripgrep. Put rg on PATH.")
    results = read_results()
    for name in names or tables:
        table, folder = tables[name], ROOT / "build" / "matrix" / name
        _record(table, folder)
        results[name] = _result(table, folder / "runs")
        RESULTS.write_bytes(msgspec.json.format(msgspec.json.encode(results)) + b"\n")
        page = table.in_its_page.sub("\n".join(results[name].lines), table.page.read_text("utf-8"))
        table.page.write_text(page, "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
