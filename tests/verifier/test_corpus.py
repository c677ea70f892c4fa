"""What a release sealed keeps the whole result that the release gave it."""

import json
from collections import defaultdict

import pytest

import litmus as api
from litmus.reports.text import to_json
from litmus_conversation.clients import KNOWN
from litmus_conversation.traits import Selector, Traits
from support import CORPUS, EXAMPLES, ROOT, litmus

FIRST = CORPUS / "scoring-1"
RUNS = {
    "cases": FIRST / "cases.zip",
    "codex-websocket": ROOT / "tests" / "data" / "codex-websocket",
    "examples": EXAMPLES,
    "matrix": FIRST / "matrix.zip",
}


def pinned(name):
    found = defaultdict(list)
    for key, value in map(json.loads, (FIRST / f"{name}.jsonl").read_text().splitlines()):
        found[key].append(value)
    return {key: values[0] if key in ("ok", "pinned") else values for key, values in found.items()}


def as_released(now, then):
    """`now` without the keys that later releases have added."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_released(now[key], value) for key, value in then.items()}
    if isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        return list(map(as_released, now, then))
    return now


def assert_as_pinned(name):
    then = pinned(name)
    assert as_released(json.loads(to_json(api.verify(RUNS[name]))), then) == then


@pytest.mark.parametrize("name", RUNS)
def test_a_released_run_keeps_its_whole_result(name):
    assert_as_pinned(name)


def test_the_corpus_covers_every_verdict_boundary_fault_and_place_of_loss():
    paths = [path for name in RUNS for path in pinned(name)["cassettes"]]
    assert {path["suite"] for path in paths} == {"continuity", "gauntlet", "command"}
    assert {path["verdict"] for path in paths} == {None, "PASS", "FAIL", "INCONCLUSIVE"}
    assert {path["fault"] for path in paths} == {None, "error", "cut", "empty", "refusal"}
    assert {path["boundary"] for path in paths} == {
        None,
        "none",
        "manual",
        "auto",
        "resume",
        "manual+resume",
        "repeated",
    }
    assert {field["lost_at"] for path in paths for field in path["fields"]} == {
        *(None, "never-established", "before-summary", "in-summary"),
        *("after-summary", "at-resume", "in-answer", "unknown"),
    }


def test_old_results_do_not_depend_on_a_clients_present_traits(monkeypatch):
    for name in KNOWN:
        monkeypatch.setitem(KNOWN, name, Traits(compacted=Selector({"type": "renamed"})))
    assert_as_pinned("examples")
    rescored = [path.rescored.verdict for path in api.verify(EXAMPLES, rescore=True).cassettes]
    assert "INCONCLUSIVE" in rescored  # today's rules did see the change


def test_todays_rules_change_only_the_results_that_were_wrong():
    def outcome(path):
        return path.verdict, [(field.carried_by, field.lost_at, field.whose) for field in path.fields]

    paths = [path for run in RUNS.values() for path in api.verify(run, rescore=True).cassettes]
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
