"""Telling an unlabelled sub-agent: its first message is what another agent passed to a tool."""

from collections.abc import Iterable, Iterator

from litmus_conversation.linking.nodes import Node
from litmus_conversation.quoting import argument_texts, quotes

_SHORTEST_TASK = 8


def was_delegated(node: Node, earlier: Iterable[Node]) -> bool:
    if node.labels.sub_agent:
        return False  # its labels say all that is needed
    told = [message.text for message in node.history if message.role == "user"]
    for caller in earlier:
        for task in _tasks_given_by(caller):
            holders = [text for text in told if task in text]
            if not holders:
                continue
            is_most_of_a_message = any(2 * len(task) > len(text) for text in holders)
            if is_most_of_a_message:
                return True
            # A transcript holds the arguments of tools too, and so can the user's own request.
            if not (caller.goes_on_as(node) or quotes(node.history, caller.history)):
                return True
    return False


def _tasks_given_by(caller: Node) -> Iterator[str]:
    for call in caller.call.answer.calls:
        for text in map(str.strip, argument_texts(call.arguments)):
            if len(text) >= _SHORTEST_TASK:
                yield text
