"""Codex's rollout: JSON Lines of `{type, payload}`.

`response_item` is the model's history, and `event_msg` repeats it for the screen. A `compacted`
record holds the whole new history; its `retained_context` is not given to the model. An undo or
a fork starts a new file, whose `history_base` names the old one and how much of it still counts.
"""

from collections.abc import Sequence

from litmus_conversation.clients.codex.habits import HABITS
from litmus_conversation.dialects.content import said
from litmus_conversation.dialects.members import count, mapping, mappings, string
from litmus_conversation.dialects.neutral import Message, Payload
from litmus_conversation.dialects.responses_items import read_item
from litmus_conversation.session_files.formats import SessionFormat, SessionHeading, SessionLogs
from litmus_conversation.session_files.log import (
    Log,
    Row,
    injected,
    summarised,
    summary_message,
    undo,
)
from litmus_conversation.session_files.records import DUPLICATE, Records
from litmus_conversation.threads import Entry

_RECORDS = ("session_meta", "response_item", "compacted", "event_msg", "turn_context")
_BOOKKEEPING = ("turn_context", "world_state", "token_usage_record")


def heading(record: Payload) -> SessionHeading | None:
    if record.get("type") not in _RECORDS or not (meta := mapping(record.get("payload"))):
        return None
    spawn = mapping(meta.get("source")).get("subagent")
    spawned_by = mapping(mapping(spawn).get("thread_spawn")).get("parent_thread_id")
    parent = string(meta.get("parent_thread_id") or spawned_by)
    base = mapping(meta.get("history_base"))
    return SessionHeading(
        string(meta.get("id")),
        string(meta.get("cwd")),
        bool(spawn or parent),
        parent,
        continues=string(base.get("thread_id")),
        continues_at=count(base.get("end_ordinal_exclusive")),
    )


def is_past(record: Payload, later: SessionHeading) -> bool:
    return count(record.get("ordinal")) >= later.continues_at


def read(files: Sequence[Records]) -> SessionLogs:
    return SessionLogs([_Reader(records).read() for records in files])


class _Reader:
    def __init__(self, records: Records) -> None:
        self._log = Log()
        self._records = records
        self._seen: set[str] = set()
        #: The count after a summary call is that call's, and not the context's.
        self._summarising = False

    def read(self) -> Log:
        next_ordinal = 0
        for line, record in self._records:
            kind, payload = record.get("type"), mapping(record.get("payload"))
            if kind in ("response_item", "compacted") and self._is_repeated(record, payload):
                self._records.skipped[DUPLICATE] += 1
            elif payload.get("role") == "user" and payload.get("type", "message") != "message":
                self._records.pass_unknown(record, line)
            elif kind == "response_item":
                self._take_item(payload, mapping(record.get("metadata")), line)
            elif kind == "compacted":
                self._take_compaction(payload, record.get("timestamp"), line)
            elif kind == "event_msg":
                self._take_event(payload, line)
            elif kind == "session_meta":
                base = mapping(payload.get("history_base"))
                if next_ordinal < count(base.get("end_ordinal_exclusive")):
                    self._log.miss_history(line)
                self._take_instructions(payload, line)
            elif kind not in _BOOKKEEPING:
                self._records.pass_unknown(record, line)
            next_ordinal = count(record.get("ordinal")) + 1
        return self._log

    def _is_repeated(self, record: Payload, payload: Payload) -> bool:
        names = (payload.get(name) for name in ("type", "id", "call_id", "content", "message"))
        identity = repr((record.get("timestamp"), record.get("ordinal"), *names))
        is_repeated = identity in self._seen and "timestamp" in record
        self._seen.add(identity)
        return is_repeated

    def _take_instructions(self, meta: Payload, line: int) -> None:
        if "instructions" not in self._log:  # a fork has its parent's record too
            text = string(mapping(meta.get("base_instructions")).get("text"))
            self._log.add(Row("instructions", line, said("system", text)))

    def _take_item(self, item: Payload, metadata: Payload, line: int) -> None:
        if metadata.get("compaction_output"):
            self._summarising = True
        else:
            self._summarising = False
            self._log.add(Row(str(line), line, _messages(item)))

    def _take_event(self, event: Payload, line: int) -> None:
        if event.get("type") == "token_count" and not self._summarising:
            usage = mapping(mapping(event.get("info")).get("last_token_usage"))
            given, written = count(usage.get("input_tokens")), count(usage.get("output_tokens"))
            self._log.measure(line, given, written)
        elif event.get("type") == "thread_rolled_back":
            self._roll_back(count(event.get("num_turns")), line)

    def _roll_back(self, turns: int, line: int) -> None:
        prompts = sorted({entry.line for entry in self._log.context if _is_prompt(entry)})
        if turns and prompts:
            first = prompts[-turns:][0]
            self._log.replace(undo(line), lambda entry: entry.line < first, [])

    def _take_compaction(self, record: Payload, time: object, line: int) -> None:
        text, items = string(record.get("message")), mappings(record.get("replacement_history"))
        history = [message for item in items for message in _messages(item)]
        change = summarised(line, text or None, time)
        if text:
            history = [message for message in history if message.text != text]
            history.append(summary_message(text))
        elif change.summary:
            change.summary.opaque = True
            history = [message for message in history if message.opaque != ""]
            if not any(message.opaque for message in history):
                # Those who publish a rollout often take the encrypted item out.
                history.append(Message("assistant", opaque=f"removed from line {line}"))

        def is_kept(entry: Entry) -> bool:
            # Old versions do not write the new history down. They keep the user's messages.
            return self._log.key_of(entry) == "instructions" or (not items and _is_prompt(entry))

        self._log.replace(change, is_kept, [Row(str(line), line, history)])
        self._summarising = True  # until the next item: the old count may be repeated


def _messages(item: Payload) -> list[Message]:
    if item.get("type") == "ghost_snapshot":
        return []
    messages = read_item(item)
    return injected(messages) if item.get("type") == "agent_message" else messages


def _is_prompt(entry: Entry) -> bool:
    message = entry.message
    if message.role != "user" or message.kind != "text":
        return False
    return not message.text.startswith(("<", *HABITS.machine_openings))


FORMAT = SessionFormat(HABITS, heading, read, is_past)
