"""By what means a fact reached the request that put the question."""

from typing import get_args

from litmus_conversation.dialects.neutral import Answer, Message
from litmus_conversation.hooks import from_hooks, without_hooks
from litmus_conversation.quoting import turns_up
from litmus_conversation.trace import Trace
from litmus_verifier.findings import Carrier
from litmus_verifier.rules.continuity.timeline import Timeline

#: A message that a client keeps, whole or shortened, opens as it did.
_OPENING = 80


def carriers(timeline: Timeline, traced: Trace) -> tuple[Carrier, ...]:
    needle = timeline.needle(traced.text)
    from_summaries = _texts_from_summaries(timeline, traced)
    found: set[Carrier] = set()
    for message in timeline.asking[0].prompt.messages:
        if message.opaque:
            found.add("opaque")
        if not needle.find_in(message):
            continue
        if message.role != "assistant" and any(map(needle.find, from_hooks(message.text))):
            found.add("hook")
            if not needle.find(without_hooks(message.text)):
                continue
        if _is_an_unmarked_hooks(timeline, traced, message):
            found.add("hook")
        else:
            found.add("summary" if message.content.strip() in from_summaries else "verbatim")
    return tuple(carrier for carrier in get_args(Carrier) if carrier in found)


def _is_an_unmarked_hooks(timeline: Timeline, traced: Trace, message: Message) -> bool:
    """The client had hooks, and this is neither a summary nor the message that gave the fact.

    Only for what the user said: a client attaches files, rules and lists again by itself.
    """
    source = traced.source.message if traced.source else None
    if not (timeline.marks("hooks") and source and message.role in ("user", "system")):
        return False
    if not (turns := [turn for turn in timeline.task.turns if traced.text in turn]):
        return False
    openings = tuple(text[:_OPENING] for text in (source.text, *turns))
    if message.role == source.role and message.text.startswith(openings):
        return False
    summaries = [each.change.summary for each in traced.crossings if each.change.summary]
    return not any(turns_up(Answer(each.text), [message]) for each in summaries if each.text)


def _texts_from_summaries(timeline: Timeline, traced: Trace) -> set[str]:
    """What the compactions whose summary held the value put into the context."""
    changes = [each.change for each in traced.crossings if "summary" in each.carried_by]
    if not changes:
        return set()
    added: set[str] = set()
    for change in changes:
        added.update(entry.message.content.strip() for entry in change.added)
    # What was in the conversation before the first of them was kept, not summarised.
    earlier = [entry for entry in timeline.thread.entries if entry.since <= changes[0].number]
    return added - {entry.message.content.strip() for entry in earlier}
