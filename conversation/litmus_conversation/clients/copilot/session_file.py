"""Copilot CLI's `events.jsonl`: JSON Lines of `{type, data}`. An undo cuts the file itself.

Beside a summary it gives the model the user's messages again, up to a size. The file does not say
which, so this follows what version 1.0.102 was seen to send.
"""

from collections.abc import Sequence
from itertools import accumulate

from litmus_conversation.clients.copilot.habits import HABITS
from litmus_conversation.dialects.content import said, tool_result
from litmus_conversation.dialects.members import arguments_of, count, mapping, mappings, string
from litmus_conversation.dialects.neutral import Message, Payload, ToolCall
from litmus_conversation.session_files.formats import SessionFormat, SessionHeading, SessionLogs
from litmus_conversation.session_files.log import Log, Row, seconds, summarised, summary_message
from litmus_conversation.session_files.records import DUPLICATE, Records
from litmus_conversation.threads import Change, Entry

_BOOKKEEPING = (
    *("abort", "assistant.", "external_tool.", "hook.", "human_response.", "mcp.", "model."),
    *("permission.", "skill.", "subagent.", "tool.", "tool_search.", "session.auto"),
    *("session.binary_asset", "session.canvas.", "session.completion_receipt", "session.error"),
    *("session.context_changed", "session.info", "session.mode", "session.permission"),
    *("session.plan_changed", "session.remote_", "session.request_body_", "session.resume"),
    *("session.schedule_", "session.session_limits_", "session.shutdown", "session.start"),
    *("session.task_complete", "session.usage_", "session.warning", "session.workspace_"),
)
#: It gives all the user's messages again if they fit in both of these sizes, in characters.
#: Otherwise it gives the first three and the last, as far as each size allows.
_FIRST_SIZE, _LAST_SIZE, _MOST_FIRST = 6_000, 24_000, 3
_MEASURED = "1.0.102"
_UNMEASURED = (
    "After a compaction Copilot CLI gives the model some of your messages again. Its session file "
    "does not say which, so for some litmus cannot tell."
)


def heading(record: Payload) -> SessionHeading | None:
    kind, data = record.get("type"), mapping(record.get("data"))
    if kind == "session.start" and "sessionId" in data:
        folder = string(mapping(data.get("context")).get("cwd"))
        return SessionHeading(string(data["sessionId"]), folder)
    return SessionHeading("") if kind == "user.message" and "content" in data else None


def read(files: Sequence[Records]) -> SessionLogs:
    records = files[0]
    readers = {"": _Reader(records)}
    for line, record in records:
        data = mapping(record.get("data"))
        agent = string(record.get("agentId") or data.get("parentToolCallId"))
        if agent not in readers:
            readers[agent] = _Reader(records)
        readers[agent].take(record, data, line)
    logs = [reader.log for reader in readers.values()]
    is_unsure = any(change.perhaps_restored for change in logs[0].thread.changes)
    return SessionLogs(logs, [_UNMEASURED] if is_unsure else [])


