"""Making a session's skeleton, and the map back to its words. Only the skeleton is ever stored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from litmus.reproducing.original import Original
from litmus_conversation.dialects.neutral import Message, Role
from litmus_conversation.search import Needle
from litmus_conversation.session_files.formats import Link
from litmus_conversation.session_files.reading import HABITS
from litmus_conversation.threads import Entry
from litmus_explain.authorship import users_words
from litmus_format.errors import Refused
from litmus_suites.actions import MISSING_PARENT, NO_PARENT, ItemKind
from litmus_suites.scenarios.skeleton import (
    FACT_SIZE,
    MOST_MILLISECONDS,
    Record,
    Skeleton,
    names_in,
    only,
    paired,
)

#: From this length a text gets facts in its middle and at its end too. No client cuts a shorter.
_LONG = 1000


@dataclass
class Source:
    """The text that a record stands for."""

    entry: Entry
    origin: Role
    #: The part of it that the user typed, which a client may have wrapped in its own words.
    typed: str = ""
    #: For each `--find` that it holds, the numbers of the facts that stand in its place.
    found: dict[str, list[int]] = field(default_factory=dict)


@dataclass
class Outline:
    skeleton: Skeleton
    #: By a record's place in the skeleton. A record with no text has none.
    sources: dict[int, Source]

    def facts_for(self, text: str) -> Iterator[tuple[int, str]]:
        """The place and the name of each fact that stands for a `--find`."""
        for index, source in self.sources.items():
            record = self.skeleton[index]
            for name, (number, _) in zip(record.names(), record.facts, strict=True):
                if number in source.found.get(text, ()):
                    yield index, name


def outline_of(original: Original, find: Sequence[str]) -> Outline:
    entries = [entry for entry in original.context if _is_loaded(entry.message)]
    if not entries:
        raise _nothing_to_load(original)
    builder = _Builder(original, find)
    if original.links:
        builder.add_linked(entries, original.links, original.start)
    else:
        # A reader lists what a compaction kept before its summary. A model gets the summary first.
        for entry in sorted(entries, key=lambda entry: entry.message.kind != "summary"):
            builder.add(entry, None, time=1000 * len(builder.records))
    outline = builder.finish()
    if not names_in(outline.skeleton):
        raise _nothing_to_load(original)
    return outline


def _nothing_to_load(original: Original) -> Refused:
    before = f" before line {original.change.line}" if original.change else ""
    return Refused(f"{original.evidence.path} has no message to load{before}.")


def _is_loaded(message: Message) -> bool:
    """The client brings its own instructions, and only a provider can sign thinking."""
    if message.role == "system" or message.kind == "thinking":
        return False
    return bool(message.content or message.call or message.role == "tool")


class _Builder:
    def __init__(self, original: Original, find: Sequence[str]) -> None:
        self.records: list[Record] = []
        self._sources: dict[int, Source] = {}
        habits = original.evidence.habits
        self._spoken = users_words(original.thread, [habits] if habits else list(HABITS.values()))
        self._needles = list(map(Needle, find))
        self._facts = self._calls_made = 0
        #: A number for each id of a call, and of an answer.
        self._calls: dict[str, int] = {}
        self._answers: dict[object, int] = {}
        #: The calls of an API without ids that have no result yet.
        self._unanswered: list[str] = []

    def add_linked(self, entries: list[Entry], links: list[Link], start: int) -> None:
        """Rows from `start` on keep their links. What an earlier compaction kept follows on."""
        at_row = _by_row(entries, {link.line for link in links})
        keys = {link.key for link in links}
        first_time = min((link.time for link in links if link.time), default=0)
        places: dict[str, int] = {}
        time = 0
        for link in links:
            if link.line < start and link.line not in at_row:
                continue
            if link.time:
                time = min(max(round((link.time - first_time) * 1000), 0), MOST_MILLISECONDS)
            parent = places.get(link.parent) if link.line > start else None
            if link.line > start and link.parent not in keys:
                parent = MISSING_PARENT if link.parent else NO_PARENT
            for entry in at_row.get(link.line, ()):
                self.add(entry, parent, time, link.answer)
                parent = None
            if link.line not in at_row:
                kind: ItemKind = "progress" if link.is_progress else "notice"
                self.records.append(Record(kind, parent=parent, time=time))
            if link.line >= start:
                places[link.key] = len(self.records) - 1

    def add(self, entry: Entry, parent: int | None, time: int, answer: str = "") -> None:
        message = entry.message
        kind = self._kind(entry)
        origin: Role = "system" if kind == "client" else message.role
        source = Source(entry, origin)
        if spoken := self._spoken.get(entry):
            source.origin, source.typed = "user", spoken.text
        facts = self._plant(source)
        size = max(len(message.content), FACT_SIZE if facts else 0)
        record = Record(kind, size, facts, self._call(message), parent=parent, time=time)
        if kind in ("assistant", "call"):
            record = replace(record, answer=self._answer(answer))
        self._sources[len(self.records)] = source
        self.records.append(record)

    def finish(self) -> Outline:
        kept = sorted(self._leading_to_a_text())
        sources = {}
        for place, index in enumerate(kept):
            if index in self._sources:
                sources[place] = self._sources[index]
        return Outline(only(paired(self.records), set(kept)), sources)

    def _leading_to_a_text(self) -> set[int]:
        """Most rows of a file only report progress, and nothing links to them."""
        needed = set(self._sources)
        for index in reversed(range(1, len(self.records))):
            parent = self.records[index].parent
            if index in needed:
                needed.add(index - 1 if parent is None else parent)
        return needed - {MISSING_PARENT, NO_PARENT}

    def _kind(self, entry: Entry) -> ItemKind:
        message = entry.message
        if message.call:
            return "call"
        if message.role == "tool":
            return "result"
        if message.role == "assistant" and message.kind != "summary":
            return "assistant"
        return "user" if entry in self._spoken else "client"

    def _call(self, message: Message) -> int:
        if message.call:
            key = message.call.id or f"call {len(self.records)}"
            if not message.call.id:
                self._unanswered.append(key)
            self._calls_made += 1
            self._calls[key] = self._calls_made  # some servers use an id again
            return self._calls[key]
        if message.role != "tool":
            return 0
        if message.result_of not in self._calls and self._unanswered:
            return self._calls[self._unanswered.pop(0)]
        return self._calls.get(message.result_of, 0)

    def _answer(self, name: str) -> int:
        last = self.records[-1] if self.records else None
        if not name and last and last.kind in ("assistant", "call"):
            return last.answer
        return self._answers.setdefault(name or len(self.records), len(self._answers) + 1)

    def _plant(self, source: Source) -> tuple[tuple[int, int], ...]:
        """A fact ends where the text of a `--find` does, so that any cut of the text takes it."""
        message = source.entry.message
        size = len(message.content)
        if not size:
            return ()
        last_start = max(size - FACT_SIZE, 0)
        wanted = []
        for needle in self._needles:
            if found := needle.find_in(message):
                last_end = found.within.rfind(needle.text) + len(needle.text)
                for end in (found.end, max(last_end, found.end)):
                    wanted.append((min(max(end - FACT_SIZE, 0), last_start), needle.text))
        planted: dict[int, int] = {}
        for start, text in sorted(wanted):
            source.found.setdefault(text, []).append(self._fact_near(start, planted))
        # A client may do as it likes with its own remarks, such as the echo of `/exit`.
        if source.origin != "system" or message.kind == "summary":
            for start in (0, size // 2, last_start) if size >= _LONG else (0,):
                self._fact_near(start, planted)
        return tuple((planted[start], start) for start in sorted(planted))

    def _fact_near(self, start: int, planted: dict[int, int]) -> int:
        """The number of the fact that is in the way there, or of a new one."""
        for other, number in planted.items():
            if abs(other - start) < FACT_SIZE:
                return number
        self._facts += 1
        planted[start] = self._facts
        return self._facts


def _by_row(entries: list[Entry], rows: set[int]) -> dict[int, list[Entry]]:
    """An entry that has no row, such as a queued message, goes with the next message.

    Not with a tool's result: that may be on a side branch, and the entry would be lost by it.
    """
    at_row: defaultdict[int, list[Entry]] = defaultdict(list)
    waiting = []
    for entry in entries:
        if entry.line not in rows:
            waiting.append(entry)
            continue
        if entry.message.role != "tool":
            at_row[entry.line] += waiting
            waiting = []
        at_row[entry.line].append(entry)
    if waiting:
        at_row[max(rows)] += waiting
    return dict(at_row)
