"""OpenAI Responses, over HTTP and over WebSocket, where each frame is one payload."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from litmus_conversation.dialects import members, openai_chat
from litmus_conversation.dialects.content import said
from litmus_conversation.dialects.members import count, mapping, mappings, string
from litmus_conversation.dialects.neutral import (
    Answer,
    Finish,
    Message,
    Payload,
    Prompt,
    Tool,
    ToolCall,
    Usage,
    answer_of,
    error_text,
    fragments,
)
from litmus_conversation.dialects.responses_items import read_item, read_items
from litmus_format import jsonio
from litmus_format.limits import Limits

HISTORY = "input"
NAMED_EVENTS = True
STREAM_END = b""
write_error = openai_chat.write_error

#: By a response's status or, where it is incomplete, by the reason that it gives.
_FINISHES: dict[str, Finish] = {
    "completed": "stop",
    "incomplete": "length",
    "max_output_tokens": "length",
    "max_tokens": "length",
    "failed": "error",
}
_UNDER_WAY = ("created", "queued", "in_progress")
_REASONS = {"length": "max_output_tokens", "other": "content_filter", "pending": "interrupted"}
_TEXT_DELTAS = ("response.output_text.delta", "response.refusal.delta")
_CALL_DELTAS = ("response.function_call_arguments.delta", "response.custom_tool_call_input.delta")
_THINKING_DELTAS = ("response.reasoning_summary_text.delta", "response.reasoning_text.delta")


class _Response(msgspec.Struct, gc=False):
    id: Any = None
    status: Any = None
    incomplete_details: Any = None
    output: Any = None
    usage: Any = None
    error: Any = None


class _Event(_Response, gc=False):
    """A stream's event, or, with no `type`, a plain response."""

    type: str = ""
    response: _Response | None = None
    item: Any = None
    delta: Any = None
    message: Any = None


_EVENT = msgspec.json.Decoder(_Event)


def read_prompt(body: bytes, path: str, limits: Limits) -> Prompt | None:
    if (request := members.read_object(body, limits)) is None:
        return None
    instructions = said("system", string(request.get("instructions")))
    messages = instructions + _stored_prompt(request) + read_items(request.get("input"))
    items = mappings(request.get("input"))
    tools = mappings(request.get("tools"))
    for item in items:
        tools += mappings(item.get("tools"))
    triggered = any(item.get("type") == "compaction_trigger" for item in items)
    managed = mappings(request.get("context_management"))
    conversation = request.get("conversation")
    return Prompt(
        string(request.get("model")),
        tuple(messages),
        tuple(_flatten(tools)),
        stream=bool(request.get("stream")),
        previous=string(request.get("previous_response_id")) or None,
        generate=request.get("generate") is not False,
        compact=path.endswith("/compact") or triggered,
        conversation=string(mapping(conversation).get("id", conversation)) or None,
        metadata=members.labels(request, "client_metadata", "metadata"),
        instructions=len(instructions),
        may_truncate=request.get("truncation") == "auto",
        compacts_in_line=any(entry.get("type") == "compaction" for entry in managed),
    )


def _stored_prompt(request: Payload) -> list[Message]:
    """A template that the server keeps, and the values that it is filled with."""
    if not (template := mapping(request.get("prompt"))):
        return []
    unseen = Message("system", kind="unseen", label="prompt", refers_to=string(template.get("id")))
    values = members.strings_in(list(mapping(template.get("variables")).values()))
    return [unseen, *(Message("user", value) for value in values)]


def _flatten(tools: list[Payload]) -> Iterator[Tool]:
    for tool in tools:
        if grouped := mappings(tool.get("tools")):
            yield from _flatten(grouped)
        else:
            name = string(tool.get("name") or tool.get("type"))
            yield Tool(name, members.schema(tool.get("parameters")))


def read_answer(payloads: Sequence[bytes], limits: Limits) -> Answer:
    done: list[Payload] = []
    begun: Payload = {}
    deltas: list[Any] = []
    thoughts: list[Any] = []
    last = _Response()
    error = None
    for event in jsonio.decode_each(payloads, _EVENT, limits):
        if event.type in _TEXT_DELTAS or event.type in _CALL_DELTAS:
            deltas.append(event.delta)
        elif event.type in _THINKING_DELTAS:
            thoughts.append(event.delta)
        elif event.type == "response.output_item.added":
            begun, deltas, thoughts = mapping(event.item), [], []
        elif event.type == "response.output_item.done" and event.item:
            done += mappings(event.item)
            begun, deltas, thoughts = {}, [], []
        elif event.type == "error":
            error = error_text(event.error or event.message)
        elif event.response:
            last = event.response
            last.status = last.status or event.type.removeprefix("response.")
        elif not event.type:
            last = event
            last.status = last.status or ("completed" if last.output else None)
    done += _unfinished(begun, "".join(map(string, deltas)), "".join(map(string, thoughts)))
    # Some servers leave the closing `output` empty, and a resumed stream lacks its first items.
    output = max(done, mappings(last.output), key=len)
    return _answer(output, last, error)


