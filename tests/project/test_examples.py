"""The examples are of this release, and those of the first still replay."""

import re
import shutil
from pathlib import Path

import pytest

from litmus_format.keys import config_folder
from litmus_verifier.rules import SCORING
from support import EXAMPLES, OLD_EXAMPLES, ROOT, every_byte, forge, litmus, verified

OLD_TRUST = ["--trust", OLD_EXAMPLES / "keys.pub"]


def test_the_examples_were_sealed_under_todays_rules_and_show_what_their_readme_says():
    found = verified(EXAMPLES, "--trust", EXAMPLES / "keys.pub")["cassettes"]
    assert {(each["scoring"], each["claim"], each["integrity"]) for each in found} == {
        (SCORING, "confirmed", "redacted")
    }
    assert {
        each["path"].split("/")[0]: (each["source"], each["verdict"]) for each in found if each["boundary"] != "none"
    } == {
        "claude-code-refusal": ("stand-in", "FAIL"),
        "codex-pass": ("stand-in", "PASS"),
        "gemini-auto": ("stand-in", "PASS"),
        "opencode-loss": ("stand-in", "FAIL"),
        "smollm2-pi": ("live", "PASS"),
    }


def test_the_examples_are_small_and_hold_no_home_path():
    data = every_byte(EXAMPLES)
    assert len(data) < 2_000_000
    assert not re.search(rb'[\s"](/home/|/Users/|/root\b)', data)


def test_the_real_models_over_length_prompts_were_rejected_and_count():
    report = verified(OLD_EXAMPLES / "smollm2-gauntlet")
    (full,) = [cassette for cassette in report["cassettes"] if cassette["arm"] == "full"]
    assert (full["source"], full["totals"]["total"], full["totals"]["correct"]) == ("live", 8, 0)
    assert all("exceeds the available context size" in probe["fault"] for probe in full["probes"])


@pytest.mark.usefixtures("clients")
def test_the_old_examples_replay_strictly_on_another_day_home_and_temp_folder(key):
    shutil.copytree(OLD_EXAMPLES, "examples")
    for path in Path("examples/codex-pass").glob("*.jsonl"):  # whatever today is
        forge.redact_freely(path, key, {"2026-12-25": "2025-03-04"})
    Path("other temp").mkdir()
    env = {
        "LITMUS_CONFIG_DIR": str(config_folder()),
        "HOME": str(Path.cwd()),
        "TMPDIR": str(Path("other temp").absolute()),
    }
    assert "(strict): 8 tests" in litmus("replay examples", *OLD_TRUST, env=env).stdout


@pytest.mark.usefixtures("clients")
def test_a_stored_websocket_run_still_verifies_and_replays():
    run = ROOT / "tests" / "data" / "codex-websocket"
    assert [c["verdict"] for c in verified(run, *OLD_TRUST)["cassettes"]] == ["PASS"] * 2
    litmus("replay", run, *OLD_TRUST)
