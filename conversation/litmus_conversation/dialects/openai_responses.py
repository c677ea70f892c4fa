"""OpenAI Responses, over HTTP and over WebSocket, where each frame is one payload."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from litmus_conversation.dialects import openai_chat
from litmus_conversation.dialects.neutral import (
    NO_SCHEMA,
    Answer,
    Finish,
    Message,
    Payload,
    Prompt,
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
write_error = openai_chat.write_error

_FINISH: dict[str, Finish] = {"completed": "stop", "incomplete": "length", "failed": "error"}
_TEXT_DELTAS = ("response.output_text.delta", "response.refusal.delta")
_CALL_DELTAS = ("response.function_call_arguments.delta", "response.custom_tool_call_input.delta")


class _Tool(msgspec.Struct):
    type: str = ""
    name: str | None = None
    parameters: msgspec.Raw = NO_SCHEMA
    tools: "list[_Tool] | None" = None


class _Item(msgspec.Struct):
    type: str | None = None
    role: str | None = None
    content: Any = None
    name: str | None = None
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    encrypted_content: str | None = None
    tools: list[_Tool] | None = None

    def messages(self) -> list[Message]:
        kind = self.type or "message"
        if kind == "message":
            return [Message(role_of(self.role), text) for text in texts_in(self.content)]
        if kind.endswith("_call"):
            arguments = jsonio.text_of(self.arguments or self.input or self.action or "")
            call = ToolCall(self.name or kind, arguments, self.call_id or "")
            return [Message("assistant", call=call)]
        if kind.endswith("_call_output"):
            return [Message("tool", "\n".join(texts_in(self.output)))]
        if kind in ("compaction", "compaction_summary"):
            return [Message("assistant", opaque=self.encrypted_content or "")]
        return []


class _Request(msgspec.Struct):
    input: str | list[_Item] | None = None
    model: str | None = None
    instructions: str | None = None
    tools: list[_Tool] | None = None
    stream: bool | None = None
    previous_response_id: str | None = None
    generate: bool | None = None


class _Usage(msgspec.Struct):
    input_tokens: int = 0
    output_tokens: int = 0


class _Response(msgspec.Struct):
    id: str = ""
    status: str | None = None
    output: list[_Item] | None = None
    usage: _Usage | None = None
    error: Any = None


class _Event(_Response):
    """A stream's event, or, with no `type`, a plain response."""

    type: str = ""
    response: _Response | None = None
    item: _Item | None = None
    delta: Any = None
    message: Any = None


_REQUEST = msgspec.json.Decoder(_Request)
_EVENT = msgspec.json.Decoder(_Event, strict=False)  # some servers count in floats or strings


def serves(path: str) -> bool:
    return path.endswith(("/responses", "/responses/compact"))


def read_prompt(body: bytes, path: str, limits: Limits) -> Prompt | None:
    if (request := jsonio.decode(body, _REQUEST, limits)) is None:
        return None
    given = request.input or []
    items = [_Item(content=given)] if isinstance(given, str) else given
    messages = [Message("system", request.instructions)] if request.instructions else []
    tools = list(request.tools or ())
    for item in items:
        messages += item.messages()
        tools += item.tools or ()
    return Prompt(
        request.model or "",
        tuple(messages),
        tuple(_flatten(tools)),
        stream=bool(request.stream),
        previous=request.previous_response_id,
        generate=request.generate is not False,
        compact=path.endswith("/compact") or any(i.type == "compaction_trigger" for i in items),
    )


def _flatten(tools: list[_Tool]) -> Iterator[Tool]:
    for tool in tools:
        if tool.tools:
            yield from _flatten(tool.tools)
        else:
            yield Tool(tool.name or tool.type, tool.parameters)


def read_answer(payloads: Sequence[bytes], limits: Limits) -> Answer:
    done: list[_Item] = []
    begun: _Item | None = None
    deltas: list[str] = []
    last = _Response()
    error = None
    for event in jsonio.decode_each(payloads, _EVENT, limits):
        if event.type in _TEXT_DELTAS or event.type in _CALL_DELTAS:
            deltas += texts_in(event.delta)
        elif event.type == "response.output_item.added":
            begun, deltas = event.item, []
        elif event.type == "response.output_item.done" and event.item:
            done.append(event.item)
            begun, deltas = None, []
        elif event.type == "error":
            error = error_text(event.error or event.message)
        elif event.response:
            last = event.response
            last.status = last.status or event.type.removeprefix("response.")
        elif not event.type:
            last = event
            last.status = last.status or ("completed" if last.output else None)
    # What the client saw streamed comes first: some servers leave the closing `output` empty.
    if begun and (begun.type or "").endswith("_call"):
        done.append(msgspec.structs.replace(begun, arguments="".join(deltas)))
    elif deltas:
        done.append(_Item(role="assistant", content="".join(deltas)))
    said = [message for item in done or last.output or () for message in item.messages()]
    error = error or (error_text(last.error) if last.error else None)
    return Answer(
        "".join(message.text for message in said if message.role == "assistant"),
        tuple(message.call for message in said if message.call),
        "error" if error else _FINISH.get(last.status or "", "cut"),
        Usage(last.usage.input_tokens, last.usage.output_tokens) if last.usage else None,
        last.id,
        next((message.opaque for message in said if message.opaque is not None), None),
        error,
    )


def write_answer(answer: Answer, model: str) -> Payload:
    response: Payload = {
        "id": f"resp_{answer.id}",
        "object": "response",
        "created_at": 0,
        "model": model,
        "status": "incomplete" if answer.finish == "length" else "completed",
        "output": _write_items(answer),
    }
    if usage := answer.usage:
        counts = {"input_tokens": usage.input, "output_tokens": usage.output}
        response["usage"] = counts | {"total_tokens": usage.input + usage.output}
    return response


def _write_items(answer: Answer) -> list[Payload]:
    items: list[Payload] = []
    if answer.opaque is not None:
        items.append({"type": "compaction", "encrypted_content": answer.opaque})
    elif answer.text or not answer.calls:
        content = [{"type": "output_text", "text": answer.text, "annotations": []}]
        items.append({"type": "message", "role": "assistant", "content": content})
    items += [
        {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments}
        for c in answer.calls
    ]
    return [
        {"id": f"item_{answer.id}_{index}", "status": "completed"} | item
        for index, item in enumerate(items)
    ]


def stream_answer(answer: Answer, model: str) -> list[Payload]:
    response = write_answer(answer, model)
    opening: Payload = response | {"status": "in_progress", "output": [], "usage": None}
    events: list[Payload] = [{"type": "response.created", "response": opening}]
    for index, item in enumerate(response["output"]):
        place = {"item_id": item["id"], "output_index": index}
        added = {"type": "response.output_item.added", "output_index": index}
        if item["type"] == "message":
            place["content_index"] = 0
            events.append(added | {"item": item | {"content": []}})
            part = item["content"][0] | {"text": ""}
            events.append({"type": "response.content_part.added", "part": part} | place)
            events += [
                {"type": _TEXT_DELTAS[0], "delta": t} | place for t in fragments(answer.text)
            ]
        elif item["type"] == "function_call":
            events.append(added | {"item": item | {"arguments": ""}})
            pieces = fragments(item["arguments"])
            events += [{"type": _CALL_DELTAS[0], "delta": text} | place for text in pieces]
        if answer.finish == "cut":
            break
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    else:
        events.append({"type": f"response.{response['status']}", "response": response})
    return [event | {"sequence_number": number} for number, event in enumerate(events)]
