"""Simulators of the other side, and ways to run litmus as a user does."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import forked

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared" / "data"
EXAMPLES = ROOT / "cassettes" / "examples"
CORPUS = ROOT / "cassettes" / "corpus"
#: In format 1, and with a real model's gauntlet.
OLD_EXAMPLES = CORPUS / "scoring-1" / "examples"
LITMUS = [sys.executable, "-m", "litmus"]
#: Registers the `toy` client and the `notebook` arm, as a third party's package would.
TOY_ENVIRONMENT = dict.fromkeys(["PYTHONPATH", "LITMUS_CLIENTS"], str(ROOT / "tests" / "support" / "plugin"))
FIELDS = ["intent", "sentinel", "completed_action", "artifact_sha256", "decision_status", "next_action"]


def need(condition, why):
    """Skip on a developer's machine. In CI nothing is skipped."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(why)


def litmus(*words, code=0, env=None, **options):
    """Run the command. A string is split at spaces; anything else is one argument."""
    arguments = [w for word in words for w in (word.split() if type(word) is str else [str(word)])]
    environment = os.environ | (env or {})
    if options or _is_read_at_start(environment):
        done = subprocess.run(
            [*LITMUS, *arguments], capture_output=True, text=True, env=environment, timeout=600, **options
        )
    else:
        done = forked.run(arguments, environment, timeout=600)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stdout + done.stderr
    done.said = " ".join((done.stdout + done.stderr).split())
    return done


def _is_read_at_start(environment):
    """Whether it holds something that only a new interpreter would notice."""
    customised = Path(environment.get("PYTHONPATH", ""), "sitecustomize.py").exists()
    return customised or "TZ" in environment or environment.get("LANG") != "C.UTF-8"


class Word(str):
    """One argument, spaces and all."""


def verified(path, *more, code=0):
    return json.loads(litmus("verify --json", Path(path), *more, code=code).stdout)


def only_run(folder="cassettes"):
    (run,) = Path(folder).glob("run-*")
    return run


def every_byte(folder):
    return b"\n".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())


def losses(cassette):
    return {field["name"]: field["lost_at"] for field in cassette["fields"] if not field["exact"]}


def script(source, name="program.py"):
    Path(name).write_text(source)
    return [Word(sys.executable), Word(name)]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
