"""Recordings of one session, which the user stopped and resumed, read as one conversation."""

from dataclasses import dataclass, replace
from functools import cached_property

from litmus_conversation.calls import ModelCall
from litmus_conversation.clients import KNOWN
from litmus_conversation.compactions import blame_nobody
from litmus_conversation.labels import Labels, read_labels
from litmus_conversation.recorded import read_calls
from litmus_conversation.threads import Change, Conversation
from litmus_conversation.wire import conversation_of, read_conversation
from litmus_format.cassette import Cassette

# A client may ask for a title, or choose a model, before it sends the conversation.
_FIRST_CALLS = 4


@dataclass
class Recording:
    path: str
    cassette: Cassette

    def calls(self) -> list[ModelCall]:
        return [call.decoded() for call in read_calls(self.cassette) if call.sent]

    @cached_property
    def own_calls(self) -> list[tuple[ModelCall, Labels]]:
        """The first few and the last, less those marked as a helper's or a sub-agent's."""
        labelled = [(call, read_labels(call, list(KNOWN.values()))) for call in self.calls()]
        own = [(call, said) for call, said in labelled if not (said.helper or said.sub_agent)]
        return own[:_FIRST_CALLS] + own[-1:]


def by_session(recordings: list[Recording]) -> list[list[Recording]]:
    sessions: list[list[Recording]] = []
    for recording in sorted(recordings, key=lambda each: each.cassette.opening.started):
        same = next((each for each in sessions[::-1] if _goes_on(each[-1], recording)), None)
        if same:
            same.append(recording)
        else:
            sessions.append([recording])
    return sessions


def _goes_on(earlier: Recording, later: Recording) -> bool:
    """By the client's id for the session. Without one, by the last exchange being sent again."""
    first, second = earlier.cassette, later.cassette
    if first.digest == second.digest or bool(first.replaced) != bool(second.replaced):
        return False  # a copy
    if (first.setup.client, first.opening.stand_in) != (
        second.setup.client,
        second.opening.stand_in,
    ):
        return False
    if not (earlier.own_calls and later.own_calls):
        return False
    last, labels = earlier.own_calls[-1]
    if labels.thread:
        return labels.thread == later.own_calls[0][1].thread
    wanted = [last.answer.text]
    if not (labels.summary or labels.marked):
        wanted += [message.text for message in last.prompt.messages if message.role == "user"][-1:]
    openings = [call.prompt for call, _ in later.own_calls[:_FIRST_CALLS]]
    is_resent = any(all(prompt.holds(text.strip()) for text in wanted) for prompt in openings)
    return bool(first.setup.client and last.answer.text.strip()) and is_resent


def joined(recordings: list[Recording]) -> tuple[Conversation, list[int]]:
    """Lines are counted through them all. Also returns how many come before each."""
    if len(recordings) == 1:
        return conversation_of(recordings[0].cassette), [0]
    calls, starts = [], []
    lines = gaps = 0
    for recording in recordings:
        starts.append(lines)
        calls += [replace(c, line=lines + c.line, gaps=gaps + c.gaps) for c in recording.calls()]
        lines += recording.cassette.events[-1][0] + 1
        gaps += len(recording.cassette.gaps)
    conversation = read_conversation(calls)
    for thread in conversation.threads:
        for change in thread.changes:
            _allow_for_unrecorded_work(change, starts)
    return conversation, starts


def _allow_for_unrecorded_work(change: Change, starts: list[int]) -> None:
    """Between two recordings the user may have gone on, and the client may have compacted."""
    if not change.before or not any(change.before.line <= start < change.line for start in starts):
        return
    change.certain = False
    if not change.summary:
        blame_nobody(change)
