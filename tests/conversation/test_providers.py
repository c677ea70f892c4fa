"""Content, stop reasons and usage, as the providers really write them."""

import base64
import json
import random

import pytest

from litmus_conversation.dialects import (
    all_readers,
    anthropic,
    anthropic_hosted,
    code_assist,
    converse,
    gemini,
    reader_for,
)
from litmus_conversation.dialects import openai_chat as chat
from litmus_conversation.dialects import openai_responses as responses
from litmus_conversation.dialects.neutral import Answer, Message, ToolCall, Usage
from support.wire import asked, aws_frame, events, heard, imported

PATH = r"C:\repo\a.py"
NOVEL = {"type": "hologram", "id": "h", "layers": [{"caption": PATH}]}
ENCODED = base64.b64encode(PATH.encode()).decode()


def answered(reader, content, reason=None):
    shapes = {
        anthropic: {"type": "message", "content": content, "stop_reason": reason},
        chat: {"choices": [{"message": content or {}, "finish_reason": reason}]},
        responses: {"output": content, "status": reason},
        gemini: {"candidates": [{"content": {"parts": content}, "finishReason": reason}]},
        converse: {"output": {"message": {"content": content}}, "stopReason": reason},
    }
    return heard(reader, shapes[reader])


def sent_back(reader, content):
    if reader is chat:
        return asked(chat, {"messages": [{"role": "assistant"} | content]}).messages
    message = {"role": "assistant", "content": content}
    return asked(
        reader, {"messages": [message], "input": content, "contents": [{"role": "model", "parts": content}]}
    ).messages


@pytest.mark.parametrize(
    ("reader", "finish", "reasons"),
    [
        (anthropic, "stop", "end_turn stop_sequence tool_use"),
        (anthropic, "length", "max_tokens model_context_window_exceeded"),
        (anthropic, "other", "refusal pause_turn compaction novel"),
        (chat, "stop", "stop tool_calls function_call eos STOP"),
        (chat, "length", "length model_length"),
        (chat, "other", "content_filter insufficient_system_resource novel"),
        (chat, "error", "error"),
        (responses, "pending", "queued in_progress"),
        (responses, "other", "cancelled novel"),
        (gemini, "other", "SAFETY RECITATION MALFORMED_FUNCTION_CALL NOVEL"),
        (converse, "length", "max_tokens model_context_window_exceeded"),
        (converse, "other", "guardrail_intervened content_filtered malformed_tool_use"),
    ],
)
def test_only_a_reason_known_to_be_clean_is_a_stop(reader, finish, reasons):
    for reason in reasons.split():
        answer = answered(reader, [], reason)
        assert (answer.finish, answer.stop_reason) == (finish, reason)


@pytest.mark.parametrize(
    ("reader", "body", "reason"),
    [
        (responses, {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}, "content_filter"),
        (responses, {"output": [{"role": "assistant", "content": [{"type": "refusal", "refusal": "no"}]}]}, "refusal"),
        (chat, {"choices": [{"message": {"content": "", "refusal": "no"}, "finish_reason": "stop"}]}, "refusal"),
        (gemini, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}, "PROHIBITED_CONTENT"),
    ],
)
def test_a_refusal_that_is_told_elsewhere_is_no_stop(reader, body, reason):
    answer = heard(reader, body)
    assert (answer.finish, answer.stop_reason) == ("other", reason)


