"""Claude Code's session file: JSON Lines, only appended to.

Rows are taken in the file's order, because their parent links break. The links serve only to
notice that the user went back to an earlier prompt, and what a resume would not load. A fork has
only what follows its parent's last compaction.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from litmus_conversation.clients.claude_code import model_calls
from litmus_conversation.clients.claude_code.chain import Break, Chain, is_a_resume
from litmus_conversation.clients.claude_code.habits import HABITS
from litmus_conversation.clients.claude_code.links import links
from litmus_conversation.dialects.anthropic import INPUT_COUNTS, last_step
from litmus_conversation.dialects.content import read_content, said, tool_result
from litmus_conversation.dialects.members import count, listed, mapping, mappings, string
from litmus_conversation.dialects.neutral import Message, Payload
from litmus_conversation.habits import PRINTED
from litmus_conversation.session_files.formats import (
    LookAlike,
    SessionFormat,
    SessionHeading,
    SessionLogs,
)
from litmus_conversation.session_files.log import (
    Log,
    Row,
    injected,
    seconds,
    summarised,
    summary_message,
)
from litmus_conversation.session_files.records import DUPLICATE, Records
from litmus_conversation.threads import Change, Entry

_ROWS = ("user", "assistant", "attachment", "system", "progress")
_EDITS = ("queue-operation", "last-prompt", "content-replacement")
_BOOKKEEPING = (
    *("agent-", "ai-title", "api-request", "atis-", "attribution-", "cost-state", "custom-title"),
    *("file-history-", "mode", "permission-mode", "pr-link", "summary", "tag"),
    *("bridge-session", "tools-used", "worktree-"),
)
_FILE_TOOLS = ("Read", "Write", "Edit", "MultiEdit", "TodoWrite", "ExitPlanMode")
_OLD_FILE = (
    "After a compaction Claude Code attaches some recent files again. This version's session "
    "file does not say which, so litmus cannot tell whether a file's content was lost."
)


def heading(record: Payload) -> SessionHeading | None:
    if record.get("type") not in _ROWS or not record.keys() >= {"uuid", "parentUuid"}:
        return None
    if "parts" in mapping(record.get("message")) or "systemPayload" in record:
        raise LookAlike("Qwen Code")
    session, folder = string(record.get("sessionId")), string(record.get("cwd"))
    if record.get("isSidechain"):
        return SessionHeading(string(record.get("agentId")), folder, delegated=True, parent=session)
    is_a_fork = record.get("subtype") == "compact_boundary"
    return SessionHeading(session, folder, continues=string(record["uuid"]) if is_a_fork else "")


def is_past(record: Payload, later: SessionHeading) -> bool:
    return record.get("uuid") == later.continues


def read(files: Sequence[Records]) -> SessionLogs:
    readers: dict[tuple[int, str], _Reader] = {}
    summary_inputs = []
    for number, records in enumerate(files):
        for line, record in records:
            kind, agent = string(record.get("type")), _agent(record)
            if kind == "progress" and (reader := readers.get((number, agent))):
                reader.take_progress(record, line)
            elif agent == model_calls.AGENT:
                summary_inputs += model_calls.summary_input(record)
            elif kind in _ROWS or kind in _EDITS:
                if kind == "last-prompt" and not record.get("rewound"):
                    continue
                if (number, agent) not in readers:
                    readers[number, agent] = _Reader(records)
                readers[number, agent].take(kind, record, line)
            elif not kind.startswith(_BOOKKEEPING):
                records.pass_unknown(record, line)
    reading = SessionLogs()
    main_first = sorted(readers.items(), key=lambda item: item[0] != (0, ""))
    for _, reader in main_first:
        reader.finish(summary_inputs)
        reading.logs.append(reader.log)
        if any(change.perhaps_restored for change in reader.log.thread.changes):
            reading.remarks.append(_OLD_FILE)
    reading.logs = reading.logs or [Log()]
    return reading


def _agent(record: Payload) -> str:
    if record.get("type") == "content-replacement":
        return string(record.get("agentId"))
    if not record.get("isSidechain"):
        return ""
    return string(record.get("agentId")) or "sidechain"


class _Reader:
    def __init__(self, records: Records) -> None:
        self.log = Log()
        self._records = records
        self._last_prompt = ""
        #: Typed while the agent worked, each with its line.
        self._queue: list[tuple[str, int]] = []
        self._logs_attachments = False
        #: A compaction whose new context is still being written, and the rows that it keeps.
        self._compaction: Change | None = None
        self._kept: Payload = {}
        self._opening: dict[str, Row] = {}
        self._chain = Chain()
        #: The last break in the present history, and one that a resume then met, with its line.
        self._break: Break | None = None
        self._resumed: tuple[Break, int] | None = None
        #: Whether the context is known to have been smaller after that resume.
        self._has_shrunk = False

    def take_progress(self, record: Payload, line: int) -> None:
        """Most rows of a file may be these, and nearly all are only a link in an unbroken chain."""
        key = record.get("uuid")
        if self._compaction or type(key) is not str or not self._chain.extends(key, record):
            self.take("progress", record, line)
        else:
            self.log.pass_over(key)

    def take(self, kind: str, record: Payload, line: int) -> None:
        key = string(record.get("uuid")) or f"line {line}"
        if key in self.log or key in self._opening:
            if not (self._records.lines_before and self._compaction):  # a fork copies the kept tail
                self._records.skipped[DUPLICATE] += 1
            return
        if kind in _ROWS:
            self._follow_chain(kind, key, record, line)
        if kind in ("user", "assistant") and "content" not in mapping(record.get("message")):
            self._records.pass_unknown(record, line)
        elif kind == "assistant":
            self._take_answer(key, mapping(record.get("message")), line)
        elif kind == "user":
            self._take_user(key, record, line)
        elif kind == "attachment":
            self._logs_attachments |= "rendered" in record
            self._add(Row(key, line, _attached(record)))
        elif kind in ("system", "progress"):
            self._take_boundary(record, line)
            self._add(Row(key, line, []))
        elif kind == "last-prompt":
            self._take_rewind(record, line)
        elif kind == "content-replacement":
            self._take_replacements(mappings(record.get("replacements")), line)
        else:
            self._take_queued(record, line)

    def finish(self, summary_inputs: list[Payload]) -> None:
        self._close_compaction()
        if self._resumed and (lost := self._lost_at_resume()):
            change = Change("prune", self._resumed[1], trigger="resume", lost_at_resume=lost)
            change.warnings = ("broken-chain",)
            self.log.replace(change, lambda entry: entry not in lost, [])
        earlier = 0
        for change in self.log.thread.compactions:
            if change.summary and summary_inputs:
                change.summary.shown = model_calls.shown(self.log, change, earlier, summary_inputs)
            earlier = change.line

    def _follow_chain(self, kind: str, key: str, record: Payload, line: int) -> None:
        if not (self.log.thread.entries or self._compaction):
            parent = string(record.get("parentUuid"))
            is_an_orphan = kind in ("user", "assistant") and parent and parent not in self.log
            if is_an_orphan or record.get("subtype") == "compact_boundary":
                self.log.miss_history(line)
        if (broken := self._chain.link(key, record, line)) and not self._compaction:
            self._break = broken
            if is_a_resume(record):
                self._resumed, self._has_shrunk = (broken, line), False

    def _check_resume(self, tokens: int) -> None:
        """The first size after a resume shows whether the client loaded all that it had."""
        sizes = self.log.sizes
        if self._resumed and tokens and sizes and sizes[-1].line < self._resumed[1]:
            self._has_shrunk = tokens < sizes[-1].tokens
            if not self._has_shrunk:
                self._resumed = None

    def _lost_at_resume(self) -> frozenset[Entry]:
        if not self._resumed or (self._resumed[0].may_be_bridged and not self._has_shrunk):
            return frozenset()
        broken, _ = self._resumed
        return frozenset(entry for entry in self.log.context if entry.line < broken.line)

    def _take_rewind(self, record: Payload, line: int) -> None:
        self._close_compaction()
        if (leaf := string(record.get("leafUuid"))) in self.log:
            self.log.rewind(leaf, line)
        else:
            self.log.rewind_to_before(string(record.get("cutUuid")), line)
        self._last_prompt = ""

    def _take_replacements(self, replacements: list[Payload], line: int) -> None:
        self._close_compaction()
        texts = {string(each.get("toolUseId")): each.get("replacement") for each in replacements}
        uses = {entry.message.result_of for entry in self.log.context} & texts.keys() - {""}
        new = [
            m for use in sorted(uses) for m in tool_result(read_content(texts[use], "tool"), use)
        ]
        if new:
            rows = [Row(f"replaced {line}", line, new)]
            self.log.replace(Change("prune", line), lambda e: e.message.result_of not in uses, rows)

    def _add(self, row: Row) -> None:
        if self._compaction:
            self._opening[row.key] = row
        else:
            self.log.add(row)

    def _take_answer(self, key: str, message: Payload, line: int) -> None:
        self._close_compaction()
        self.log.add(Row(key, line, read_content(message.get("content"), "assistant")))
        usage = mapping(message.get("usage"))
        given = sum(count(usage[name]) for name in INPUT_COUNTS if name in usage)
        written = count(usage.get("output_tokens"))
        if "iterations" in usage and (step := last_step(usage)):
            given, written = step.input, step.output
        self._check_resume(given)
        self.log.measure(line, given, written)

    def _take_user(self, key: str, record: Payload, line: int) -> None:
        messages = read_content(mapping(record.get("message")).get("content"), "user")
        if record.get("isCompactSummary"):
            self._take_summary(key, record, line, "\n".join(m.text for m in messages))
            return
        if (result := mapping(record.get("toolUseResult"))) and "answers" not in result:
            messages = list(map(_as_printed, messages))
        if record.get("isMeta") or _is_a_machines(record):
            messages = injected(messages)
        elif messages and all(message.role == "user" for message in messages):
            self._close_compaction()
            self._notice_undo(string(record.get("parentUuid")), line)
            self._last_prompt = key
        if self._queue:
            self._queue = [each for each in self._queue if Message("user", each[0]) not in messages]
        self._add(Row(key, line, messages))

    def _notice_undo(self, parent: str, line: int) -> None:
        """A row whose parent lies before the last prompt takes that one's place."""
        if 0 <= self.log.order_of(parent) < self.log.order_of(self._last_prompt):
            self.log.rewind(parent, line)

    def _notice_undo_before_compacting(self, record: Payload, facts: Payload, line: int) -> None:
        """`/compact` goes on from the history's end, unless it was given only a part of that."""
        end = string(record.get("logicalParentUuid"))
        kept = mapping(facts.get("preservedSegment"))
        is_whole = facts.get("trigger") == "manual" and "messagesSummarized" not in facts
        if is_whole and kept.get("tailUuid", end) == end:
            self._notice_undo(end, line)

    def _take_queued(self, record: Payload, line: int) -> None:
        """Older files have no other trace of a message that was slipped into a running turn."""
        operation, text = record.get("operation"), string(record.get("content"))
        if operation == "enqueue" and text and not text.startswith("<"):
            self._queue.append((text, line))
        elif operation == "popAll":
            self._queue.clear()
        elif operation == "remove" and self._queue and not self._logs_attachments:
            text, line = self._queue.pop(0)
            self._add(Row(f"queued {line}", line, said("user", text)))

    def _take_boundary(self, record: Payload, line: int) -> None:
        time = record.get("timestamp")
        if record.get("subtype") == "compact_boundary":
            self._close_compaction()
            self._kept = facts = mapping(record.get("compactMetadata"))
            self._notice_undo_before_compacting(record, facts, line)
            self._compaction = summarised(line, None, time, string(facts.get("trigger")) or None)
            self._compaction.tokens_before = count(facts.get("preTokens")) or None
            self._compaction.tokens_after = count(facts.get("postTokens")) or None
        elif record.get("subtype") == "microcompact_boundary":
            self._close_compaction()
            facts = mapping(record.get("microcompactMetadata"))
            cleared = set(map(string, listed(facts.get("compactedToolIds")))) - {""}
            change = Change("prune", line, time=seconds(time))
            change.trigger = string(facts.get("trigger")) or None
            change.tokens_before = count(facts.get("preTokens")) or None
            self.log.replace(change, lambda entry: entry.message.result_of not in cleared, [])

    def _take_summary(self, key: str, record: Payload, line: int, text: str) -> None:
        summary = self._compaction.summary if self._compaction else None
        if summary and summary.text is None:
            summary.text, summary.line = text, line
        else:  # its boundary is damaged or missing
            self._close_compaction()
            self._compaction, self._kept = summarised(line, text, record.get("timestamp")), {}
        self._add(Row(key, line, [summary_message(text)]))

    def _close_compaction(self) -> None:
        if not (change := self._compaction):
            return
        if change.summary and change.summary.text is None:
            self._add(Row(f"summary {change.line}", change.line, [summary_message(None)]))
        kept = self._kept_keys()
        change.lost_at_resume = self._lost_at_resume()
        change.warnings = ("broken-chain",) if self._break else ()
        self._break = self._resumed = None
        self.log.replace(
            change, lambda entry: self.log.key_of(entry) in kept, [*self._opening.values()]
        )
        if not self._logs_attachments:
            change.perhaps_restored = _attachable(change.dropped)
        self._compaction, self._opening = None, {}

    def _kept_keys(self) -> set[str]:
        """The kept tail is named, and not written again."""
        if named := listed(mapping(self._kept.get("preservedMessages")).get("uuids")):
            return set(map(string, named))
        segment = mapping(self._kept.get("preservedSegment"))
        first, last = string(segment.get("headUuid")), string(segment.get("tailUuid"))
        return self.log.keys_between(first, last, self.log.context)


