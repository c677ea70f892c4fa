"""A call whose history does not plainly extend the turn before, with the calls that precede it."""

from collections.abc import Sequence

from litmus_conversation.dialects.neutral import Message
from litmus_conversation.linking.nodes import Node

_LOOK_BACK = 64


class Gap:
    def __init__(
        self, node: Node, nodes: Sequence[Node], used: set[Node], seen: set[Message]
    ) -> None:
        """`seen` are the messages that earlier calls sent, other than calls for a summary."""
        self.node = node
        #: The recent calls, newest first; and those of them whose labels name the same thread.
        self.earlier = list(reversed(nodes[max(node.index - _LOOK_BACK, 0) : node.index]))
        self.kin = [other for other in self.earlier if other.labels.thread == node.labels.thread]
        #: The summary calls that explain an earlier gap.
        self.used = used
        #: Its messages that could hold a summary, and those of them that are sent the first time.
        self.texts = [m for m in node.call.prompt.messages if m.role != "tool" and not m.call]
        self.new_texts = [message for message in self.texts if message not in seen]

    def known_summaries(self) -> list[Node]:
        """The calls since the last turn that a label or a marker shows to ask for a summary."""
        summaries = []
        for other in self.kin:
            if other.is_summary and other not in self.used:
                summaries.append(other)
            elif other.parent and not other.labels.helper and other.goes_on_as(self.node):
                break
        return summaries
