"""Step 3 of linking: the thread that a call carries on, when its history is not the one before.

An unlabelled call asked for a summary if nothing goes on from it, and its answer turns up, without
its question, in a later call's history.
"""

from collections.abc import Sequence

from litmus_conversation.dialects.neutral import Message
from litmus_conversation.linking.delegation import was_delegated
from litmus_conversation.linking.nodes import Node
from litmus_conversation.quoting import quotes, speaks_of_a_summary, turns_up

_LOOK_BACK = 64
_LONGEST_TITLE = 100


def bridge_gaps(nodes: Sequence[Node]) -> None:
    used: set[Node] = set()
    seen: set[Message] = set()
    for node in nodes:
        if not (node.is_summary or node.labels.helper or _is_the_next_turn(node)):
            earlier = reversed(nodes[max(node.index - _LOOK_BACK, 0) : node.index])
            _Bridge(node, list(earlier), used, seen).build()
            used.update(node.summaries)
        if not node.is_summary:
            seen.update(node.call.prompt.messages)


def _is_the_next_turn(node: Node) -> bool:
    parent = node.parent
    if parent is None or parent.is_summary or not parent.sent <= node.sent:
        return False
    # An older branch may be the thread itself, of which this call has kept only the beginning.
    return not any(other.index < node.index and other.followers for other in parent.followers)


