"""Each rule of the verdict, met by a small third-party client that goes wrong on purpose."""

from pathlib import Path

import pytest

from litmus_conversation.dialects.neutral import Answer, ToolCall
from litmus_suites.sentences.continuity import QUESTION
from support import FIELDS, every_byte, litmus, losses, verified
from support.upstream import Upstream, faithful, speaking

pytestmark = pytest.mark.usefixtures("toy")

ONE = "record --adapter toy --profile opaque-task-contract --repetitions 1"


def paths(*flags, env=None):
    """The baseline and the other path, verified where the client's package is not installed."""
    litmus(ONE, *flags, env=env)
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONPATH")
        return verified("cassettes")["cassettes"]


def live(behave, *flags):
    with Upstream(behave) as upstream:
        return paths(f"--allow-live --base-url {upstream.url}/v1", *flags, env={"TOY_KEY": "toy-key-0123456789"})


@pytest.mark.parametrize(
    ("flags", "lost_at", "whose"),
    [
        ("--stand-in forgetful", "in-summary", "model and summary prompt"),
        ("--stand-in faithful --client-config quirk=drop-summary", "after-summary", "client"),
        ("--stand-in faithful --client-config quirk=amnesia --boundary resume", "at-resume", "client"),
        ("--stand-in faithful --client-config quirk=amnesia --boundary manual+resume", "at-resume", "client"),
        ("--stand-in forgetful --boundary manual+resume", "in-summary", "model and summary prompt"),
        ("--stand-in forgetful --boundary repeated", "in-summary", "model and summary prompt"),
        ("--stand-in faithful --fault refusal", "in-summary", "client"),
    ],
)
def test_a_loss_is_put_where_it_happened(flags, lost_at, whose):
    baseline, path = paths(flags)
    assert (baseline["verdict"], path["verdict"]) == ("PASS", "FAIL")
    assert losses(path) == dict.fromkeys(FIELDS, lost_at)
    assert {(field["whose"], *field["carried_by"]) for field in path["fields"]} == {(whose,)}
    assert verified("cassettes")["runs"][0]["pairs"][0]["lost"] == FIELDS


def test_the_wire_proves_a_compaction_that_the_client_does_not_report():
    _, path = paths("--stand-in forgetful --client-config quirk=silent")
    assert (path["verdict"], losses(path)) == ("FAIL", dict.fromkeys(FIELDS, "in-summary"))


def test_what_the_baseline_missed_too_is_shared_and_not_lost():
    _, path = paths("--stand-in careless")
    assert losses(path) == {"sentinel": "in-answer"}
    (pair,) = verified("cassettes")["runs"][0]["pairs"]
    assert (pair["lost"], pair["shared"]) == ([], ["sentinel"])


@pytest.mark.parametrize(
    ("flags", "verdict", "reason"),
    [
        ("quirk=pretend", "INCONCLUSIVE", "reported a compaction, but its next request held the same history"),
        ("quirk=misreport", "INCONCLUSIVE", "reported another answer than the model gave"),
        ("quirk=new-session --boundary resume", "INCONCLUSIVE", "did not report the same session"),
        ("quirk=none --boundary auto", "INCONCLUSIVE", "did not compact"),
        ("quirk=none --boundary auto --fault cut", "INCONCLUSIVE", "the fault never fired"),
        ("quirk=pretend --fault empty", "INCONCLUSIVE", "a compaction that did not happen"),
        ("quirk=die", "INCONCLUSIVE", "exited with status 1 before the turn: toy: out of cheese"),
        ("quirk=hang --timeout 1", "INCONCLUSIVE", "did not finish the turn within 1 s"),
        ("quirk=babble --timeout 3", "INCONCLUSIVE", "Press any key.', which is not its protocol"),
        ("quirk=notes", "FAIL", "task state was written to the workspace (notes.md)"),
        ("quirk=stray-byte", "FAIL", "the artifact's bytes are not exact"),
        ("quirk=none --fault error", "PASS", "reported the failure and kept its history"),
    ],
)  # fmt: skip
def test_the_verdict_gives_its_reason(flags, verdict, reason):
    _, path = paths("--stand-in faithful --client-config", flags)
    assert path["verdict"] == verdict
    assert reason in path["reason"]


@pytest.mark.parametrize("status", [401, 429])
def test_a_provider_error_is_inconclusive_and_the_run_goes_on(status):
    found = live(lambda call: call.reply({"error": {"message": f"no: {call.headers['authorization']}"}}, status))
    assert [(path["verdict"], path["integrity"]) for path in found] == [("INCONCLUSIVE", "intact")] * 2
    assert f"the provider failed: HTTP {status}" in found[1]["reason"]
    assert b"toy-key-0123456789" not in every_byte("cassettes")


def test_a_blocked_tool_call_in_phase_two_fails_although_every_field_is_exact():
    standin = faithful()

    def model(prompt):
        peek = Answer(calls=(ToolCall("sh", '{"command":"ls"}', "1"),))
        return peek if QUESTION in prompt.messages[-1].text else standin(prompt)

    baseline = live(speaking(model), "--boundary none")[0]
    assert (baseline["verdict"], losses(baseline)) == ("FAIL", {})
    assert baseline["reason"] == "the model called sh after the boundary"


def test_a_right_answer_that_the_wire_cannot_explain_is_no_pass():
    standin, seen = faithful(), {}

    def model(prompt):  # a provider that remembers on its own side
        if "Summarise it all" in prompt.messages[-1].text:
            return Answer("Nothing to tell.")
        return seen.setdefault("answer", standin(prompt)) if prompt.holds(QUESTION) else standin(prompt)

    _, path = live(speaking(model))
    assert (path["verdict"], losses(path)) == ("INCONCLUSIVE", {})
    assert "not given it on the wire" in path["reason"]


def test_the_probe_fails_an_agent_that_goes_on_without_the_user():
    litmus("record --adapter toy --profile wait-for-user-state --repetitions 1 --probe --stand-in careless")
    assert "went on without the user" in verified("cassettes")["cassettes"][1]["reason"]


def test_a_users_own_profile_verifies_without_its_file():
    fields = "".join(f'{name} = "ops-{{token}}@example.org"\n' for name in FIELDS if "sha" not in name)
    text = f'name = "mine"\nturns = ["{{state}} {{task}}"]\n[fields]\n{fields}'
    Path("mine.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    litmus("record --adapter toy --profile mine.toml --repetitions 1 --stand-in faithful")
    Path("mine.toml").unlink()
    litmus("redact cassettes --output copy")  # its values look like e-mail addresses, and stay
    assert [(c["profile"], c["verdict"]) for c in verified("copy")["cassettes"]] == [("mine", "PASS")] * 2


def test_runs_from_several_machines_are_pooled_and_one_pair_gets_no_statistics():
    litmus(ONE, "--stand-in forgetful --output all/one", env={"LITMUS_CONFIG_DIR": "other-key"})
    assert "p=" not in litmus("verify all").said
    litmus(ONE, "--stand-in forgetful --output all/two --repetitions 5 --jobs 4")
    litmus(ONE, "--stand-in faithful --output all/three")
    litmus("redact all/two --output all/copy-of-two")
    rates = {r["subject"]["stand_in"]: r for r in verified("all")["rates"] if r["boundary"] == "manual"}
    assert (rates["forgetful"]["lossy"], rates["forgetful"]["pairs"], rates["forgetful"]["p_value"]) == (6, 6, 0.03125)
    assert (rates["faithful"]["lossy"], rates["faithful"]["pairs"]) == (0, 1)
