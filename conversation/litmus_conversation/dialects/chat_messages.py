"""A message of OpenAI Chat, as it is sent, and as a stream's deltas add up to one."""

from typing import Any

import msgspec

from litmus_conversation.dialects.content import (
    all_text,
    join_adjacent,
    read_content,
    said,
    thinking,
    tool_result,
    unknown,
)
from litmus_conversation.dialects.members import count, mapping, mappings, string
from litmus_conversation.dialects.neutral import Message, Payload, ToolCall, role_of
from litmus_format import jsonio


class ChatMessage(msgspec.Struct, gc=False):
    """A message, or a delta to one."""

    content: Any = None
    refusal: Any = None
    tool_calls: Any = None
    function_call: Any = None
    reasoning_content: Any = None
    reasoning: Any = None
    reasoning_text: Any = None
    reasoning_details: Any = None
    audio: Any = None
    images: Any = None
    executed_tools: Any = None

    def thoughts(self) -> list[Message]:
        """Servers give thinking different names, and some give it under two."""
        plain = self.reasoning_content or self.reasoning or self.reasoning_text
        if plain:
            return [thinking(all_text(plain), "reasoning")]
        if not self.reasoning_details:
            return []
        details = mappings(self.reasoning_details)
        texts = [string(detail.get("text") or detail.get("summary")) for detail in details]
        return [thinking("".join(texts), "reasoning")]

    def attachments(self) -> list[Message]:
        found = read_content(self.images, "assistant")
        if self.audio:
            found += said("assistant", string(mapping(self.audio).get("transcript")))
            if "id" in mapping(self.audio):
                found.append(Message("assistant", kind="media", label="audio"))
        if self.executed_tools:
            found.append(unknown("tool", "executed_tools", self.executed_tools))
        return found

    def calls(self) -> list[Payload]:
        if self.tool_calls:
            return mappings(self.tool_calls)
        # Some servers put an empty `function_call` in every message.
        if any(mapping(self.function_call).values()):
            return [{"index": 0, "function": self.function_call}]
        return []


def read_message(sent: Payload) -> list[Message]:
    role = role_of(sent.get("role"))
    message = msgspec.convert(sent, ChatMessage)
    content = read_content(message.content or message.refusal, role)
    if role == "tool":
        return tool_result(content, string(sent.get("tool_call_id")))
    calls = [Message(role, call=_read_call(call)) for call in message.calls()]
    found = message.thoughts() + content + message.attachments() + calls
    if not found and "content" not in sent and all_text(sent | {"role": None}):
        return [unknown(role, string(sent.get("type")) or "message", sent)]
    return found


def function_of(tool: Payload) -> Payload:
    return mapping(tool.get("function") or tool.get("custom"))


def _read_call(call: Payload) -> ToolCall:
    function = function_of(call)
    written = function.get("arguments", function.get("input"))
    arguments = "" if written is None else jsonio.text_of(written)
    return ToolCall(string(function.get("name")), arguments, string(call.get("id")))


def assemble(deltas: list[ChatMessage]) -> tuple[list[Message], bool]:
    """The blocks that the deltas add up to, and whether the model refused."""
    if (text := _only_text(deltas)) is not None:
        return said("assistant", text), False
    texts: list[str] = []
    others: list[Message] = []
    call_deltas: list[Payload] = []
    refused = False
    for delta in deltas:
        if type(delta.content) is str:
            texts.append(delta.content)
        elif delta.content:
            others += said("assistant", "".join(texts)) + read_content(delta.content, "assistant")
            texts = []
        if delta.refusal and not delta.content:
            texts.append(string(delta.refusal))
            refused = True
        if delta.tool_calls or delta.function_call:
            call_deltas += delta.calls()
        if (
            delta.reasoning_content
            or delta.reasoning
            or delta.reasoning_text
            or delta.reasoning_details
        ):
            others += delta.thoughts()
        if delta.audio or delta.images or delta.executed_tools:
            others += delta.attachments()
    blocks = others + said("assistant", "".join(texts))
    if others:
        blocks = join_adjacent(blocks)
    return blocks + _join_calls(call_deltas), refused


def _only_text(deltas: list[ChatMessage]) -> str | None:
    """Their text, if they hold nothing else. That is the usual stream, and needs no slow loop."""
    contents = [delta.content for delta in deltas]
    if deltas != list(map(ChatMessage, contents)):
        return None
    try:
        return "".join(filter(None, contents))
    except TypeError:  # some content is a list of blocks
        return None


def _join_calls(deltas: list[Payload]) -> list[Message]:
    calls: list[list[ToolCall]] = []
    by_index: dict[int, list[ToolCall]] = {}
    for delta in deltas:
        part = _read_call(delta)
        index = count(delta.get("index"))
        call = by_index.get(index)
        # Some servers give no index, or the same one to every call.
        unnumbered = delta.get("index") is None
        has_a_new_id = call is not None and part.id not in ("", call[0].id)
        if call is None or (part.name and (unnumbered or has_a_new_id)):
            call = by_index[index] = []
            calls.append(call)
        call.append(part)
    blocks = []
    for call in calls:
        arguments = "".join(part.arguments for part in call)
        blocks.append(Message("assistant", call=ToolCall(call[0].name, arguments, call[0].id)))
    return blocks
