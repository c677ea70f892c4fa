"""The first things that a new user runs."""

import re
from pathlib import Path

import pytest

from support import litmus, verified

pytestmark = pytest.mark.slow


@pytest.mark.usefixtures("clients")
def test_the_demo_shows_a_pass_a_loss_and_its_cause():
    said = litmus("demo").said
    assert "cut a tool's output before summarising it, and one fact was lost" in said
    assert "cut a file's text before the model saw it" in said
    assert "PASS manual" in said
    assert "matched codex-cli" in said


def test_without_a_client_the_demo_says_what_it_skips_and_does_real_work():
    said = litmus("demo --output out", env={"LITMUS_CLIENTS": "none"}).said
    assert "Skipped codex-cli" in said
    assert "search 8/8, summary 8/8, tail 1/8" in said
    (folder,) = Path("out").iterdir()
    assert verified(folder / "shared.zip")["ok"]
    assert "<h1>Grounded answers" in (folder / "report.html").read_text()


def test_version_and_shell_completion():
    assert re.fullmatch(r"litmus \d+\.\d+\.\d+\n", litmus("--version").stdout)
    completing = {"_LITMUS_COMPLETE": "complete_bash", "COMP_WORDS": "litmus ver", "COMP_CWORD": "1"}
    assert litmus(env=completing).stdout == "verify\n"