def _unfinished(begun: Payload, text: str, thought: str) -> list[Payload]:
    """The item that a stream was in the middle of."""
    if string(begun.get("type")).endswith("_call"):
        return [begun | {"arguments": text}]
    items: list[Payload] = []
    if thought:
        items.append({"type": "reasoning", "summary": thought})
    if text:
        items.append({"role": "assistant", "content": text})
    return items


def _answer(output: list[Payload], last: _Response, error: str | None) -> Answer:
    items = [(string(item.get("id")), tuple(read_item(item))) for item in output]
    blocks = [block for _, read in items for block in read]
    reason = string(mapping(last.incomplete_details).get("reason")) or string(last.status)
    if reason == "completed" and any(map(_refuses, output)):
        reason = "refusal"
    finish = _FINISHES.get(reason, "other")
    if reason in _UNDER_WAY and isinstance(last, _Event):  # a plain response, not a stream
        finish = "pending"
    elif reason in _UNDER_WAY or not reason:
        finish, reason = "cut", ""
    usage = None
    if counts := mapping(last.usage):
        usage = Usage(count(counts.get("input_tokens")), count(counts.get("output_tokens")))
    if last.error and not error:
        error = error_text(last.error)
    answer = answer_of(blocks, finish, reason, usage, error)
    return replace(answer, id=string(last.id), items=tuple(items))


def _refuses(item: Payload) -> bool:
    return any(part.get("type") == "refusal" for part in mappings(item.get("content")))


def write_answer(answer: Answer, model: str) -> Payload:
    response: Payload = {
        "id": f"resp_{answer.id}",
        "object": "response",
        "created_at": 0,
        "model": model,
        "status": "completed",
        "output": _write_items(answer),
    }
    if reason := _REASONS.get(answer.finish):
        response |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
    if usage := answer.usage:
        counts = {"input_tokens": usage.input, "output_tokens": usage.output}
        response["usage"] = counts | {"total_tokens": usage.input + usage.output}
    return response


def _write_items(answer: Answer) -> list[Payload]:
    items: list[Payload] = []
    if answer.thinking:
        thought = {"type": "summary_text", "text": answer.thinking}
        items.append({"type": "reasoning", "summary": [thought]})
    if answer.opaque is not None:
        items.append({"type": "compaction", "encrypted_content": answer.opaque})
    elif answer.text or not (answer.calls or answer.thinking):
        content = [{"type": "output_text", "text": answer.text, "annotations": []}]
        items.append({"type": "message", "role": "assistant", "content": content})
    items += map(_write_call, answer.calls)
    return [
        {"id": f"item_{answer.id}_{index}", "status": "completed"} | item
        for index, item in enumerate(items)
    ]


def _write_call(call: ToolCall) -> Payload:
    item = {"call_id": call.id, "name": call.name}
    if call.namespace:
        item["namespace"] = call.namespace
    if call.arguments.lstrip().startswith("{"):
        return {"type": "function_call", **item, "arguments": call.arguments}
    return {"type": "custom_tool_call", **item, "input": call.arguments}


def write_overflow(tokens: int, most: int, stream: bool) -> tuple[int, Payload]:
    status, body = openai_chat.write_overflow(tokens, most, stream)
    if not stream:
        return status, body
    response = {"id": "resp_overflow", "object": "response", "status": "failed"} | body
    return 200, {"type": "response.failed", "response": response, "sequence_number": 0}


def stream_answer(answer: Answer, model: str) -> list[Payload]:
    response = write_answer(answer, model)
    opening: Payload = response | {"status": "in_progress", "output": [], "usage": None}
    events: list[Payload] = [{"type": "response.created", "response": opening}]
    for index, item in enumerate(response["output"]):
        position = {"item_id": item["id"], "output_index": index}
        added = {"type": "response.output_item.added", "output_index": index}
        if item["type"] == "message":
            position["content_index"] = 0
            events.append(added | {"item": item | {"content": []}})
            part = item["content"][0] | {"text": ""}
            events.append({"type": "response.content_part.added", "part": part} | position)
            events += [
                {"type": _TEXT_DELTAS[0], "delta": t} | position for t in fragments(answer.text)
            ]
        elif item["type"] == "function_call":
            events.append(added | {"item": item | {"arguments": ""}})
            arguments = fragments(item["arguments"])
            events += [{"type": _CALL_DELTAS[0], "delta": text} | position for text in arguments]
        elif item["type"] != "compaction":
            events.append(added | {"item": item})
        if answer.finish == "cut":
            break
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    else:
        events.append({"type": f"response.{response['status']}", "response": response})
    return [event | {"sequence_number": number} for number, event in enumerate(events)]
