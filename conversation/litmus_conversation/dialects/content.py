"""Content blocks that name their `type`. Gateways pass one API's blocks through another's."""

import base64

from msgspec.structs import replace

from litmus_conversation.dialects.members import (
    arguments_of,
    listed,
    mapping,
    spelled_out,
    string,
    strings_in,
)
from litmus_conversation.dialects.neutral import Message, Payload, Role, ToolCall

_TEXT = frozenset({"text", "input_text", "output_text", "refusal"})
_THINKING = frozenset({"thinking", "redacted_thinking", "reasoning"})
_MEDIA = frozenset(
    {"image", "image_url", "input_image", "output_image", "computer_screenshot"}
    | {"audio", "audio_url", "input_audio", "output_audio", "video", "video_url"}
    | {"document", "document_url", "file", "input_file", "container_upload"}
)
#: The end of a PNG text chunk's type, and its keyword, where base64 has them.
_DRAWN, _DRAWN_AT = base64.b64encode(b"Xtlitmus\0").decode(), 52


def read_content(content: object, role: Role) -> list[Message]:
    """A `content` member, which may be a string, a block, a list of either, or null."""
    messages = []
    for block in listed(content):
        if isinstance(block, dict):
            messages += read_block(block, role)
        elif isinstance(block, str):
            messages += said(role, block)
        elif block is not None:
            messages.append(unknown(role, "", block))
    return messages


def read_block(block: Payload, role: Role) -> list[Message]:
    kind = string(block.get("type"))
    text = block.get("text", block.get("refusal"))
    if (kind in _TEXT or not kind) and isinstance(text, str):
        return said(role, text)
    if kind in _THINKING:
        return [thinking("\n".join(strings_in(block.get("thinking", text))), kind)]
    if kind in _MEDIA:
        return [Message(role, _document_text(block), kind="media", label=kind)]
    if kind.endswith("tool_use"):
        arguments = arguments_of(block.get("input"))
        call = ToolCall(string(block.get("name")), arguments, string(block.get("id")))
        return [Message(role, call=call)]
    if kind in ("tool_result", "mcp_tool_result"):
        content = read_content(block.get("content"), "tool")
        return tool_result(content, string(block.get("tool_use_id")))
    if kind.endswith("_tool_result"):  # each of the server's own tools has a shape of its own
        return tool_result(said("tool", all_text(block)), string(block.get("tool_use_id")))
    if kind == "search_result":
        return said(role, all_text(block))
    if kind == "compaction" and (summary := string(block.get("content"))):
        return [Message("assistant", summary, kind="summary")]
    # A compaction without content has failed. The server ignores it, so it is no summary.
    return [unknown(role, kind, block)]


def said(role: Role, text: str) -> list[Message]:
    return [Message(role, text)] if text else []


def thinking(text: str, label: str) -> Message:
    """Encrypted thinking has no text, only its label."""
    return Message("assistant", text, kind="thinking", label=label)


def unknown(role: Role, label: str, value: object) -> Message:
    if not label:  # no block at all, but a bare value
        return Message(role, spelled_out(value), kind="unknown", label="untyped")
    return Message(role, all_text(value), kind="unknown", label=label)


def all_text(value: object) -> str:
    return "\n".join(strings_in(value))


def tool_result(content: list[Message], call_id: str) -> list[Message]:
    """Adjacent texts are joined. An empty result is still a result."""
    joined = join_adjacent(content, "\n") or [Message("tool")]
    return [replace(message, result_of=call_id) for message in joined]


def join_adjacent(messages: list[Message], separator: str = "") -> list[Message]:
    """Each run of plain text, or of thinking, as one message."""
    runs: list[list[Message]] = []
    for message in messages:
        if runs and _continues(runs[-1][-1], message):
            runs[-1].append(message)
        else:
            runs.append([message])
    return [replace(run[0], text=separator.join(m.text for m in run)) for run in runs]


def _continues(before: Message, after: Message) -> bool:
    if before.call or after.call or before.role != after.role:
        return False
    return before.kind == after.kind and after.kind in ("text", "thinking")


def decoded_text(data: object) -> str:
    """A text file that was sent in base64."""
    try:
        return base64.b64decode(string(data), altchars=b"-_").decode(errors="replace")
    except ValueError:
        return ""


def drawn_text(data: object) -> str:
    """What an image shows, if litmus drew it for a scenario. Its first PNG chunk then says."""
    encoded = string(data).rpartition(";base64,")[2]
    if not encoded.startswith(_DRAWN, _DRAWN_AT):
        return ""
    try:
        png = base64.b64decode(encoded)
    except ValueError:
        return ""
    chunk = png[41 : 41 + int.from_bytes(png[33:37])]
    return chunk.partition(b"\0")[2].decode("latin-1")


def _document_text(block: Payload) -> str:
    source, url = mapping(block.get("source")), block.get("image_url")
    if drawn := drawn_text(source.get("data") or mapping(url).get("url") or url):
        return drawn
    if source.get("type") == "text":
        return string(source.get("data"))
    if source.get("type") == "content":
        return all_text(source.get("content"))
    data_url = string(block.get("file_data") or mapping(block.get("file")).get("file_data"))
    if data_url.startswith("data:text/"):
        return decoded_text(data_url.partition(";base64,")[2])
    return ""
