"""What a release sealed keeps the whole result that the release gave it."""

import json
import re
import zipfile
from collections import defaultdict
from functools import cache

import pytest

import litmus as api
from litmus.reports.text import to_json
from litmus_conversation.clients import KNOWN
from litmus_conversation.traits import Selector, Traits
from support import CORPUS, EXAMPLES, ROOT, litmus

FIRST, SECOND = CORPUS / "scoring-1", CORPUS / "scoring-2"
#: Each file of pinned results, with the runs that they are of.
RUNS = {pins: pins.with_suffix(".zip") for pins in sorted(CORPUS.glob("scoring-*/*.jsonl"))} | {
    FIRST / "codex-websocket.jsonl": ROOT / "tests" / "data" / "codex-websocket",
    FIRST / "examples.jsonl": EXAMPLES,
}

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


@cache
def pinned(pins):
    found = defaultdict(list)
    for key, value in map(json.loads, pins.read_text().splitlines()):
        found[key].append(value)
    return {key: values[0] if key in ("ok", "pinned") else values for key, values in found.items()}


def cassettes_of(release):
    return [cassette for pins in RUNS if pins.parent == release for cassette in pinned(pins)["cassettes"]]


def covered(release, key):
    """The values that a key has among a release's cassettes and their fields."""
    found = set()
    for cassette in cassettes_of(release):
        found.update(each.get(key) for each in (cassette, *cassette["fields"]))
    return found - {None}


def as_released(now, then):
    """`now` without the keys that later releases have added."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_released(now[key], value) for key, value in then.items()}
    if isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        return list(map(as_released, now, then))
    return now


def assert_as_pinned(pins):
    withheld_datasets = list(pins.parent.glob(f"{pins.stem}.*.json"))
    now = json.loads(to_json(api.verify(RUNS[pins], datasets=withheld_datasets)))
    assert as_released(now, pinned(pins)) == pinned(pins)


@pytest.mark.parametrize("pins", RUNS, ids=lambda pins: f"{pins.parent.name}/{pins.stem}")
def test_a_released_run_keeps_its_whole_result(pins):
    assert_as_pinned(pins)


def test_every_bundle_has_its_results_pinned():
    assert set(CORPUS.glob("*/*.zip")) <= set(RUNS.values())


@pytest.mark.parametrize("key", FIRST_COVERS)
def test_each_release_covers_every_suite_verdict_boundary_fault_and_place_of_loss(key):
    first = set(FIRST_COVERS[key].split())
    assert covered(FIRST, key) == first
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


def test_results_of_scoring_1_do_not_depend_on_a_clients_present_traits(monkeypatch):
    for name in KNOWN:
        monkeypatch.setitem(KNOWN, name, Traits(compacted=Selector({"type": "renamed"})))
    assert_as_pinned(FIRST / "examples.jsonl")
    rescored = [path.rescored.verdict for path in api.verify(EXAMPLES, rescore=True).cassettes]
    assert "INCONCLUSIVE" in rescored  # today's rules did see the change


def test_todays_rules_change_only_the_results_that_were_wrong():
    def outcome(path):
        return path.verdict, [(field.carried_by, field.lost_at, field.whose) for field in path.fields]

    runs = [run for pins, run in RUNS.items() if pins.parent == FIRST]
    paths = [path for run in runs for path in api.verify(run, rescore=True).cassettes]
    assert {(path.scoring, path.sealed_scoring, path.rescored.scoring) for path in paths} == {(1, 1, 2)}
    changed = [path for path in paths if outcome(path) != outcome(path.rescored)]
    # Scoring 1 blamed the model for a tool that the client had blocked.
    assert [(path.client_config, path.rescored.verdict) for path in changed] == [
        (("quirk=no-tools",), "INCONCLUSIVE")
    ] * 2


def test_rescore_gives_todays_result_beside_the_sealed_one():
    said = litmus("verify --rescore", FIRST / "cases.zip").said
    assert "Rescored 23 cassettes under today's rules (scoring 2): 2 changed." in said
    assert "was sealed as FAIL (1 never-established, model) under scoring 1, and is INCONCLUSIVE" in said
