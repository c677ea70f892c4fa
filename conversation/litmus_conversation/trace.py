"""The trace of a text through a thread: whether it is still there, and if not, where it went.

This is the one function behind `show --find`, `explain` and blame. It never guesses: behind an
encrypted item, or where the evidence lacks a step, the answer is that it cannot tell.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from litmus_conversation.cuts import find_cut
from litmus_conversation.dialects.neutral import Message
from litmus_conversation.search import Needle
from litmus_conversation.threads import Change, Entry, Summary, Thread

State = Literal["kept", "not-found", "cannot-tell", "never-seen"]
#: Where a change lost a text. `before-summary` includes a reset, for which none was asked.
LostAt = Literal["pruned", "before-summary", "in-summary", "after-summary", "at-resume", "unknown"]
Whose = Literal["client", "model and summary prompt", "unknown"]
Carrier = Literal["summary", "verbatim", "opaque"]
#: The context before a change, the summariser's input, its answer, and the context after.
Stage = Literal["before", "shown", "summary", "after"]

# A summariser that is told to think first knows that this part is thrown away.
_SCRATCH = re.compile(r"(?s)<(analysis|scratchpad|think|thinking)>.*?</\1>")
_SUMMARY = re.compile(r"(?s)<summary>.*</summary>")


@dataclass(frozen=True)
class TraceStep:
    """Whether the text was there at one stage of a change."""

    stage: Stage
    #: None: it cannot be known.
    held: bool | None
    line: int
    #: The words round the text; where it is missing, those round the cut, if there is one.
    excerpt: str | None = None
    through_markup: bool = False


@dataclass(frozen=True)
class Crossing:
    """What one change did to the text."""

    change: Change
    state: State
    steps: dict[Stage, TraceStep]
    carried_by: tuple[Carrier, ...] = ()
    lost_at: LostAt | None = None
    whose: Whose | None = None


@dataclass(frozen=True)
class Trace:
    text: str
    #: At the end of the thread.
    state: State
    #: Where the thread first had it.
    source: Entry | None = None
    #: Each compaction that it went into, and each rewrite that lost it.
    crossings: list[Crossing] = field(default_factory=list)

    @property
    def loss(self) -> Crossing | None:
        """The crossing after which it was not found again."""
        if self.state == "kept" or not self.crossings:
            return None
        return self.crossings[-1]

    @property
    def lost_at(self) -> LostAt | None:
        return self.loss.lost_at if self.loss else None


def trace(thread: Thread, text: str | Needle) -> Trace:
    return _Tracer(thread, Needle(text) if isinstance(text, str) else text).follow()


def where_lost(change: Change, text: str, shown: bool | None, summarised: bool | None) -> LostAt:
    """`shown` and `summarised`: whether the summariser's input and answer held it, if known."""
    if summarised:
        return "after-summary"
    if shown:
        return "unknown" if summarised is None else "in-summary"
    if shown is None or not change.certain:
        return "unknown"
    helpers = [message for call in change.unexplained for message in call.prompt.messages]
    if helpers and any(map(Needle(text).find_in, helpers)):  # one may have been a summariser
        return "unknown"
    return "before-summary" if change.kind in ("summary", "reset") else "pruned"


def without_scratch(summary: str) -> str:
    """The part of a summariser's answer that was meant to be kept."""
    answer = _SCRATCH.sub("", summary)
    tagged = _SUMMARY.search(answer)
    return tagged[0] if tagged and "<details" not in answer else answer


