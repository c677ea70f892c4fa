"""Anthropic Messages."""

from collections.abc import Sequence
from typing import Any

import msgspec

from litmus_conversation.dialects.neutral import (
    NO_SCHEMA,
    Answer,
    Finish,
    Message,
    Payload,
    Prompt,
    Role,
    Tool,
    ToolCall,
    Usage,
    error_text,
    fragments,
    role_of,
    texts_in,
)
from litmus_format import jsonio
from litmus_format.limits import Limits

NAMED_EVENTS = True
STREAM_END = b""


class _Block(msgspec.Struct):
    """A content block, or a delta to one."""

    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    content: Any = None
    partial_json: str | None = None
    stop_reason: str | None = None

    def message(self, role: Role, streamed: str = "") -> Message | None:
        if self.type.endswith("tool_use"):
            arguments = streamed or jsonio.text_of(self.input or {})
            return Message(role, call=ToolCall(self.name or "", arguments, self.id or ""))
        if self.type == "tool_result":
            return Message("tool", "\n".join(texts_in(self.content)))
        if self.type == "text" and (text := (self.text or "") + streamed):
            return Message(role, text)
        return None


class _Usage(msgspec.Struct):
    input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int | None = None


class _Message(msgspec.Struct):
    role: str | None = None
    content: str | list[_Block] | None = None
    stop_reason: str | None = None
    usage: _Usage | None = None

    def blocks(self) -> list[_Block]:
        return (
            [_Block("text", self.content)] if isinstance(self.content, str) else self.content or []
        )


class _Tool(msgspec.Struct):
    name: str = ""
    input_schema: msgspec.Raw = NO_SCHEMA


class _Request(msgspec.Struct):
    messages: list[_Message]
    model: str | None = None
    system: Any = None
    tools: list[_Tool] | None = None
    stream: bool | None = None


class _Event(_Message):
    """A stream's event, or, with the type `message`, a plain response."""

    type: str = ""
    index: int = 0
    message: _Message | None = None
    content_block: _Block | None = None
    delta: _Block | None = None
    error: Any = None


_REQUEST = msgspec.json.Decoder(_Request)
_EVENT = msgspec.json.Decoder(_Event, strict=False)  # some servers count in floats or strings


def serves(path: str) -> bool:
    return path.endswith("/v1/messages")


def read_prompt(body: bytes, path: str, limits: Limits) -> Prompt | None:
    if (request := jsonio.decode(body, _REQUEST, limits)) is None:
        return None
    messages = [Message("system", text) for text in texts_in(request.system)]
    for message in request.messages:
        role = role_of(message.role)
        messages += filter(None, (block.message(role) for block in message.blocks()))
    tools = tuple(Tool(tool.name, tool.input_schema) for tool in request.tools or ())
    return Prompt(request.model or "", tuple(messages), tools, bool(request.stream))


def read_answer(payloads: Sequence[bytes], limits: Limits) -> Answer:
    blocks: dict[int, tuple[_Block, list[str]]] = {}
    counts: dict[str, int] = {}
    reason = error = None
    closed = False
    for event in jsonio.decode_each(payloads, _EVENT, limits):
        if event.type == "content_block_delta" and event.delta and event.index in blocks:
            blocks[event.index][1].append(event.delta.text or event.delta.partial_json or "")
            continue
        if event.content_block:
            blocks[event.index] = event.content_block, []
        elif event.type == "message":
            blocks = {index: (block, []) for index, block in enumerate(event.blocks())}
        elif event.error:
            error = error_text(event.error)
        reason = (event.delta or event).stop_reason or reason
        closed = closed or event.type in ("message", "message_stop")
        if reported := (event.message or event).usage:
            counts |= {k: v for k, v in msgspec.structs.asdict(reported).items() if v is not None}
    found = (block.message("assistant", "".join(deltas)) for block, deltas in blocks.values())
    said = [message for message in found if message]
    finish: Finish = "cut" if not closed else "length" if reason == "max_tokens" else "stop"
    output = counts.pop("output_tokens", 0)
    return Answer(
        "".join(message.text for message in said),
        tuple(message.call for message in said if message.call),
        "error" if error else finish,
        Usage(sum(counts.values()), output) if counts else None,
        error=error,
    )


def write_answer(answer: Answer, model: str) -> Payload:
    content: list[Payload] = [{"type": "text", "text": answer.text}] if answer.text else []
    content += [
        {"type": "tool_use", "id": c.id, "name": c.name, "input": msgspec.Raw(c.arguments)}
        for c in answer.calls
    ]
    reason = "max_tokens" if answer.finish == "length" else "tool_use" if answer.calls else None
    usage = answer.usage or Usage(0, 0)
    return {
        "id": f"msg_{answer.id}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": reason or "end_turn",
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
        else:
            empty = block | {"input": {}}
            pieces = fragments(bytes(block["input"]).decode())
            deltas = [{"type": "input_json_delta", "partial_json": text} for text in pieces]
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
    return {"type": "error", "error": {"type": kind, "message": message}}
