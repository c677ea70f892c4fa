"""Replaying and comparing a client's run."""

import json
from pathlib import Path

import pytest

from support import litmus, script

pytestmark = pytest.mark.usefixtures("toy")

TOY = "record --adapter toy --profile opaque-task-contract"


def test_a_strangers_run_is_replayed_only_by_consent_and_without_its_settings():
    stranger = {"LITMUS_CONFIG_DIR": "stranger"}
    litmus(TOY, "--repetitions 1 --stand-in faithful --client-config quirk=drop-summary", env=stranger)
    assert "Replay runs its tool calls" in litmus("replay cassettes", code=2).said
    assert "Not applied" in litmus("replay cassettes --allow-tools", code=1).said
    Path("keys").write_text(litmus("key", env=stranger).stdout)
    litmus("replay cassettes --trust keys")
    assert Path("stranger/id_ed25519").stat().st_mode & 0o777 == 0o600


def test_a_replay_whose_write_failed_does_not_look_successful():
    litmus(TOY, "--repetitions 1 --stand-in faithful")
    said = litmus("replay cassettes --match facts --client-config quirk=stray-byte", code=1).said
    assert "The artifact is missing, or its bytes differ" in said


def test_a_strict_replay_notices_a_pass_that_no_longer_passes():
    litmus(TOY, "--repetitions 1 --stand-in faithful")
    assert "now FAIL: task state was written" in litmus("replay cassettes --client-config quirk=notes", code=1).said


def test_diff_names_verdicts_facts_and_requests():
    for name, behaviour in (("a", "faithful"), ("same", "faithful"), ("b", "forgetful")):
        litmus(TOY, f"--repetitions 1 --seed 1 --stand-in {behaviour} --output {name}")
    assert "No difference in 2 cassettes" in litmus("diff a same").said
    baseline, path = json.loads(litmus("diff a b --json").stdout)["cassettes"]
    assert baseline["results"] == baseline["requests"] == []
    assert path["results"][:2] == ["verdict: PASS -> FAIL", "intent: summary -> lost in-summary"]
    brief = json.loads(litmus("diff a b --json --verdicts").stdout)["cassettes"][1]
    assert (brief["results"][1], brief["requests"]) == ("intent: kept -> lost in-summary", [])
    assert path["requests"][:2] == ["request 5:", "  messages[0](user).content:"]


def test_a_client_that_cannot_start_is_no_divergence():
    litmus(TOY, "--repetitions 1 --boundary none --stand-in faithful")
    said = litmus("replay cassettes --client-config quirk=die", code=2).said
    assert "did not start" in said
    assert "toy: out of cheese" in said


def test_a_replay_of_the_facts_says_when_a_recorded_loss_is_gone():
    litmus(TOY, "--repetitions 1 --stand-in faithful --client-config quirk=drop-summary")
    said = litmus("replay cassettes --match facts --client-config quirk=none").said
    assert "A recorded loss is gone. What was lost after-summary now reaches the last request: intent" in said


def test_a_command_borrows_a_clients_masks():
    program = script(
        "import httpx, os\n"
        "body = {'input': 'Hello', 'prompt_cache_key': os.urandom(8).hex()}\n"
        "httpx.post(os.environ['LITMUS_BASE_URL'] + '/responses', json=body)"
    )
    litmus("record --stand-in faithful --", *program)
    litmus("replay cassettes --", *program, code=1)
    litmus("replay cassettes --adapter codex-cli --", *program)
