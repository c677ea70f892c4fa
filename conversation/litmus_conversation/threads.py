"""A conversation as threads: what each model had in its context, from when until when.

A thread lists each message once. Its changes cut it into windows, numbered from 0: change *n*
lies between window *n* and window *n* + 1, and within a window the context only grows.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from litmus_conversation.calls import ModelCall
from litmus_conversation.dialects.neutral import Message

#: `helper`: a call on the side, such as for a title. `other`: another conversation, or a branch.
ThreadRole = Literal["main", "sub-agent", "helper", "other"]
#: `summary`: a summary took the history's place. `prune`: content was cut or cleared, with no
#: summary. `reset`: all of it was. `rewrite` is no compaction: the client changed a text of its
#: own, such as a reminder, or did not send an answer back.
ChangeKind = Literal["summary", "prune", "reset", "rewrite"]


@dataclass(eq=False, slots=True)
class Entry:
    """A message, with the stretch of the thread in which the context held it."""

    message: Message
    #: The line of the cassette or file where it entered.
    line: int
    #: The first window that held it, and the last. None: it is there at the end.
    since: int = 0
    until: int | None = None

    def is_in(self, window: int) -> bool:
        return self.since <= window and (self.until is None or window <= self.until)


@dataclass(eq=False)
class Summary:
    """What was written to stand for a history."""

    #: None if it is encrypted, or if the evidence does not hold it.
    text: str | None
    line: int
    opaque: bool = False
    #: What its writer was given. None if the evidence does not say.
    shown: list[Entry] | None = None
    #: Whether the call for it ended in an error, a cut or a declared fault.
    failed: bool = False


@dataclass(eq=False)
class Change:
    """A place where a thread loses earlier content."""

    kind: ChangeKind
    #: Where it first shows.
    line: int
    summary: Summary | None = None
    by_server: bool = False
    #: False if it may be nobody's doing: a new conversation, say, and not a reset of this one.
    certain: bool = True
    #: The client's word for why it compacted, such as `manual` or `auto`.
    trigger: str | None = None
    tokens_before: int | None = None
    tokens_after: int | None = None
    #: From a session file: when, in seconds since 1970.
    time: float | None = None
    #: From a session file: dropped entries that the client may have put back without saying so.
    perhaps_restored: frozenset[Entry] = frozenset()
    #: From a session file: dropped entries that the client had already failed to load at a restart.
    lost_at_resume: frozenset[Entry] = frozenset()
    #: From the wire: the newest dropped entries, which the user may have taken back.
    perhaps_undone: frozenset[Entry] = frozenset()
    #: What a reader should know of it, such as `broken-chain`.
    warnings: tuple[str, ...] = ()
    #: From the wire: the turns on either side, and every call for a summary between them.
    before: ModelCall | None = None
    after: ModelCall | None = None
    summary_calls: list[ModelCall] = field(default_factory=list)
    #: Helper calls between them that nothing explains. One may have been a summary call.
    unexplained: list[ModelCall] = field(default_factory=list)
    #: These three are set by `Thread.apply`.
    number: int = 0
    dropped: list[Entry] = field(default_factory=list)
    added: list[Entry] = field(default_factory=list)


@dataclass(eq=False)
class Thread:
    """A run of requests that continue one another."""

    name: str
    role: ThreadRole
    entries: list[Entry] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    #: From the wire: its own calls, and those that asked for a summary of it.
    turns: list[ModelCall] = field(default_factory=list)
    summary_calls: list[ModelCall] = field(default_factory=list)
    #: How many entries and changes it had when each turn's request was sent.
    extents: dict[ModelCall, tuple[int, int]] = field(default_factory=dict)
    #: From a session file: the entries that the user took back, also those that were summarised.
    withdrawn: frozenset[Entry] = frozenset()
    #: The last line at which the context may have changed in a way that the evidence does not show.
    doubtful_at: int = 0
    #: From the wire: a summary of it was written, and no later request shows what was kept.
    ends_in_a_summary: bool = False

    @property
    def compactions(self) -> list[Change]:
        return [change for change in self.changes if change.kind != "rewrite"]

    @property
    def last_standing_compaction(self) -> Change | None:
        """The last that was not undone, and did more than clear old results."""
        for change in reversed(self.compactions):
            is_whole = change.kind != "prune" or change.lost_at_resume
            if is_whole and "undone" not in change.warnings:
                return change
        return None

    @property
    def context(self) -> list[Entry]:
        """What the context holds at the end."""
        return [entry for entry in self.entries if entry.until is None]

    def add(self, message: Message, line: int) -> Entry:
        entry = Entry(message, line, since=len(self.changes))
        self.entries.append(entry)
        return entry

    def apply(
        self, change: Change, dropped: Iterable[Entry], added: Iterable[tuple[Message, int]]
    ) -> None:
        """End the present window. The messages `added`, each with its line, open the next."""
        change.number = len(self.changes)
        change.dropped = list(dropped)
        for entry in change.dropped:
            entry.until = change.number
        self.changes.append(change)
        change.added = [self.add(message, line) for message, line in added]

    def until(self, turn: ModelCall) -> "Thread":
        """The thread up to a turn's request, and without its answer."""
        entries, changes = self.extents[turn]
        turns = self.turns[: self.turns.index(turn) + 1]
        return Thread(self.name, self.role, self.entries[:entries], self.changes[:changes], turns)

    def before(self, change: Change) -> list[Entry]:
        """The context as the change found it."""
        return [entry for entry in self.entries if entry.is_in(change.number)]

    def after(self, change: Change) -> list[Entry]:
        """The context as the change left it. On the wire that takes in the next user's turn."""
        kept = [entry for entry in self.before(change) if entry.until != change.number]
        return kept + change.added


@dataclass(eq=False)
class Conversation:
    """Its threads are in the order in which they began. Exactly one is the main one."""

    threads: list[Thread]

    @property
    def main(self) -> Thread:
        return next(thread for thread in self.threads if thread.role == "main")
