"""Gemini CLI's session file: a log of edits to a list of messages, or in old versions the list.

A compaction has no marker. The summary, an acknowledgement and the kept tail are appended under
new ids, and then a patch removes the old turns.
"""

from collections import defaultdict
from collections.abc import Sequence

from litmus_conversation.clients.gemini.habits import HABITS
from litmus_conversation.dialects.gemini import read_request
from litmus_conversation.dialects.members import count, listed, mapping, mappings, string
from litmus_conversation.dialects.neutral import Message, Payload
from litmus_conversation.session_files.formats import SessionFormat, SessionHeading, SessionLogs
from litmus_conversation.session_files.log import (
    Log,
    Row,
    seconds,
    summarised,
    summary_message,
    undo,
)
from litmus_conversation.session_files.records import Records
from litmus_conversation.threads import Change

_ROLES = {"user": "user", "gemini": "model"}
_ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"
_OLD_FILE = (
    "Versions of Gemini CLI that keep a session as one JSON document may leave its compactions out."
)


def heading(record: Payload) -> SessionHeading | None:
    if record.keys() >= {"sessionId", "projectHash"}:
        session, folder = string(record["sessionId"]), string(record["projectHash"])
        return SessionHeading(session, folder, delegated=record.get("kind") == "subagent")
    return SessionHeading("") if record.get("type") == "gemini" and "id" in record else None


def read(files: Sequence[Records]) -> SessionLogs:
    logs = [_Reader(records).read() for records in files]
    return SessionLogs(logs, [_OLD_FILE] if files[0].is_document else [])


class _Reader:
    def __init__(self, records: Records) -> None:
        self._log = Log()
        self._records = records
        #: New rows that may turn out to open the context after a compaction.
        self._held: list[Row] = []
        self._holds_a_summary = False
        self._time: object = None
        #: What each row holds now.
        self._contents: dict[str, list[Message]] = defaultdict(list)
        #: Older versions have a tool's result only beside its call. Newer ones give it a row too.
        self._results: list[Row] = []
        self._results_have_rows = False

    def read(self) -> Log:
        for line, record in self._records:
            if "$patch" in record:
                self._take_patch(mapping(record["$patch"]), line)
            elif "$rewindTo" in record:
                self._rewind(string(record["$rewindTo"]), line)
            elif "$set" in record or "sessionId" in record:
                self._take_list(mappings(mapping(record.get("$set", record)).get("messages")), line)
            elif "id" in record:
                self._take_message(record, line)
            else:
                self._records.pass_unknown(record, line)
        self._add_results()
        self._release()
        return self._log

    def _take_message(self, record: Payload, line: int) -> None:
        key, kind = string(record["id"]), string(record.get("type"))
        if kind not in _ROLES:  # a notice on the screen
            return
        row = Row(key, line, _messages(record, _ROLES[kind]))
        self._time = record.get("timestamp")
        if key in self._contents:
            self._release()
            self._update([row], line)
        else:
            self._results_have_rows |= any(message.role == "tool" for message in row.messages)
            self._add_results()
            self._contents[key] = row.messages
            self._held.append(row)
            self._holds_a_summary |= _summary_among(self._held[-2:]) is not None
        if calls := mappings(record.get("toolCalls")):
            parts = [part for call in calls for part in listed(call.get("result"))]
            self._results = [Row(key, line, _read_parts(parts, "user"))]
        if tokens := mapping(record.get("tokens")):
            self._release()
            self._log.measure(line, count(tokens.get("input")), count(tokens.get("output")))

    def _add_results(self) -> None:
        if not (self._results_have_rows or self._holds_a_summary):
            self._held += self._results
        self._results = []

    def _release(self) -> None:
        for row in self._held:
            self._log.add(row)
        self._held, self._holds_a_summary = [], False

    def _take_patch(self, patch: Payload, line: int) -> None:
        removed = set(map(string, listed(patch.get("removeIds"))))
        if removed:
            self._remove(removed, line)
        self._release()
        updates = [patch, *mappings(patch.get("updates"))]
        rows = [self._patched(update, line) for update in updates if "content" in update]
        self._update([row for row in rows if row.key in self._log and row.key not in removed], line)

    def _patched(self, update: Payload, line: int) -> Row:
        key = string(update.get("id"))
        is_users = any(message.role != "assistant" for message in self._contents[key])
        return Row(key, line, _read_parts(update["content"], "user" if is_users else "model"))

    def _update(self, rows: list[Row], line: int) -> None:
        """Rows that were written again. One that has lost a message makes a change."""
        shrunk = {}
        for row in rows:
            before = self._contents[row.key]
            self._contents[row.key] = row.messages
            if gone := [message for message in before if message not in row.messages]:
                shrunk[row.key] = row, gone
            else:
                new = [message for message in row.messages if message not in before]
                self._log.add(row._replace(messages=new))
        if shrunk:
            masked = any(message.role == "tool" for _, gone in shrunk.values() for message in gone)
            change = Change("prune" if masked else "rewrite", line, time=seconds(self._time))
            replacements = [row for row, _ in shrunk.values()]
            self._log.replace(change, lambda e: self._log.key_of(e) not in shrunk, replacements)

    def _take_list(self, records: list[Payload], line: int) -> None:
        """Some versions write the whole history again where later ones write a patch."""
        if records or not self._holds_a_summary:
            self._release()
        if not records:
            return
        old = {self._log.key_of(entry) for entry in self._log.context}
        for record in records:
            if (kind := string(record.get("type"))) in _ROLES:
                row = Row(string(record.get("id")), line, _messages(record, _ROLES[kind]))
                self._contents[row.key] = row.messages
                self._held.append(row)
        self._remove(old, line)

    def _remove(self, keys: set[str], line: int) -> None:
        """The rows of `keys` leave, and the held rows arrive: with a summary, a compaction."""
        rows = self._held
        index = _summary_among(rows)
        if index is None or rows[index].key in self._log:
            change = Change("rewrite", line, certain=False)
        else:
            text = "\n".join(message.text for message in rows[index].messages)
            change = summarised(rows[index].line, text, self._time)
            rows[index] = rows[index]._replace(messages=[summary_message(text)])
        earlier = {row.key for row in rows if row.key in keys and row.key not in self._log}
        for row in rows:
            if row.key in earlier:
                self._log.add(row)
        self._held, self._holds_a_summary = [], False
        arriving = [row for row in rows if row.key not in earlier]
        self._log.replace(change, lambda entry: self._log.key_of(entry) not in keys, arriving)

    def _rewind(self, key: str, line: int) -> None:
        self._release()
        log = self._log
        first = log.order_of(key)
        log.replace(undo(line), lambda entry: log.order_of(log.key_of(entry)) < first, [])


def _summary_among(rows: list[Row]) -> int | None:
    for index, row in enumerate(rows):
        for message in row.messages:
            if message.role == "user" and message.text.lstrip().startswith("<state_snapshot>"):
                return index
            if index and message.role == "assistant" and message.text == _ACKNOWLEDGEMENT:
                return index - 1
    return None


def _messages(record: Payload, role: str) -> list[Message]:
    parts = list(listed(record.get("content")))
    parts += [{"functionCall": call} for call in map(_call, mappings(record.get("toolCalls")))]
    return list(dict.fromkeys(_read_parts(parts, role)))


def _call(call: Payload) -> Payload:
    return {name: call.get(name) for name in ("id", "name", "args")}


def _read_parts(parts: object, role: str) -> list[Message]:
    prompt = read_request({"contents": [{"role": role, "parts": parts}]}, "")
    return list(prompt.messages) if prompt else []


FORMAT = SessionFormat(HABITS, heading, read)
