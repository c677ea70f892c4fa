"""Finding the calls that wrote a summary which a later call holds.

An unlabelled call asked for a summary if nothing goes on from it, and its answer turns up, without
its question, in a later call's history.
"""

from typing import NamedTuple

from litmus_conversation.linking.gaps import Gap
from litmus_conversation.linking.last_turns import last_turn_before
from litmus_conversation.linking.nodes import Node
from litmus_conversation.quoting import is_only, quotes, speaks_of_a_summary, turns_up

_LONGEST_TITLE = 100


class Summarised(NamedTuple):
    last_turn: Node
    #: In their order, with drafts and the summaries of sections.
    summaries: list[Node]


def find_summarised(gap: Gap) -> Summarised | None:
    """None unless a summary explains the gap."""
    summaries = _summaries_held(gap)
    if not summaries:
        return None
    last_turn = last_turn_before(gap, summaries)
    if last_turn is None:
        return None
    if (last_turn.sent | last_turn.answer) <= gap.node.sent:  # nothing was replaced
        return None
    if not any(_stands_for(gap, summary, last_turn) for summary in summaries):
        return None
    return Summarised(last_turn, _with_drafts(gap, summaries, last_turn))


def _summaries_held(gap: Gap) -> list[Node]:
    found = [other for other in gap.kin if _may_be_its_summary(gap, other)]
    if sure := [other for other in found if other.is_summary or other.parent is None]:
        return sure
    if gap.known_summaries():
        return []  # what turned up is the last reply, kept or put in a failed summary's place
    # The last reply is often kept as it is. A summary is wrapped, or was asked for by name.
    for other in found:
        if not other.is_answered_in(gap.node) or speaks_of_a_summary(other.instruction):
            return [other]
    return []


def _may_be_its_summary(gap: Gap, other: Node) -> bool:
    answer = other.call.answer
    if other in gap.used or other.labels.helper or other.is_delegated:
        return False
    if other.is_summary:
        return turns_up(answer, gap.texts)
    if other.followers or other.last in gap.node.sent or _says_what_the_agent_said(gap, other):
        return False
    # A title may repeat the user's words. A summary may repeat the one before, to the letter.
    may_repeat = len(answer.text) > _LONGEST_TITLE or speaks_of_a_summary(other.instruction)
    if not turns_up(answer, gap.texts if may_repeat else gap.new_texts):
        return False
    # A helper that is shown the last exchange holds both its question and its answer.
    history = other.history
    question = history[-1].text if history else ""
    return not (question and any(question.strip() in new.text for new in gap.new_texts))


def _says_what_the_agent_said(gap: Gap, other: Node) -> bool:
    """Then its answer turns up in the history by chance, as a helper's "Done." would."""
    if other.is_summary or other.goes_on_as(gap.node) or speaks_of_a_summary(other.instruction):
        return False
    turns = (each for each in gap.kin if not each.is_summary and each.goes_on_as(gap.node))
    return any(other.has_its_words_in(turn.said) for turn in turns)


def _stands_for(gap: Gap, summary: Node, last_turn: Node) -> bool:
    """Whether the summary is of `last_turn`'s thread, and the call that holds it carries on."""
    node = gap.node
    same_agent = last_turn.goes_on_as(node)
    if summary.is_summary:
        return same_agent or bool(node.labels.thread or last_turn.sent & node.sent)
    if not _was_given_the_history(gap, summary, last_turn):
        return False
    if not (last_turn.setup.is_empty or speaks_of_a_summary(summary.instruction)):
        return same_agent
    if same_agent and last_turn.setup.tools:
        return True
    if last_turn.setup.tools != node.setup.tools:
        return False
    return _converses(gap, summary) or (same_agent and _only_resumes(node, summary, last_turn))


def _was_given_the_history(gap: Gap, summary: Node, last_turn: Node) -> bool:
    """As it is, as a transcript, or through the summaries of its sections."""
    if summary.sent & last_turn.sent or quotes(summary.call.prompt.messages, last_turn.history):
        return True
    return summary.parent is None and len(_with_drafts(gap, [summary], last_turn)) > 1


def _converses(gap: Gap, summary: Node) -> bool:
    """A helper that is asked about an answer has that in its one message, and ends there."""
    if gap.node.followers or len(gap.node.history) > 1:
        return True
    system = [message for message in gap.texts if message.role == "system"]
    return turns_up(summary.call.answer, system)


def _only_resumes(node: Node, summary: Node, last_turn: Node) -> bool:
    """A helper would ask something about the summary, or the old history would be used again."""
    if not speaks_of_a_summary(summary.instruction):
        return False
    if any(later.index > node.index for later in last_turn.followers):
        return False
    return is_only(summary.call.answer, node.instruction)


def _with_drafts(gap: Gap, summaries: list[Node], last_turn: Node) -> list[Node]:
    """A summary may be revised by a second call, or be made of the summaries of sections."""
    found = list(summaries)
    for other in gap.kin:
        if other in found or other in gap.used or other.index <= last_turn.index:
            continue
        if any(later not in found for later in other.followers):
            continue
        if any(map(other.is_quoted_in, found)) and not _says_what_the_agent_said(gap, other):
            found.append(other)
    return sorted(found, key=lambda summary: summary.index)
