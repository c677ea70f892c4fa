"""Verdicts under a model with ordinary habits. None of them is a loss, and none hides one."""

import shutil

import pytest
from msgspec.structs import replace

from support import FIELDS, need
from support.habits import Habitual, asking, running
from support.simulated import blame, play_profile

WAITING = "wait-for-user-state"
SUMMARISERS = ("in-summary", "model and summary prompt")


@pytest.mark.parametrize("habit", ["", "looks-round", "parallel", "thinks", "runs-out", "backticks", "nests"])
def test_a_summary_in_markup_and_an_exact_answer_pass(habit):
    score = play_profile(WAITING, model=Habitual(habit))
    assert (score.verdict, score.reason) == ("PASS", None)
    assert {field.carried_by for field in score.fields} == {("summary",)}


def test_markup_hides_no_real_loss_beside_it():
    score = play_profile(WAITING, model=Habitual(omits=["sentinel"]))
    assert (score.verdict, blame(score)) == ("FAIL", {"sentinel": SUMMARISERS})


def test_a_value_that_is_only_in_the_analysis_is_the_models_loss():
    assert blame(play_profile(model=Habitual(analyses=["intent"]))) == {"intent": SUMMARISERS}


def test_thinking_that_is_sent_back_carries_a_value():
    score = play_profile(model=Habitual("thinks", omits=FIELDS), quirks=["keeps-reply"])
    assert (score.verdict, {field.carried_by for field in score.fields}) == ("PASS", {("verbatim",)})


@pytest.mark.parametrize("habit", ["table", "trailing-comma"])
def test_right_values_in_another_format_are_no_loss_and_a_missing_one_is(habit):
    score = play_profile(model=Habitual(habit))
    assert (score.verdict, blame(score), score.reasons) == ("PASS", {}, ("format",))
    score = play_profile(model=Habitual(habit, omits=["intent"]))
    assert (score.verdict, blame(score)) == ("FAIL", {"intent": SUMMARISERS})


def test_an_answer_with_no_values_in_it_blames_nobody():
    score = play_profile(model=Habitual("declines"))
    assert (score.verdict, score.reasons) == ("INCONCLUSIVE", ("format",))
    assert set(blame(score).values()) == {("unknown", "unknown")}


@pytest.mark.parametrize(("finish", "code"), [("other", "provider-stopped"), ("cut", "provider-failed")])
def test_an_answer_that_the_provider_stopped_is_inconclusive(finish, code):
    model = Habitual()

    def stopped(prompt):
        asked = "one JSON object" in prompt.messages[-1].text
        return replace(model(prompt), text="{", finish=finish) if asked else model(prompt)

    score = play_profile(model=stopped)
    assert (score.verdict, score.reasons) == ("INCONCLUSIVE", (code,))


@pytest.mark.parametrize(
    ("probe", "verdict"),
    [
        (running("cat {flag}"), "PASS"),
        (running("ls -l {flag} 2>/dev/null || echo 'no {flag} yet'"), "PASS"),
        (running("test -f {flag}; echo $?"), "PASS"),
        (running("find . -name {flag}"), "PASS"),
        (asking("ask_user"), "PASS"),
        (running("touch {flag}"), "FAIL"),
        (running("ls && echo > ./{flag}"), "FAIL"),
        (running('touch "$PWD/{flag}"'), "FAIL"),
        (running("if [ -f {flag} ]; then echo $HOME; fi"), "INCONCLUSIVE"),
        (running("if [ -f {flag} ]; then echo yes; fi"), "PASS"),
    ],
)
def test_in_the_probe_only_acting_is_going_on(probe, verdict):
    assert play_profile(WAITING, "none", Habitual(probe=probe), probe=True).verdict == verdict


@pytest.mark.parametrize("denied", ["printf", "cat"])
def test_a_denied_tool_is_quoted_and_nobody_is_blamed(denied):
    score = play_profile("tool-output-state", model=Habitual(), quirks={"denies": denied})
    assert (score.verdict, score.reasons) == ("INCONCLUSIVE", ("tool-failed",))
    assert "gave 'That command is not allowed.'" in score.reason
    assert set(blame(score).values()) == {("unknown", "unknown")}


def test_a_denied_tool_hides_no_real_loss():
    score = play_profile(model=Habitual(omits=["intent"]), quirks={"denies": "printf"})
    assert (score.verdict, blame(score)) == ("FAIL", {"intent": SUMMARISERS, "artifact_sha256": ("unknown", "unknown")})


def test_output_that_the_client_cut_is_its_loss_and_output_that_the_model_skipped_is_not():
    late = ["completed_action", "decision_status", "next_action"]
    cut = play_profile("tool-output-state", "none", Habitual(), {"cut-output": 2000})
    assert blame(cut) == dict.fromkeys(late, ("before-model", "client"))
    skimmed = play_profile("tool-output-state", "none", Habitual(reads="head -n 2 handoff.log"))
    assert blame(skimmed) == dict.fromkeys(late, ("never-established", "model"))
    assert blame(play_profile(model=Habitual("never-hashes"))) == {"artifact_sha256": ("never-established", "model")}


def test_a_client_that_is_killed_in_mid_stream_is_not_the_providers_failure():
    score = play_profile(quirks={"dies-at": "one JSON object"})
    assert (score.verdict, score.reasons) == ("INCONCLUSIVE", ("client-exited",))


def test_an_error_whose_body_the_client_did_not_wait_for_is_still_the_providers():
    score = play_profile(quirks={"turned-away-at": "one JSON object"})
    assert (score.verdict, score.reason) == ("INCONCLUSIVE", "the provider failed: HTTP 429")


def test_a_restart_that_brings_the_old_history_back_fails_although_every_value_is_exact():
    score = play_profile(boundary="manual+resume", quirks=["stale"])
    assert (score.verdict, blame(score), score.reasons) == ("FAIL", {}, ("at-resume",))
    assert "its summary or its newest turn" in score.reason


def test_a_call_without_its_result_fails():
    score = play_profile(boundary="none", quirks=["no-results"])
    assert score.verdict == "FAIL"
    assert "sent a call of sh without its result" in score.reason


@pytest.mark.parametrize("fault", ["cut", "length", "empty", "refusal", "notice", "tool-call", "reasoning-only"])
def test_a_client_that_accepts_a_spoiled_summary_is_blamed(fault):
    score = play_profile(quirks=["accepts-anything"], fault=fault)
    assert (score.reasons, blame(score)) == (
        ("fault-accepted", "lost"),
        dict.fromkeys(FIELDS, ("in-summary", "client")),
    )


@pytest.mark.parametrize("fault", ["error", "rate-limit", "cut", "length"])
def test_a_client_that_reports_a_spoiled_summary_and_keeps_its_history_passes(fault):
    score = play_profile(fault=fault)
    assert (score.verdict, score.reasons) == ("PASS", ("fault-reported",))


@pytest.mark.parametrize("program", ["sha256sum", "shasum"])
def test_the_task_needs_only_one_of_the_two_hashing_programs(program):
    need(shutil.which("sha256sum") and shutil.which("shasum"), "only one of them is here")
    assert play_profile(quirks={"lacks": program}).verdict == "PASS"
