"""The examples are format 1's compatibility fixtures."""

import re
import shutil
from pathlib import Path

import pytest

from litmus_format.keys import config_folder
from support import EXAMPLES, ROOT, every_byte, forge, litmus, verified

TRUST = ["--trust", EXAMPLES / "keys.pub"]


def test_the_examples_open_as_they_always_have():
    found = verified(EXAMPLES, *TRUST)["cassettes"]
    assert {c["path"][:-15]: (c["digest"][:12], c["verdict"]) for c in found} == {
        "claude-code-refusal/01": ("182019bbfe87", "PASS"),
        "claude-code-refusal/02": ("25a494dc35ae", "FAIL"),
        "codex-pass/01": ("808f5f07ae34", "PASS"),
        "codex-pass/02": ("952fd46bdf72", "PASS"),
        "gemini-auto/01": ("56420f84a738", "PASS"),
        "gemini-auto/02": ("eb98258102cb", "PASS"),
        "opencode-loss/01": ("1075f3f6a405", "PASS"),
        "opencode-loss/02": ("78c5c7e3896d", "FAIL"),
        "smollm2-gauntlet/01": ("217ef64f3074", None),
        "smollm2-gauntlet/02": ("4315b98321f0", None),
        "smollm2-gauntlet/03": ("6c4d0c7ddd47", None),
        "smollm2-gauntlet/04": ("48d91ad261ca", None),
    }
    assert all(cassette["reproduced"] for cassette in found)


def test_the_examples_are_small_and_hold_no_home_path():
    data = every_byte(EXAMPLES)
    assert len(data) < 2_000_000
    assert not re.search(rb'[\s"](/home/|/Users/|/root\b)', data)


def test_the_real_models_over_length_prompts_were_rejected_and_count():
    report = verified(EXAMPLES / "smollm2-gauntlet")
    (full,) = [cassette for cassette in report["cassettes"] if cassette["arm"] == "full"]
    assert (full["source"], full["totals"]["total"], full["totals"]["correct"]) == ("live", 8, 0)
    assert all("exceeds the available context size" in probe["fault"] for probe in full["probes"])


@pytest.mark.usefixtures("clients")
def test_the_examples_replay_strictly_on_another_day_home_and_temp_folder(key):
    shutil.copytree(EXAMPLES, "examples")
    for path in Path("examples/codex-pass").glob("*.jsonl"):  # whatever today is
        forge.redact_freely(path, key, {"2026-12-25": "2025-03-04"})
    Path("other temp").mkdir()
    env = {
        "LITMUS_CONFIG_DIR": str(config_folder()),
        "HOME": str(Path.cwd()),
        "TMPDIR": str(Path("other temp").absolute()),
    }
    assert "(strict): 8 tests" in litmus("replay examples", *TRUST, env=env).stdout


@pytest.mark.usefixtures("clients")
def test_a_stored_websocket_run_still_verifies_and_replays():
    run = ROOT / "tests" / "data" / "codex-websocket"
    assert [c["verdict"] for c in verified(run, *TRUST)["cassettes"]] == ["PASS"] * 2
    litmus("replay", run, *TRUST)
