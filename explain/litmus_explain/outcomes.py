"""What one compaction did with each message of the old context."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from litmus_conversation.dialects.neutral import Message
from litmus_conversation.identity import is_history, without_reminders
from litmus_conversation.quoting import argument_texts
from litmus_conversation.search import Needle, layers
from litmus_conversation.threads import Change, Entry
from litmus_conversation.trace import LostAt, where_lost, without_scratch
from litmus_explain.results import MessageCounts

Outcome = Literal["kept", "shown", "cut", "unseen", "unknown"]

# As much of a message's start or end as tells it from the others.
_EDGE = 48
_MOST_SEARCHES = 3


class Outcomes:
    """What became of each message in one compaction, as `MessageCounts` counts it."""

    def __init__(self, change: Change, before: list[Entry], put_back: Sequence[Entry] = ()) -> None:
        """`before` is the context as the change found it. `put_back` is what hooks then added."""
        self.change = change
        self.after = [entry for entry in before if entry.until != change.number]
        self.after += [*change.added, *put_back]
        self._before = before
        self._added = _Messages(change.added)
        shown = change.summary.shown if change.summary else []
        self._shown = None if shown is None else _Messages(shown)
        self._outcomes: dict[Entry, Outcome] = {}

    def counts(self) -> MessageCounts:
        said = [entry for entry in self._before if is_history(entry.message)]
        outcomes = [_of_all(set(map(self.of, blocks))) for blocks in _whole_messages(said)]
        return MessageCounts(len(outcomes), **Counter[str](outcomes))

    def of(self, entry: Entry) -> Outcome:
        if entry not in self._outcomes:
            self._outcomes[entry] = self._find_outcome(entry)
        return self._outcomes[entry]

    def cut_lines(self, entry: Entry) -> list[str]:
        """The lines of a message that reached neither the summariser nor the new context."""
        lines = _lines(entry.message)
        if self._shown:
            lines = self._shown.lacks(lines)
        return self._added.lacks(lines)

    def where_lost(self, entry: Entry, text: str) -> LostAt:
        """Where `text`, which `entry` held and the new context lacks, was lost."""
        change, outcome = self.change, self.of(entry)
        if entry in change.lost_at_resume:
            return "at-resume"
        if outcome in ("unknown", "kept"):
            return "unknown"
        summary = change.summary.text if change.summary else ""
        summarised = None if summary is None else text in self._summary
        shown = outcome == "shown" or bool(self._shown and self._shown.finds(text))
        return where_lost(change, text, shown, summarised)

    def hides(self, entry: Entry, lost_at: LostAt) -> bool:
        """Whether what `entry` held may be in a part of the new context that cannot be read."""
        summary = self.change.summary
        if summary and summary.text is None:
            return lost_at != "before-summary"
        return entry in self.change.perhaps_restored

    @cached_property
    def _summary(self) -> str:
        summary = self.change.summary
        return without_scratch(summary.text or "") if summary else ""

    def _find_outcome(self, entry: Entry) -> Outcome:
        message = entry.message
        if entry.until != self.change.number or message in self._added.messages:
            return "kept"
        if entry in self.change.lost_at_resume:
            return "unseen"
        if self._shown is None:
            return "unknown"
        if self._added.respells(message):
            return "kept"
        if self._shown.holds(message):
            return "shown"
        if self._shown.is_partial or not self.change.certain:
            return "unknown"
        if entry in self.change.perhaps_undone:
            return "unknown"
        passed_on = self._shown if self.change.summary else self._added
        return "cut" if passed_on.holds_an_edge_of(message) else "unseen"


def _whole_messages(entries: list[Entry]) -> list[list[Entry]]:
    """An entry is one block. An answer's text and its calls are one message."""
    messages: list[list[Entry]] = []
    for entry in entries:
        if messages and _goes_on(messages[-1][-1], entry):
            messages[-1].append(entry)
        else:
            messages.append([entry])
    return messages


def _goes_on(entry: Entry, following: Entry) -> bool:
    first, second = entry.message, following.message
    if (entry.line, first.role, first.result_of) != (following.line, second.role, second.result_of):
        return False
    return bool(second.call or second.result_of) or "media" in (first.kind, second.kind)


def _of_all(outcomes: set[Outcome]) -> Outcome:
    """Of a message whose blocks had these."""
    if len(outcomes) == 1:
        return outcomes.pop()
    if "unknown" in outcomes:
        return "unknown"
    return "shown" if outcomes == {"kept", "shown"} else "cut"


class _Messages:
    """Some messages, in which another may stand as it is, or flattened into a transcript."""

    def __init__(self, entries: list[Entry]) -> None:
        self.messages = dict.fromkeys(entry.message for entry in entries)
        self.is_partial = any(message.kind == "unseen" for message in self.messages)
        #: Messages are looked for in their order, so each search starts where the last one ended.
        self._at = 0

    @cached_property
    def _readings(self) -> list[str]:
        return list(layers("\n".join(message.content for message in self.messages)))

    @cached_property
    def _known_lines(self) -> set[str]:
        return {line.strip() for reading in self._readings for line in reading.splitlines()}

    @cached_property
    def _results(self) -> dict[str, Message]:
        return {message.result_of: message for message in self.messages if message.result_of}

    def respells(self, message: Message) -> bool:
        """Clients add reminders to a message that they keep, and take them off."""
        same = self._results.get(message.result_of)
        return bool(same and without_reminders(message.text) in same.text)

    def holds(self, message: Message) -> bool:
        if message in self.messages:
            return True
        if not self.messages:
            return False
        if not (text := _text(message)):
            return message.kind != "media"  # an empty message has nothing to lose
        if (start := self._readings[0].find(text, self._at)) >= 0:
            self._at = start
            return True
        return not self.lacks(_lines(message), most=1)

    def holds_an_edge_of(self, message: Message) -> bool:
        text = _text(message)
        edges = (text[:_EDGE], text[-_EDGE:]) if len(text) > _EDGE else ()
        return any(map(self._has, edges))

    def lacks(self, lines: list[str], most: int | None = None) -> list[str]:
        """A line may have been given a prefix, so the first few missing ones are searched for."""
        missing: list[str] = []
        for line in lines:
            if line in self._known_lines:
                continue
            if len(missing) >= _MOST_SEARCHES or not self._has(line):
                missing.append(line)
            if len(missing) == most:
                break
        return missing

    def finds(self, text: str) -> bool:
        """As `--find` would."""
        return bool(Needle(text).find_in_layers(self._readings))

    def _has(self, text: str) -> bool:
        return any(text in reading for reading in self._readings)


def _text(message: Message) -> str:
    if message.call:
        return "\n".join(argument_texts(message.call.arguments)).strip()
    return without_reminders(message.text)


def _lines(message: Message) -> list[str]:
    return [line for line in map(str.strip, _text(message).splitlines()) if line]
