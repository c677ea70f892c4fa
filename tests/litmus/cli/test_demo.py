"""The first things that a new user runs."""

import re
from pathlib import Path

import pytest

from support import EXAMPLES, ROOT, litmus, verified

pytestmark = pytest.mark.slow


def commands_in(printed):
    return re.findall(r"(?m)^\$ litmus (\w+)", printed)


@pytest.mark.usefixtures("clients")
def test_the_demo_goes_round_the_loop_in_eighty_lines():
    done = litmus("demo")
    lines = (done.stdout + done.stderr).splitlines()
    assert len(lines) <= 80
    assert max(map(len, lines)) <= 80
    loop = ["explain", "reproduce", "redact", "verify", "record", "hook", "record", "replay", "gauntlet", "report"]
    assert commands_in(done.stdout) == loop
    assert "CUT HERE" in done.stdout
    (folder,) = Path("cassettes").iterdir()
    verdicts = {
        name: [each["verdict"] for each in verified(folder / name)["cassettes"] if each["boundary"] != "none"]
        for name in ("shared.zip", "before", "after")
    }
    assert verdicts == {"shared.zip": ["FAIL"], "before": ["FAIL"], "after": ["PASS"]}
    assert verified("cassettes")["ok"]


def test_without_a_client_the_demo_says_what_it_skips_and_does_real_work():
    done = litmus("demo --output out", env={"LITMUS_CLIENTS": "none"})
    assert commands_in(done.stdout) == ["explain", "redact", "verify", "gauntlet", "replay", "report"]
    assert "npm install --global opencode-ai" in done.stdout
    assert "CUT HERE" in done.stdout
    assert "search 8/8" in done.said
    (folder,) = Path("out").iterdir()
    assert verified(folder / "shared.zip")["ok"]
    assert "<h1>opencode" in (folder / "report.html").read_text()


def test_a_step_that_fails_ends_the_demo_with_its_own_error():
    Path("bin").mkdir()
    Path("bin/opencode").write_text("#!/bin/sh\nexit 1\n")
    Path("bin/opencode").chmod(0o755)
    done = litmus("demo", env={"LITMUS_CLIENTS": str(Path("bin").absolute())}, code=2)
    assert commands_in(done.stdout)[-1] == "reproduce"
    assert "opencode" in done.stderr


def test_the_examples_are_copied_whole_and_replace_nothing():
    litmus("demo --examples")
    for example in filter(Path.is_file, EXAMPLES.rglob("*")):
        assert example.relative_to(ROOT).read_bytes() == example.read_bytes()
    assert "Never edit a migration" in litmus("explain cassettes/sessions/forgotten-rule.json").said

    mine = Path("cassettes/examples/keys.pub")
    mine.write_text("mine")
    Path("cassettes/sessions/forgotten-rule.json").unlink()
    assert "Copied 1 example file to cassettes. Kept" in litmus("demo --examples").said
    assert mine.read_text() == "mine"


def test_an_output_that_is_a_file_is_refused():
    Path("notes").write_text("mine")
    assert "--output notes is a file" in litmus("demo --output notes", code=2).said
    assert "--output notes is a file" in litmus("demo --examples --output notes", code=2).said
    assert Path("notes").read_text() == "mine"


def test_with_no_client_and_no_node_doctor_says_what_works_and_what_to_install():
    said = litmus("doctor", env={"LITMUS_CLIENTS": "none", "PATH": "none"}).said
    assert "Only testing a client needs one" in said
    assert "first install Node 20" in said
