"""`make matrix`: every client, boundary and fault with the stand-in, and their table."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import litmus
from litmus_adapters.clients.installed import client_names
from litmus_verifier.findings import CassetteFinding

ROOT = Path(__file__).parents[1]
BUNDLE = ROOT / "build" / "matrix.zip"
PAGE = ROOT / "docs" / "clients.md"
TABLE = re.compile(r"(?<=<!-- matrix -->\n).*?(?=\n<!-- /matrix -->)", re.DOTALL)
#: The clients' own long texts are not ours to publish, and no verdict rests on them.
TOOL_DESCRIPTIONS = r'(?<="description":")(?:[^"\\]|\\.){120,}+(?=")'

_FAITHFUL = "--stand-in faithful --profile opaque-task-contract"
_COMPACTING = "manual,auto,manual+resume,repeated"
_RUNS = {
    "1-boundaries": f"{_FAITHFUL} --boundary {_COMPACTING},resume --jobs 2",
    # Some clients retry a spoiled call for over a minute, asleep for most of it.
    "2-faults": f"{_FAITHFUL} --boundary {_COMPACTING} --fault error,cut,empty,refusal --jobs 4",
    "3-tool-output": "--stand-in faithful --profile tool-output-state --jobs 2",
    "4-forgetful": "--stand-in forgetful --profile tool-output-state --jobs 2",
}


def table(audit: litmus.Audit) -> str:
    adapters = list(dict.fromkeys(path.adapter or "" for path in audit.cassettes))
    rows: dict[tuple[str, ...], dict[str | None, str]] = {}
    for path in audit.cassettes:
        rows.setdefault(tuple(_row(path)), {}).setdefault(path.adapter, _cell(path))
    lines = [["Boundary", "Condition", *adapters], ["---"] * (2 + len(adapters))]
    lines += [
        [*row, *(cells.get(name, "unsupported") for name in adapters)]
        for row, cells in rows.items()
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _row(path: CassetteFinding) -> Iterator[str]:
    if path.profile == "tool-output-state" and path.boundary != "none":
        yield from ("its default", f"`{path.profile}`, {path.stand_in}")
    else:
        yield from (f"`{path.boundary}`", f"fault `{path.fault}`" if path.fault else "")


def _cell(path: CassetteFinding) -> str:
    places = [field.lost_at for field in path.fields if field.lost_at]
    losses = ", ".join(f"{places.count(place)} {place}" for place in dict.fromkeys(places))
    return f"**FAIL** {losses}" if path.verdict == "FAIL" else path.verdict or ""


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name, flags in _RUNS.items():
            clients = f"--adapter {','.join(client_names())} --repetitions 1 --timeout 400"
            command = ["record", *f"{clients} {flags}".split(), "--output", f"{scratch}/{name}"]
            subprocess.run([sys.executable, "-m", "litmus", *command], check=True)
        BUNDLE.unlink(missing_ok=True)
        patterns = [TOOL_DESCRIPTIONS]
        litmus.redact(scratch, BUNDLE, secrets=[str(ROOT)], patterns=patterns, withhold=["system"])
    PAGE.write_text(TABLE.sub(table(litmus.verify(BUNDLE)), PAGE.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