def _as_printed(message: Message) -> Message:
    is_output = message.role == "tool" and message.kind == "text"
    return replace(message, label=PRINTED) if is_output else message


def _is_a_machines(record: Payload) -> bool:
    return mapping(record.get("origin")).get("kind") not in (None, "human", "user")


def _attached(record: Payload) -> list[Message]:
    attachment = mapping(record.get("attachment"))
    is_typed = attachment.get("commandMode", "prompt") == "prompt" and not attachment.get("isMeta")
    if attachment.get("type") == "queued_command" and is_typed and not _is_a_machines(attachment):
        return read_content(attachment.get("prompt"), "user")
    texts = [part.get("content") for part in mappings(record.get("rendered"))]
    if not texts and attachment.get("type") == "hook_additional_context":  # in an older version
        texts = [attachment.get("content")]
    return [message for text in texts for message in read_content(text, "system")]


def _attachable(dropped: list[Entry]) -> frozenset[Entry]:
    """Files, plans and skills: what the client may put back after a summary."""
    calls = (entry.message.call for entry in dropped)
    uses = {call.id for call in calls if call and call.name in _FILE_TOOLS}

    def is_attachable(message: Message) -> bool:
        use = message.call.id if message.call else message.result_of
        return message.role == "system" or use in uses

    return frozenset(entry for entry in dropped if is_attachable(entry.message))


FORMAT = SessionFormat(HABITS, heading, read, is_past, links)
