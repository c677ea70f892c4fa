"""Following each of the user's messages through every compaction of a thread."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from litmus_conversation.dialects.neutral import Role
from litmus_conversation.habits import Habits
from litmus_conversation.hooks import is_recap
from litmus_conversation.session_files.reading import HABITS
from litmus_conversation.threads import Change, Entry, Thread
from litmus_explain.language import Language
from litmus_explain.messages import UserMessage, messages_in
from litmus_explain.outcomes import Outcomes
from litmus_explain.paraphrase import Context, Match
from litmus_explain.repeats import Repeats
from litmus_explain.results import Finding, FindingKind, Reworded, UserCounts
from litmus_explain.words import is_english, split_sentences

# A message that a client keeps, whole or shortened, opens as it did.
_OPENING = 80


@dataclass(eq=False)
class Followed:
    """A message, and what the present context has of it."""

    message: UserMessage
    match: Match
    #: What it counts as in `UserCounts`.
    state: str = "verbatim"
    last_kept_at: int | None = None
    #: Whether an earlier summary had it, or something near it.
    was_summarised: bool = False
    #: Of the last compaction that did not keep it for sure.
    finding: Finding | None = None
    #: That compaction's summary is in another language.
    is_translated: bool = False

    @property
    def rank(self) -> float:
        """What one summary thought worth keeping and the next dropped is the likeliest loss."""
        is_repeated = bool(self.finding and self.finding.said_again)
        return self.message.weight + 3 * is_repeated + 1.5 * self.was_summarised


class Follower:
    """It must be told of each change of the thread, in their order."""

    def __init__(self, thread: Thread, client: Habits | None, delegated: bool) -> None:
        """With no `client`, the habits of all apply: it may be one of them by another name."""
        #: A sub-agent's "user" is the agent that started it.
        self._origin: Role = "assistant" if delegated else "user"
        said = messages_in(thread, [client] if client else list(HABITS.values()))
        self._said = {message.entry: message for message in said}
        # An unknown program may add what it wants kept to the user's next message.
        self._next_messages = _next_messages(thread, self._said) if client else set()
        unwanted = thread.withdrawn | (_copies(thread, self._said) - self._next_messages)
        self._messages = [message for message in said if message.entry not in unwanted]
        self._followed: dict[Followed, None] = {}
        self._by_holder: dict[Entry, list[Followed]] = defaultdict(list)
        self._arrived = 0
        self._repeats = Repeats(self._messages)
        sample = [text[:200] for message in self._messages[:50] for text in message.typed]
        self._user_writes_english = is_english("\n".join(sample)) is not False

    def follow_rewrite(self, change: Change) -> None:
        """What a client respells goes on. What the user undoes is gone, and is no finding."""
        context = Context(change.added, [], change.added)
        for followed in self._released(change):
            if holders := context.holders_of(followed.message):
                self._hold(followed, followed.match._replace(holders=holders))
            elif followed.message.entry in followed.match.holders:
                del self._followed[followed]
        if change.trigger == "undo" and change.added:
            self._restore(self._context(change.added, new=set()))

    def _restore(self, context: Context) -> None:
        """The user went back to before a compaction, and what it had dropped is there again."""
        for followed in self._followed:
            match = context.find(followed.message) if followed.state != "assents" else None
            if match and match.likeness in ("verbatim", "reworded"):
                followed.state = match.likeness
                self._hold(followed, match)

    def context_after(self, outcomes: Outcomes) -> Context:
        entries = [entry for entry in outcomes.after if entry not in self._next_messages]
        return self._context(entries, new=set(outcomes.change.added))

    def follow(self, outcomes: Outcomes, context: Context) -> tuple[list[Followed], list[Reworded]]:
        """Take the messages through a compaction. Returns those not kept for sure, by rank."""
        change = outcomes.change
        missing, reworded = [], []
        summary = change.summary.text if change.summary else None
        language = Language(summary or "", self._user_writes_english)
        for followed in self._released(change):
            message, match = followed.message, context.find(followed.message)
            followed.was_summarised |= message.entry not in followed.match.holders
            if match.likeness in ("verbatim", "reworded"):
                followed.state = match.likeness
                if change.summary and any(e.since > change.number for e in match.holders):
                    followed.last_kept_at = change.line
            else:
                followed.is_translated = bool(summary) and language.differs_from(message)
                followed.finding = self._finding(followed, match, outcomes)
                followed.state = followed.finding.state.replace("-", "_")
                missing.append(followed)
            if match.likeness == "reworded":
                reworded.append(Reworded(message.text, message.entry.line, match.wording or ""))
            if match.likeness == followed.match.likeness == "near":
                match = match._replace(holders=())  # by now the likeness may be mere chance
            self._hold(followed, match)
        return sorted(missing, key=lambda followed: -followed.rank), reworded

    def counts(self, last: Change) -> UserCounts:
        """Of the messages before the `last` compaction, as they stand."""
        before = [each for each in self._followed if each.message.entry.since <= last.number]
        states = Counter(followed.state for followed in before)
        return UserCounts(len(before) - states["assents"], **states)

    def still_missing(self, last: list[Entry]) -> list[Followed]:
        """What the `last` context does not have for sure. A hook may have put it back."""
        context = self._context(last, new=set())
        missing = {}
        for followed in self._followed:
            if followed.state not in ("not_found", "cannot_tell") or not followed.finding:
                continue
            is_withdrawn = followed.finding.overruled_at or followed.finding.perhaps_undone
            if not (is_withdrawn or context.holders_of(followed.message)):
                # Of equal messages the last counts, since it may overrule one between them.
                key = followed.message.text, followed.message.question
                missing[key] = followed
        wanted = set(missing.values())
        return [followed for followed in self._followed if followed in wanted]

    def _context(self, entries: list[Entry], new: set[Entry]) -> Context:
        """A system prompt has many words by chance, and a `new` message may be a repeat."""
        prose, others = [], []
        for entry in entries:
            message, is_users = entry.message, entry in self._said
            if message.role == "system" or is_recap(message) or (is_users and entry in new):
                others.append(entry)
            elif is_users or (message.role != "tool" and message.kind in ("text", "summary")):
                prose.append(entry)
        return Context(entries, prose, others)

    def _released(self, change: Change) -> list[Followed]:
        """Those whose holders the change drops."""
        for message in self._messages[self._arrived :]:
            if message.entry.since > change.number:
                break
            self._arrived += 1
            followed = Followed(message, Match("verbatim", (message.entry,), message.text))
            self._followed[followed] = None
            if message.is_assent:
                followed.state = "assents"
            else:
                self._hold(followed, followed.match)
        released = {}
        for entry in change.dropped:
            for followed in self._by_holder.pop(entry, []):
                if entry in followed.match.holders:
                    released[followed] = followed.message.entry.line
        return sorted(released, key=released.__getitem__)

    def _hold(self, followed: Followed, match: Match) -> None:
        followed.match = match
        for entry in match.holders:
            self._by_holder[entry].append(followed)

    def _finding(self, followed: Followed, match: Match, outcomes: Outcomes) -> Finding:
        message, held = followed.message, followed.match
        holder = next(e for e in held.holders if e.until == outcomes.change.number)
        wording = (match.missing or message.typed or [""])[0]
        if holder is not message.entry and held.likeness != "verbatim":
            wording = split_sentences(held.wording or wording)[0]
        lost_at = outcomes.where_lost(holder, wording)
        kind: FindingKind = "message" if message.typed else "paste"
        finding = Finding(
            message.text, self._origin, message.entry.line, kind, "not-found", lost_at
        )
        finding.context, finding.missing = message.context, match.missing
        finding.last_kept_at, finding.nearest = followed.last_kept_at, match.wording
        finding.perhaps_undone = holder in outcomes.change.perhaps_undone and lost_at == "unknown"
        if finding.perhaps_undone:
            finding.state = "cannot-tell"
        elif match.likeness == "near" or followed.is_translated or outcomes.hides(holder, lost_at):
            finding.state = "cannot-tell"
            finding.lost_at = "at-resume" if lost_at == "at-resume" else "unknown"
        else:
            self._repeats.note(message, finding, outcomes.change)
        return finding


def _next_messages(thread: Thread, said: dict[Entry, UserMessage]) -> set[Entry]:
    """What the user typed after a summary. On the wire it arrives in the same request."""
    entries = set()
    for change in thread.changes:
        added = [entry for entry in change.added if entry in said]
        if added and change.summary and change.after:
            old = (said[entry].text[:_OPENING] for entry in change.dropped if entry in said)
            if not said[added[-1]].text.startswith(tuple(old)):
                entries.add(added[-1])
    return entries


def _copies(thread: Thread, said: dict[Entry, UserMessage]) -> set[Entry]:
    """Messages that a client sent again, whole or shortened, when it changed the history."""
    first_windows: dict[str, int] = {}
    for entry, message in said.items():
        first_windows.setdefault(message.text[:_OPENING], entry.since)
    added = [entry for change in thread.changes for entry in change.added if entry in said]
    return {entry for entry in added if first_windows[said[entry].text[:_OPENING]] < entry.since}
