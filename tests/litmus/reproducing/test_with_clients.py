"""The real clients load a skeleton, and what they lose of it is told in the session's terms."""

import json
import random
from pathlib import Path

import pytest

import litmus as api
from support import every_byte, litmus, losses, verified
from support.canaries import CANARY, with_canaries
from support.session_files import WRITERS, claude_code, pi, save

pytestmark = pytest.mark.usefixtures("clients")

LOG = "HEAD-LOG\n" + "the worker is idle\n" * 300 + "END-LOG"
#: It is longer than pi's kept tail.
STORY = [("user", "Never push to main."), ("tool", "cat log", LOG), ("assistant", "It is read.")]
STORY += [("user", "Go on with it."), ("assistant", "The page was checked. " * 800)] * 6


def wide(*values):
    return pytest.param(*values, marks=pytest.mark.wide)


def test_a_cut_is_found_and_a_stranger_can_check_it():
    rows = pi([*STORY, ("compact", "Some work was done.")])
    rows[-1]["timestamp"] = "2026-06-01T00:00:00Z"
    before = save(rows).read_bytes()
    found = api.reproduce("session.jsonl", ["HEAD-LOG", "END-LOG"])
    assert [(each.lost_at, each.confirmed) for each in found.traces] == [(None, False), ("before-summary", True)]
    assert [(loss.line, loss.origin, loss.confirmed) for loss in found.losses] == [(4, "tool", True)]
    assert found.shares["tool"].shown == pytest.approx(2000 / len(LOG), abs=0.02)
    assert Path("session.jsonl").read_bytes() == before
    litmus("redact cassettes --output bug.zip")
    (path,) = verified("bug.zip")["cassettes"]
    assert set(losses(path).values()) == {"before-summary"}
    litmus("replay bug.zip")


def test_a_broken_chain_shrinks_to_two_records_that_can_be_recorded_again():
    rows = claude_code(STORY)
    for minute, row in enumerate(rows):
        row["timestamp"] = f"2026-01-02T03:{minute * 2:02}:00Z"
    rows[6]["parentUuid"] = "gone"
    found = json.loads(litmus("reproduce --shrink --json", save(rows)).stdout)
    assert found["losses"][0] == {
        "line": 1,
        "origin": "user",
        "lost_at": "at-resume",
        "confirmed": False,
        "doubt": "no-resume",
    }
    assert (found["shrunk"]["line"], found["shrunk"]["records"]) == (1, 2)
    litmus(
        "record --adapter claude-code --stand-in faithful --repetitions 1 --output again --scenario",
        Path(found["shrunk"]["run"]),
    )
    assert [losses(path) for path in verified("again")["cassettes"]] == [{"user1": "at-resume"}] * 2


def test_a_history_is_never_written_into_a_login():
    steps = '[[steps]]\ndo = "load"\nhistory = [{kind = "user", size = 40, facts = [[1, 0]]}]\n[[steps]]\ndo = "ask"'
    Path("s.toml").write_text(f'name = "s"\n[facts]\nuser1 = "{{token}}"\n{steps}')
    save(b"{}", "login/.codex/auth.json")
    done = litmus("record --adapter codex-cli --scenario s.toml --allow-live --client-home login", code=2)
    assert "fresh home" in done.said
    assert not Path("login/.codex/sessions").exists()


@pytest.mark.parametrize("client", ["claude-code", "codex-cli", wide("pi"), wide("opencode-cli"), wide("gemini-cli")])
def test_no_string_or_key_of_a_session_is_in_the_run(client):
    file = save(with_canaries(WRITERS[client](STORY), random.Random(7)))
    found = api.reproduce(file, CANARY)
    assert (found.client, found.records > len(STORY)) == (client, True)
    assert found.shares["user"].shown + found.shares["user"].kept >= 1
    assert CANARY.encode() not in every_byte("cassettes")


@pytest.mark.wide
@pytest.mark.parametrize("client", ["claude-code", "codex-cli", "copilot-cli", "gemini-cli", "opencode-cli", "pi"])
def test_each_client_loads_another_ones_session_and_replays_it(client):
    found = api.reproduce(save(pi(STORY)), "END-LOG", adapter=client)
    cuts = client in ("opencode-cli", "pi")
    assert (found.verdict, found.traces[0].lost_at) == (("FAIL", "before-summary") if cuts else ("PASS", None))
    litmus("replay cassettes")


@pytest.mark.wide
def test_a_history_that_the_client_keeps_whole_is_no_error():
    found = api.reproduce(save(pi(STORY[:3])))
    assert (found.verdict, found.losses, found.shares["tool"].kept) == ("INCONCLUSIVE", (), 1)


@pytest.mark.wide
@pytest.mark.parametrize("name, verdict", [("claude-code-a", "PASS"), ("claude-code-b", "PASS"), ("pi", "FAIL")])
def test_real_sessions(shared, name, verdict):
    found = api.reproduce(shared / "sessions" / f"{name}.jsonl")
    assert found.verdict == verdict
    assert not any(loss.confirmed for loss in found.losses)  # that pi did not cut output yet
