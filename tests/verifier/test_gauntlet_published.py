"""The results that the reference harness published, scored again from their traces."""

import json
import re
from pathlib import Path

import pytest

from support import litmus, verified

pytestmark = pytest.mark.slow


def arms(path):
    return verified(path)["runs"][0]["arms"]


def test_the_published_results_rescore_and_an_edited_trace_shows(shared):
    folder = shared / "published-gauntlet"
    figures = arms(folder / "615-comparison.json") | arms(folder / "615-full.json")
    assert {name: (arm["grounded"], arm["prompt_tokens"]) for name, arm in figures.items()} == {
        "czip": (8, 71_243), "summary": (8, 88_171), "full": (8, 369_536), "tail": (1, 15_592)
    }  # fmt: skip
    said = litmus("verify", folder / "615-comparison.json").said
    assert re.search("unsealed. Only claimed.*summary arm's grounding", said)
    litmus("verify", folder, code=2)
    Path("keys").write_text(litmus("key").stdout)
    litmus("verify --trust keys", folder / "615-full.json", code=3)
    for row, old in ((0, "RB-"), (16, "UNKNOWN")):
        results = json.loads((folder / "615-comparison.json").read_text())
        last = results["results"][row]["trace"][-1]
        last["model"] = last["model"].replace(old, "XX-")
        Path("edited.json").write_text(json.dumps(results))
        assert "its trace gives" in litmus("verify edited.json", code=3).said


@pytest.mark.parametrize(
    "spoil",
    [
        lambda results: results.update(results=[], summary={}),
        lambda results: results["results"][0].update(latency_seconds=1e308),
        lambda results: results["results"][1].update(id="early_exact"),
    ],
)
def test_published_results_that_are_empty_absurd_or_padded_do_not_verify(shared, spoil):
    results = json.loads((shared / "published-gauntlet/615-full.json").read_text())
    spoil(results)
    Path("edited.json").write_text(json.dumps(results))
    assert not verified("edited.json", code=3)["ok"]
