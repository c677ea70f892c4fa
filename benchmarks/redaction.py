"""What `redact` costs on a table of ids, in CPU seconds.

python -m benchmarks.redaction
"""

import json
import os
import random
import shutil
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.timing import BIN, Sample, medians, process
from litmus.recording.runs import seal
from litmus_format.events import Slot
from litmus_format.keys import SigningKey
from litmus_format.recorder import Recorder


def redact(cassette: Path) -> Sample:
    copy = cassette.with_name("copy")
    sample = process(BIN / "litmus", "redact", cassette, "--output", copy)
    shutil.rmtree(copy)
    return sample


def write_table(path: Path, rows: int) -> Path:
    """One tool result in which every row has an id and a name of its own."""
    draw = random.Random(rows)
    table = [{"user_id": draw.randbytes(16).hex(), "username": f"name{n}x"} for n in range(rows)]
    write_tool_result(path, json.dumps(table), SigningKey())
    return path


def write_tool_result(path: Path, text: str, key: SigningKey) -> None:
    """A sealed cassette whose one request holds `text`."""
    body = json.dumps({"messages": [{"role": "tool", "content": text}]}).encode()
    with closing(Recorder(path, Slot(1, "command"), "live")) as recorder:
        recorder.request("POST", "/v1/chat/completions", [], body, to_model=True).end()
        seal(recorder, key)


def main() -> None:
    sizes = (1000, 16000)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = os.environ["LITMUS_CONFIG_DIR"] = scratch
        tables = [write_table(Path(scratch, f"{rows}.cassette.jsonl"), rows) for rows in sizes]
        samples = medians(*(partial(redact, table) for table in tables))
    print("| Rows of ids | CPU | Peak |\n|---|---|---|")
    for rows, sample in zip(sizes, samples, strict=True):
        print(f"| {rows:,} | {sample.cpu:.1f} s | {sample.megabytes:.0f} MB |")


if __name__ == "__main__":
    main()
