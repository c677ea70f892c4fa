"""What `redact` costs on a day-long session and on a table of ids, in CPU seconds.

python -m benchmarks.redaction [TURNS]

Kingfisher scans the same stored bytes, with validation and update checks off, if it is installed.
"""

import json
import os
import random
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks import long_session
from benchmarks.secrets.measure import KINGFISHER
from benchmarks.timing import BIN, Sample, medians, process
from litmus.recording.runs import seal
from litmus_format.events import Slot
from litmus_format.keys import SigningKey
from litmus_format.recorder import Recorder

#: Kingfisher exits with 200 when it has findings.
_ANY_EXIT = (
    "/bin/sh",
    "-c",
    '"$@" > /dev/null; status=$?; test $status = 0 -o $status = 200',
    "sh",
)


def redact(cassette: Path) -> Sample:
    copy = cassette.with_name("copy")
    sample = process(BIN / "litmus", "redact", cassette, "--output", copy)
    shutil.rmtree(copy)
    return sample


def write_table(path: Path, rows: int) -> Path:
    """One tool result in which every row has an id and a name of its own."""
    draw = random.Random(rows)
    table = [{"user_id": draw.randbytes(16).hex(), "username": f"name{n}x"} for n in range(rows)]
    body = json.dumps({"messages": [{"role": "tool", "content": json.dumps(table)}]}).encode()
    with closing(Recorder(path, Slot(1, "command"), "live")) as recorder:
        recorder.request("POST", "/v1/chat/completions", [], body, to_model=True).end()
        seal(recorder, SigningKey())
    return path


def main(turns: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = os.environ["LITMUS_CONFIG_DIR"] = scratch
        session = Path(scratch, "long.cassette.jsonl")
        long_session.write(session, turns)
        small, large = (write_table(Path(scratch, f"{n}.cassette.jsonl"), n) for n in (1000, 16000))
        measures = {
            "`verify`": lambda: process(BIN / "litmus", "verify", session),
            "`redact`": lambda: redact(session),
            "`redact`, 1,000 rows of ids": lambda: redact(small),
            "`redact`, 16,000 rows of ids": lambda: redact(large),
        }
        if peer := shutil.which("kingfisher", path=f"{BIN}{os.pathsep}{os.environ['PATH']}"):
            measures["Kingfisher's scan"] = lambda: process(*_ANY_EXIT, peer, *KINGFISHER, session)
        samples = medians(*measures.values())
    print("| Measure | CPU | Times `verify`'s | Peak |\n|---|---|---|---|")
    for name, sample in zip(measures, samples, strict=True):
        ratio = "" if "rows" in name else f"{sample.cpu / samples[0].cpu:.1f}"
        print(f"| {name} | {sample.cpu:.1f} s | {ratio} | {sample.megabytes:.0f} MB |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else long_session.TURNS)
