"""OpenAI Chat Completions."""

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

NAMED_EVENTS = False
STREAM_END = b"data: [DONE]\n\n"


class _Function(msgspec.Struct, gc=False):
    name: str | None = None
    arguments: Any = None
    parameters: msgspec.Raw = NO_SCHEMA


class _Call(msgspec.Struct, gc=False):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None
    custom: dict[str, Any] | None = None

    def neutral(self) -> ToolCall:
        custom = self.custom or {}
        function = self.function or _Function(str(custom.get("name", "")), custom.get("input"))
        arguments = "" if function.arguments is None else jsonio.text_of(function.arguments)
        return ToolCall(function.name or "", arguments, self.id or "")


class _Message(msgspec.Struct, gc=False):
    role: str | None = None
    content: Any = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None
    function_call: _Function | None = None

    def calls(self) -> list[_Call]:
        return self.tool_calls or (
            [_Call(0, None, self.function_call)] if self.function_call else []
        )


class _Request(msgspec.Struct):
    messages: list[_Message]
    model: str | None = None
    tools: list[_Call] | None = None
    stream: bool | None = None


class _Choice(msgspec.Struct, gc=False):
    index: int | None = None
    delta: _Message | None = None
    message: _Message | None = None
    finish_reason: str | None = None


class _Usage(msgspec.Struct, gc=False):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Reply(msgspec.Struct, gc=False):
    choices: tuple[_Choice, ...] | None = None
    usage: _Usage | None = None
    error: Any = None


_REQUEST = msgspec.json.Decoder(_Request)
_REPLY = msgspec.json.Decoder(_Reply, strict=False)  # some servers count in floats or strings


def serves(path: str) -> bool:
    return path.endswith("/chat/completions")


def read_prompt(body: bytes, path: str, limits: Limits) -> Prompt | None:
    if (request := jsonio.decode(body, _REQUEST, limits)) is None:
        return None
    messages = []
    for message in request.messages:
        role = role_of(message.role)
        messages += [Message(role, text) for text in texts_in(message.content)]
        messages += [Message(role, call=call.neutral()) for call in message.calls()]
    functions = (tool.function for tool in request.tools or () if tool.function)
    tools = tuple(Tool(function.name or "", function.parameters) for function in functions)
    return Prompt(request.model or "", tuple(messages), tools, bool(request.stream))


def read_answer(payloads: Sequence[bytes], limits: Limits) -> Answer:
    texts: list[str] = []
    calls: dict[int, list[ToolCall]] = {}
    finish: Finish = "cut"
    usage = error = None
    for reply in jsonio.decode_each(payloads, _REPLY, limits):
        if reply.error:
            error = error_text(reply.error)
        if reply.usage and reply.usage.prompt_tokens is not None:
            usage = Usage(reply.usage.prompt_tokens, reply.usage.completion_tokens or 0)
        for choice in reply.choices or ():
            if choice.index:
                continue
            if choice.finish_reason or (choice.message and not choice.delta):
                finish = "length" if choice.finish_reason == "length" else "stop"
            if (message := choice.delta or choice.message) is None:
                continue
            if type(message.content) is str:
                texts.append(message.content)
            else:
                texts += texts_in(message.content or message.refusal)
            if message.tool_calls or message.function_call:
                _gather(calls, message.calls())
    if finish == "cut" and payloads and payloads[-1].strip() == b"[DONE]":
        finish = "stop"
    joined = tuple(
        ToolCall(pieces[0].name, "".join(piece.arguments for piece in pieces), pieces[0].id)
        for pieces in calls.values()
    )
    return Answer("".join(texts), joined, "error" if error else finish, usage, error=error)


def _gather(calls: dict[int, list[ToolCall]], pieces: list[_Call]) -> None:
    for piece in pieces:
        call = piece.neutral()
        # Without an index, a name starts the next call and anything else continues the last.
        index = piece.index if piece.index is not None else len(calls) - (not call.name)
        calls.setdefault(index, []).append(call)


def write_answer(answer: Answer, model: str) -> Payload:
    message: Payload = {"role": "assistant", "content": answer.text}
    if answer.calls:
        message["tool_calls"] = [_write_call(call, call.arguments) for call in answer.calls]
    choice = {"index": 0, "message": message, "finish_reason": _reason(answer)}
    return _envelope(answer, model, "chat.completion", [choice]) | _write_usage(answer)


def stream_answer(answer: Answer, model: str) -> list[Payload]:
    def chunk(delta: Payload, reason: str | None = None) -> Payload:
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return _envelope(answer, model, "chat.completion.chunk", [choice])

    chunks = [chunk({"role": "assistant", "content": ""})]
    chunks += [chunk({"content": text}) for text in fragments(answer.text)]
    for index, call in enumerate(answer.calls):
        chunks.append(chunk({"tool_calls": [{"index": index} | _write_call(call, "")]}))
        chunks += [
            chunk({"tool_calls": [{"index": index, "function": {"arguments": text}}]})
            for text in fragments(call.arguments)
        ]
    if answer.finish != "cut":
        chunks.append(chunk({}, _reason(answer)) | _write_usage(answer))
    return chunks


def write_error(status: int, message: str) -> Payload:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": message, "type": kind}}


def _envelope(answer: Answer, model: str, kind: str, choices: list[Any]) -> Payload:
    identity = f"chatcmpl-{answer.id}"
    return {"id": identity, "object": kind, "created": 0, "model": model, "choices": choices}


def _write_call(call: ToolCall, arguments: str) -> Payload:
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function}


def _reason(answer: Answer) -> str:
    return "length" if answer.finish == "length" else "tool_calls" if answer.calls else "stop"


def _write_usage(answer: Answer) -> Payload:
    if not (usage := answer.usage):
        return {}
    counts = {"prompt_tokens": usage.input, "completion_tokens": usage.output}
    return {"usage": counts | {"total_tokens": usage.input + usage.output}}