@pytest.mark.parametrize(
    ("reader", "content", "kind", "text"),
    [
        (anthropic, [{"type": "thinking", "thinking": PATH, "signature": "s"}], "thinking", PATH),
        (anthropic, [{"type": "redacted_thinking", "data": "x"}], "thinking", ""),
        (anthropic, [{"type": "image", "source": {"type": "base64", "data": "x"}}], "media", ""),
        (anthropic, [{"type": "document", "source": {"type": "text", "data": PATH}}], "media", PATH),
        (anthropic, [NOVEL], "unknown", PATH),
        (chat, {"reasoning_content": PATH, "reasoning": PATH}, "thinking", PATH),
        (chat, {"reasoning_details": [{"type": "reasoning.encrypted", "data": "x"}]}, "thinking", ""),
        (chat, {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": PATH}]}]}, "thinking", PATH),
        (chat, {"images": [{"type": "image_url", "image_url": {"url": "x"}}]}, "media", ""),
        (chat, {"content": [NOVEL]}, "unknown", PATH),
        (responses, [{"type": "reasoning", "summary": [{"type": "summary_text", "text": PATH}]}], "thinking", PATH),
        (responses, [{"type": "reasoning", "summary": [], "encrypted_content": "x"}], "thinking", ""),
        (responses, [{"type": "image_generation_call", "result": "x"}], "media", ""),
        (responses, [NOVEL], "unknown", PATH),
        (gemini, [{"text": PATH, "thought": True, "thoughtSignature": "s"}], "thinking", PATH),
        (gemini, [{"inline_data": {"mime_type": "text/plain", "data": ENCODED}}], "media", PATH),
        (gemini, [{"hologram": {"caption": PATH}}], "unknown", PATH),
        (converse, [{"reasoningContent": {"reasoningText": {"text": PATH, "signature": "s"}}}], "thinking", PATH),
        (converse, [{"reasoningContent": {"redactedContent": "x"}}], "thinking", ""),
        (converse, [{"document": {"format": "txt", "source": {"bytes": ENCODED}}}], "media", PATH),
        (converse, [{"hologram": {"caption": PATH}}, {"cachePoint": {"type": "default"}}], "unknown", PATH),
    ],
)
def test_a_block_reads_the_same_in_an_answer_and_sent_back(reader, content, kind, text):
    answer = answered(reader, content)
    (block,) = answer.extras
    assert (block.kind, block.text, block.opaque, answer.text) == (kind, text, None, "")
    assert block.label
    assert sent_back(reader, content) == (block,)


@pytest.mark.parametrize(
    ("reader", "content"),
    [
        (anthropic, [{"type": "tool_result", "tool_use_id": "c", "content": [NOVEL]}]),
        (anthropic, [{"type": "bash_code_execution_tool_result", "tool_use_id": "c", "content": {"stdout": PATH}}]),
        (chat, {"role": "tool", "tool_call_id": "c", "content": {"id": PATH}}),
        (responses, [{"type": "function_call_output", "call_id": "c", "output": [NOVEL]}]),
        (responses, [{"type": "shell_call_output", "call_id": "c", "output": [{"stdout": PATH, "stderr": ""}]}]),
        (responses, [{"type": "mcp_call", "id": "c", "name": "n", "arguments": "{}", "output": PATH}]),
        (gemini, [{"functionResponse": {"id": "c", "response": {"files": [{"path": PATH}], "count": 1}}}]),
        (converse, [{"toolResult": {"toolUseId": "c", "content": [{"json": {"path": PATH}}]}}]),
    ],
)
def test_a_result_names_its_call_and_holds_its_text_unescaped(reader, content):
    result = sent_back(reader, content)[-1]
    assert (result.role, result.result_of) == ("tool", "c")
    assert PATH in result.text


def test_a_patch_is_its_calls_arguments():
    operation = {"type": "update_file", "path": PATH, "diff": "+x"}
    (call,) = answered(responses, [{"type": "apply_patch_call", "call_id": "c", "operation": operation}]).calls
    assert json.loads(call.arguments) == operation


def test_streamed_anthropic_blocks_read_as_they_are_sent_back():
    blocks = [
        ({"type": "thinking", "thinking": ""}, {"type": "thinking_delta", "thinking": "hm"}),
        ({"type": "hologram"}, {"type": "hologram_delta", "caption": PATH}),
        (
            {"type": "tool_use", "id": "c", "name": "n"},
            {"type": "input_json_delta", "partial_json": '{"a": "\\u00e9"}'},
        ),
    ]
    body = b""
    for index, (block, delta) in enumerate(blocks):
        body += events({"type": "content_block_start", "index": index, "content_block": block})
        for added in (delta, {"type": "signature_delta", "signature": "s"}):
            body += events({"type": "content_block_delta", "index": index, "delta": added})
    whole = [{"type": "thinking", "thinking": "hm"}, NOVEL, blocks[2][0] | {"input": {"a": "é"}}]
    assert heard(anthropic, body).blocks == sent_back(anthropic, whole)


def test_the_habits_of_servers_that_imitate_chat():
    calls = [{"index": 0, "id": name, "function": {"name": name, "arguments": "{}"}} for name in "ab"]
    deltas = [{"reasoning": "h"}, {"reasoning": "m"}, {"content": "hi", "function_call": {"name": "", "arguments": ""}}]
    chunks = [{"choices": [{"delta": delta}]} for delta in [*deltas, {"tool_calls": calls}]]
    answer = heard(chat, events(*chunks, {"x_groq": {"usage": {"prompt_tokens": 3, "completion_tokens": 4}}}))
    assert (answer.text, answer.extras[0].text, answer.usage) == ("hi", "hm", Usage(3, 4))
    assert answer.calls == (ToolCall("a", "{}", "a"), ToolCall("b", "{}", "b"))


def test_gemini_takes_lone_objects_and_counts_its_own_tools():
    request = {
        "cachedContent": "c",
        "contents": {"parts": {"text": "q"}},
        "tools": {"function_declarations": [{"name": "n"}]},
    }
    prompt = asked(gemini, request)
    assert ([m.kind for m in prompt.messages], prompt.tools[0].name) == (["unseen", "text"], "n")
    counts = {"promptTokenCount": 3, "toolUsePromptTokenCount": 10, "candidatesTokenCount": 4}
    assert heard(gemini, {"usageMetadata": counts}).usage == Usage(13, 4)


def test_a_requests_labels_are_kept_apart_from_its_messages():
    labels = {"client_metadata": {"thread_id": "t"}, "metadata": {"user": "u"}}
    prompt = asked(responses, {"type": "response.create", "input": "q"} | labels)
    assert (prompt.metadata, prompt.messages) == (labels, (Message("user", "q"),))


def test_no_odd_member_hides_a_request_or_breaks_a_reader():
    words = "type role content text name id input output arguments function tool_calls parts source tools usage delta"
    words += " message functionCall functionResponse response toolUse toolResult reasoningContent index item prompt"
    names = words.split()
    leaves = [None, True, -1, 0.5, "", "text", "tool", "tool_use", "tool_result", "message", "x_call", "document"]
    chance = random.Random(0)

    def odd(depth=3):
        if depth and chance.random() < 0.7:
            members = {name: odd(depth - 1) for name in chance.sample(names, 4)}
            return members if chance.random() < 0.7 else list(members.values())
        return chance.choice(leaves)

    good = {"role": "user", "content": [{"text": PATH}], "parts": [{"text": PATH}]}
    for _ in range(60):
        request = {name: odd() for name in ("model", "system", "tools", "stream", "metadata", "context_management")}
        request |= dict.fromkeys(("messages", "input", "contents"), (odd(), good, odd()))
        for reader in all_readers():
            assert asked(reader, request | {"request": request}).holds(PATH)
            assert isinstance(heard(reader, events(odd(), odd())), Answer)


@pytest.mark.parametrize(
    ("path", "reader"),
    [
        ("/v1/projects/p/locations/l/publishers/anthropic/models/claude@1:rawPredict", anthropic_hosted),
        ("/v1/projects/p/locations/l/publishers/anthropic/models/count-tokens:rawPredict", None),
        ("/model/us.anthropic.claude-v1%3A0/invoke", anthropic_hosted),
        ("/model/amazon.titan-embed-text-v2%3A0/invoke", None),
        ("/model/arn:aws:bedrock:r:1:inference-profile/m/converse", converse),
        ("/v1internal:streamGenerateContent?alt=sse", code_assist),
        ("/v1internal:countTokens", None),
    ],
)
def test_which_api_is_at_a_path(path, reader):
    assert reader_for(f"https://models.test{path}") is reader


def test_anthropic_on_vertex_and_bedrock():
    for path in ("/publishers/anthropic/models/claude:streamRawPredict", "/model/claude/invoke-with-response-stream"):
        prompt = asked(anthropic_hosted, {"messages": [{"content": "q"}]}, path)
        assert (prompt.model, prompt.stream, prompt.holds("q")) == ("claude", True, True)
    stream = anthropic.stream_answer(Answer("hello", usage=Usage(3, 4)), "m")
    frames = [aws_frame("chunk", {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}) for event in stream]
    for body in (events(*stream), b"".join(frames)):
        answer = heard(anthropic_hosted, body)
        assert (answer.text, answer.usage, answer.finish) == ("hello", Usage(3, 4), "stop")
    throttled = aws_frame("throttlingException", {"message": "slow down"}, b":exception-type")
    assert heard(anthropic_hosted, frames[0] + throttled).error == "slow down"


def test_code_assist_wraps_gemini():
    prompt = asked(code_assist, {"model": "m", "request": {"contents": [{"parts": [{"text": "q"}]}]}})
    assert (prompt.model, prompt.messages) == ("m", (Message("user", "q"),))
    answer = heard(code_assist, events(*({"response": reply} for reply in gemini.stream_answer(Answer("a" * 50), "m"))))
    assert (answer.text, answer.finish) == ("a" * 50, "stop")
    assert heard(code_assist, gemini.write_error(429, "slow down")).error == "slow down"


def test_a_real_converse_stream(shared):
    streamed, plain = imported(shared / "recordings" / "bedrock-stream-tools.langchain.yaml.gz")
    assert json.loads(streamed.answer.calls[0].arguments) == {"location": "San Francisco, CA"}
    assert (streamed.answer.finish, streamed.prompt.tools[0].name) == ("stop", "get_weather")
    result = Message("tool", "It's sunny.", result_of=streamed.answer.calls[0].id)
    assert plain.prompt.messages == (*streamed.prompt.messages, *streamed.answer.messages(), result)
    assert "sunny" in plain.answer.text
    assert plain.answer.usage.input > streamed.answer.usage.input


def test_an_aws_stream_is_read_when_cut_or_redacted():
    first, second = (aws_frame("contentBlockDelta", {"delta": {"text": text}}) for text in ("a secret", " more"))
    for length in range(len(second)):
        answer = heard(converse, first + second[:length])
        assert (answer.text, answer.finish) == ("a secret", "cut")
    for placeholder in ("[X]", "[REDACTED:longer]"):
        assert (
            heard(converse, (first + second).replace(b"secret", placeholder.encode())).text == f"a {placeholder} more"
        )
