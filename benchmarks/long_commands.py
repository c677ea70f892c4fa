"""What each command costs on a day-long session, in CPU seconds and peak memory.

python -m benchmarks.long_commands [TURNS [ROUNDS [MEASURE...]]]

Kingfisher scans the same stored bytes, with validation and update checks off, if it is installed.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import long_session, long_wire
from benchmarks.redaction import redact
from benchmarks.secrets.measure import KINGFISHER
from benchmarks.timing import BIN, REPEATS, Sample, medians, process

LITMUS = BIN / "litmus"
#: Kingfisher exits with 200 when it has findings.
_ANY_EXIT = (
    "/bin/sh",
    "-c",
    '"$@" > /dev/null; status=$?; test $status = 0 -o $status = 200',
    "sh",
)


def record(turns: int, output: Path) -> Sample:
    """With the client's own work, and the check that ends every recording."""
    with long_wire.mock() as url:
        flags = "--allow-live", "--base-url", f"{url}/v1", "--output", output
        client = sys.executable, "-m", "benchmarks.long_wire", turns, url
        return process(LITMUS, "record", *flags, "--", *client)


def measures_of(cassette: Path) -> dict[str, Callable[[], Sample]]:
    def command(name: str, *more: object) -> Callable[[], Sample]:
        return partial(process, LITMUS, name, cassette, *more)

    measures: dict[str, Callable[[], Sample]] = {
        "verify": command("verify"),
        "show": command("show"),
        "show --find": command("show", "--find", long_session.LOST),
        "explain": command("explain"),
        "diff": command("diff", cassette),
        "export --format har": command("export", "--format=har", "--output", os.devnull),
        "export --format vcr": command("export", "--format=vcr", "--output", os.devnull),
        "redact": partial(redact, cassette),
    }
    if peer := shutil.which("kingfisher", path=f"{BIN}{os.pathsep}{os.environ['PATH']}"):
        scan = *KINGFISHER, "--max-file-size=0", cassette  # or it skips a file over 256 MB
        measures["kingfisher scan"] = partial(process, *_ANY_EXIT, peer, *scan)
        measures["kingfisher scan"]()  # its first run is several times slower
    return measures


def main(turns: int, rounds: int, wanted: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = os.environ["LITMUS_CONFIG_DIR"] = scratch
        samples = {"record": record(turns, Path(scratch, "runs"))}
        (recorded,) = Path(scratch, "runs").rglob("*.cassette.jsonl")
        cassette = recorded.rename(Path(scratch, "long.cassette.jsonl"))
        print(f"{turns:,} turns, {cassette.stat().st_size / 1e6:.0f} MB stored\n", flush=True)
        measures = measures_of(cassette)
        if wanted:
            measures = {name: measures[name] for name in ("verify", *wanted)}
        samples |= zip(measures, medians(*measures.values(), repeats=rounds), strict=True)
    print("| Command | CPU | Times `verify`'s | Peak |\n|---|---|---|---|")
    for name, sample in samples.items():
        ratio = sample.cpu / samples["verify"].cpu
        print(f"| `{name}` | {sample.cpu:.1f} s | {ratio:.1f} | {sample.megabytes:.0f} MB |")


if __name__ == "__main__":
    main(
        int(sys.argv[1]) if sys.argv[1:] else long_session.TURNS,
        int(sys.argv[2]) if sys.argv[2:] else REPEATS,
        sys.argv[3:],
    )
