"""The items that make up the input and the output of OpenAI Responses."""

from litmus_conversation.dialects.content import (
    all_text,
    read_content,
    said,
    thinking,
    tool_result,
    unknown,
)
from litmus_conversation.dialects.members import listed, mappings, string
from litmus_conversation.dialects.neutral import Message, Payload, ToolCall, role_of
from litmus_format import jsonio

#: Each kind of call has its own name for what the model wrote.
_ARGUMENTS = ("arguments", "input", "action", "actions", "operation", "code", "queries")
#: A call that the server ran holds its own result.
_RESULTS = ("output", "outputs", "results", "error")
_COMPACTIONS = ("compaction", "compaction_summary", "context_compaction")
#: These say something of the request, and are no content.
_SETTINGS = ("compaction_trigger", "additional_tools")


def read_items(items: object) -> list[Message]:
    messages = []
    for item in listed(items):
        messages += read_item(item) if isinstance(item, dict) else read_content(item, "user")
    return messages


def read_item(item: Payload) -> list[Message]:
    kind = string(item.get("type"))
    if kind in ("message", "") and "content" in item:
        return read_content(item["content"], role_of(item.get("role")))
    if kind == "agent_message":  # from one of Codex's agents to another
        return read_content(item.get("content"), "user")
    if kind == "item_reference" or (not kind and "id" in item):
        identity = string(item.get("id"))
        return [Message("assistant", kind="unseen", label="item_reference", refers_to=identity)]
    if kind == "reasoning":
        return [thinking(all_text([item.get("summary"), item.get("content")]), kind)]
    if kind in _COMPACTIONS:
        return [Message("assistant", opaque=string(item.get("encrypted_content")))]
    if kind == "image_generation_call":
        return [Message("assistant", kind="media", label=kind)]
    if kind.endswith("_call") or kind == "program":
        return _read_call(item, kind)
    if kind.endswith("_call_output") or kind in ("program_output", "tool_search_output"):
        return tool_result(_read_output(item, kind), _call_id(item))
    if kind in _SETTINGS:
        return []
    return [unknown(role_of(item.get("role", "assistant")), kind, item)]


def _call_id(item: Payload) -> str:
    return string(item.get("call_id") or item.get("id"))


def _read_call(item: Payload, kind: str) -> list[Message]:
    if any(name in item for name in _ARGUMENTS):
        written = next(filter(None, map(item.get, _ARGUMENTS)), "")
    else:  # a kind of call that litmus does not know
        written = all_text({name: item[name] for name in item if name not in ("name", *_RESULTS)})
    call = ToolCall(string(item.get("name")) or kind, jsonio.text_of(written), _call_id(item))
    messages = [Message("assistant", call=call)]
    if result := all_text([item.get(name) for name in _RESULTS]):
        messages += tool_result(said("tool", result), call.id)
    return messages


def _read_output(item: Payload, kind: str) -> list[Message]:
    output = item.get("output", item.get("result"))
    if kind == "shell_call_output" and (commands := mappings(output)):
        return said("tool", all_text(commands))
    if output is None:
        return said("tool", all_text(item))
    return read_content(output, "tool")
