"""`show` on real providers' traffic, and on what a model reads but a search of the bytes misses."""

import json

import pytest

from litmus_conversation.dialects import anthropic, render
from litmus_conversation.dialects.neutral import Answer, Prompt
from support import EXAMPLES, OLD_EXAMPLES, Word, forge, litmus

MESSAGES = "https://models.test/v1/messages"


@pytest.fixture
def shown(shared):
    def show(name, *flags):
        litmus("import --output imported", shared / "server-compaction" / f"{name}.yaml")
        return json.loads(litmus("show imported --json", *flags).stdout)

    return show


def record(*exchanges):
    with forge.recording() as recorder:
        for messages, answer in exchanges:
            chunks = render(anthropic, Prompt("m", ()), answer)[1]
            forge.exchange(recorder, {"messages": messages}, chunks, MESSAGES)


def test_anthropics_compaction_has_its_summary_and_its_whole_cost(shown):
    found = shown("anthropic", "--find", Word("Remember this context"), "--find", Word("quick brown fox"))
    (compaction,) = found["compactions"]
    assert (compaction["request"], compaction["by_server"]) == (1, True)
    assert compaction["summary"].startswith("The user provided a very long context")
    assert found["exchanges"][0]["usage"]["input"] == 55_416
    lost, kept = found["finds"]
    assert (lost["requests"], lost["vanished_at"], lost["lost_at"]) == ([1], [2], "in-summary")
    assert (kept["state"], found["find"]) == ("kept", kept)


def test_openais_in_line_item_is_a_compaction_that_cannot_be_read(shown):
    found = shown("openai-in-line", "--find", Word("fox exploring"))
    assert [(c["request"], c["kind"], c["opaque"]) for c in found["compactions"]] == [(3, "summary", True)]
    assert (found["find"]["requests"], found["find"]["state"]) == ([1, 2, 3], "cannot-tell")
    assert found["find"]["vanished_at"] == []


def test_a_conversation_that_the_server_keeps_loses_nothing(shown):
    found = shown("openai-conversation", "--find CONV-PAI-5222")
    assert (found["compactions"], found["find"]["requests"], found["find"]["state"]) == ([], [2, 3], "kept")


def test_find_repeats_and_reads_tool_arguments_and_thinking():
    thought = {"type": "thinking", "thinking": "It must be X-17.", "signature": "s"}
    use = {"type": "tool_use", "id": "1", "name": "sh", "input": {"run": r'git commit -m "fix" C:\repo\a.py'}}
    record(([{"role": "user", "content": "Go"}, {"role": "assistant", "content": [thought, use]}], Answer("Done")))
    texts = [r"C:\repo\a.py", 'git commit -m "fix"', "X-17"]
    said = litmus("show made.cassette.jsonl", *(Word(f"--find={text}") for text in texts)).said
    assert said.count("is in 1 of 1 request.") == 3
    assert "warning" not in said


def test_show_and_explain_find_the_same():
    cassette, flags = OLD_EXAMPLES / "opencode-loss" / "02.cassette.jsonl", "--json --find J6V9BCRAGR"
    by_show = json.loads(litmus("show", cassette, flags).stdout)["find"]
    (by_explain,) = json.loads(litmus("explain", cassette, flags).stdout)["sessions"][0]["traces"]
    for key in ("state", "lost_at", "line", "compaction_line", "steps"):
        assert by_show[key] == by_explain[key]
    assert (by_show["lost_at"], by_show["line"], by_show["vanished_at"]) == ("before-summary", 192, [6])


@pytest.mark.parametrize(
    "cassette", sorted((OLD_EXAMPLES / "smollm2-gauntlet").glob("*.jsonl")), ids=lambda path: path.name
)
def test_a_gauntlets_separate_questions_are_no_compactions(cassette):
    shown = json.loads(litmus("show --json --find Question", cassette).stdout)
    assert shown["compactions"] == []
    assert shown["find"]["requests"]
    assert all(loss["whose"] == "unknown" for loss in shown["find"]["losses"])
    assert "litmus report" in litmus("explain", cassette, code=2).said


def test_an_unclean_stop_and_unknown_content_are_said():
    record(([{"role": "user", "content": [{"type": "hologram", "caption": "X-17"}]}], Answer("No", finish="other")))
    said = litmus("show made.cassette.jsonl").said
    assert "stopped by the provider: refusal" in said
    assert "'hologram', which litmus does not know) X-17" in said


def test_a_flag_that_takes_one_value_warns_when_it_is_given_twice():
    assert (
        "--seed takes one value and was given 2. Its first use is dropped" in litmus("fixture --seed 1 --seed=2").stderr
    )
    assert "--model takes one" in litmus("gauntlet run --dry-run --arms tail --model a --model b").stderr
    assert litmus("fixture --json --json").stderr == ""


def test_a_summary_that_was_asked_for_twice_is_quoted_once():
    said = litmus("verify", EXAMPLES / "claude-code-refusal").said
    assert said.count("I can't help with summarising") == 1
