"""What a release sealed keeps the whole result that the release gave it."""

import json
from collections import defaultdict

import pytest

import litmus as api
from litmus.reports.text import to_json
from support import CORPUS, EXAMPLES, ROOT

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
