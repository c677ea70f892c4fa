"""Gemini's generateContent: plain, as server-sent events, or as a streamed array."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec

from litmus_conversation.dialects import members
from litmus_conversation.dialects.content import (
    decoded_text,
    drawn_text,
    join_adjacent,
    said,
    thinking,
    tool_result,
    unknown,
)
from litmus_conversation.dialects.members import count, listed, mapping, mappings, string
from litmus_conversation.dialects.neutral import (
    Answer,
    Finish,
    Message,
    Payload,
    Prompt,
    Role,
    Tool,
    ToolCall,
    Usage,
    answer_of,
    error_text,
    finish_of,
    fragments,
    role_of,
)
from litmus_format import jsonio
from litmus_format.limits import Limits

HISTORY = "contents"
NAMED_EVENTS = False
STREAM_END = b""

_MODEL = re.compile(r"/models/([^/:]+):")
_SNAKE_CASE = re.compile(r"_([a-z])")
_FINISHES: dict[str, Finish] = {"STOP": "stop", "MAX_TOKENS": "length"}
_REASONS = {"length": "MAX_TOKENS", "other": "OTHER", "pending": "OTHER"}
#: Google's client libraries can ask for an enum's number in place of its name.
_NUMBERED_REASONS = {"1": "STOP", "2": "MAX_TOKENS", "FINISH_REASON_UNSPECIFIED": ""}
#: Members of a part that stand beside its content.
_ANNOTATIONS = ("thought", "thoughtSignature", "videoMetadata", "mediaResolution", "partMetadata")


class _Content(msgspec.Struct, gc=False):
    parts: Any = None


class _Candidate(msgspec.Struct, rename="camel", gc=False):
    index: int | None = None
    content: _Content | None = None
    finish_reason: Any = None


class _Usage(msgspec.Struct, rename="camel", gc=False):
    prompt_token_count: Any = None
    tool_use_prompt_token_count: Any = None
    candidates_token_count: Any = None
    thoughts_token_count: Any = None

    def neutral(self) -> Usage:
        return Usage(
            count(self.prompt_token_count) + count(self.tool_use_prompt_token_count),
            count(self.candidates_token_count) + count(self.thoughts_token_count),
        )


class _Reply(msgspec.Struct, rename="camel", gc=False):
    candidates: list[_Candidate] | None = None
    usage_metadata: _Usage | None = None
    prompt_feedback: Any = None
    error: Any = None


_REPLY = msgspec.json.Decoder(_Reply, strict=False)  # some servers count in floats or strings


def read_prompt(body: bytes, path: str, limits: Limits) -> Prompt | None:
    return read_request(members.read_object(body, limits) or {}, path)


def read_request(sent: Payload, path: str) -> Prompt | None:
    request = _camel_case(sent)
    if request.get("contents") is None:
        return None
    messages = _read_content(request.get("systemInstruction"), "system")
    if cache := string(request.get("cachedContent")):
        messages.append(Message("user", kind="unseen", label="cachedContent", refers_to=cache))
    for content in listed(request["contents"]):
        messages += _read_content(content, role_of(mapping(content).get("role")))
    tools: list[Tool] = []
    for group in mappings(request.get("tools")):
        declarations = mappings(_camel_case(group).get("functionDeclarations"))
        tools += map(_read_tool, declarations)
    model = _MODEL.search(path)
    labels = mapping(request.get("labels"))
    return Prompt(
        model[1] if model else "",
        tuple(messages),
        tuple(tools),
        stream=path.endswith(":streamGenerateContent"),
        metadata={"metadata": labels} if labels else {},
    )


def _camel_case(value: object) -> Payload:
    """The API takes a request's names in either style."""
    return {
        _SNAKE_CASE.sub(lambda found: found[1].upper(), name): member
        for name, member in mapping(value).items()
        if member is not None
    }


def _read_tool(declaration: Payload) -> Tool:
    function = _camel_case(declaration)
    schema = function.get("parameters") or function.get("parametersJsonSchema")
    return Tool(string(function.get("name")), members.schema(schema))


