"""python -m benchmarks.secrets.measure [own|fresh] [--seed N] [--misses] [--peers FOLDER]

A secret is removed when no 8 characters of it are left. A harmless value is touched unless it is
left whole. The peers only detect, so they are credited with each value that a finding overlaps.
FOLDER holds `detect-secrets` and `kingfisher`. Both run with validation and update checks off.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import litmus
from benchmarks.redaction import write_tool_result
from benchmarks.secrets.cases import Case
from litmus.sharing import copying
from litmus_format.keys import SigningKey
from litmus_format.limits import DEFAULT_LIMITS
from litmus_redaction.scanner import RedactionOptions

_PIECE = 8
KINGFISHER = ("scan", "--no-validate", "--no-update-check", "--no-dedup", "--format", "jsonl")


def by_litmus(cases: Sequence[Case], folder: Path) -> list[bool]:
    """Whether each secret was removed, or each harmless value touched, as a tool's result.

    Each case has a cassette of its own, so that none profits from a value found in another.
    """
    key = SigningKey()
    (folder / "made").mkdir()
    for number, case in enumerate(cases):
        write_tool_result(folder / "made" / f"{number}.cassette.jsonl", case.text, key)
    copying.redact(folder / "made", folder / "copy", RedactionOptions(), key, DEFAULT_LIMITS)
    hits = []
    for number, (_, _, value, is_secret) in enumerate(cases):
        copy = litmus.open(folder / "copy" / f"{number}.cassette.jsonl")
        left = json.loads(copy.exchanges[0].request_body)["messages"][0]["content"]
        hits.append(_is_gone(value, left) if is_secret else value not in left)
    return hits


def _is_gone(value: str, left: str) -> bool:
    starts = range(max(len(value) - _PIECE, 0) + 1)
    return not any(value[start : start + _PIECE] in left for start in starts)


def by_detect_secrets(cases: Sequence[Case], files: Path, tools: Path) -> list[bool]:
    """It names only a line. A private key is reported on its first, and counts for all of them."""
    command = [str(tools / "detect-secrets"), "scan", "--all-files", "--no-verify", "."]
    results = json.loads(subprocess.check_output(command, cwd=files))["results"]
    hits = []
    for number, (_, text, value, _) in enumerate(cases):
        line = text.count("\n", 0, text.index(value)) + 1
        findings = results.get(f"{number}.txt", [])
        hits.append(any(f["line_number"] == line or f["type"] == "Private Key" for f in findings))
    return hits


def by_kingfisher(cases: Sequence[Case], files: Path, tools: Path) -> list[bool]:
    done = subprocess.run([tools / "kingfisher", *KINGFISHER, files], capture_output=True)
    hits = [False] * len(cases)
    for line in done.stdout.splitlines():
        if finding := json.loads(line).get("finding"):
            number, snippet = int(Path(finding["path"]).stem), finding["snippet"]
            value = cases[number].value
            hits[number] |= snippet in value or not _is_gone(value, snippet)
    if not any(hits):
        raise SystemExit(f"Kingfisher reported nothing:\n{done.stderr.decode()}")
    return hits


def shares(cases: Sequence[Case], hits: Sequence[bool], of_secrets: bool) -> tuple[int, int]:
    own = [hit for case, hit in zip(cases, hits, strict=True) if case.is_secret == of_secrets]
    return sum(own), len(own)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("corpus", nargs="?", default="own")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--misses", action="store_true")
    parser.add_argument("--peers", type=Path)
    asked = parser.parse_args()
    cases = import_module(f"benchmarks.secrets.{asked.corpus}").cases(asked.seed)
    with tempfile.TemporaryDirectory() as scratch:
        results = {"litmus": by_litmus(cases, Path(scratch))}
        if asked.peers:
            files = Path(scratch, "files")
            files.mkdir()
            for number, case in enumerate(cases):
                (files / f"{number}.txt").write_text(case.text + "\n", "utf-8")
            results["detect-secrets"] = by_detect_secrets(cases, files, asked.peers.resolve())
            results["Kingfisher"] = by_kingfisher(cases, files, asked.peers.resolve())
    for (family, text, _, is_secret), hit in zip(cases, results["litmus"], strict=True):
        if asked.misses and hit != is_secret:
            print("left   " if is_secret else "touched", family, repr(text))
    for tool, hits in results.items():
        found, secrets = shares(cases, hits, of_secrets=True)
        touched, harmless = shares(cases, hits, of_secrets=False)
        print(
            f"{tool}: {found} of {secrets} secrets ({found / secrets:.1%}), "
            f"{touched} of {harmless} look-alikes ({touched / harmless:.1%})"
        )


if __name__ == "__main__":
    main()
