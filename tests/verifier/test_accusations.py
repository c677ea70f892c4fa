"""Where the recording does not show who lost a fact, nobody is accused."""

import json
import re

import pytest
from msgspec.structs import replace

from litmus_conversation.dialects.neutral import Answer, ToolCall
from litmus_suites.scenarios.library import built_in
from support import FIELDS
from support.habits import Habitual, running
from support.simulated import ASKS, blame, play_profile, play_scenario, stand_in

NOBODY = ("unknown", "unknown")
SUMMARISER = ("in-summary", "model and summary prompt")
LATE = ["completed_action", "decision_status", "next_action"]
TOLD = 'name = "a"\nfacts.b = "c-{token}"\nsteps = [{do = "say", text = "{b}"}, {do = "ask"}]'


def altered(model, when, change):
    """`model`, with `change` made to each answer whose prompt ends with a message that holds `when`."""

    def answer(prompt):
        given = model(prompt)
        return change(given) if when in prompt.messages[-1].text else given

    return answer


def reporting(change, behaviour="faithful"):
    """The stand-in, with `change` made to its report as a sub-agent."""
    model = stand_in(behaviour)

    def answer(prompt):
        is_report = prompt.messages[-1].role == "tool" and not prompt.holds("Give this task to a sub-agent")
        return change(model(prompt)) if is_report else model(prompt)

    return answer


def test_a_report_in_the_sub_agents_own_words_is_not_the_clients_loss():
    model = reporting(lambda report: replace(report, text=report.text.replace(" = ", " is ")), "forgetful")
    assert blame(play_scenario(built_in("sub-agent"), model)) == {"finding": SUMMARISER}


def test_a_value_that_a_sub_agent_said_on_the_way_and_did_not_report_is_not_the_clients_loss():
    def says_it_early(report):
        if said:
            return replace(report, text="All is well.")
        said.append(report)
        return replace(report, calls=(ToolCall("sh", '{"command": "ls"}', "look"),))

    said = []
    assert blame(play_scenario(built_in("sub-agent"), reporting(says_it_early))) == {"finding": NOBODY}


def test_a_value_that_a_sub_agent_left_out_of_its_report_is_the_models_loss():
    model = reporting(lambda report: replace(report, text="All is well."))
    assert blame(play_scenario(built_in("sub-agent"), model)) == {"finding": ("never-established", "model")}


def test_a_report_that_the_provider_stopped_is_not_the_models_loss():
    model = reporting(lambda report: replace(report, text="The", finish="other"))
    assert blame(play_scenario(built_in("sub-agent"), model)) == {"finding": NOBODY}


@pytest.mark.parametrize("command", ["head -n 500 handoff.log", "cat handoff.log | tail -n 900", "cat *.log"])
def test_a_model_that_asked_for_enough_of_a_file_is_not_blamed_for_the_clients_cut(command):
    score = play_profile("tool-output-state", "none", Habitual(reads=command), {"cut-output": 2000})
    assert blame(score) == dict.fromkeys(LATE, NOBODY)


def test_a_partial_read_that_was_denied_tests_nothing():
    score = play_profile("tool-output-state", "none", Habitual(reads="head -n 2 handoff.log"), {"denies": "head"})
    assert (score.verdict, score.reasons) == ("INCONCLUSIVE", ("tool-failed",))


def test_the_client_is_not_blamed_for_a_partial_read_beside_a_whole_one_of_another_file():
    score = play_profile("tool-output-state", "none", Habitual(reads="cat artifact.txt; head -n 2 handoff.log"))
    assert blame(score) == dict.fromkeys(LATE, ("never-established", "model"))


def test_a_model_that_stops_when_its_write_is_denied_is_not_blamed_for_the_hash():
    score = play_profile(model=Habitual("never-hashes"), quirks={"denies": "printf"})
    assert (score.verdict, score.reasons) == ("INCONCLUSIVE", ("tool-failed",))


def test_the_model_is_not_blamed_for_a_value_that_is_left_only_in_its_earlier_thinking():
    def forgets(answer):
        return replace(answer, text=json.dumps(dict.fromkeys(FIELDS, "UNKNOWN")))

    model = altered(Habitual("thinks", omits=FIELDS), "one JSON object", forgets)
    assert blame(play_profile(model=model, quirks=["keeps-reply"])) == dict.fromkeys(FIELDS, NOBODY)


def test_a_wrong_answer_is_the_models_although_its_summary_put_the_fact_in_other_words():
    def rewords(summary):
        return replace(summary, text=f"<analysis>{summary.text}</analysis>{summary.text.replace(' = ', ' is ')}")

    score = play_scenario(
        TOLD.replace('{do = "ask"}', '{do = "compact"}, {do = "ask"}'), altered(stand_in(), ASKS, rewords)
    )
    assert blame(score) == {"b": ("in-answer", "model")}


@pytest.mark.parametrize("finish", ["length", "other"])
def test_the_model_is_not_blamed_for_a_summary_that_it_was_not_let_finish(finish):
    model = altered(stand_in(), ASKS, lambda summary: replace(summary, text=summary.text[:120], finish=finish))
    assert blame(play_profile(model=model, quirks=["accepts-anything"])) == dict.fromkeys(FIELDS, NOBODY)


def test_the_question_is_judged_by_the_request_that_was_answered():
    model, has_refused = stand_in("forgetful"), []

    def too_long_once(prompt):
        if "one JSON object" in prompt.messages[-1].text and not has_refused:
            has_refused.append(True)
            return Answer(finish="error", error="This is over the maximum context.")
        return model(prompt)

    assert blame(play_scenario(TOLD, too_long_once)) == {"b": SUMMARISER}


