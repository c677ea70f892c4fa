"""Steps 1 and 2 of linking: calls that plainly extend another, and calls for a summary."""

from collections import defaultdict, deque
from collections.abc import Sequence

from litmus_conversation.linking.nodes import Node

# Few candidates are tried, so that linking is linear in the number of calls.
_RECENT_CALLS = 6
_NEWEST_MESSAGES = 3
_AUTHORS_OF_A_MESSAGE = 4


def find_parents(nodes: Sequence[Node]) -> None:
    # The last calls of each labelled thread and of each set-up, and those that gave each answer.
    recent: defaultdict[object, deque[Node]] = defaultdict(lambda: deque(maxlen=_RECENT_CALLS))
    authors: defaultdict[int, deque[Node]] = defaultdict(
        lambda: deque(maxlen=_AUTHORS_OF_A_MESSAGE)
    )
    for node in nodes:
        candidates = {*recent[node.labels.thread], *recent[node.setup]}
        answers_sent_back = sorted(node.said & node.sent)
        for number, _ in answers_sent_back[-_NEWEST_MESSAGES:]:
            candidates.update(authors[number])
        kin = [other for other in candidates if other.labels.thread == node.labels.thread]
        _choose_parent(node, kin)
        recent[node.labels.thread].append(node)
        recent[node.setup].append(node)
        for number, _ in node.answer:
            authors[number].append(node)


def _choose_parent(node: Node, candidates: list[Node]) -> None:
    def closeness(other: Node) -> tuple[int, bool, bool, int]:
        shared = len(other.sent & node.sent) + len(other.answer & node.sent)
        return shared, other.is_answered_in(node), _extends(node, other), other.index

    def nearness(other: Node) -> tuple[int, bool, bool, int]:
        """A kept reply such as "Done." may be that of many calls. It is the agent's latest."""
        shared, *_ = closeness(other)
        return shared, other.has_its_words_in(node.sent), other.goes_on_as(node), other.index

    related = [other for other in candidates if other.said & node.sent or _extends(node, other)]
    if not related:
        return
    closest = max(related, key=closeness)
    if _extends(node, closest):
        node.follow(closest)
    else:
        node.nearest = max(related, key=nearness)


def _extends(node: Node, earlier: Node) -> bool:
    if earlier.is_answered_in(node) and earlier.said <= node.sent:
        # One answer alone may be a summary that has taken the place of its prompt.
        return earlier.last in node.sent or len(earlier.said) > len(earlier.answer)
    # A retry; or the next turn of a program that does not send answers back.
    is_retry = not earlier.answer or earlier.call.answer.finish != "stop"
    resent = earlier.sent < node.sent or (is_retry and earlier.sent == node.sent)
    return bool(earlier.sent) and resent and earlier.goes_on_as(node)


def mark_summaries(nodes: Sequence[Node]) -> None:
    """A label decides. A marker is a hint: a call that the conversation goes on from is a turn."""
    all_marked = len(nodes) > 2 and all(node.labels.marked for node in nodes)
    agents = {node.setup for node in nodes if _is_at_work_under_a_marker(node)}
    goes_on: set[Node] = set()
    for node in reversed(nodes):
        hinted = node.labels.marked and not (all_marked or node.setup in agents or node in goes_on)
        node.is_summary = node.labels.summary or hinted
        if node.parent and not node.is_summary and node.parent.last in node.sent:
            goes_on.add(node.parent)


def _is_at_work_under_a_marker(node: Node) -> bool:
    """A summariser runs no tools. So this is an agent, whose rules happen to hold the words."""
    parent = node.parent
    if parent is None or not (node.labels.marked and parent.labels.marked):
        return False
    return node.ends_in_a_result and parent.is_answered_in(node) and parent.setup == node.setup