class _Tracer:
    def __init__(self, thread: Thread, needle: Needle) -> None:
        self._thread = thread
        self._needle = needle
        self._find = needle.find_in
        #: The entries of the present context that hold the text, and those that may
        #: hold it: an encrypted item, or a summary that the evidence lacks.
        self._holders: list[Entry] = []
        self._unreadable: list[Entry] = []
        self._source: Entry | None = None

    def follow(self) -> Trace:
        arrivals = defaultdict(list)
        for entry in self._thread.entries:
            if self._find(entry.message):
                arrivals[entry.since].append(entry)
        self._arrive(arrivals[0])
        crossings = []
        for change in self._thread.changes:
            had = bool(self._holders)
            crossing = self._cross(change)
            lost_it = had and not self._holders
            if crossing and (change.kind != "rewrite" or lost_it):
                crossings.append(crossing)
            self._arrive(arrivals[change.number + 1])
        return Trace(self._needle.text, self._final_state(crossings), self._source, crossings)

    def _arrive(self, entries: list[Entry]) -> None:
        self._holders = list(dict.fromkeys([*self._holders, *entries]))
        self._source = self._source or next(iter(entries), None)

    def _final_state(self, crossings: list[Crossing]) -> State:
        # Only what the evidence shows after a doubtful line is sure.
        lines = [entry.line for entry in self._holders] or [each.change.line for each in crossings]
        if max(lines, default=0) < self._thread.doubtful_at:
            return "cannot-tell"
        if self._holders:
            return "cannot-tell" if self._thread.ends_in_a_summary else "kept"
        if crossings:
            return crossings[-1].state
        # A thread that began behind an encrypted item may have been told anything.
        first = (entry.message for entry in self._thread.entries if entry.since == 0)
        return "cannot-tell" if any(map(_is_unreadable, first)) else "never-seen"

    def _cross(self, change: Change) -> Crossing | None:
        summary, had = change.summary, self._holders
        shown = self._first(summary.shown or ()) if summary else None
        if not (had or shown or self._unreadable):
            return None
        self._source = self._source or shown
        steps: dict[Stage, TraceStep] = {"before": self._step("before", had[:1], change.line)}
        if summary:
            steps["shown"] = self._shown_step(summary, shown, had)
            steps["summary"] = self._summary_step(summary)

        kept = [entry for entry in had if entry.until != change.number]
        new = [entry for entry in change.added if self._find(entry.message)]
        self._holders = kept + new
        self._note_unreadable(change, had, steps)

        steps["after"] = self._step("after", self._holders[:1], change.line)
        if self._holders:
            return Crossing(change, "kept", steps, self._carriers(steps, kept, new))
        if self._unreadable:
            return Crossing(change, "cannot-tell", steps, ("opaque",), "unknown", "unknown")
        if not summary:
            steps["after"] = self._missing_step("after", had, change.added, change.line)
        lost_at = self._where_lost(change, steps) if had or shown else "unknown"
        if had and change.lost_at_resume.issuperset(had):
            lost_at = "at-resume"
        if lost_at == "before-summary" and had and change.perhaps_undone.issuperset(had):
            lost_at = "unknown"
        return Crossing(change, "not-found", steps, (), lost_at, _whose(lost_at, change))

    def _note_unreadable(
        self, change: Change, had: list[Entry], steps: dict[Stage, TraceStep]
    ) -> None:
        summary = change.summary
        self._unreadable = [entry for entry in self._unreadable if entry.until != change.number]
        if summary and summary.opaque and steps["shown"].held is not False:
            self._unreadable += [entry for entry in change.added if _is_unreadable(entry.message)]
        if summary and summary.text is None and not summary.opaque:
            self._unreadable += change.added  # the summary is there, and the evidence lacks it
        if not change.perhaps_restored.isdisjoint(had):
            self._unreadable += change.added

    def _where_lost(self, change: Change, steps: dict[Stage, TraceStep]) -> LostAt:
        if not change.summary:
            return where_lost(change, self._needle.text, shown=False, summarised=False)
        return where_lost(change, self._needle.text, steps["shown"].held, steps["summary"].held)

    def _carriers(
        self, steps: dict[Stage, TraceStep], kept: list[Entry], new: list[Entry]
    ) -> tuple[Carrier, ...]:
        summarised = bool(new and steps.get("summary") and steps["summary"].held)
        carriers: list[Carrier] = ["summary"] if summarised else []
        if kept or not summarised:
            carriers.append("verbatim")
        if self._unreadable:
            carriers.append("opaque")
        return tuple(carriers)

    def _shown_step(self, summary: Summary, shown: Entry | None, had: list[Entry]) -> TraceStep:
        if shown:
            return self._step("shown", [shown], summary.line)
        if summary.shown is None:
            return TraceStep("shown", None, summary.line)
        if self._unreadable and any(_is_unreadable(entry.message) for entry in summary.shown):
            return TraceStep("shown", None, summary.line)
        if any(entry.message.kind == "unseen" for entry in summary.shown):
            return TraceStep("shown", None, summary.line)
        return self._missing_step("shown", had, summary.shown, summary.line)

    def _summary_step(self, summary: Summary) -> TraceStep:
        if summary.text is None:
            return TraceStep("summary", None, summary.line)
        if found := self._needle.find(without_scratch(summary.text)):
            return TraceStep("summary", True, summary.line, found.excerpt, found.through_markup)
        return TraceStep("summary", False, summary.line)

    def _step(self, stage: Stage, holders: list[Entry], line: int) -> TraceStep:
        if holders and (found := self._find(holders[0].message)):
            return TraceStep(stage, True, holders[0].line, found.excerpt, found.through_markup)
        return TraceStep(stage, None if self._unreadable else False, line)

    def _missing_step(
        self, stage: Stage, had: list[Entry], now: list[Entry], line: int
    ) -> TraceStep:
        for entry in had:
            found = self._find(entry.message)
            if found and (cut := find_cut(found, now)):
                return TraceStep(stage, False, cut.line, cut.excerpt)
        return TraceStep(stage, False, line)

    def _first(self, entries: Iterable[Entry]) -> Entry | None:
        return next((entry for entry in entries if self._find(entry.message)), None)


def _is_unreadable(message: Message) -> bool:
    return bool(message.opaque) or message.kind == "unseen"


def _whose(lost_at: LostAt, change: Change) -> Whose:
    if lost_at == "unknown":
        return "unknown"
    # No model is to blame for a summary that never came, and that the client went on with.
    if lost_at == "in-summary" and change.summary and not change.summary.failed:
        return "model and summary prompt"
    return "client"
