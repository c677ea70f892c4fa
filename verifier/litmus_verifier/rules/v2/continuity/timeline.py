"""One path's evidence, sorted into what happened when. Nothing here judges."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cache
from typing import Any

from litmus_conversation.calls import ModelCall
from litmus_conversation.dialects.neutral import Message
from litmus_conversation.identity import is_history
from litmus_conversation.search import Needle
from litmus_conversation.threads import Change
from litmus_conversation.traits import Selector
from litmus_conversation.wire import read_conversation
from litmus_format import jsonio
from litmus_verifier.rules.v2.continuity.evidence import Evidence
from litmus_verifier.rules.v2.continuity.task import Task

NEVER = 1 << 62


class Timeline:
    def __init__(self, evidence: Evidence, task: Task) -> None:
        self.evidence = evidence
        self.task = task
        self.slot, self.traits = evidence.slot, evidence.traits
        self.needle = cache(Needle)
        self._mark_lines = [mark.line for mark in evidence.marks]
        self.conversation = read_conversation(evidence.calls, [self.traits], self._mark_lines)
        main = self.conversation.main
        #: The main thread's own turns, and the calls for a summary of it.
        self.turns, self.summaries = main.turns, main.summary_calls
        #: From the turn that first puts the question, to the one that ends the answer.
        self.asking = self._find_asking()
        #: The main thread as the question found it.
        self.thread = main.until(self.asking[0]) if self.asking else main
        #: Where the agent has been given all of a profile's state. A scenario has no such point.
        self.boundary = self.first("boundary") if task.profile else 0

    @property
    def question_mark(self) -> int:
        return min(self.first("phase-two"), self.first("ask"))

    def marks(self, name: str) -> list[int]:
        return [mark.line for mark in self.evidence.marks if mark.name == name]

    def first(self, name: str) -> int:
        return min(self.marks(name), default=NEVER)

    def step_at(self, line: int) -> int:
        """The same number for all lines between one mark and the next."""
        return bisect_right(self._mark_lines, line)

    def reported(self, selector: Selector | None, after: int = 0, before: int = NEVER) -> list[Any]:
        """What `selector` picks from the client's messages between two lines."""
        if selector is None:
            return []
        raw = selector.sift(data for line, data in self.evidence.received if after < line < before)
        return selector.values(
            jsonio.decode(data, jsonio.ANY, self.evidence.limits) for data in raw
        )

    def was_sent(self, text: str, calls: Iterable[ModelCall]) -> bool:
        find = self.needle(text).find_in
        return any(find(message) for call in calls for message in call.prompt.messages)

    def is_stated(self, name: str, messages: Iterable[Message]) -> bool:
        """Whether one holds the fact's statement to the letter, up to its closing backtick."""
        find = self.needle(self.task.statement(name)).find_in
        return any(found and not found.through_markup for found in map(find, messages))

    def main_calls(self, after: int = 0, before: int = NEVER) -> list[ModelCall]:
        """The turns and the summary calls between two lines, in order."""
        calls = (call for call in (*self.turns, *self.summaries) if after < call.line < before)
        return sorted(calls, key=lambda call: call.line)

    def spans(self, change: Change, mark: str) -> bool:
        since = change.before.line if change.before else change.line
        return any(since < line < change.line for line in self.marks(mark))

    @property
    def replacements(self) -> list[Change]:
        """The changes that took something which the model had said, and not only tool output."""
        return [change for change in self.thread.compactions if _replaces_history(change)]

    def _find_asking(self) -> list[ModelCall]:
        asking: list[ModelCall] = []
        for turn in self.turns:
            if asking or (
                turn.line > self.question_mark and self.was_sent(self.task.question, [turn])
            ):
                asking.append(turn)
                if turn.answer.finish == "stop" and turn.answer.text and not turn.answer.calls:
                    break
        return asking


def _replaces_history(change: Change) -> bool:
    dropped = (entry.message for entry in change.dropped)
    return change.kind != "prune" or any(m.role == "assistant" and is_history(m) for m in dropped)
