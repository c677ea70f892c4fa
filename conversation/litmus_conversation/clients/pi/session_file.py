"""pi's session file: JSON Lines of entries. Since version 2 they have ids, and form a tree."""

from collections.abc import Sequence

from litmus_conversation.clients.pi.habits import HABITS
from litmus_conversation.dialects.content import read_content, said, tool_result
from litmus_conversation.dialects.members import (
    arguments_of,
    count,
    listed,
    mapping,
    mappings,
    string,
)
from litmus_conversation.dialects.neutral import Message, Payload, ToolCall
from litmus_conversation.session_files.formats import SessionFormat, SessionHeading, SessionLogs
from litmus_conversation.session_files.log import Log, Row, seconds, summarised, summary_message
from litmus_conversation.session_files.records import DUPLICATE, Records
from litmus_conversation.threads import Change

_BOOKKEEPING = (
    *("session", "session_info", "model_change", "thinking_level_change"),
    *("custom", "label"),
)
_INPUT_TOKENS = ("input", "cacheRead", "cacheWrite")


def heading(record: Payload) -> SessionHeading | None:
    if record.get("type") == "session" and record.keys() >= {"id", "timestamp"}:
        return SessionHeading(string(record["id"]), string(record.get("cwd")))
    is_message = record.get("type") == "message" and "timestamp" in record
    return SessionHeading("") if is_message and "role" in mapping(record.get("message")) else None


def read(files: Sequence[Records]) -> SessionLogs:
    return SessionLogs([_Reader(records).read() for records in files])


class _Reader:
    def __init__(self, records: Records) -> None:
        self._log = Log()
        self._records = records
        self._last = ""

    def read(self) -> Log:
        previous = None
        duplicates = 0
        for line, record in self._records:
            # Without ids, an entry is named by its position among the lines.
            key = string(record.get("id")) or str(line - 1 - duplicates)
            if key in self._log or record == previous:
                self._records.skipped[DUPLICATE] += 1
                duplicates += 1
                continue
            self._follow_branch(record, line)
            self._take(key, record, line)
            self._last, previous = key, record
        return self._log

    def _follow_branch(self, record: Payload, line: int) -> None:
        if "parentId" not in record:
            return
        parent = string(record["parentId"])
        is_new_root = record["parentId"] is None
        if is_new_root or (parent != self._last and parent in self._log):
            self._log.rewind(parent, line)

    def _take(self, key: str, record: Payload, line: int) -> None:
        kind, message = record.get("type"), mapping(record.get("message"))
        messages = []
        if kind == "compaction":
            self._take_compaction(key, record, line)
            return
        if kind == "context_edit":
            self._take_edit(record, line)
        elif kind == "message":
            messages = _messages(message)
        elif kind in ("branch_summary", "custom_message"):
            messages = read_content(record.get("summary", record.get("content")), "system")
        elif kind not in _BOOKKEEPING:
            self._records.pass_unknown(record, line)
        self._log.add(Row(key, line, messages))
        if message.get("role") == "assistant":
            usage = mapping(message.get("usage"))
            given = sum(count(usage.get(name)) for name in _INPUT_TOKENS)
            self._log.measure(line, given, count(usage.get("output")))

    def _take_edit(self, record: Payload, line: int) -> None:
        """An entry is left out of the context, or gets another content."""
        log, target = self._log, string(record.get("targetId"))
        old = [entry.message for entry in log.context if log.key_of(entry) == target]
        if not old:
            return
        replacement = record.get("replacement")
        new = read_content(mapping(replacement).get("content", replacement), old[0].role)
        if new and old[0].result_of:
            new = tool_result(new, old[0].result_of)
        change = Change("prune", line, time=seconds(record.get("timestamp")))
        log.replace(change, lambda entry: log.key_of(entry) != target, [Row(target, line, new)])

    def _take_compaction(self, key: str, record: Payload, line: int) -> None:
        text = string(record.get("summary"))
        change = summarised(line, text, record.get("timestamp"))
        change.tokens_before = count(record.get("tokensBefore")) or None
        tail = [m for kept in mappings(record.get("retainedTail")) for m in _messages(kept)]
        first = record.get("firstKeptEntryId", record.get("firstKeptEntryIndex"))
        is_kept = self._log.tail_from("" if tail else str(first))
        self._log.replace(change, is_kept, [Row(key, line, [summary_message(text), *tail])])


def _messages(message: Payload) -> list[Message]:
    role, content = message.get("role"), message.get("content")
    if role == "user":
        return read_content(content, "user")
    if role == "assistant":
        return [read for block in listed(content) for read in _read_answered(block)]
    if role == "toolResult":
        return tool_result(read_content(content, "tool"), string(message.get("toolCallId")))
    if role == "bashExecution" and not message.get("excludeFromContext"):
        return said("tool", f"{string(message.get('command'))}\n{string(message.get('output'))}")
    return read_content(message.get("summary", content), "system")


def _read_answered(block: object) -> list[Message]:
    call = mapping(block)
    if call.get("type") != "toolCall":
        return read_content(block, "assistant")
    name, arguments = string(call.get("name")), arguments_of(call.get("arguments"))
    return [Message("assistant", call=ToolCall(name, arguments, string(call.get("id"))))]


FORMAT = SessionFormat(HABITS, heading, read)
