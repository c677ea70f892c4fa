"""Step 3 of linking: the thread that a call carries on, when its history is not the one before.

The explanations are tried in this order: a summary took the history's place; the call only looks
like a new branch; it opens a sub-agent's thread; history was dropped with no summary.
"""

from collections.abc import Sequence

from litmus_conversation.dialects.neutral import Message
from litmus_conversation.linking.delegation import was_delegated
from litmus_conversation.linking.gaps import Gap
from litmus_conversation.linking.last_turns import last_turn_before, latest_turn_from
from litmus_conversation.linking.nodes import Node
from litmus_conversation.linking.summaries import find_summarised
from litmus_conversation.quoting import quotes, speaks_of_a_summary


def bridge_gaps(nodes: Sequence[Node]) -> None:
    used: set[Node] = set()
    seen: set[Message] = set()
    for node in nodes:
        if node.is_summary:
            continue
        if not (node.labels.helper or _is_the_next_turn(node)):
            _bridge(Gap(node, nodes, used, seen))
            used.update(node.summaries)
        seen.update(node.call.prompt.messages)


def _is_the_next_turn(node: Node) -> bool:
    parent = node.parent
    if parent is None or parent.is_summary or not parent.sent <= node.sent:
        return False
    # An older branch may be the thread itself, of which this call has kept only the beginning.
    return not any(other.index < node.index and other.followers for other in parent.followers)


def _bridge(gap: Gap) -> None:
    node = gap.node
    if summarised := find_summarised(gap):
        node.summaries = summarised.summaries
        for summary in node.summaries:
            summary.is_summary = True
        node.follow(summarised.last_turn)
    elif node.parent and not node.parent.is_summary:
        _rejoin(gap, node.parent)
    elif node.nearest is None and was_delegated(node, gap.earlier):
        node.is_delegated = True
    elif last_turn := last_turn_before(gap, gap.known_summaries()):
        _follow_after_a_loss(gap, last_turn)


def _rejoin(gap: Gap, parent: Node) -> None:
    """A client that keeps the user's first words makes a compaction look like a new branch."""
    node, summaries = gap.node, gap.known_summaries()
    if not summaries and parent.is_answered_in(node):
        return
    last_turn = latest_turn_from(parent, node, summaries)
    if last_turn.goes_on_as(node):
        node.follow(last_turn)


def _follow_after_a_loss(gap: Gap, last_turn: Node) -> None:
    """The history changed, and no summary turned up in it."""
    node = gap.node
    if not last_turn.goes_on_as(node) and not (node.nearest and node.followers):
        return
    shares_history = bool(last_turn.sent & node.sent)
    if node.nearest:
        node.follow(last_turn)
        # A summary that is kept as the model's own words looks just like the last reply.
        # But an agent that has just been given a tool's result was not asked for one.
        was_at_work = last_turn.ends_in_a_result and last_turn.goes_on_as(node)
        node.certain = shares_history or was_at_work or not last_turn.is_answered_in(node)
    elif gap.known_summaries() or node.labels.thread:
        are_two_helpers = last_turn.is_lone and node.is_lone and not node.setup.tools
        if not are_two_helpers:
            node.follow(last_turn)
    elif _starts_afresh(gap, last_turn):
        node.follow(last_turn)
        node.certain = shares_history


def _starts_afresh(gap: Gap, last_turn: Node) -> bool:
    """With nothing but a set-up in common, a call may as well be a helper's."""
    node = gap.node
    if last_turn.is_lone:
        if last_turn.setup.tools != node.setup.tools:
            return False
        if node.setup.tools:
            return True
        # A program that never sends a history makes nothing but lone calls.
        others_converse = any(other.parent and other.said & other.sent for other in gap.earlier)
        others_act = any(other.setup.tools for other in gap.earlier)
        return not (others_converse or others_act or node.followers)
    if not node.is_lone or node.setup.tools or last_turn.sent & node.sent:
        return True
    return not _is_about(node, last_turn)


def _is_about(node: Node, last_turn: Node) -> bool:
    """Whether the call asks something of the conversation, and is not part of it."""
    if "title" in node.instruction.lower() or speaks_of_a_summary(node.instruction):
        return True
    return quotes(node.history, [*last_turn.history, *last_turn.call.answer.messages()])
