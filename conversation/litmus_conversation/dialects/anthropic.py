"""Anthropic Messages."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from litmus_conversation.dialects import members
from litmus_conversation.dialects.content import read_block, read_content, unknown
from litmus_conversation.dialects.members import count, listed, mapping, mappings, string
from litmus_conversation.dialects.neutral import (
    FOR_ONE_TURN,
    Answer,
    Cleared,
    Clearing,
    Finish,
    Message,
    Payload,
    Prompt,
    Tool,
    Usage,
    answer_of,
    error_text,
    finish_of,
    fragments,
    role_of,
)
from litmus_format import jsonio
from litmus_format.limits import Limits

HISTORY = "messages"
NAMED_EVENTS = True
STREAM_END = b""

#: Bedrock's Converse uses the same words.
FINISHES: dict[str, Finish] = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
}
_REASONS = {"length": "max_tokens", "other": "refusal", "pending": "pause_turn"}
#: Together, the tokens that the model was given.
INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
#: The member of a block that its deltas add to, where that is not `text`.
_STREAMED_MEMBER = {"thinking": "thinking", "compaction": "content"}


class _Event(msgspec.Struct, gc=False):
    """A stream's event, or, with the type `message`, a plain response."""

    type: str = ""
    index: int = 0
    delta: Payload | None = None
    content_block: Any = None
    id: Any = None
    message: Any = None
    content: Any = None
    stop_reason: Any = None
    usage: Any = None
    context_management: Any = None
    error: Any = None


_EVENT = msgspec.json.Decoder(_Event, strict=False)  # some servers count in floats or strings


def read_prompt(body: bytes, path: str, limits: Limits) -> Prompt | None:
    request = members.read_object(body, limits)
    if request is None or not isinstance(request.get("messages"), list):
        return None
    messages = read_content(request.get("system"), "system")
    instructions = len(messages)
    for message in request["messages"]:
        if isinstance(message, dict) and "content" in message:
            blocks = read_content(message["content"], role_of(message.get("role")))
            if message.get("clear_at") == "next_user_message":
                blocks = [replace(block, label=FOR_ONE_TURN) for block in blocks]
            messages += blocks
        else:
            messages.append(unknown("user", "message", message))
    return Prompt(
        string(request.get("model")),
        tuple(messages),
        tuple(map(_read_tool, mappings(request.get("tools")))),
        stream=bool(request.get("stream")),
        previous=string(mapping(request.get("thread")).get("previous_message_id")) or None,
        instructions=instructions,
        inherits_instructions=True,
        metadata=members.labels(request, "metadata"),
        clearing=read_clearing(request.get("context_management")),
    )


def _read_tool(tool: Payload) -> Tool:
    return Tool(string(tool.get("name")), members.schema(tool.get("input_schema")))


def read_clearing(context_management: object) -> Clearing:
    for edit in mappings(mapping(context_management).get("edits")):
        if string(edit.get("type")).startswith("clear_tool_uses"):
            excluded = tuple(map(string, listed(edit.get("exclude_tools"))))
            inputs = edit.get("clear_tool_inputs")
            if isinstance(inputs, list):
                return Clearing(excluded, tuple(map(string, inputs)))
            return Clearing(excluded, bool(inputs))
    return Clearing()


def read_cleared(context_management: object) -> Cleared:
    edits = mappings(mapping(context_management).get("applied_edits"))
    return Cleared(
        sum(count(edit.get("cleared_tool_uses")) for edit in edits),
        sum(count(edit.get("cleared_thinking_turns")) for edit in edits),
    )


def read_answer(payloads: Sequence[bytes], limits: Limits) -> Answer:
    blocks: list[Message] = []
    streamed: dict[int, tuple[Payload, list[str]]] = {}
    counts: Payload = {}
    identity, reason, closed = "", "", False
    error = edits = None
    for event in jsonio.decode_each(payloads, _EVENT, limits):
        delta = event.delta
        if event.type == "content_block_delta":
            if delta and event.index in streamed:
                text = delta.get("text")
                streamed[event.index][1].append(text if type(text) is str else _added_by(delta))
            continue
        opening = mapping(event.message)
        if event.content_block:
            streamed[event.index] = mapping(event.content_block), []
        elif event.error:
            error = error_text(event.error)
        elif event.type in ("message", "message_start"):
            blocks = read_content(opening.get("content", event.content), "assistant")
            identity = string(opening.get("id", event.id))
        given = event.stop_reason or (delta or opening).get("stop_reason")
        if given:
            reason = jsonio.text_of(given)
        closed = closed or event.type in ("message", "message_stop")
        edits = event.context_management or edits
        if reported := mapping(opening.get("usage", event.usage)):
            counts |= {name: value for name, value in reported.items() if value is not None}
    for block, added in streamed.values():
        blocks += _read_streamed(block, "".join(added), limits)
    finish = finish_of(reason, FINISHES, closed)
    answer = answer_of(blocks, finish, reason, _read_usage(counts), error)
    return replace(answer, id=identity, cleared=read_cleared(edits), last_step=last_step(counts))