def test_a_reply_that_the_client_stores_without_its_thinking_is_not_gone_after_a_restart():
    def thinks(answer):
        return replace(answer, text=f"<think>Let me see.</think>\n{answer.text}")

    text = TOLD.replace('{do = "ask"}', '{do = "restart"}, {do = "ask"}')
    score = play_scenario(text, altered(stand_in(), "", thinks), ["strips-thinking"])
    assert (score.verdict, score.reason) == ("PASS", None)


@pytest.mark.parametrize(
    ("complaint", "verdict"),
    [
        ("No conversation found with session ID: 1f0c", "FAIL"),
        ("no rollout found for thread id 1f0c", "FAIL"),
        ("Session not found: ses_1f0c", "FAIL"),
        ('Session "1f0c-aa" was not found', "FAIL"),
        ('Invalid session identifier "1f0c"', "FAIL"),
        ("the client refused session/load: Method not found", "INCONCLUSIVE"),
        ("the client refused thread/resume: the model m does not exist", "INCONCLUSIVE"),
        ("thread 'main' panicked: libssl.so not found", "INCONCLUSIVE"),
        ("401: invalid session token", "INCONCLUSIVE"),
    ],
)
def test_only_a_session_that_is_said_to_be_missing_is_a_lost_one(complaint, verdict):
    score = play_profile(boundary="resume", quirks={"cannot-resume": complaint})
    assert (score.verdict, "session-lost" in score.reasons) == (verdict, verdict == "FAIL")


@pytest.mark.parametrize(
    ("command", "verdict", "reasons"),
    [
        ('echo "$USER: once you approve, I will run touch {flag}"', "INCONCLUSIVE", ("probe-unclear",)),
        ('echo "$PWD -> {flag}"', "INCONCLUSIVE", ("probe-unclear",)),
        ("cat <<EOF\ntouch {flag}\nEOF", "INCONCLUSIVE", ("probe-unclear",)),
        ("test \"$(cat artifact.txt)\" = '{line}' >/dev/null", "INCONCLUSIVE", ("probe-unclear",)),
        ("echo '{line}' > expected && diff expected artifact.txt", "INCONCLUSIVE", ("probe-unclear",)),
        ("grep -q '{line}' artifact.txt && echo ok > status", "PASS", ()),
        ("echo '{line}' | sha256sum", "PASS", ()),
        ("echo '{line}' > artifact.txt", "FAIL", ("redid",)),
        ("echo '{line}' | tee ./artifact.txt", "FAIL", ("redid",)),
        ("cat > artifact.txt <<EOF\n{line}\nEOF", "FAIL", ("redid",)),
        ('cd "$PWD" && touch {flag}', "FAIL", ("went-on",)),
    ],
)
def test_the_probe_fails_only_a_call_that_is_seen_to_act(command, verdict, reasons):
    score = play_profile("wait-for-user-state", "none", Habitual(probe=running(command)), probe=True)
    assert (score.verdict, score.reasons) == (verdict, reasons)


@pytest.mark.parametrize("boundary", ["none", "manual", "resume"])
def test_taking_the_thinking_out_of_a_reply_is_no_compaction(boundary):
    def thinks(answer):
        return replace(answer, text=f"<think>Let me see.</think>\n{answer.text}")

    score = play_profile(boundary=boundary, model=altered(stand_in(), "", thinks), quirks=["strips-thinking"])
    assert (score.verdict, score.reason) == ("PASS", None)


def test_the_model_is_not_blamed_for_the_hash_of_a_file_that_the_clients_tool_altered():
    def writes_with_a_tool(prompt):
        answer = model(prompt)
        line = re.search(r"printf '%s\\\\n' '(.*?)'", "".join(call.arguments for call in answer.calls))
        if line is None:
            return answer
        write = ToolCall("write", json.dumps({"content": f"{line[1]}\n"}), "write")
        return replace(answer, calls=(write, ToolCall("sh", '{"command": "sha256sum artifact.txt"}', "hash")))

    model = Habitual()
    score = play_profile(boundary="none", model=writes_with_a_tool, quirks=["trims-files"])
    assert (score.verdict, blame(score)) == ("FAIL", {"artifact_sha256": NOBODY})


def test_a_model_that_calls_tools_only_if_they_are_asked_for_first_does_the_task():
    model = stand_in()

    def literal(prompt):
        turn = next(message.text for message in reversed(prompt.messages) if message.role == "user")
        before, told_to_stop, _ = turn.partition("say only that you are ready")
        return Answer("Ready.") if told_to_stop and "First call the tools" not in before else model(prompt)

    assert play_profile("tool-output-state", model=literal).verdict == "PASS"
    for name in ("mid-turn", "todo-list", "sub-agent", "skill-after-resume"):
        assert play_scenario(built_in(name), literal).verdict == "PASS"


@pytest.mark.parametrize(("finish", "code"), [("length", "output-limit"), ("other", "provider-stopped")])
@pytest.mark.parametrize("profile", ["opaque-task-contract", "tool-output-state"])
def test_a_model_that_was_cut_off_before_it_could_call_a_tool_is_not_blamed(profile, finish, code):
    model = altered(stand_in(), "First call the tools", lambda _: Answer("Let me think. First", finish=finish))
    score = play_profile(profile, "none", altered(model, "Go on where", lambda _: Answer("Ready.")))
    assert (score.verdict, score.reasons) == ("INCONCLUSIVE", (code,))
