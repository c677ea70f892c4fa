"""Following each thing that the user said through every compaction of a thread."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from litmus_conversation.dialects.neutral import Role
from litmus_conversation.habits import Habits
from litmus_conversation.session_files.reading import HABITS
from litmus_conversation.threads import Change, Entry, Thread
from litmus_explain.authorship import users_words
from litmus_explain.outcomes import Outcomes
from litmus_explain.paraphrase import Context, Match
from litmus_explain.repeats import Repeats
from litmus_explain.results import Finding
from litmus_explain.statements import Statement, statements_in

# A message that a client keeps, whole or shortened, opens as it did.
_OPENING = 80


@dataclass(eq=False)
class _Carried:
    statement: Statement
    #: The words in which its entry has it: the user's, or a summary's.
    wording: str


class Follower:
    """Keeps track of which entry carries each statement.

    It must be told of each entry and each change of the thread, in their order.
    """

    def __init__(self, thread: Thread, client: Habits | None, delegated: bool) -> None:
        """With no `client`, the habits of all apply: it may be one of them by another name."""
        clients = [client] if client else list(HABITS.values())
        #: A sub-agent's "user" is the agent that started it.
        self._origin: Role = "assistant" if delegated else "user"
        self._typed = users_words(thread, clients)
        self._said = {
            entry: statements_in(text, entry, order)
            for order, (entry, text) in enumerate(self._typed.items())
        }
        # An unknown program may add what it wants kept to the user's next message.
        self._next_messages = set(self._find_next_messages(thread) if client else ())
        self._repeats = Repeats(self._without_copies(thread))
        #: The changes after which the history began anew.
        self._boundaries = [each.number for each in thread.compactions if each.kind != "prune"]
        #: What each entry of the present context carries.
        self._carriers: dict[Entry, list[_Carried]] = defaultdict(list)
        self._present: set[str] = set()
        self._gone: dict[Statement, Finding] = {}
        #: For a statement that repeats a lost one: the lines of those before it, and the first's
        #: words.
        self._earlier: dict[Statement, tuple[int, ...]] = {}
        self._first_wording: dict[Statement, str] = {}

    def enter(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            for statement in self._said.get(entry, ()):
                self._carry(entry, _Carried(statement, statement.text))

    def follow_rewrite(self, change: Change) -> None:
        """What a client respells goes on. What the user undoes is gone, and is no finding."""
        for _, carried in self._release(change.dropped):
            for entry in change.added:
                if carried.wording in entry.message.content:
                    self._carry(entry, carried)
                    break

    def context_after(self, outcomes: Outcomes) -> Context:
        # On the wire the user's next message comes with the change. It may be the very repeat.
        new = set(outcomes.change.added) & self._typed.keys()
        entries = [entry for entry in outcomes.after if entry not in self._next_messages]
        prose = [e for e in entries if e.message.role != "tool" and e not in new]
        return Context(entries, [e for e in prose if e.message.kind in ("text", "summary")])

    def lost_in(self, outcomes: Outcomes, context: Context) -> list[Finding]:
        """Take the statements through a compaction. Returns those that did not get through."""
        missing = {}
        for entry, carried in self._release(outcomes.change.dropped):
            statement = carried.statement
            match = context.find(statement)
            if match and match.sure:
                self._carry(match.entry, _Carried(statement, match.text))
            else:
                missing[statement] = self._finding(outcomes, entry, carried, match)
        for statement, finding in missing.items():
            self._note_repeats(statement, finding, outcomes.change)
        self._gone |= missing
        return self._one_for_each_point(missing)

    def still_missing(self) -> list[Finding]:
        """What matters and is gone at the end of the thread, in the words first used for it."""
        points: dict[str, Finding] = {}
        for statement, finding in self._gone.items():
            is_gone = finding.matters and statement.text not in self._present
            if is_gone and not self._repeats.overruling(statement):
                points.setdefault(self._point_of(statement), finding)
        return list(points.values())

    def _point_of(self, statement: Statement) -> str:
        """The same for a statement and for all its repeats."""
        return self._first_wording.get(statement, statement.text)

    def _find_next_messages(self, thread: Thread) -> Iterator[Entry]:
        """What the user typed after a summary. On the wire it arrives in the same request."""
        for change in thread.changes:
            added = [entry for entry in change.added if entry in self._typed]
            if not (added and change.summary and change.after):
                continue
            text = self._typed[added[-1]]
            old = (self._typed[entry] for entry in change.dropped if entry in self._typed)
            if not any(text.startswith(each[:_OPENING]) for each in old):
                yield added[-1]

    def _without_copies(self, thread: Thread) -> list[Statement]:
        """All statements, less those that the client resent, which would look like repeats."""
        copies = set[Statement]()
        for change in thread.changes:
            old = {each.text for entry in change.dropped for each in self._said.get(entry, ())}
            resent = [entry for entry in change.added if entry not in self._next_messages]
            new = [each for entry in resent for each in self._said.get(entry, ())]
            copies.update(each for each in new if each.text in old)
        return [each for said in self._said.values() for each in said if each not in copies]

    def _carry(self, entry: Entry, carried: _Carried) -> None:
        if carried.statement.text not in self._present:
            self._present.add(carried.statement.text)
            self._carriers[entry].append(carried)

    def _release(self, dropped: list[Entry]) -> list[tuple[Entry, _Carried]]:
        released = []
        for entry in dropped:
            for carried in self._carriers.pop(entry, []):
                self._present.discard(carried.statement.text)
                released.append((entry, carried))
        return released

    def _finding(
        self, outcomes: Outcomes, entry: Entry, carried: _Carried, close: Match | None
    ) -> Finding:
        statement = carried.statement
        lost_at = outcomes.where_lost(entry, carried.wording)
        text, line, kind = statement.text, statement.line, statement.kind
        finding = Finding(text, self._origin, line, kind, "not-found", lost_at)
        finding.said_before = self._earlier.get(statement, ())
        if finding.matters and (newer := self._repeats.overruling(statement)):
            finding.overruled_at = newer.line
        if close or outcomes.hides(entry, lost_at) or _is_translated(statement, outcomes.change):
            finding.state, finding.lost_at = "cannot-tell", "unknown"
            finding.nearest = close.text if close else None
        return finding

    def _note_repeats(self, statement: Statement, finding: Finding, change: Change) -> None:
        same = self._repeats.of(statement)
        later = [other for other in same if other.window > change.number]
        is_a_habit = len(later) < len(same) and statement.kind == "request"
        if not later or (is_a_habit and statement not in self._earlier):
            return
        # Only those up to the next compaction count. Later ones are that compaction's doing.
        following = self._boundaries[bisect_left(self._boundaries, later[0].window) :]
        if following:
            later = [other for other in later if other.window <= following[0]]
        finding.said_again = tuple(dict.fromkeys(other.line for other in later))
        finding.said_again_as = later[0].text
        for other in later:
            self._first_wording[other] = self._point_of(statement)
            lines = (statement.line, *finding.said_again)
            self._earlier[other] = (*finding.said_before, *(n for n in lines if n < other.line))

    def _one_for_each_point(self, missing: dict[Statement, Finding]) -> list[Finding]:
        """Of the repeats of one statement, the shortest stands for all."""
        points: dict[str, Finding] = {}
        for statement, finding in sorted(missing.items(), key=lambda item: len(item[0].text)):
            points.setdefault(self._point_of(statement), finding)
        chosen = set(map(id, points.values()))
        kept = (finding for finding in missing.values() if id(finding) in chosen)
        return sorted(kept, key=lambda finding: finding.line)


def _is_translated(statement: Statement, change: Change) -> bool:
    """A summary in another script than the user's cannot be matched by its words."""
    letters = [letter for letter in statement.text if letter > "\u036f" and letter.isalpha()]
    summary = change.summary.text if change.summary else None
    if not summary or 3 * len(letters) < len(statement.text):
        return False
    return set(letters).isdisjoint(summary)