class _Bridge:
    def __init__(
        self, node: Node, earlier: list[Node], used: set[Node], seen: set[Message]
    ) -> None:
        self._node = node
        #: The newest first.
        self._earlier = earlier
        self._kin = [other for other in earlier if other.labels.thread == node.labels.thread]
        self._used = used
        self._messages = [m for m in node.call.prompt.messages if m.role != "tool" and not m.call]
        self._new = [message for message in self._messages if message not in seen]

    def build(self) -> None:
        node = self._node
        if self._after_a_summary():
            return
        marked = self._marked_since_the_last_turn()
        if node.parent and not node.parent.is_summary:
            # A client that keeps the user's first words makes a compaction look like a new branch.
            if marked or not node.parent.is_answered_in(node):
                self._rejoin(self._latest(node.parent, marked))
        elif node.nearest is None and was_delegated(node, self._earlier):
            node.is_delegated = True
        elif head := self._head(marked):
            self._after_a_loss(head)

    def _rejoin(self, head: Node) -> None:
        if head.goes_on_as(self._node):
            self._node.follow(head)

    def _after_a_summary(self) -> bool:
        summaries = self._summaries()
        head = self._head(summaries) if summaries else None
        if head is None or (head.sent | head.answer) <= self._node.sent:
            return False
        if not any(self._stands_for(summary, head) for summary in summaries):
            return False
        self._node.summaries = self._with_drafts(summaries, head)
        for summary in self._node.summaries:
            summary.is_summary = True
        self._node.follow(head)
        return True

    def _summaries(self) -> list[Node]:
        found = [other for other in self._kin if self._may_be_its_summary(other)]
        if sure := [other for other in found if other.is_summary or other.parent is None]:
            return sure
        if self._marked_since_the_last_turn():
            return []  # what turned up is the last reply, kept or put in a failed summary's place
        # The last reply is often kept as it is. A summary is wrapped, or was asked for by name.
        for other in found:
            if not other.is_answered_in(self._node) or speaks_of_a_summary(other.instruction):
                return [other]
        return []

    def _may_be_its_summary(self, other: Node) -> bool:
        node = self._node
        if other in self._used or other.labels.helper or other.is_delegated:
            return False
        if other.is_summary:
            return turns_up(other.call.answer, self._messages)
        if other.followers or other.last in node.sent:
            return False
        # A title may repeat the user's words. A summary may repeat the one before, to the letter.
        answer = other.call.answer
        may_repeat = len(answer.text) > _LONGEST_TITLE or speaks_of_a_summary(other.instruction)
        if not turns_up(answer, self._messages if may_repeat else self._new):
            return False
        # A helper that is shown the last exchange holds both its question and its answer.
        question = other.history[-1:]
        return not any(m.text.strip() in new.text for m in question for new in self._new if m.text)

    def _stands_for(self, summary: Node, head: Node) -> bool:
        """Whether the summary is of `head`'s thread, and the call that holds it carries that on."""
        node = self._node
        if summary.is_summary:
            return head.goes_on_as(node) or bool(node.labels.thread or head.sent & node.sent)
        was_shown = summary.sent & head.sent or quotes(summary.call.prompt.messages, head.history)
        drew_on_others = summary.parent is None and len(self._with_drafts([summary], head)) > 1
        if not (was_shown or drew_on_others):
            return False
        if not (head.setup.is_empty or speaks_of_a_summary(summary.instruction)):
            return head.goes_on_as(node)
        # A helper that is asked about an answer has that in its one message.
        system = (message for message in self._messages if message.role == "system")
        converses = node.followers or len(node.history) > 1 or turns_up(summary.call.answer, system)
        if converses and head.setup.tools == node.setup.tools:
            return True
        return not head.setup.is_empty and head.goes_on_as(node) and bool(head.setup.tools)

    def _with_drafts(self, summaries: list[Node], head: Node) -> list[Node]:
        """A summary may be revised by a second call, or be made of the summaries of pieces."""
        found = list(summaries)
        for other in self._kin:
            if other in found or other in self._used or other.index <= head.index:
                continue
            if any(later not in found for later in other.followers):
                continue
            later_ones = (later for later in found if later.index > other.index)
            if any(turns_up(other.call.answer, later.call.prompt.messages) for later in later_ones):
                found.append(other)
        return sorted(found, key=lambda summary: summary.index)

    def _marked_since_the_last_turn(self) -> list[Node]:
        marked = []
        for other in self._kin:
            if other.is_summary and other not in self._used:
                marked.append(other)
            elif other.parent and not other.labels.helper and other.goes_on_as(self._node):
                break
        return marked

    def _head(self, summaries: list[Node]) -> Node | None:
        """The last turn of the thread that the call may carry on."""
        node = self._node
        closest = node.nearest or node.parent
        if node.nearest and self._is_turn(closest, summaries) and node.nearest.is_answered_in(node):
            return self._latest(node.nearest, summaries)
        for summary in summaries:
            origins = [n for n in summary.ancestors() if self._is_turn(n, summaries)]
            # The nearest may be a draft of the summary.
            if origins:
                origin = next((n for n in origins if n.goes_on_as(node)), origins[0])
                return self._latest(origin, summaries)
        if closest and self._is_turn(closest, summaries):
            return self._latest(closest, summaries)
        ends = [other for other in self._kin if self._is_an_end(other, summaries)]
        alike = [other for other in ends if other.goes_on_as(node)]
        if summaries:  # calls for its pieces lie between
            alike.sort(key=lambda other: other.is_lone)
        if alike:
            return alike[0]
        return next((other for other in ends if summaries and not other.is_lone), None)

    def _is_turn(self, other: Node | None, summaries: list[Node]) -> bool:
        return bool(other and not (other.is_summary or other.labels.helper or other in summaries))

    def _is_an_end(self, other: Node, summaries: list[Node]) -> bool:
        if not self._is_turn(other, summaries):
            return False
        if any(later not in summaries and other.goes_on_as(later) for later in other.followers):
            return False
        return bool(summaries) or not any(n.is_delegated for n in (other, *other.ancestors()))

    def _latest(self, turn: Node, summaries: list[Node]) -> Node:
        """`turn`, or a later turn of its thread. A lone call off it is taken for a helper's."""
        while True:
            onward = [
                later
                for later in turn.followers
                if later.index < self._node.index and later not in summaries
                if turn.goes_on_as(later) and (later.followers or later.summaries)
            ]
            if not onward:
                return turn
            turn = onward[-1]
            while ending := [n for n in turn.followers if n.index < self._node.index][-1:]:
                if ending[0] in summaries or not turn.goes_on_as(ending[0]):
                    break
                turn = ending[0]

    def _after_a_loss(self, head: Node) -> None:
        """The history changed, and no summary turned up in it."""
        node = self._node
        if not head.goes_on_as(node) and not (node.nearest and node.followers):
            return
        if node.nearest:
            node.follow(head)
            # A summary that is kept as the model's own words looks just like the last reply.
            node.certain = bool(head.sent & node.sent) or not head.is_answered_in(node)
        elif self._marked_since_the_last_turn() or node.labels.thread:
            if not (head.is_lone and node.is_lone) or node.setup.tools:
                node.follow(head)
        elif self._starts_afresh(head):
            node.follow(head)
            node.certain = bool(head.sent & node.sent)

    def _starts_afresh(self, head: Node) -> bool:
        """With nothing but a set-up in common, a call may as well be a helper's."""
        node = self._node
        if head.is_lone:
            others_talk = any(other.parent and other.said & other.sent for other in self._earlier)
            same_tools = head.setup.tools == node.setup.tools
            return same_tools and (bool(node.setup.tools) or not (others_talk or node.followers))
        if not node.is_lone or node.setup.tools or head.sent & node.sent:
            return True
        about_it = "title" in node.instruction.lower() or speaks_of_a_summary(node.instruction)
        return not (about_it or quotes(node.history, [*head.history, *head.call.answer.messages()]))
