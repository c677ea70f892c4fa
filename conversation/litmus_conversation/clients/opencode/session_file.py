"""What `opencode export` writes: one JSON document, `{info, messages: [{info, parts}]}`.

A compaction is a user's message with a `compaction` part, and an answer marked `summary`.
"""

from collections.abc import Sequence

from litmus_conversation.clients.opencode.habits import HABITS
from litmus_conversation.dialects.content import said, thinking, tool_result, unknown
from litmus_conversation.dialects.members import arguments_of, count, mapping, mappings, string
from litmus_conversation.dialects.neutral import Message, Payload, Role, ToolCall
from litmus_conversation.session_files.formats import SessionFormat, SessionHeading, SessionLogs
from litmus_conversation.session_files.log import (
    Log,
    Row,
    seconds,
    summarised,
    summary_message,
)
from litmus_conversation.session_files.records import DUPLICATE, Records
from litmus_conversation.threads import Change

_PARTS = (
    *("agent", "compaction", "file", "patch", "retry", "snapshot", "step-finish", "step-start"),
    *("subtask", "text", "tool"),
)
_CUTS = "opencode shortens tool output before it summarises, and its export does not show that."


def heading(record: Payload) -> SessionHeading | None:
    info = mapping(record.get("info"))
    if "parts" in record and "role" in info:  # the session's own `info` is missing, or comes last
        return SessionHeading("")
    if "messages" not in record or not string(info.get("id")):
        return None
    parent = string(info.get("parentID"))
    return SessionHeading(info["id"], string(info.get("directory")), bool(parent), parent)


def read(files: Sequence[Records]) -> SessionLogs:
    logs = [_Reader(records).read() for records in files]
    has_summary = any(change.summary for log in logs for change in log.thread.changes)
    return SessionLogs(logs, [_CUTS] if has_summary else [])


class _Reader:
    def __init__(self, records: Records) -> None:
        self._log = Log()
        self._records = records
        #: The request for a summary, with its line, until the answer comes.
        self._asked: tuple[Payload, int] | None = None
        #: When each tool's result was cleared. The export marks that on the result itself.
        self._cleared: dict[str, int] = {}

    def read(self) -> Log:
        line, undone = 0, ""
        for line, record in self._records:
            info, parts = mapping(record.get("info")), mappings(record.get("parts"))
            key = string(info.get("id")) or f"line {line}"
            if "messages" in record:
                undone = string(mapping(info.get("revert")).get("messageID"))
                continue
            if info.get("role") not in ("user", "assistant"):
                self._records.pass_unknown(record, line)
            elif key in self._log:
                self._records.skipped[DUPLICATE] += 1
            else:
                self._prune(count(mapping(info.get("time")).get("created")), line)
                self._take(key, info, parts, line)
        self._prune(max(self._cleared.values(), default=0), line)
        self._log.rewind_to_before(undone, line)  # it deletes those messages only at the next turn
        return self._log

    def _take(self, key: str, info: Payload, parts: list[Payload], line: int) -> None:
        if info["role"] == "assistant" and info.get("summary") is True:
            self._take_summary(key, info, parts, line)
            return
        messages = []
        for part in parts:
            if part.get("type") == "compaction":
                self._asked = part, line
            messages += self._read_part(part, info["role"])
        self._log.add(Row(key, line, messages))
        tokens = mapping(info.get("tokens"))
        cache = mapping(tokens.get("cache"))
        given = count(tokens.get("input")) + count(cache.get("read")) + count(cache.get("write"))
        self._log.measure(line, given, count(tokens.get("output")))

    def _take_summary(self, key: str, info: Payload, parts: list[Payload], line: int) -> None:
        if info.get("error") or not info.get("finish"):  # the client goes on with the old history
            return
        request, asked_at = self._asked or ({}, line)
        text = "\n".join(string(part.get("text")) for part in parts if part.get("type") == "text")
        time = mapping(info.get("time")).get("created")
        change = summarised(asked_at, text, time, _trigger(request))
        if change.summary:
            change.summary.line = line
        is_kept = self._log.tail_from(string(request.get("tail_start_id")))
        self._log.replace(change, is_kept, [Row(key, line, [summary_message(text)])])
        self._asked = None

    def _read_part(self, part: Payload, role: Role) -> list[Message]:
        kind, text = part.get("type"), string(part.get("text"))
        if kind == "text" and not part.get("ignored"):
            return said("system" if part.get("synthetic") else role, text)
        if kind == "reasoning":
            return [thinking(text, "reasoning")]
        if kind == "file" and not string(part.get("mime")).startswith(("text/", "application/x-")):
            return [Message(role, kind="media", label=string(part.get("mime")))]
        if kind not in _PARTS:
            return [unknown(role, string(kind), part)]
        if kind != "tool":
            return []
        state, use = mapping(part.get("state")), string(part.get("callID"))
        if use and (time := count(mapping(state.get("time")).get("compacted"))):
            self._cleared[use] = time
        call = ToolCall(string(part.get("tool")), arguments_of(state.get("input")), use)
        output = said("tool", string(state.get("output") or state.get("error")))
        return [Message("assistant", call=call), *tool_result(output, use)]

    def _prune(self, now: int, line: int) -> None:
        due = {use: time for use, time in self._cleared.items() if time <= now}
        if not due:
            return
        self._cleared = {use: time for use, time in self._cleared.items() if use not in due}
        if any(entry.message.result_of in due for entry in self._log.context):
            change = Change("prune", line, trigger="routine", time=seconds(min(due.values())))
            self._log.replace(change, lambda entry: entry.message.result_of not in due, [])


def _trigger(request: Payload) -> str | None:
    if request.get("overflow"):
        return "overflow"
    if "auto" not in request:
        return None
    return "auto" if request["auto"] else "manual"


FORMAT = SessionFormat(HABITS, heading, read)
