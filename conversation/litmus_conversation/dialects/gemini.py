"""Gemini's generateContent: plain, as server-sent events, or as a streamed array."""

import re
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
)
from litmus_format import jsonio
from litmus_format.limits import Limits

NAMED_EVENTS = False
STREAM_END = b""

_MODEL = re.compile(r"/models/([^/:]+):")


class _Function(msgspec.Struct, rename="camel"):
    """A call, its result, or a declaration."""

    name: str = ""
    id: str | None = None
    args: Any = None
    response: Any = None
    parameters: msgspec.Raw = NO_SCHEMA
    parameters_json_schema: msgspec.Raw = NO_SCHEMA


class _Part(msgspec.Struct):
    """The API takes a request's names in either case style."""

    text: str | None = None
    thought: Any = None
    call: _Function | None = msgspec.field(default=None, name="functionCall")
    result: _Function | None = msgspec.field(default=None, name="functionResponse")
    function_call: _Function | None = None
    function_response: _Function | None = None

    def message(self, role: Role) -> Message | None:
        if call := self.call or self.function_call:
            arguments = jsonio.text_of(call.args or {})
            return Message(role, call=ToolCall(call.name, arguments, call.id or ""))
        if result := self.result or self.function_response:
            values = result.response.values() if isinstance(result.response, dict) else []
            return Message("tool", "\n".join(map(jsonio.text_of, values)))
        return Message(role, self.text) if self.text and not self.thought else None


class _Content(msgspec.Struct):
    role: str | None = None
    parts: list[_Part] | _Part | None = None

    def messages(self, role: Role) -> list[Message]:
        parts = [self.parts] if isinstance(self.parts, _Part) else self.parts or []
        return [message for part in parts if (message := part.message(role))]


class _Tools(msgspec.Struct, rename="camel"):
    function_declarations: list[_Function] | None = None


class _Request(msgspec.Struct):
    contents: list[_Content]
    system: _Content | None = msgspec.field(default=None, name="systemInstruction")
    system_instruction: _Content | None = None
    tools: list[_Tools] | None = None


class _Candidate(msgspec.Struct, rename="camel"):
    index: int | None = None
    content: _Content | None = None
    finish_reason: str | None = None


class _Usage(msgspec.Struct, rename="camel"):
    prompt_token_count: int | None = None
    candidates_token_count: int = 0
    thoughts_token_count: int = 0


class _Reply(msgspec.Struct, rename="camel"):
    candidates: list[_Candidate] | None = None
    usage_metadata: _Usage | None = None
    error: Any = None


_REQUEST = msgspec.json.Decoder(_Request)
_REPLY = msgspec.json.Decoder(_Reply, strict=False)  # some servers count in floats or strings


def serves(path: str) -> bool:
    return path.endswith((":generateContent", ":streamGenerateContent"))


def read_prompt(body: bytes, path: str, limits: Limits) -> Prompt | None:
    if (request := jsonio.decode(body, _REQUEST, limits)) is None:
        return None
    messages = (request.system or request.system_instruction or _Content()).messages("system")
    for content in request.contents:
        messages += content.messages(role_of(content.role))
    tools = tuple(
        Tool(f.name, f.parameters if f.parameters != NO_SCHEMA else f.parameters_json_schema)
        for group in request.tools or ()
        for f in group.function_declarations or ()
    )
    model = found[1] if (found := _MODEL.search(path)) else ""
    return Prompt(model, tuple(messages), tools, path.endswith(":streamGenerateContent"))


def read_answer(payloads: Sequence[bytes], limits: Limits) -> Answer:
    said: list[Message] = []
    finish: Finish = "cut"
    usage = error = None
    for reply in jsonio.decode_each(payloads, _REPLY, limits):
        if reply.error:
            error = error_text(reply.error)
        if (counts := reply.usage_metadata) and counts.prompt_token_count is not None:
            output = counts.candidates_token_count + counts.thoughts_token_count
            usage = Usage(counts.prompt_token_count, output)
        for candidate in reply.candidates or ():
            if candidate.index:
                continue
            said += (candidate.content or _Content()).messages("assistant")
            if candidate.finish_reason:
                finish = "length" if candidate.finish_reason == "MAX_TOKENS" else "stop"
    calls = tuple(message.call for message in said if message.call)
    text = "".join(message.text for message in said)
    return Answer(text, calls, "error" if error else finish, usage, error=error)


def write_answer(answer: Answer, model: str) -> Payload:
    parts: list[Payload] = [{"text": answer.text}] if answer.text or not answer.calls else []
    parts += [
        {"functionCall": {"id": call.id, "name": call.name, "args": msgspec.Raw(call.arguments)}}
        for call in answer.calls
    ]
    reply = _write_reply(parts, model)
    reply["candidates"][0]["finishReason"] = "MAX_TOKENS" if answer.finish == "length" else "STOP"
    if usage := answer.usage:
        reply["usageMetadata"] = {
            "promptTokenCount": usage.input,
            "candidatesTokenCount": usage.output,
            "totalTokenCount": usage.input + usage.output,
        }
    return reply


def stream_answer(answer: Answer, model: str) -> list[Payload]:
    *early, last = fragments(answer.text) or [""]
    replies = [_write_reply([{"text": text}], model) for text in early]
    if answer.finish == "cut":
        return [*replies, _write_reply([{"text": last}], model)]
    return [*replies, write_answer(msgspec.structs.replace(answer, text=last), model)]


def _write_reply(parts: list[Payload], model: str) -> Payload:
    candidate = {"content": {"role": "model", "parts": parts}, "index": 0}
    return {"candidates": [candidate], "modelVersion": model}


def write_error(status: int, message: str) -> Payload:
    kind = "INTERNAL" if status >= 500 else "INVALID_ARGUMENT"
    return {"error": {"code": status, "message": message, "status": kind}}
