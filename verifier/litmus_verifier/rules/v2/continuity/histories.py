"""What a client owes the model whatever the facts: whole tool uses, and the same history back."""

from collections.abc import Iterator

from litmus_conversation.calls import ModelCall
from litmus_conversation.quoting import turns_up
from litmus_verifier.rules.v2.continuity.reasons import Reason
from litmus_verifier.rules.v2.continuity.timeline import Timeline

_OPENING = 200
_KILLED = -9


def unpaired_tool_uses(path: Timeline) -> Iterator[Reason]:
    """Providers reject a request in which a call lacks its result, or a result its call."""
    # The server's own tools need no result from the client.
    offered = {
        tool.name
        for turn in path.turns
        for tool in turn.prompt.tools
        if b"properties" in bytes(tool.schema)
    }
    for turn in path.turns:
        if flaw := _unpaired(turn, offered):
            yield Reason("unpaired-tool-use", f"the client sent {flaw} (line {turn.line})")
            return


def _unpaired(turn: ModelCall, offered: set[str]) -> str | None:
    messages = turn.prompt.messages
    if any(message.kind == "unseen" for message in messages):
        return None
    calls = [message.call for message in messages if message.call]
    results = [message.result_of for message in messages if message.role == "tool"]
    own = [call for call in calls if call.name in offered]
    if all(results) and all(call.id for call in calls):
        unanswered = [call for call in own if call.id not in results]
        orphaned = bool(set(results) - {call.id for call in calls})
    else:
        unanswered, orphaned = own[len(results) :], bool(results and not calls)
    if unanswered:
        return f"a call of {unanswered[0].name} without its result"
    return "a tool's result without its call" if orphaned else None


def lost_by_a_restart(path: Timeline) -> Iterator[Reason]:
    """After a restart, the newest turn and the summary must still be there."""
    for start in path.marks("start")[1:]:
        before, after = path.main_calls(before=start), path.main_calls(after=start)
        if not (before and after) or any(
            before[-1].line < line < after[0].line for line in path.marks("revert")
        ):
            continue
        gone = []
        if _summary_is_gone(path, before, after[0]):
            gone.append("its summary")
        if before[-1] in path.turns and _turn_is_gone(path, before[-1], after):
            gone.append("its newest turn")
        if gone:
            text = f"after the restart the client no longer had {' or '.join(gone)} (at-resume)"
            if _was_killed(path, start):
                text += ", having been killed as soon as it said that it was done"
            yield Reason("at-resume", text)
            return


def _was_killed(path: Timeline, start: int) -> bool:
    exits = [mark for mark in path.evidence.marks if mark.name == "exit" and mark.line < start]
    return bool(exits and exits[-1].number == _KILLED)


def _summary_is_gone(path: Timeline, before: list[ModelCall], first: ModelCall) -> bool:
    last = before[-1]
    summary = next((call for call in reversed(before) if call in path.summaries), None)
    if summary is None or summary.fault or summary.answer.finish != "stop":
        return False
    # The old history has much of a summary's wording.
    old = {
        message for call in before if call.line <= summary.line for message in call.prompt.messages
    }
    earlier = (call.answer.text for call in before if call.line < summary.line)
    if summary.answer.text in earlier:
        old = set()

    def holds_it(call: ModelCall) -> bool:
        return turns_up(summary.answer, (m for m in call.prompt.messages if m not in old))

    if summary is last:  # no request shows whether it was taken up, so the client's word has to
        was_there = bool(path.reported(path.traits.compacted, last.line, first.line))
    else:
        was_there = holds_it(last)
    return was_there and not holds_it(first)


def _turn_is_gone(path: Timeline, turn: ModelCall, after: list[ModelCall]) -> bool:
    reply = turn.answer.text.strip()[:_OPENING]
    if not reply or turn.answer.finish != "stop":
        return False
    # A compaction at once shows the summariser some of the history, and keeps the rest.
    first_turn = next((call for call in after if call in path.turns), after[-1])
    calls = [call for call in after if call.line <= first_turn.line]
    # An earlier reply may have had the same words.
    earlier = sum(reply in message.text for message in turn.prompt.messages)
    if len(calls) > 1:
        return not path.was_sent(reply, calls)
    return sum(reply in message.text for message in first_turn.prompt.messages) <= earlier
