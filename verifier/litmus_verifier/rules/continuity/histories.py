"""What a client owes the model, whatever the facts.

Each tool call is sent with its result. After a restart the summary and the newest turn are back.
"""

from collections.abc import Iterator

from litmus_conversation.calls import ModelCall
from litmus_conversation.dialects.neutral import Message
from litmus_conversation.quoting import turns_up
from litmus_suites.replies import visible
from litmus_verifier.losses import Reason
from litmus_verifier.rules.continuity.timeline import Timeline

#: A reply is known by its first line, up to this many characters.
_OPENING = 200
_KILLED = -9


def unpaired_tool_uses(timeline: Timeline) -> Iterator[Reason]:
    """Providers reject a request in which a call lacks its result, or a result its call."""
    # The server's own tools have no schema, and need no result from the client.
    clients_tools: set[str] = set()
    for turn in timeline.turns:
        tools = turn.prompt.tools
        clients_tools.update(tool.name for tool in tools if b"properties" in bytes(tool.schema))
    for turn in timeline.turns:
        if flaw := _unpaired(turn, clients_tools):
            yield Reason("unpaired-tool-use", f"the client sent {flaw} (line {turn.line})")
            return


def _unpaired(turn: ModelCall, clients_tools: set[str]) -> str | None:
    if _has_unseen_history(turn):
        return None
    messages = turn.prompt.messages
    calls = [message.call for message in messages if message.call]
    call_ids = {call.id for call in calls}
    answered_ids = [message.result_of for message in messages if message.role == "tool"]
    owed = [call for call in calls if call.name in clients_tools]
    if all(answered_ids) and all(call_ids):
        unanswered = [call for call in owed if call.id not in answered_ids]
        is_orphaned = not call_ids.issuperset(answered_ids)
    else:  # without ids, they can only be counted
        unanswered = owed[len(answered_ids) :]
        is_orphaned = bool(answered_ids) and not calls
    if unanswered:
        return f"a call of {unanswered[0].name} without its result"
    if is_orphaned and not any(message.opaque for message in messages):  # that may hold the call
        return "a tool's result without its call"
    return None


def lost_by_a_restart(timeline: Timeline) -> Iterator[Reason]:
    for start in timeline.marks("start")[1:]:
        if gone := _gone_at(timeline, start):
            text = f"after the restart the client no longer had {' or '.join(gone)} (at-resume)"
            if _was_killed(timeline, start):
                text += ", having been killed as soon as it said that it was done"
            yield Reason("at-resume", text)
            return


def _gone_at(timeline: Timeline, start: int) -> list[str]:
    before, after = timeline.main_calls(before=start), timeline.main_calls(after=start)
    if not before or not after or _has_unseen_history(after[0]):
        return []
    if timeline.first("revert", after=before[-1].line) < after[0].line:
        return []  # the user took the turn back
    gone = []
    if _summary_is_gone(timeline, before, after[0]):
        gone.append("its summary")
    if before[-1] in timeline.turns and _turn_is_gone(timeline, before[-1], after):
        gone.append("its newest turn")
    return gone


def _has_unseen_history(call: ModelCall) -> bool:
    return any(message.kind == "unseen" for message in call.prompt.messages)


def _was_killed(timeline: Timeline, start: int) -> bool:
    exits = [mark for mark in timeline.all_marks if mark.name == "exit" and mark.line < start]
    return bool(exits and exits[-1].number == _KILLED)


def _summary_is_gone(timeline: Timeline, before: list[ModelCall], first_after: ModelCall) -> bool:
    summary = next((call for call in reversed(before) if call in timeline.summaries), None)
    if summary is None or summary.fault or summary.answer.finish != "stop":
        return False
    old = _history_before(summary, before)

    def holds_it(call: ModelCall) -> bool:
        new = (message for message in call.prompt.messages if message not in old)
        return turns_up(summary.answer, new)

    if summary is before[-1]:  # no request shows whether it was taken up, so the client has to say
        signals = timeline.reported(timeline.traits.compacted, summary.line, first_after.line)
        was_there = bool(signals)
    else:
        was_there = holds_it(before[-1])
    return was_there and not holds_it(first_after)


def _history_before(summary: ModelCall, calls: list[ModelCall]) -> set[Message]:
    """The messages that have much of a summary's wording, and must not be taken for it."""
    old = set(summary.prompt.messages)
    for call in calls[: calls.index(summary)]:
        if call.answer.text == summary.answer.text:
            return set()  # the same summary was written before, so an old message may be it
        old.update(call.prompt.messages)
    return old


def _turn_is_gone(timeline: Timeline, turn: ModelCall, after: list[ModelCall]) -> bool:
    # A client may store a reply without its thinking, or in several blocks.
    said = (message.text for message in turn.answer.messages() if message.kind == "text")
    reply = visible("\n".join(said)).strip().partition("\n")[0][:_OPENING].rstrip()
    if not reply or turn.answer.finish != "stop":
        return False
    first_turn = next((call for call in after if call in timeline.turns), after[-1])
    if first_turn is not after[0]:
        # It compacted at once. The summariser got some of the history, and the rest was kept.
        return not timeline.was_sent(reply, after[: after.index(first_turn) + 1])
    # An earlier reply may have had the same words, so they have to be there once more.
    times_before = sum(reply in message.text for message in turn.prompt.messages)
    times_after = sum(reply in message.text for message in first_turn.prompt.messages)
    return times_after <= times_before
