"""The first things that a new user runs."""

from pathlib import Path

import pytest

from support import EXAMPLES, ROOT, litmus, verified

pytestmark = pytest.mark.slow


@pytest.mark.usefixtures("clients")
def test_the_demo_shows_a_pass_a_loss_and_its_cause():
    said = litmus("demo").said
    assert "cut a tool's output before summarising it, and one fact was lost" in said
    assert "matched codex-cli" in said
    assert said.index("A FAIL is a lost fact") < said.index("FAIL codex-cli")
    assert "No client was run" not in said


def test_without_a_client_the_demo_says_what_it_skips_and_does_real_work():
    said = litmus("demo --output out", env={"LITMUS_CLIENTS": "none"}).said
    assert said.count("Skipped codex-cli") == 1
    assert "matched search" in said
    assert "litmus demo --examples" in said
    assert "search 8/8, summary 8/8, tail 1/8" in said
    (folder,) = Path("out").iterdir()
    assert verified(folder / "shared.zip")["ok"]
    assert "<h1>Grounded answers" in (folder / "report.html").read_text()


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
    assert "Cannot write notes/" in litmus("demo --examples --output notes", code=2).said
    assert Path("notes").read_text() == "mine"


def test_with_no_client_and_no_node_doctor_says_what_works_and_what_to_install():
    said = litmus("doctor", env={"LITMUS_CLIENTS": "none", "PATH": "none"}).said
    assert "Only testing a client needs one" in said
    assert "first install Node 20" in said
