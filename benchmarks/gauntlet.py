"""The gauntlet's figures: the hard seeds, real clients, LoCoMo, and a file of LongMemEval's size.

Usage: python -m benchmarks.gauntlet [LOCOMO_FILE]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random
from typing import Any

_HISTORIES, _SESSIONS, _TURNS, _WORDS_IN_A_TURN = 500, 50, 10, 152
_CLIENTS = ("claude-code", "codex-cli", "copilot-cli", "gemini-cli", "opencode-cli", "pi")


def main(locomo: Path | None) -> None:
    with tempfile.TemporaryDirectory(prefix="litmus-") as scratch:
        folder = Path(scratch)
        seeds = [f"--seed={seed}" for seed in range(1, 11)]
        controls = ["oracle", "bm25:k=20", "bm25:k=5", "search", "tail", "random", "none"]
        measure("Ten hard seeds", folder / "hard", controls, "--difficulty=hard", *seeds)
        for client in _CLIENTS:
            arm = f"client:adapter={client}"
            measure("4,015 messages", folder / client, [arm], "--filler-per-gap=400")
        arms = [*(f"client:adapter={client}" for client in _CLIENTS), "bm25", "summary", "tail"]
        flags = "--difficulty=hard", "--seed=3", "--tool-output-chars=6000"
        measure("Facts in tool output", folder / "tools", arms, *flags)
        if locomo:
            for arm in ("bm25:k=10", "oracle", "none", "full"):
                measure("LoCoMo", folder / arm, [arm], f"--dataset={locomo}")
        made_up = folder / "made-up.json"
        write_longmemeval(made_up)
        title = f"A made-up LongMemEval of {made_up.stat().st_size / 1e6:.0f} MB"
        measure(title, folder / "long", ["bm25:k=10"], f"--dataset={made_up}")


def measure(title: str, output: Path, arms: list[str], *flags: str) -> None:
    recording = ["gauntlet", "run", "--stand-in=faithful", f"--output={output}", *flags]
    _, recorded = litmus(output, *recording, "--arms", *arms)
    printed, verified = litmus(output, "verify", "--json", "--jobs=1", str(output))
    size = sum(file.stat().st_size for file in output.rglob("*.jsonl"))
    print(f"{title}: recorded in {recorded}, verified in {verified}, {size / 1e6:.0f} MB on disk")
    for name, arm in json.loads(printed)["runs"][0]["arms"].items():
        right = "grounded" if arm["can_cite"] else "correct"
        score = f"{arm[right]}/{arm['scored']} {right}" if arm["scored"] else "not scored"
        recall, shown = arm["evidence_recall"], arm["shown_chars"]
        cost = f"{shown:,} characters shown, {arm['prompt_tokens']:,} tokens in"
        print(f"  {name}: {score}, recall {recall}, {cost}", flush=True)


def litmus(output: Path, *arguments: str) -> tuple[bytes, str]:
    """What the command printed, and what it took."""
    command = [sys.executable, "-m", "litmus", *arguments]
    environment = os.environ | {"LITMUS_CONFIG_DIR": str(output.parent / "config")}
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(command, stdout=out, stderr=errors, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        out.seek(0)
        errors.seek(0)
        if status:
            sys.exit(errors.read().decode())
        seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
        return out.read(), f"{seconds:.1f} CPU s and {megabytes:.0f} MB"


def write_longmemeval(path: Path) -> None:
    """500 histories of 500 kB. Every turn has an emoji, the worst case for Python's strings."""
    random = Random(1)
    words = ["".join(random.choices("aeioubdgklmnprst", k=5 + n % 2)) for n in range(20_000)]
    with path.open("w", encoding="utf-8") as file:
        for number in range(_HISTORIES):
            file.write("," if number else "[")
            file.write(json.dumps(_instance(number, random, words), ensure_ascii=False))
        file.write("]")


def _instance(number: int, random: Random, words: list[str]) -> dict[str, Any]:
    def turn(index: int) -> dict[str, Any]:
        text = " ".join(random.choices(words, k=_WORDS_IN_A_TURN))
        return {"role": "assistant" if index % 2 else "user", "content": f"{text} \N{CHICKEN}"}

    sessions = [[turn(index) for index in range(_TURNS)] for _ in range(_SESSIONS)]
    answering = random.randrange(_SESSIONS)
    sessions[answering][0] = {
        "role": "user",
        "content": f"I keep {number} hens.",
        "has_answer": True,
    }
    return {
        "question_id": f"q{number}",
        "question_type": "single-session-user",
        "question": "How many hens do I keep?",
        "answer": number,
        "question_date": "2023/06/01 (Thu) 10:00",
        "haystack_session_ids": [f"s{index}" for index in range(_SESSIONS)],
        "haystack_dates": ["2023/05/01 (Mon) 10:00"] * _SESSIONS,
        "haystack_sessions": sessions,
        "answer_session_ids": [f"s{answering}"],
    }


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
