"""The gate for CI: known failures pass it, and new ones do not."""

import json
from pathlib import Path

import pytest

from litmus.comparing.expected import PathResult, changes, read_outcomes, write_outcomes
from litmus_format.errors import Refused
from support import EXAMPLES, litmus

LOSS = EXAMPLES / "opencode-loss"


def outcome(verdicts, reasons=(), **lost):
    return PathResult(
        frozenset(verdicts.split()), {name: frozenset([at]) for name, at in lost.items()}, frozenset(reasons)
    )


PASS, KNOWN = outcome("PASS"), outcome("FAIL", a="before-summary", b="before-summary")


@pytest.mark.parametrize(
    ("expected", "found", "new", "fixed"),
    [
        (KNOWN, KNOWN, None, None),
        (None, PASS, None, None),
        (None, KNOWN, "FAIL, where PASS was expected", None),
        (KNOWN, PASS, None, "now passes"),
        (KNOWN, outcome("FAIL PASS", a="before-summary"), None, "no longer loses b"),
        (KNOWN, outcome("FAIL", a="before-summary", b="before-summary", c="pruned"), "lost c (pruned)", None),
        (KNOWN, outcome("FAIL", a="before-summary", b="in-summary"), "lost b (in-summary)", None),
        (KNOWN, outcome("FAIL", ["loop"], a="before-summary", b="before-summary"), "another reason (loop)", None),
        (KNOWN, outcome("INCONCLUSIVE"), "INCONCLUSIVE, where FAIL was expected", None),
        (outcome("INCONCLUSIVE"), outcome("INCONCLUSIVE"), None, None),
    ],
)
def test_what_is_new_and_what_is_fixed(expected, found, new, fixed):
    seen = changes({"path": expected} if expected else {}, {"path": found})
    assert new in seen.new[0] if new else seen.new == []
    assert fixed in seen.fixed[0] if fixed else seen.fixed == []


def test_a_known_failure_keeps_the_build_green_and_another_does_not():
    litmus("verify --expect known.json --update", LOSS)
    litmus("verify --expect known.json", LOSS)
    known = json.loads(Path("known.json").read_text())
    del known["paths"]["opencode-cli tool-output-state manual"]["lost"]["next_action"]
    Path("known.json").write_text(json.dumps(known), "utf-16")
    gated = litmus("verify --json --expect known.json", LOSS, code=1)
    assert "lost next_action (before-summary)" in gated.stderr
    assert json.loads(gated.stdout)["ok"]


@pytest.mark.parametrize("text", ["# notes", "[]", '{"name": "x"}', '{"paths": {"a": {"verdicts": ["fail"]}}}'])
def test_another_file_is_neither_read_nor_replaced(text):
    file = Path("other")
    file.write_text(text)
    for act in (lambda: read_outcomes(file), lambda: write_outcomes(file, {})):
        with pytest.raises(Refused, match="not a file of expected results"):
            act()
    assert file.read_text() == text