def last_step(counts: Payload) -> Usage | None:
    """None unless an answer took several steps of the model's, with an advisor between, say."""
    steps = [step for step in mappings(counts.get("iterations")) if step.get("type") == "message"]
    return _read_usage(steps[-1] | {"iterations": None}) if len(steps) > 1 else None


def _added_by(delta: Payload) -> str:
    if delta.get("type") == "citations_delta":
        return ""
    # Each kind of delta has its own name for what it adds.
    return "".join(members.strings_in(delta))


def _read_streamed(block: Payload, added: str, limits: Limits) -> list[Message]:
    kind = string(block.get("type"))
    if added and kind.endswith("tool_use"):
        block["input"] = members.streamed_arguments(added, limits)
    elif added:
        member = _STREAMED_MEMBER.get(kind, "text")
        block[member] = string(block.get(member)) + added
    return read_block(block, "assistant")


def _read_usage(counts: Payload) -> Usage | None:
    """The outer counts leave out a compaction's cost. `iterations` holds all of it."""
    if not any(name in counts for name in INPUT_COUNTS):
        return None
    iterations = mappings(counts.get("iterations")) or [counts]
    return Usage(
        sum(count(step.get(name)) for step in iterations for name in INPUT_COUNTS),
        sum(count(step.get("output_tokens")) for step in iterations),
    )


def write_answer(answer: Answer, model: str) -> Payload:
    content: list[Payload] = []
    if answer.thinking:
        content.append({"type": "thinking", "thinking": answer.thinking, "signature": "litmus"})
    if answer.text:
        content.append({"type": "text", "text": answer.text})
    content += [
        {"type": "tool_use", "id": c.id, "name": c.name, "input": msgspec.Raw(c.arguments)}
        for c in answer.calls
    ]
    reason = "tool_use" if answer.calls else "end_turn"
    usage = answer.usage or Usage(0, 0)
    return {
        "id": f"msg_{answer.id}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": _REASONS.get(answer.finish, reason),
        "stop_sequence": None,
        "usage": {"input_tokens": usage.input, "output_tokens": usage.output},
    }


def stream_answer(answer: Answer, model: str) -> list[Payload]:
    message = write_answer(answer, model)
    opening: Payload = message | {"content": [], "stop_reason": None}
    events: list[Payload] = [{"type": "message_start", "message": opening}]
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty = block | {"text": ""}
            deltas = [{"type": "text_delta", "text": text} for text in fragments(block["text"])]
        elif block["type"] == "thinking":
            empty = block | {"thinking": "", "signature": ""}
            deltas = [{"type": "thinking_delta", "thinking": t} for t in fragments(answer.thinking)]
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        else:
            empty = block | {"input": {}}
            arguments = fragments(bytes(block["input"]).decode())
            deltas = [{"type": "input_json_delta", "partial_json": text} for text in arguments]
        events.append({"type": "content_block_start", "index": index, "content_block": empty})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        if answer.finish == "cut":
            return events
        events.append({"type": "content_block_stop", "index": index})
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    events.append({"type": "message_delta", "delta": stop, "usage": message["usage"]})
    return [*events, {"type": "message_stop"}]


def write_error(status: int, message: str) -> Payload:
    kind = "api_error" if status >= 500 else "invalid_request_error"
    if status == 429:
        kind = "rate_limit_error"
    return {"type": "error", "error": {"type": kind, "message": message}}


def write_overflow(tokens: int, most: int, stream: bool) -> tuple[int, Payload]:
    return 400, write_error(400, f"prompt is too long: {tokens} tokens > {most} maximum")
