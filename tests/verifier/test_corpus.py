"""Every stored run still verifies, and a change to its result is seen."""

import re
import zipfile

import pytest

from support import CORPUS, ROOT
from support.corpus import FIRST, RUNS, pinned, results

SECOND = CORPUS / "scoring-2"
THIRD = CORPUS / "scoring-3"

FIRST_COVERS = {
    "suite": "continuity gauntlet command",
    "verdict": "PASS FAIL INCONCLUSIVE",
    "boundary": "none manual auto resume manual+resume repeated",
    "fault": "error cut empty refusal",
    "lost_at": "never-established before-summary in-summary after-summary at-resume in-answer unknown",
}
SECOND_ADDS = {
    "boundary": "steps",
    "fault": "rate-limit length notice tool-call reasoning-only",
    "lost_at": "before-model pruned",
}


def cassettes_of(release):
    rows = [row for pins in RUNS if pins.parent == release for row in pinned(pins)]
    return [value for key, value in rows if key == "cassettes"]


def covered(release, key):
    """The values that a key has among a release's cassettes and their fields."""
    found = set()
    for cassette in cassettes_of(release):
        found.update(each.get(key) for each in (cassette, *cassette["fields"]))
    return found - {None}


def as_pinned(now, then):
    """`now` without the keys that were added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_pinned(now[key], value) for key, value in then.items()}
    if isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        return list(map(as_pinned, now, then))
    return now


@pytest.mark.parametrize("pins", RUNS, ids=lambda pins: f"{pins.parent.name}/{pins.stem}")
def test_a_stored_run_is_sound_and_has_its_pinned_result(pins):
    now = results(pins)
    assert now[0] == ["ok", True]
    assert as_pinned(now, pinned(pins)) == pinned(pins), "If today's result is the right one: make pins"


@pytest.mark.parametrize("key", FIRST_COVERS)
def test_each_of_the_first_releases_covers_every_suite_verdict_boundary_fault_and_place_of_loss(key):
    first = set(FIRST_COVERS[key].split())
    assert covered(FIRST, key) == first - {"never-established"}  # which was a wrong accusation
    assert covered(SECOND, key) == first | set(SECOND_ADDS.get(key, "").split())


def test_scoring_2_covers_every_party_client_and_source():
    assert covered(SECOND, "scoring") == {2}
    assert covered(SECOND, "whose") == {"client", "model", "model and summary prompt", "unknown"}
    assert covered(SECOND, "source") == {"stand-in", "live", "imported"}
    assert covered(SECOND, "adapter") >= {
        *("claude-code", "codex-cli", "copilot-cli", "gemini-cli", "opencode-cli", "pi"),
        *("langchain", "openai-agents"),
    }


def test_scoring_2_covers_every_reason_that_a_recording_can_have():
    sealed = {code for cassette in cassettes_of(SECOND) for code in cassette["reasons"]}
    in_the_rules = set()
    for module in (ROOT / "verifier/litmus_verifier/rules/continuity").glob("*.py"):
        in_the_rules.update(re.findall(r'Reason\(\s*"([a-z-]+)"', module.read_text()))
    from_the_runners_note = {"client-exited", "client-timed-out", "client-failed", "turn-failed", "stopped"}
    assert sealed == in_the_rules | from_the_runners_note


def test_scoring_2_covers_every_kind_of_step():
    with zipfile.ZipFile(SECOND / "cases.zip") as bundle:
        recorded = b"".join(map(bundle.read, bundle.namelist())).decode()
    assert set(re.findall(r'\\"do\\":\\"(\w+)', recorded)) == {
        *("say", "read", "rules", "system", "skill", "todo", "delegate"),
        *("fill", "compact", "restart", "revert", "ask"),
    }


def test_scoring_3_covers_what_it_added():
    assert covered(THIRD, "scoring") == {3}
    assert "hook" in {way for each in cassettes_of(THIRD) for field in each["fields"] for way in field["carried_by"]}
    suites = {(each["suite"], each["adapter"]) for each in cassettes_of(THIRD)}
    assert {("gauntlet", "pi"), ("gauntlet", None)} <= suites


def test_only_the_results_that_were_wrong_are_superseded():
    cassettes = cassettes_of(FIRST) + cassettes_of(SECOND) + cassettes_of(THIRD)
    superseded = [(each["path"].split("/")[0], each["verdict"]) for each in cassettes if each["claim"] == "superseded"]
    # Scoring 1 blamed the model for a tool that the client had blocked.
    assert superseded == [("never-established", "INCONCLUSIVE")] * 2