class _Reader:
    def __init__(self, records: Records) -> None:
        self.log = Log()
        self._records = records
        self._version = ""
        self._prompts: list[Entry] = []
        #: It compacts in the background, and keeps what was added since it began.
        self._began: int | None = None

    def take(self, record: Payload, data: Payload, line: int) -> None:
        kind, key = string(record.get("type")), string(record.get("id")) or f"line {line}"
        if key in self.log:
            self._records.skipped[DUPLICATE] += 1
        elif kind == "user.message":
            self._take_prompt(Row(key, line, _typed(data)))
        elif kind == "session.compaction_complete":
            self._take_compaction(key, data, record.get("timestamp"), line)
        elif kind == "session.context_cleared":
            change = Change("reset", line, trigger="manual", time=seconds(record.get("timestamp")))
            self.log.replace(change, _is_system, [Row(key, line, [])])
            self._prompts = []
        elif (messages := _messages(kind, data)) is not None:
            self.log.add(Row(key, line, messages))
        elif kind.startswith((*_BOOKKEEPING, "session.compaction_start")):
            self._note(kind, data, line)
            self.log.pass_over(key)
        else:
            self._records.pass_unknown(record, line)

    def _note(self, kind: str, data: Payload, line: int) -> None:
        if kind == "session.start":
            self._version = string(data.get("copilotVersion"))
        elif kind == "session.compaction_start":
            self._began = line
        elif kind == "session.usage_record":
            usage = mapping(data.get("usage"))
            self.log.measure(
                line, count(usage.get("inputTokens")), count(usage.get("outputTokens"))
            )

    def _take_prompt(self, row: Row) -> None:
        first = len(self.log.thread.entries)
        self.log.add(row)
        for entry in self.log.thread.entries[first:]:
            if entry.message.role == "user" and entry.message.kind == "text":
                self._prompts.append(entry)

    def _take_compaction(self, key: str, data: Payload, time: object, line: int) -> None:
        began, self._began = self._began or line, None
        if not data.get("success"):
            return
        text = string(data.get("summaryContent")) or None
        change = summarised(line, text, time, string(data.get("trigger")) or None)
        change.tokens_before = count(data.get("preCompactionTokens")) or None
        change.tokens_after = count(data.get("postCompactionTokens")) or None
        repeated = _repeated([entry for entry in self._prompts if entry.line < began])

        def is_kept(entry: Entry) -> bool:
            return entry in repeated or entry.line > began or _is_system(entry)

        self.log.replace(change, is_kept, [Row(key, line, [summary_message(text)])])
        # Too long a first message is cut short, and another version may keep more.
        unsure = self._prompts[:1] if self._version == _MEASURED else self._prompts
        change.perhaps_restored = frozenset(unsure).intersection(change.dropped)


def _repeated(prompts: list[Entry]) -> set[Entry]:
    if sum(len(entry.message.text) for entry in prompts) <= _FIRST_SIZE + _LAST_SIZE:
        return set(prompts)
    return _fitting(prompts[:_MOST_FIRST], _FIRST_SIZE) | _fitting(prompts[::-1], _LAST_SIZE)


def _fitting(prompts: list[Entry], room: int) -> set[Entry]:
    sizes = accumulate(len(entry.message.text) for entry in prompts)
    return {entry for entry, size in zip(prompts, sizes, strict=True) if size <= room}


def _typed(data: Payload) -> list[Message]:
    is_machines = data.get("isAutopilotContinuation") or data.get("source") not in (None, "user")
    messages = said("system" if is_machines else "user", string(data.get("content")))
    for attachment in mappings(data.get("attachments")):
        if string(attachment.get("mimeType")).startswith("image/"):
            messages.append(Message("user", kind="media", label="image"))
    return messages


def _messages(kind: str, data: Payload) -> list[Message] | None:
    """None for an event that gives the model nothing."""
    if kind == "system.message":
        return [Message("system", string(data.get("content")), label="system prompt")]
    if kind in ("system.notification", "skill.invoked"):
        return said("system", string(data.get("content")))
    if kind == "tool.execution_complete":
        output = mapping(data.get("result")).get("content")
        text = string(output or mapping(data.get("error")).get("message"))
        return tool_result(said("tool", text), string(data.get("toolCallId")))
    if kind != "assistant.message":
        return None
    messages = said("assistant", string(data.get("content")))
    for use in mappings(data.get("toolRequests")):
        name, arguments = string(use.get("name")), arguments_of(use.get("arguments"))
        call = ToolCall(name, arguments, string(use.get("toolCallId")))
        messages.append(Message("assistant", call=call))
    return messages


def _is_system(entry: Entry) -> bool:
    return entry.message.label == "system prompt"


FORMAT = SessionFormat(HABITS, heading, read)
