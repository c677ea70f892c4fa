"""OpenAI Chat Completions, and the many servers that imitate it."""

from collections.abc import Sequence
from typing import Any

import msgspec

from litmus_conversation.dialects import members
from litmus_conversation.dialects.chat_messages import (
    ChatMessage,
    assemble,
    function_of,
    read_message,
)
from litmus_conversation.dialects.content import unknown
from litmus_conversation.dialects.members import count, mapping, mappings, string
from litmus_conversation.dialects.neutral import (
    Answer,
    Finish,
    Payload,
    Prompt,
    Tool,
    ToolCall,
    Usage,
    answer_of,
    error_text,
    finish_of,
    fragments,
)
from litmus_format import jsonio
from litmus_format.limits import Limits

HISTORY = "messages"
NAMED_EVENTS = False
STREAM_END = b"data: [DONE]\n\n"

_CLEAN = ("stop", "tool_calls", "function_call", "eos", "eos_token")
_PASSED_THROUGH = ("end_turn", "stop_sequence", "tool_use")  # by gateways to other APIs
_TOO_LONG = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_FINISHES: dict[str, Finish] = {
    **dict.fromkeys(_CLEAN + _PASSED_THROUGH, "stop"),
    **dict.fromkeys(_TOO_LONG, "length"),
    "error": "error",
}
_REASONS = {"length": "length", "other": "content_filter", "pending": "content_filter"}


class _Choice(msgspec.Struct, gc=False):
    index: int | None = None
    delta: ChatMessage | None = None
    message: ChatMessage | None = None
    finish_reason: Any = None
    usage: Any = None
    error: Any = None


class _Reply(msgspec.Struct, gc=False):
    choices: tuple[_Choice, ...] | None = None
    usage: Any = None
    x_groq: Any = None
    error: Any = None


_REPLY = msgspec.json.Decoder(_Reply, strict=False)  # some servers count in floats or strings


def read_prompt(body: bytes, path: str, limits: Limits) -> Prompt | None:
    request = members.read_object(body, limits)
    if request is None or not isinstance(request.get("messages"), list):
        return None
    messages = []
    for message in request["messages"]:
        if isinstance(message, dict):
            messages += read_message(message)
        else:
            messages.append(unknown("user", "message", message))
    declared = [function_of(tool) for tool in mappings(request.get("tools"))]
    declared += mappings(request.get("functions"))
    return Prompt(
        string(request.get("model")),
        tuple(messages),
        tuple(_read_tool(function) for function in declared if function),
        stream=bool(request.get("stream")),
        metadata=members.labels(request, "client_metadata", "metadata"),
    )


def _read_tool(function: Payload) -> Tool:
    return Tool(string(function.get("name")), members.schema(function.get("parameters")))


def read_answer(payloads: Sequence[bytes], limits: Limits) -> Answer:
    deltas: list[ChatMessage] = []
    reason, closed = "", False
    usage = error = None
    for reply in jsonio.decode_each(payloads, _REPLY, limits):
        if reply.usage or reply.x_groq:
            usage = _read_usage(reply.usage or mapping(reply.x_groq).get("usage")) or usage
        if reply.error:
            error = reply.error
        for choice in reply.choices or ():
            if choice.index:
                continue
            if choice.finish_reason or not choice.delta:
                reason = jsonio.text_of(choice.finish_reason or reason)
                closed = closed or bool(reason or choice.message)
                usage = usage or _read_usage(choice.usage)
                error = choice.error or error
            if message := choice.delta or choice.message:
                deltas.append(message)
    if payloads and payloads[-1].strip() == b"[DONE]":
        closed = True
    blocks, refused = assemble(deltas)
    finish = finish_of(reason.lower(), _FINISHES, closed)
    if refused and finish == "stop":
        finish, reason = "other", "refusal"
    if finish == "error":
        error = error or "the answer ended with an error"
    return answer_of(blocks, finish, reason, usage, error_text(error) if error else None)


def _read_usage(reported: object) -> Usage | None:
    counts = mapping(reported)
    if counts.get("prompt_tokens") is None:
        return None
    return Usage(count(counts["prompt_tokens"]), count(counts.get("completion_tokens")))


def write_answer(answer: Answer, model: str) -> Payload:
    message: Payload = {"role": "assistant", "content": answer.text}
    if answer.thinking:
        message["reasoning_content"] = answer.thinking
    if answer.calls:
        message["tool_calls"] = [_write_call(call, call.arguments) for call in answer.calls]
    choice = {"index": 0, "message": message, "finish_reason": _reason(answer)}
    return _envelope(answer, model, "chat.completion", [choice]) | _write_usage(answer)


def stream_answer(answer: Answer, model: str) -> list[Payload]:
    def chunk(delta: Payload, reason: str | None = None) -> Payload:
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return _envelope(answer, model, "chat.completion.chunk", [choice])

    chunks = [chunk({"role": "assistant", "content": ""})]
    chunks += [chunk({"reasoning_content": text}) for text in fragments(answer.thinking)]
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
    if status == 429:
        kind = "rate_limit_exceeded"
    return {"error": {"message": message, "type": kind}}


def write_overflow(tokens: int, most: int, stream: bool) -> tuple[int, Payload]:
    message = f"This model's maximum context length is {most} tokens, and the input has {tokens}."
    error = write_error(400, message)["error"] | {"code": "context_length_exceeded"}
    return 400, {"error": error}


def _envelope(answer: Answer, model: str, kind: str, choices: list[Any]) -> Payload:
    identity = f"chatcmpl-{answer.id}"
    return {"id": identity, "object": kind, "created": 0, "model": model, "choices": choices}


def _write_call(call: ToolCall, arguments: str) -> Payload:
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function}


def _reason(answer: Answer) -> str:
    return _REASONS.get(answer.finish, "tool_calls" if answer.calls else "stop")


def _write_usage(answer: Answer) -> Payload:
    if not (usage := answer.usage):
        return {}
    counts = {"prompt_tokens": usage.input, "completion_tokens": usage.output}
    return {"usage": counts | {"total_tokens": usage.input + usage.output}}
