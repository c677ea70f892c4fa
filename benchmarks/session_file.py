"""`litmus explain` on a large session file, held against `json.loads` of its lines.

python -m benchmarks.session_file

The file has the shape of a long Claude Code session: 40 MB, in which a tool's result is written
twice, most rows only report progress, and the context is compacted every 200 tool calls.
"""

import json
import random
import sys
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import BIN, Sample, medians, process

MEGABYTES = 40

_CALLS_PER_COMPACTION = 200
_CALLS_PER_PROMPT = 10
_PROGRESS_ROWS = 6
_RESULT_CHARACTERS = 3000
_LOADS = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"


class _Session:
    def __init__(self) -> None:
        self._draw = random.Random(12)
        self._parent: str | None = None
        files = sorted(Path(json.__file__).parents[1].glob("*.py"))
        self._code = "".join(file.read_text("utf-8") for file in files)
        self._words = [word for word in self._code[:500_000].split() if word.isalpha()]

    def rows(self) -> Iterator[str]:
        number = 0
        while number := number + 1:
            if number % _CALLS_PER_PROMPT == 1:
                prompt = f"{self._prose(3)} Never {self._prose(1)}"
                yield self._row("user", message={"role": "user", "content": prompt})
            yield from self._call(number)
            if number % _CALLS_PER_COMPACTION == 0:
                facts = {"trigger": "auto", "preTokens": 170_000}
                yield self._row("system", subtype="compact_boundary", compactMetadata=facts)
                summary = {"role": "user", "content": self._prose(150)}
                yield self._row("user", message=summary, isCompactSummary=True)

    def _call(self, number: int) -> Iterator[str]:
        use = f"toolu_{number:024}"
        name, arguments = "Bash", {"command": f"grep -rn {self._draw.choice(self._words)} src"}
        if number % 2:
            name, arguments = "Read", {"file_path": f"/project/src/module_{number}.py"}
        usage = {"input_tokens": 20_000 + number % _CALLS_PER_COMPACTION * 750, "output_tokens": 90}
        call = {"type": "tool_use", "id": use, "name": name, "input": arguments}
        for block in ({"type": "text", "text": self._prose(2)}, call):
            answer = {"role": "assistant", "content": [block], "usage": usage}
            yield self._row("assistant", message=answer)
        for _ in range(_PROGRESS_ROWS):
            yield self._row("progress", data={"type": "hook_progress", "output": self._prose(2)})
        start = self._draw.randrange(len(self._code) - _RESULT_CHARACTERS)
        text = self._code[start : start + _RESULT_CHARACTERS]
        content = [{"type": "tool_result", "tool_use_id": use, "content": text}]
        result = {"role": "user", "content": content}
        yield self._row("user", message=result, toolUseResult={"stdout": text})

    def _prose(self, sentences: int) -> str:
        drawn = (self._draw.choices(self._words, k=12) for _ in range(sentences))
        return " ".join(f"{' '.join(words)}." for words in drawn)

    def _row(self, kind: str, **members: object) -> str:
        own = str(uuid.UUID(int=self._draw.getrandbits(128)))
        row = {"parentUuid": self._parent, "isSidechain": False, "cwd": "/project", "type": kind}
        row |= {"sessionId": "benchmark", "uuid": own, "timestamp": "2026-01-01T00:00:00.000Z"}
        self._parent = own
        return json.dumps(row | members, separators=(",", ":"), ensure_ascii=False) + "\n"


def write(path: Path, megabytes: int = MEGABYTES) -> None:
    with path.open("wb") as file:
        for row in _Session().rows():
            file.write(row.encode())
            if file.tell() >= megabytes * 10**6:
                return


def measure(scratch: Path) -> list[Sample]:
    """Two whole processes: litmus, and a loop over `json.loads`."""
    path = scratch / "session.jsonl"
    write(path)
    return medians(
        lambda: process(BIN / "litmus", "explain", path),
        lambda: process(sys.executable, "-c", _LOADS, path),
    )


def measure_reproducing(scratch: Path) -> Sample:
    """Of 3 MB, up to its last compaction. The CPU time takes in the client's."""
    path = scratch / "short-session.jsonl"
    write(path, 3)
    command = BIN / "litmus", "reproduce", path, "--output", scratch / "reproduced"
    return medians(lambda: process(*command))[0]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        ours, loads = measure(Path(folder))
    print(
        f"explain {ours.cpu:.2f} CPU s, {ours.megabytes:.0f} MB; json.loads {loads.cpu:.2f} CPU s"
    )
