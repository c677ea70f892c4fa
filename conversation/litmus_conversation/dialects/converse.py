"""Bedrock's Converse and ConverseStream. A block is an object whose one member names its type."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from msgspec.structs import replace

from litmus_conversation.dialects import anthropic, members
from litmus_conversation.dialects.content import (
    all_text,
    decoded_text,
    join_adjacent,
    said,
    thinking,
    tool_result,
    unknown,
)
from litmus_conversation.dialects.members import count, listed, mapping, mappings, string
from litmus_conversation.dialects.neutral import (
    Answer,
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
    role_of,
)
from litmus_format.limits import Limits

HISTORY = "messages"

_PATH = re.compile(r"/model/(.+)/converse(-stream)?$")
_TEXT_FORMATS = ("txt", "md", "csv", "html")
_INPUT_COUNTS = ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens")


def read_prompt(body: bytes, path: str, limits: Limits) -> Prompt | None:
    request = members.read_object(body, limits) or {}
    if not isinstance(request.get("messages"), list) and "promptVariables" not in request:
        return None
    found = _PATH.search(path)
    model = unquote(found[1]) if found else ""
    messages = _read_blocks(request.get("system"), "system")
    if ":prompt/" in model:  # a template that the server keeps, and fills with these values
        messages.append(Message("system", kind="unseen", label="prompt", refers_to=model))
        messages += said("user", all_text(request.get("promptVariables")))
    for message in listed(request.get("messages")):
        if isinstance(message, dict) and "content" in message:
            messages += _read_blocks(message["content"], role_of(message.get("role")))
        else:
            messages.append(unknown("user", "message", message))
    labels = mapping(request.get("requestMetadata"))
    passed_on = mapping(request.get("additionalModelRequestFields"))
    return Prompt(
        model,
        tuple(messages),
        _read_tools(mapping(request.get("toolConfig"))),
        stream=path.endswith("-stream"),
        metadata={"metadata": labels} if labels else {},
        clearing=anthropic.read_clearing(passed_on.get("context_management")),
    )


def _read_tools(configuration: Payload) -> tuple[Tool, ...]:
    tools = []
    for entry in mappings(configuration.get("tools")):
        if tool := mapping(entry.get("toolSpec") or entry.get("systemTool")):
            schema = mapping(tool.get("inputSchema")).get("json")
            tools.append(Tool(string(tool.get("name")), members.schema(schema)))
    return tuple(tools)


def _read_blocks(content: object, role: Role) -> list[Message]:
    messages = []
    for block in listed(content):
        named = block if isinstance(block, dict) else {"text": block}
        for kind, value in named.items():
            messages += _read_block(kind, value, role)
    return messages


def _read_block(kind: str, value: Any, role: Role) -> list[Message]:
    block = mapping(value)
    if value is None or kind == "cachePoint":
        return []
    if kind in ("text", "json"):
        return said(role, members.spelled_out(value))
    if kind == "toolUse":
        arguments = members.arguments_of(block.get("input"))
        call = ToolCall(string(block.get("name")), arguments, string(block.get("toolUseId")))
        return [Message(role, call=call)]
    if kind == "toolResult":
        content = _read_blocks(block.get("content"), "tool")
        return tool_result(content, string(block.get("toolUseId")))
    if kind == "reasoningContent":
        return [thinking(string(mapping(block.get("reasoningText")).get("text")), kind)]
    if kind in ("image", "video", "audio", "document"):
        return [Message(role, _document_text(block), kind="media", label=kind)]
    if kind == "guardContent":
        if "text" in block:
            return said(role, string(mapping(block["text"]).get("text")))
        return _read_blocks(block, role)
    if kind == "citationsContent":
        return join_adjacent(_read_blocks(block.get("content"), role))
    if kind == "searchResult":
        return said(role, all_text(block))
    return [unknown(role, kind, value)]


def _document_text(block: Payload) -> str:
    source = mapping(block.get("source"))
    if "bytes" in source and block.get("format") in _TEXT_FORMATS:
        return decoded_text(source["bytes"])
    return all_text([source.get("text"), source.get("content")])


def read_answer(payloads: Sequence[bytes], limits: Limits) -> Answer:
    blocks: list[Message] = []
    streamed: defaultdict[int, list[Payload]] = defaultdict(list)
    #: A plain response has at its top what a stream has in its two closing events.
    closing: Payload = {}
    error = None
    for payload in payloads:
        event = members.read_object(payload, limits) or {}
        if step := mapping(event.get("contentBlockDelta") or event.get("contentBlockStart")):
            delta = mapping(step.get("delta") or step.get("start"))
            streamed[count(step.get("contentBlockIndex"))].append(delta)
        elif "output" in event:
            message = mapping(mapping(event["output"]).get("message"))
            blocks = _read_blocks(message.get("content"), "assistant")
            closing = event
        elif failure := event.get("error") or event.get("message") or event.get("Message"):
            error = error_text(failure)
        else:
            closing |= mapping(event.get("messageStop") or event.get("metadata"))
    for deltas in streamed.values():
        blocks += _read_streamed(deltas, limits)
    reason = string(closing.get("stopReason"))
    finish = finish_of(reason, anthropic.FINISHES, closed=bool(reason))
    answer = answer_of(blocks, finish, reason, _read_usage(mapping(closing.get("usage"))), error)
    passed_on = mapping(closing.get("additionalModelResponseFields"))
    return replace(answer, cleared=anthropic.read_cleared(passed_on.get("context_management")))


def _read_streamed(deltas: list[Payload], limits: Limits) -> list[Message]:
    """One block, from its start and its deltas."""
    by_kind: defaultdict[str, list[Any]] = defaultdict(list)
    for delta in deltas:
        for kind, value in delta.items():
            if value is not None and kind != "citation":
                by_kind[kind].append(value)
    messages = []
    for kind, values in by_kind.items():
        messages += _read_block(kind, _assemble(kind, values, limits), "assistant")
    return messages


def _assemble(kind: str, values: list[Any], limits: Limits) -> object:
    if kind == "text":
        return "".join(map(string, values))
    if kind == "reasoningContent":
        return {"reasoningText": {"text": _joined(values, "text")}}
    if kind == "toolUse":
        arguments = members.streamed_arguments(_joined(values, "input"), limits)
        return mapping(values[0]) | {"input": arguments}
    if kind == "toolResult":
        content = [block for delta in values[1:] for block in listed(delta)]
        return mapping(values[0]) | {"content": content}
    return values


def _joined(deltas: list[Any], name: str) -> str:
    return "".join(string(delta.get(name)) for delta in mappings(deltas))


def _read_usage(counts: Payload) -> Usage | None:
    if counts.get("inputTokens") is None:
        return None
    read = sum(count(counts.get(name)) for name in _INPUT_COUNTS)
    return Usage(read, count(counts.get("outputTokens")))
