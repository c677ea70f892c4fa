"""Following each thing that the user said through every compaction of a thread."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from litmus.explaining.accounts import Ledger
from litmus.explaining.paraphrase import Context, Match
from litmus.explaining.repeats import Repeats
from litmus.explaining.results import Finding
from litmus.explaining.statements import Statement, statements_in
from litmus.explaining.voices import users_words
from litmus_conversation.dialects.neutral import Role
from litmus_conversation.habits import Habits
from litmus_conversation.session_files.reading import FORMATS
from litmus_conversation.threads import Change, Entry, Thread

# A message that a client keeps, whole or shortened, opens as it did.
_OPENING = 80


@dataclass(eq=False)
class _Held:
    statement: Statement
    #: The words in which its entry has it: the user's, or a summary's.
    wording: str


class Follower:
    """Told of each entry and each change of a thread, in their order."""

    def __init__(self, thread: Thread, client: Habits | None, delegated: bool) -> None:
        """With no `client`, the habits of all apply: it may be one of them by another name."""
        clients = [client] if client else [each.habits for each in FORMATS]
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
        self._carried: dict[Entry, list[_Held]] = defaultdict(list)
        self._present: set[str] = set()
        self._gone: dict[Statement, Finding] = {}
        #: For a statement that repeats a lost one, the lines of those before it.
        self._earlier: dict[Statement, tuple[int, ...]] = {}
        self._first_wording: dict[Statement, str] = {}

    def enter(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            for statement in self._said.get(entry, ()):
                self._carry(entry, _Held(statement, statement.text))

    def rewrite(self, change: Change) -> None:
        """What a client respells goes on. What the user undoes is gone, and is no finding."""
        for held in [held for entry in change.dropped for held in self._release(entry)]:
            if entry := next((e for e in change.added if held.wording in e.message.content), None):
                self._carry(entry, held)

    def context_after(self, ledger: Ledger) -> Context:
        # On the wire the user's next message comes with the change. It may be the very repeat.
        new = set(ledger.change.added) & self._typed.keys()
        entries = [entry for entry in ledger.after if entry not in self._next_messages]
        prose = [e for e in entries if e.message.role != "tool" and e not in new]
        return Context(entries, [e for e in prose if e.message.kind in ("text", "summary")])

    def cross(self, ledger: Ledger, context: Context) -> list[Finding]:
        leaving = [(e, held) for e in ledger.change.dropped for held in self._release(e)]
        missing = {}
        for entry, held in leaving:
            match = context.find(held.statement) or self._by_values(held.statement, context)
            if match and match.sure:
                self._carry(match.entry, _Held(held.statement, match.text))
            else:
                missing[held.statement] = self._finding(ledger, entry, held, match)
        for statement, finding in missing.items():
            self._note_repeats(statement, finding, ledger.change)
        self._gone |= missing
        return self._one_for_each_point(missing)

    def still_missing(self) -> list[Finding]:
        """What matters and is gone at the end of the thread, in the words first used for it."""
        points: dict[str, Finding] = {}
        for statement, finding in self._gone.items():
            is_gone = finding.matters and statement.text not in self._present
            if is_gone and not self._repeats.overruling(statement):
                points.setdefault(self._first_wording.get(statement, statement.text), finding)
        return list(points.values())

    def _find_next_messages(self, thread: Thread) -> Iterator[Entry]:
        """What the user typed after a summary, and that so came with it on the wire."""
        for change in thread.changes:
            added = [entry for entry in change.added if entry in self._typed]
            if not (added and change.summary and change.after):
                continue
            text = self._typed[added[-1]]
            old = (self._typed[entry] for entry in change.dropped if entry in self._typed)
            if not any(text.startswith(each[:_OPENING]) for each in old):
                yield added[-1]

    def _without_copies(self, thread: Thread) -> list[Statement]:
        """What a client sends again in another form, the user did not say again."""
        copies = set[Statement]()
        for change in thread.changes:
            old = {each.text for entry in change.dropped for each in self._said.get(entry, ())}
            resent = [entry for entry in change.added if entry not in self._next_messages]
            new = [each for entry in resent for each in self._said.get(entry, ())]
            copies.update(each for each in new if each.text in old)
        return [each for said in self._said.values() for each in said if each not in copies]

    def _carry(self, entry: Entry, held: _Held) -> None:
        if held.statement.text not in self._present:
            self._present.add(held.statement.text)
            self._carried[entry].append(held)

    def _release(self, entry: Entry) -> list[_Held]:
        carried = self._carried.pop(entry, [])
        self._present.difference_update(held.statement.text for held in carried)
        return carried

    def _by_values(self, statement: Statement, context: Context) -> Match | None:
        """A statement that only gives a value is kept with that value, in whatever words."""
        if statement.kind == "value" and (entry := context.holds_values_of(statement)):
            return Match(entry, statement.values[0], sure=True)
        return None

    def _finding(self, ledger: Ledger, entry: Entry, held: _Held, close: Match | None) -> Finding:
        statement = held.statement
        lost_at = ledger.where_lost(entry, held.wording)
        text, line, kind = statement.text, statement.line, statement.kind
        finding = Finding(text, self._origin, line, kind, "not-found", lost_at)
        finding.said_before = self._earlier.get(statement, ())
        if finding.matters and (newer := self._repeats.overruling(statement)):
            finding.overruled_at = newer.line
        if close or ledger.hides(entry, lost_at) or _is_translated(statement, ledger.change):
            finding.state, finding.lost_at = "cannot-tell", "unknown"
            finding.nearest = close.text if close else None
        return finding

    def _note_repeats(self, statement: Statement, finding: Finding, change: Change) -> None:
        same = self._repeats.of(statement)
        later = [other for other in same if other.window > change.number]
        is_a_habit = len(later) < len(same) and statement.kind == "request"
        if not later or (is_a_habit and statement not in self._earlier):
            return
        # Those up to the next compaction: after it, it is that one's loss.
        following = self._boundaries[bisect_left(self._boundaries, later[0].window) :]
        later = [other for other in later if not following or other.window <= following[0]]
        finding.said_again = tuple(dict.fromkeys(other.line for other in later))
        finding.said_again_as = later[0].text
        for other in later:
            self._first_wording[other] = self._first_wording.get(statement, statement.text)
            lines = (statement.line, *finding.said_again)
            self._earlier[other] = (*finding.said_before, *(n for n in lines if n < other.line))

    def _one_for_each_point(self, missing: dict[Statement, Finding]) -> list[Finding]:
        """Of the repeats of one statement, the shortest stands for all."""
        points: dict[str, Finding] = {}
        for statement, finding in sorted(missing.items(), key=lambda item: len(item[0].text)):
            points.setdefault(self._first_wording.get(statement, statement.text), finding)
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
