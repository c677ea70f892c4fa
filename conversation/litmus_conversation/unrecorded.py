"""Allowing for what a user does between calls, where litmus did not drive the client.

The wire does not show an undo, a question on the side, or what follows the last call.
"""

from collections import Counter

from litmus_conversation.identity import is_history, without_reminders
from litmus_conversation.search import Needle
from litmus_conversation.threads import Change, Entry, Thread

_OPENING = 80
#: A shorter text stands in any prompt by chance.
_SHORTEST = 10


def allow_for_the_user(thread: Thread) -> None:
    for change in thread.changes:
        if change.summary and change.summary.shown and not change.by_server:
            change.perhaps_undone = _newest_unseen(thread, change, change.summary.shown)
    if thread.turns and thread.summary_calls:
        last = thread.summary_calls[-1]
        thread.ends_in_a_summary = (
            last.line > thread.turns[-1].line and last.answer.finish == "stop"
        )


def _newest_unseen(thread: Thread, change: Change, shown: list[Entry]) -> frozenset[Entry]:
    """The last turns before a summary, if neither its writer nor the next request had them."""
    before = thread.before(change)
    openings = {entry: _opening(entry) for entry in before if entry.message.role == "user"}
    times_said = Counter(openings.values())
    later = [entry.message for entry in (*shown, *change.added) if entry.message.role != "tool"]
    start = len(before)
    for index in reversed(range(len(before))):
        entry = before[index]
        if not (opening := openings.get(entry)):
            continue
        is_telling = times_said[opening] == 1 and len(opening) >= _SHORTEST
        if entry.until == change.number and not any(map(Needle(opening).find_in, reversed(later))):
            start = index
        elif is_telling:
            return frozenset(before[start:]).intersection(change.dropped)
    return frozenset()  # nothing was passed on, which no undo explains


def _opening(entry: Entry) -> str:
    message = entry.message
    return without_reminders(message.text)[:_OPENING].strip() if is_history(message) else ""
