"""Building a thread from a file's rows, which name one another by their ids."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from litmus_conversation.dialects.neutral import Message
from litmus_conversation.threads import Change, Entry, Summary, Thread


class Row(NamedTuple):
    key: str
    line: int
    messages: list[Message]


class Size(NamedTuple):
    """The tokens that a model was given, as the provider counted them."""

    line: int
    tokens: int


class Log:
    """A thread that is being read, with the row that each of its entries came from."""

    def __init__(self) -> None:
        self.thread = Thread("main", "main")
        self.sizes: list[Size] = []
        #: Why the file does not show all that the context held, such as `missing-history`.
        self.warnings: dict[str, None] = {}
        #: All that the user had taken back, after each time that they went back.
        self._withdrawn: list[tuple[int, frozenset[Entry]]] = [(0, frozenset())]
        self._context: dict[Entry, None] = {}
        self._keys: dict[Entry, str] = {}
        self._order: dict[str, int] = {}
        #: How the thread stood after each row: its window, and how many entries it had.
        self._moments: dict[str, tuple[int, int]] = {}
        self._last_size: int | None = None
        self._awaiting_size: Change | None = None

    def __contains__(self, key: str) -> bool:
        return key in self._moments

    @property
    def context(self) -> list[Entry]:
        return list(self._context)

    def key_of(self, entry: Entry) -> str:
        return self._keys[entry]

    def order_of(self, key: str) -> int:
        """A row's position in the file. -1 if there is no such row."""
        return self._order.get(key, -1)

    def keys_between(self, first: str, last: str, entries: Iterable[Entry]) -> set[str]:
        """The rows of `entries` that lie from one row to another."""
        start, end = self.order_of(first), self.order_of(last)
        if start < 0:
            return set()
        return {key for key in map(self.key_of, entries) if start <= self.order_of(key) <= end}

    def add(self, row: Row) -> None:
        for message in row.messages:
            self._enter(self.thread.add(message, row.line), row.key)
        self._note(row.key)

    def miss_history(self, line: int) -> None:
        """The file goes on from a history that is not there."""
        self.warnings["missing-history"] = None
        self.add(Row(f"missing {line}", line, [summary_message(None)]))

    def finished(self) -> Thread:
        self.thread.withdrawn = withdrawn = self._withdrawn[-1][1]
        for change in self.thread.compactions:
            if change.added and withdrawn.issuperset(change.added):
                change.warnings += ("undone",)
        return self.thread

    def pass_over(self, key: str) -> None:
        """A row that the model is not given. A later one may name it as its parent."""
        self._note(key)

    def measure(self, line: int, given: int, written: int) -> None:
        """Note the tokens that a model was given, and those that it wrote."""
        if not given:
            return
        if not self.sizes or self.sizes[-1].tokens != given:
            self.sizes.append(Size(line, given))
        self._last_size = given + written
        if self._awaiting_size:
            self._awaiting_size.tokens_after = given
            self._awaiting_size = None

    def tail_from(self, key: str) -> Callable[[Entry], bool]:
        """A test for the entries from a row on. An older summary among them is not kept."""
        first = self.order_of(key)

        def is_kept(entry: Entry) -> bool:
            return 0 <= first <= self.order_of(self._keys[entry]) and not _is_summary(entry.message)

        return is_kept

    def replace(self, change: Change, is_kept: Callable[[Entry], bool], rows: list[Row]) -> None:
        """Apply a change. A message of `rows` that was in the context just stays there."""
        leaving = defaultdict(list)
        for entry in self._context:
            if not is_kept(entry):
                leaving[entry.message].append(entry)
        arriving = []
        for row in rows:
            for message in row.messages:
                if leaving.get(message):
                    self._keys[leaving[message].pop()] = row.key
                else:
                    arriving.append((message, row))
        gone = {entry for entries in leaving.values() for entry in entries}
        dropped = [entry for entry in self._context if entry in gone]
        self._apply(change, dropped, [(m, row.line, row.key) for m, row in arriving])
        for row in rows:
            if row.key not in self or change.summary:  # an edited row keeps its moment
                self._note(row.key)

    def rewind(self, key: str, line: int) -> None:
        """The user went back to how things stood after a row; with no such row, to the start."""
        window, count = self._moments.get(key, (0, 0))
        then = dict.fromkeys(e for e in self.thread.entries[:count] if e.is_in(window))
        dropped = [entry for entry in self._context if entry not in then]
        restored = [(e.message, e.line, self._keys[e]) for e in then if e not in self._context]
        if dropped or restored:
            before = next(entries for since, entries in self._withdrawn[::-1] if since <= window)
            withdrawn = before.union(self.thread.entries[count:])
            self._apply(undo(line), dropped, restored)
            self._withdrawn.append((len(self.thread.changes), withdrawn))

    def rewind_to_before(self, key: str, line: int) -> None:
        """Back to how things stood before a row, if there is such a row."""
        if (order := self.order_of(key)) >= 0:
            self.rewind(list(self._order)[order - 1] if order else "", line)

    def _apply(
        self, change: Change, dropped: list[Entry], added: list[tuple[Message, int, str]]
    ) -> None:
        self.thread.apply(change, dropped, [(message, line) for message, line, _ in added])
        for entry in dropped:
            del self._context[entry]
        for entry, (_, _, key) in zip(change.added, added, strict=True):
            self._enter(entry, key)
        if change.kind != "rewrite":
            change.tokens_before = change.tokens_before or self._last_size
            self._awaiting_size = change
            self._last_size = None

    def _enter(self, entry: Entry, key: str) -> None:
        self._context[entry] = None
        self._keys[entry] = key

    def _note(self, key: str) -> None:
        self._order.setdefault(key, len(self._order))
        self._moments[key] = len(self.thread.changes), len(self.thread.entries)


def undo(line: int) -> Change:
    """The user's own undo is no compaction, and nobody's fault."""
    return Change("rewrite", line, certain=False, trigger="undo")


def summarised(line: int, text: str | None, time: object, trigger: str | None = None) -> Change:
    return Change("summary", line, Summary(text, line), trigger=trigger, time=seconds(time))


def summary_message(text: str | None) -> Message:
    """`text` is None where the file lacks the summary."""
    return Message("user", kind="unseen") if text is None else Message("user", text, kind="summary")


def _is_summary(message: Message) -> bool:
    return message.kind in ("summary", "unseen")


def injected(messages: Iterable[Message]) -> list[Message]:
    """What a file marks as the client's own words, whatever role they were sent in."""
    return [Message("system", m.text) if m.role == "user" else m for m in messages]


def seconds(time: object) -> float | None:
    """Since 1970, from an ISO date, or from seconds or milliseconds."""
    try:
        if isinstance(time, str):
            moment = datetime.fromisoformat(time)
            time = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        if isinstance(time, int | float):
            is_in_seconds = time < 1e11  # the year 5138, and in milliseconds 1973
            return datetime.fromtimestamp(time if is_in_seconds else time / 1000, UTC).timestamp()
    except (ValueError, OverflowError, OSError):
        pass
    return None
