"""One path's cassette, sorted into what happened when. The rules see nothing else of it.

Time is told in lines of the cassette. A mark is a line on which the runner noted a step.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import dropwhile
from typing import Any, NamedTuple

from litmus_conversation.calls import ModelCall
from litmus_conversation.clients import traits_of
from litmus_conversation.dialects.neutral import Message
from litmus_conversation.identity import is_history
from litmus_conversation.recorded import RecordedCall
from litmus_conversation.search import Needle
from litmus_conversation.threads import Change, Thread
from litmus_conversation.traits import Selector
from litmus_conversation.wire import read_conversation
from litmus_format import events, jsonio
from litmus_format.cassette import Cassette
from litmus_verifier.rules.continuity.task import Task

#: The line of something that did not happen.
NEVER = 1 << 62
#: So many characters of a text's start or end show that a request held some of it.
_LANDMARK = 48


class MarkedLine(NamedTuple):
    line: int
    name: str
    number: int | None = None


class WorkspaceFile(NamedTuple):
    line: int
    name: bytes
    body: bytes


class Timeline:
    def __init__(self, cassette: Cassette, calls: list[RecordedCall], task: Task) -> None:
        self.task = task
        self.slot, self.traits = cassette.opening.slot, traits_of(cassette)
        self.needle = cache(Needle)
        self.calls = [call.decoded() for call in calls if call.sent]
        self.all_marks: list[MarkedLine] = []
        self.files: list[WorkspaceFile] = []
        #: The client's own messages, each with its line.
        self._received: list[tuple[int, bytes]] = []
        self._limits = cassette.limits
        self._take_events(cassette)
        #: Why the runner stopped early, if it did.
        self.stopped = cassette.note("trouble", str)
        #: What was wrong with the last exchange, whether or not it was with a model.
        self.last_failure = _last_failure(cassette)

        self._mark_lines = [mark.line for mark in self.all_marks]
        self.conversation = read_conversation(self.calls, [self.traits], self._mark_lines)
        main = self.conversation.main
        for change in main.changes:
            # The one doubt about a driven session's change: was the call before it for a summary?
            if not change.certain and change.before and self._ends_in_a_step(change.before):
                change.certain = True
        #: The main thread's own turns, and the calls for a summary of it.
        self.turns, self.summaries = main.turns, main.summary_calls
        #: The line from which the question may be put.
        self.question_mark = self.first(task.steps[-1].mark or "ask")
        #: From the turn in which the model takes the question, to the one that ends its answer.
        self.asking = self._find_asking()
        #: The main thread as the question found it.
        self.thread = main.until(self.asking[0]) if self.asking else main
        #: Where the agent has been given all the facts, if the steps have such a point.
        self.boundary = self.first("boundary") if task.step("boundary") else 0

    def _take_events(self, cassette: Cassette) -> None:
        parts = cassette.parts
        for line, event in cassette.events:
            if type(event) is events.Control and event.channel == "receive":
                self._received.append((line, parts[event.body]))
            elif type(event) is events.Mark:
                self.all_marks.append(MarkedLine(line, event.name, event.number))
            elif type(event) is events.File:
                self.files.append(WorkspaceFile(line, parts[event.name], parts[event.body]))

    @cached_property
    def replacements(self) -> list[Change]:
        """The changes that took something which the model had said, and not only tool output."""
        return list(filter(_replaces_history, self.thread.compactions))

    @cached_property
    def compactions(self) -> list[Change]:
        """The replacements after the boundary, other than those by a restart or an undo."""
        later = [change for change in self.replacements if change.line > self.boundary]
        return list(filter(self.is_a_compaction, later))

    def is_a_compaction(self, change: Change) -> bool:
        """A client may compact with no summary: by a placeholder, or by dropping old messages."""
        if change.summary:
            return True
        return not (self.spans(change, "start") or self.spans(change, "revert"))

    @property
    def sub_agents(self) -> list[Thread]:
        return [thread for thread in self.conversation.threads if thread.role == "sub-agent"]

    @cached_property
    def artifact(self) -> bytes | None:
        """What the task's artifact held when the workspace was last looked at, if it was there."""
        if (task := self.task.step("task")) is None:
            return None
        last_look = max(self.marks("workspace"), default=0)
        for file in self.files:
            if file.line > last_look and file.name == task.file.encode():
                return file.body
        return None

    def marks(self, name: str) -> list[int]:
        return [mark.line for mark in self.all_marks if mark.name == name]

    def first(self, name: str, after: int = 0) -> int:
        return next((line for line in self.marks(name) if line > after), NEVER)

    def step_at(self, line: int) -> int:
        """The same number for all lines between one mark and the next."""
        return bisect_right(self._mark_lines, line)

    def spans(self, change: Change, mark: str) -> bool:
        """Whether such a mark lies between the turns on either side of the change."""
        since = change.before.line if change.before else change.line
        return any(since < line < change.line for line in self.marks(mark))

    def main_calls(self, after: int = 0, before: int = NEVER) -> list[ModelCall]:
        """The turns and the summary calls between two lines, in order."""
        calls = (call for call in (*self.turns, *self.summaries) if after < call.line < before)
        return sorted(calls, key=lambda call: call.line)

    def reported(self, selector: Selector | None, after: int = 0, before: int = NEVER) -> list[Any]:
        """What `selector` picks from the client's messages between two lines."""
        if selector is None:
            return []
        raw = selector.sift(data for line, data in self._received if after < line < before)
        return selector.values(jsonio.decode(data, jsonio.ANY, self._limits) for data in raw)

    def was_sent(self, text: str, calls: Iterable[ModelCall]) -> bool:
        messages = [message for call in calls for message in call.prompt.messages]
        if messages and text in messages[-1].content:  # as most are, which saves the search
            return True
        return any(map(self.needle(text).find_in, messages))

    def shows_some_of(self, text: str, calls: Sequence[ModelCall]) -> bool:
        """Whether one of `calls` was given the start or end of `text`. Clients cut long ones."""
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        if not lines:
            return False
        start, end = lines[0][:_LANDMARK], lines[-1][-_LANDMARK:]
        return self.was_sent(start, calls) or self.was_sent(end, calls)

    def is_stated(self, name: str, messages: Iterable[Message]) -> bool:
        """Whether one holds the fact's statement to the letter, up to its closing backtick."""
        find = self.needle(self.task.statement(name)).find_in
        return any(found and not found.through_markup for found in map(find, messages))

    def _ends_in_a_step(self, call: ModelCall) -> bool:
        """Whether its last words are those of a turn that litmus gave the client."""
        last = "".join(message.text for message in call.prompt.messages[-1:]).rstrip()
        return any(last.endswith(turn.rstrip()[-_LANDMARK:]) for turn in self.task.turns)

    def _find_asking(self) -> list[ModelCall]:
        later = [turn for turn in self.turns if turn.line > self.question_mark]
        asking = []
        for turn in dropwhile(lambda turn: not self.was_sent(self.task.question, [turn]), later):
            asking.append(turn)
            if turn.answer.finish == "stop" and turn.answer.text and not turn.answer.calls:
                break
        # After an error a client may compact and try again. The model answers from that request.
        while len(asking) > 1 and asking[0].answer.finish in ("error", "cut"):
            del asking[0]
        return asking


def _replaces_history(change: Change) -> bool:
    if change.kind != "prune":
        return True
    dropped = (entry.message for entry in change.dropped)
    return any(message.role == "assistant" and is_history(message) for message in dropped)


def _last_failure(cassette: Cassette) -> str | None:
    if not cassette.exchanges:
        return None
    last = cassette.exchanges[-1]
    if last.fault:
        return None
    if last.error:
        return last.error
    return f"HTTP {last.status}" if (last.status or 0) >= 400 else None
