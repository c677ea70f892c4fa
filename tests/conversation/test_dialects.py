import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from litmus_conversation.dialects import all_dialects, gemini, openai_chat, openai_responses, render, with_input_tokens
from litmus_conversation.dialects.neutral import Answer, Message, Prompt, ToolCall, Usage
from litmus_conversation.recorded import read_calls
from litmus_format.bundles import open_cassette
from litmus_format.errors import LimitExceeded
from litmus_format.limits import DEFAULT_LIMITS
from support import forge
from support.wire import heard

each_dialect = pytest.mark.parametrize("dialect", all_dialects(), ids=lambda d: d.__name__.split(".")[-1])


@each_dialect
@given(text=st.text(max_size=80), stream=st.booleans(), crlf=st.booleans())
def test_what_a_dialect_writes_it_reads_back(dialect, text, stream, crlf):
    calls = (ToolCall("a", '{"x":"%s"}' % ("y" * 40), "1"), ToolCall("b", "{}", "2"))
    body = b"".join(render(dialect, Prompt("m", (), stream=stream), Answer(text, calls, usage=Usage(3, 4)))[1])
    answer = heard(dialect, body.replace(b"\n", b"\r\n") if crlf else body)
    assert (answer.text, answer.calls, answer.usage, answer.finish) == (text, calls, Usage(3, 4), "stop")


@each_dialect
@pytest.mark.parametrize("finish", ["cut", "length", "other"])
def test_an_unfinished_stream_keeps_its_text_and_says_so(dialect, finish):
    text = "half of a long answer, which " * 3
    answer = heard(dialect, b"".join(render(dialect, Prompt("m", (), stream=True), Answer(text, finish=finish))[1]))
    assert (answer.text, answer.finish) == (text, finish)


@each_dialect
def test_an_error_body_gives_its_message(dialect):
    answer = heard(dialect, json.dumps(dialect.write_error(429, "slow down")).encode())
    assert (answer.finish, answer.error) == ("error", "slow down")


def test_a_streamed_array_that_was_cut_keeps_its_whole_elements():
    body = json.dumps(gemini.stream_answer(Answer('one {"brace} and another and so on, ' * 2), "m")).encode()
    answer = heard(gemini, body[:-40])
    assert (answer.text, answer.finish) == (('one {"brace} and another and so on, ' * 2)[:48], "cut")


def test_half_an_emoji_does_not_make_a_request_unreadable():
    prompt = openai_chat.read_prompt(b'{"messages":[{"content":"cut \\ud83d here"}]}', "", DEFAULT_LIMITS)
    assert prompt.messages[0].text == "cut \ufffd here"


def test_odd_numbers_beside_an_answer_do_not_make_it_unreadable():
    body = b'{"choices":[{"message":{"content":"NaN"},"p":[NaN,-Infinity]}],"usage":{"prompt_tokens":100.0}}'
    answer = heard(openai_chat, body)
    assert (answer.text, answer.usage, answer.finish) == ("NaN", Usage(100, 0), "stop")


def test_depth_is_counted_outside_strings():
    def message(content):
        return b'{"choices":[{"message":{"content":%b}}]}' % content

    assert heard(openai_chat, message(b'"\\\\\\"' + b"[" * 999 + b'"')).text == '\\"' + "[" * 999
    with pytest.raises(LimitExceeded, match="json-depth"):
        heard(openai_chat, message(b"[" * 201 + b"]" * 201))


def test_a_websocket_turn_has_the_history_that_it_names(tmp_path):
    with forge.recording() as recorder:
        call = recorder.request("GET", "https://models.test/v1/responses", [], b"")
        call.respond(101, [])
        for number, previous in enumerate([None, "resp_0", "resp_1", None]):
            request = {"instructions": "rules", "input": f"q{number}", "previous_response_id": previous}
            call.frame("client", json.dumps(request).encode())
            for event in openai_responses.stream_answer(Answer(f"a{number}", id=str(number)), "m"):
                call.frame("server", json.dumps(event).encode())
        call.end()
    turns = read_calls(open_cassette(tmp_path))
    assert [m.text for m in turns[2].prompt.messages] == ["rules", "q0", "a0", "q1", "a1", "q2"]
    assert [m.text for m in turns[3].prompt.messages] == ["rules", "q3"]


@each_dialect
@pytest.mark.parametrize("stream", [False, True])
def test_thinking_and_a_raised_count_are_read_back(dialect, stream):
    written = Answer(extras=(Message("assistant", "hm, " * 20, kind="thinking"),), usage=Usage(3, 4))
    body = b"".join(render(dialect, Prompt("m", (), stream=stream), written)[1])
    answer = heard(dialect, with_input_tokens(body, 190_000))
    assert (answer.text, answer.thinking, answer.usage) == ("", "hm, " * 20, Usage(190_000, 4))


def test_arguments_that_are_a_program_are_written_as_a_custom_tools():
    written = Answer(calls=(ToolCall("exec", "text(1)", "1"),))
    body = b"".join(render(openai_responses, Prompt("m", (), stream=True), written)[1])
    assert b"custom_tool_call" in body
    assert heard(openai_responses, body).calls == written.calls
