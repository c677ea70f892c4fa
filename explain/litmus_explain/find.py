"""`--find`: whether a conversation still has a text, and where each thread lost it."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from litmus_conversation.body_search import BodySearch
from litmus_conversation.search import Needle
from litmus_conversation.threads import Change, Conversation, Thread
from litmus_conversation.trace import Crossing, trace
from litmus_explain.results import TextLoss, TextTrace
from litmus_format import progress
from litmus_format.errors import Refused

if TYPE_CHECKING:
    from litmus_explain.transcript import Transcript


def find_text(
    text: str, conversation: Conversation, transcript: Transcript | None = None
) -> TextTrace:
    """With the conversation's `transcript`, it also says which calls held the text."""
    if not text.strip():
        raise Refused("--find needs some text.")
    needle = Needle(text.encode(errors="replace").decode())
    traces = {thread: trace(thread, needle) for thread in conversation.threads}
    main = traces[conversation.main]
    found = TextTrace(needle.text, main.state, main.lost_at)
    found.line = main.source.line if main.source else None
    found.compaction_line = main.loss.change.line if main.loss else None
    if main.crossings:
        found.steps = tuple(main.crossings[-1].steps.values())
    numbers = {call.line: call.number for call in transcript.exchanges} if transcript else {}
    for thread, traced in traces.items():
        if thread.role != "main" and traced.source:
            found.other_threads += (thread.name,)
        for crossing in traced.crossings:
            if thread.role != "helper" and crossing.state != "kept":
                found.losses.append(_loss(thread, crossing, numbers))
    if transcript:
        _add_calls(found, needle, transcript)
    found.through_markup = needle.saw_markup
    return found


def _loss(thread: Thread, crossing: Crossing, numbers: dict[int, int]) -> TextLoss:
    change = crossing.change
    return TextLoss(
        thread.name,
        change.line,
        after=numbers.get(change.before.line) if change.before else None,
        at=numbers.get(_first_line_after(thread, change)),
        summary_call=numbers.get(change.summary.line) if change.summary else None,
        state=crossing.state,
        kind=change.kind,
        by_server=change.by_server,
        lost_at=crossing.lost_at or "unknown",
        whose=crossing.whose or "unknown",
        steps=tuple(crossing.steps.values()),
    )


def _first_line_after(thread: Thread, change: Change) -> int:
    """A server compacts while it answers, so the request itself still had everything."""
    if change.before is not change.after:
        return change.line
    return next((turn.line for turn in thread.turns if turn.line > change.line), change.line)


def _add_calls(found: TextTrace, needle: Needle, transcript: Transcript) -> None:
    calls = transcript.exchanges
    bodies = BodySearch(transcript._parts, needle)
    for call in progress.counted(calls, len(calls), "Searching"):
        if call.request_holds(needle, bodies):
            found.requests.append(call.number)
        if call.answer_holds(needle):
            found.answers.append(call.number)
    if not transcript._conversation.main.turns:
        # Of an unknown API, or of a gauntlet, nothing is known but the order of the calls.
        requests, held = set(found.requests), {*found.requests, *found.answers}
        found.losses = []
        for before, after in pairwise(calls):
            if before.number in held and after.number not in requests:
                found.losses.append(TextLoss("main", after.line, before.number, after.number))
    found.losses.sort(key=lambda loss: loss.at or 0)
    found.vanished_at = [loss.at for loss in found.losses if loss.at and loss.state == "not-found"]