def _read_content(content: object, role: Role) -> list[Message]:
    if isinstance(content, dict) and ("parts" in content or "role" in content):
        content = content.get("parts")
    messages = _read_parts(content, role)
    # An answer may be sent back in the parts that it was streamed in.
    return join_adjacent(messages) if role == "assistant" else messages


def _read_parts(parts: object, role: Role) -> list[Message]:
    messages = []
    for part in listed(parts):
        if isinstance(part, dict) and len(part) == 1 and isinstance(part.get("text"), str):
            messages += said(role, part["text"])  # nearly every part of a stream
            continue
        named = _camel_case(part if isinstance(part, dict) else {"text": part})
        for kind, value in named.items():
            if kind == "text" and named.get("thought"):
                messages.append(thinking(jsonio.text_of(value), "thought"))
            elif kind not in _ANNOTATIONS:
                messages += _read_part(kind, value, role)
    return messages


def _read_part(kind: str, value: object, role: Role) -> list[Message]:
    if kind == "text":
        return said(role, jsonio.text_of(value))
    part = _camel_case(value)
    identity = string(part.get("id"))
    if kind == "functionCall" and "partialArgs" not in part and part.get("name"):
        arguments = members.arguments_of(part.get("args"))
        return [Message(role, call=ToolCall(string(part["name"]), arguments, identity))]
    if kind == "functionResponse":
        content = said("tool", _result_text(part.get("response")))
        return tool_result(content + _read_parts(part.get("parts"), "tool"), identity)
    if kind == "executableCode":
        return [Message(role, call=ToolCall(kind, string(part.get("code")), identity))]
    if kind == "codeExecutionResult":
        return tool_result(said("tool", string(part.get("output"))), identity)
    if kind in ("inlineData", "fileData"):
        is_text = string(part.get("mimeType")).startswith("text/")
        text = decoded_text(part.get("data")) if is_text else drawn_text(part.get("data"))
        return [Message(role, text, kind="media", label=kind)]
    return [unknown(role, kind, value)]


def _result_text(response: object) -> str:
    """The API wants an object, so clients wrap a tool's output in one, under any name."""
    if isinstance(response, dict) and len(response) == 1:
        (response,) = response.values()
    return members.spelled_out(response) if response not in (None, {}) else ""


def read_answer(payloads: Sequence[bytes], limits: Limits) -> Answer:
    parts: list[Any] = []
    reason = ""
    counts = error = None
    for reply in jsonio.decode_each(payloads, _REPLY, limits):
        if reply.error:
            error = error_text(reply.error)
        if reply.usage_metadata and reply.usage_metadata.prompt_token_count is not None:
            counts = reply.usage_metadata
        if blocked := mapping(reply.prompt_feedback).get("blockReason"):
            reason = blocked if isinstance(blocked, str) else "BLOCKED"
        for candidate in reply.candidates or ():
            if candidate.index:
                continue
            if candidate.content:
                parts += listed(candidate.content.parts)
            if candidate.finish_reason:
                given = jsonio.text_of(candidate.finish_reason)
                reason = _NUMBERED_REASONS.get(given, given) or reason
    blocks = join_adjacent(_read_parts(parts, "assistant"))
    finish = finish_of(reason, _FINISHES, closed=bool(reason))
    return answer_of(blocks, finish, reason, counts.neutral() if counts else None, error)


def write_answer(answer: Answer, model: str) -> Payload:
    parts: list[Payload] = [{"text": answer.thinking, "thought": True}] if answer.thinking else []
    if answer.text or not (answer.calls or answer.thinking):
        parts.append({"text": answer.text})
    parts += [
        {"functionCall": {"id": call.id, "name": call.name, "args": msgspec.Raw(call.arguments)}}
        for call in answer.calls
    ]
    reply = _write_reply(parts, model)
    reply["candidates"][0]["finishReason"] = _REASONS.get(answer.finish, "STOP")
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
    if status == 429:
        kind = "RESOURCE_EXHAUSTED"
    return {"error": {"code": status, "message": message, "status": kind}}


def write_overflow(tokens: int, most: int, stream: bool) -> tuple[int, Payload]:
    message = f"The input token count ({tokens}) exceeds the maximum number allowed ({most})."
    return 400, write_error(400, message)
