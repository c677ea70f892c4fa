"""Finding the last turn before a gap: the end of the thread that the call may carry on.

`summaries` are the calls that are taken to ask for a summary, which are no turns.
"""

from litmus_conversation.linking.gaps import Gap
from litmus_conversation.linking.nodes import Node


def last_turn_before(gap: Gap, summaries: list[Node]) -> Node | None:
    if turn := _turn_with_shared_history(gap.node, summaries):
        return latest_turn_from(turn, gap.node, summaries)
    return _likeliest_end(gap, summaries)


def latest_turn_from(turn: Node, node: Node, summaries: list[Node]) -> Node:
    """`turn`, or the last turn of its thread before `node`."""

    def followers(of: Node) -> list[Node]:
        return [later for later in of.followers if later.index < node.index]

    def can_follow(earlier: Node, later: Node) -> bool:
        return later not in summaries and earlier.goes_on_as(later)

    while True:
        onward = [later for later in followers(turn) if can_follow(turn, later)]
        # A single call that branches off is taken for a helper's.
        branches = [later for later in onward if later.followers or later.summaries]
        if not branches:
            return turn
        turn = branches[-1]
        while (after := followers(turn)) and can_follow(turn, after[-1]):
            turn = after[-1]


def _turn_with_shared_history(node: Node, summaries: list[Node]) -> Node | None:
    """The strongest tie first: a kept answer, then a summary's history, then any kept message."""
    nearest = node.nearest
    if nearest and _is_turn(nearest, summaries) and nearest.is_answered_in(node):
        return nearest
    for summary in summaries:
        origins = [origin for origin in summary.ancestors() if _is_turn(origin, summaries)]
        if origins:  # the first may be a draft of the summary, under the summariser's set-up
            return next((origin for origin in origins if origin.goes_on_as(node)), origins[0])
    closest = nearest or node.parent
    return closest if closest and _is_turn(closest, summaries) else None


def _likeliest_end(gap: Gap, summaries: list[Node]) -> Node | None:
    """With no history in common, it is the newest thread that has the same set-up."""
    ends = [other for other in gap.kin if _ends_a_thread(other, summaries)]
    alike = [end for end in ends if end.goes_on_as(gap.node)]
    if not summaries:
        return next(iter(alike), None)
    # A lone call before a summary is more likely one for a section of it than a conversation.
    alike.sort(key=lambda end: end.is_lone)
    conversations = [end for end in ends if not end.is_lone]
    return next(iter(alike + conversations), None)


def _is_turn(node: Node, summaries: list[Node]) -> bool:
    return not (node.is_summary or node.labels.helper or node in summaries)


def _ends_a_thread(node: Node, summaries: list[Node]) -> bool:
    if not _is_turn(node, summaries):
        return False
    if any(later not in summaries and node.goes_on_as(later) for later in node.followers):
        return False
    if summaries:
        return True
    # Only a summary shows that a sub-agent goes on.
    return not any(turn.is_delegated for turn in (node, *node.ancestors()))
