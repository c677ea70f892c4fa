"""`verify` fits a screen, and hides nothing that changes what a result means."""

import re
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from litmus import api
from litmus_reports import summary
from litmus_reports.evidence import Verification
from litmus_reports.forms import terminal
from support import CORPUS, EXAMPLES, litmus

CASES = CORPUS / "scoring-1" / "cases.zip"


def printed(audit, **options):
    return terminal.render(summary.blocks(audit, Verification([Path("runs")])), **options)


def line_of(run, text):
    (line,) = [line for line in text.splitlines() if line.startswith(run)]
    return line


@pytest.fixture(scope="module")
def examples():
    return api.verify(EXAMPLES)


def test_the_examples_fit_a_screen_with_a_line_for_each_run(examples):
    text = litmus("verify", EXAMPLES).stdout
    assert len(text.splitlines()) <= 30
    assert re.match(r"\d FAIL.*stand-in", text)
    assert all(line_of(run.path, text) for run in examples.runs)
    assert re.search("FAIL .*stand-in.*fault refusal", line_of("claude-code-refusal", text))
    assert re.findall(r"(?m)^(Evidence|Trust) +(\w+)", text) == [("Evidence", "Sound"), ("Trust", "Not")]
    assert re.search(r"Trust +Trusted", litmus("verify --trust", EXAMPLES / "keys.pub", EXAMPLES).stdout)


@pytest.mark.parametrize(("width", "flags"), [(60, ""), (80, ""), (140, ""), (80, "--verbose"), (140, "-v")])
def test_it_is_as_wide_as_the_terminal(width, flags):
    Path("runs").symlink_to(EXAMPLES)
    lines = litmus("verify runs", flags, env={"COLUMNS": str(width)}).stdout.splitlines()
    assert width - 12 < max(map(len, lines)) <= width


def test_one_run_has_a_line_for_each_test_and_the_cut_that_failed_it():
    text = litmus("verify", EXAMPLES / "opencode-loss").stdout
    assert re.findall(r"(?m)^(\w+) +tool-output-state: (\w+)", text) == [("FAIL", "manual"), ("PASS", "baseline")]
    assert "| completed_action = `" in text
    assert re.search(r"CUT HERE >>> \[truncated\]", text)
    assert "opencode-loss/02.cassette.jsonl" in text


def test_tests_that_do_not_fit_are_counted():
    audit = api.verify(EXAMPLES / "opencode-loss")
    passed, failed = audit.cassettes
    many = [replace(passed, digest=str(number), profile=f"p{number}") for number in range(40)]
    text = printed(replace(audit, cassettes=(*many, failed)))
    assert len(text.splitlines()) <= 32
    assert "FAIL  tool-output-state" in text
    assert "31 PASS" in text


def test_a_run_with_a_bad_cassette_is_never_shown_as_a_pass():
    shutil.copytree(EXAMPLES / "opencode-loss", "runs/cut")
    shutil.copytree(EXAMPLES / "codex-pass", "runs/whole")
    Path("runs/cut/02.cassette.jsonl").unlink()
    text = litmus("verify runs", code=3).stdout
    assert [line_of(run, text).split()[1] for run in ("cut ", "whole ")] == ["UNSOUND", "PASS"]
    assert text.startswith("The evidence is not sound")


def test_a_superseded_claim_is_said_on_its_runs_line():
    text = printed(api.verify(CASES), width=300)
    assert "superseded" in line_of("never-established", text)
    assert "superseded" not in line_of("at-resume", text)


def test_stand_in_results_among_live_ones_are_counted(examples):
    live = [replace(each, stand_in=None) if each.path.startswith("codex-pass") else each for each in examples.cassettes]
    text = printed(replace(examples, cassettes=tuple(live)))
    assert re.match(r".*PASS, 6 of the 10 with the stand-in", text)
    assert "stand-in" not in line_of("codex-pass", text)


def test_a_test_that_proved_nothing_says_why():
    audit = api.verify(CASES)
    unproven = next(each for each in audit.cassettes if each.verdict == "INCONCLUSIVE")
    text = printed(replace(audit, cassettes=(unproven,), runs=()), width=300)
    assert f"INCONCLUSIVE: {unproven.reason}".lower() in text.lower()


def test_verdicts_are_coloured_and_the_layout_stays(examples):
    coloured = printed(examples, colour=True)
    assert "\x1b[31mFAIL" in line_of("opencode-loss", coloured)
    assert "\x1b[32mPASS" in line_of("codex-pass", coloured)
    assert re.sub(r"\x1b\[\d+m", "", coloured) == printed(examples)


@pytest.mark.usefixtures("toy")
def test_a_fault_in_a_scenarios_step_is_said_to_be_litmuss():
    steps = '[{do = "say", text = "We work on {a}."}, {do = "compact", fault = "refusal"}, {do = "ask"}]'
    Path("own.toml").write_text(f'name = "own"\nfacts = {{a = "OPS-{{token}}"}}\nsteps = {steps}\n')
    text = litmus(
        "record --adapter toy --scenario own.toml --stand-in faithful --repetitions 1", env={"COLUMNS": "200"}
    )
    assert "fault refusal" in line_of("run-", text.stdout)
    assert [each.injected for each in api.verify("cassettes").cassettes] == [(), ("refusal",)]


def test_a_long_name_is_not_broken_and_does_not_squeeze_the_rest():
    name = "a-folder-with-a-long-name/and-another-one/run-20261231-152140-ab230b"
    shutil.copytree(EXAMPLES / "codex-pass", f"runs/{name}")
    assert re.search(rf"{name}  PASS\n    Codex \S+, faithful stand-in\n", litmus("verify runs").stdout)


def test_one_run_of_several_clients_has_a_line_for_each():
    shutil.unpack_archive(CORPUS / "scoring-1" / "matrix.zip", "matrix")
    text = litmus("verify matrix/2-faults").stdout
    assert len(text.splitlines()) <= 30
    assert sorted(re.findall(r"(?m)^FAIL  (\w+)", text)) == ["Claude", "Codex", "Gemini", "opencode"]
