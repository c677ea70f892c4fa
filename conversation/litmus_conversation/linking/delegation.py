"""Telling an unlabelled sub-agent: its first message is what another agent passed to a tool."""

from collections.abc import Iterable

from litmus_conversation.linking.nodes import Node
from litmus_conversation.quoting import quotes, strings_in

_SHORTEST_TASK = 8


def was_delegated(node: Node, earlier: Iterable[Node]) -> bool:
    if node.labels.sub_agent:
        return False  # its labels say all that is needed
    told = [message.text for message in node.history if message.role == "user"]
    for caller in earlier:
        tasks = (task for call in caller.call.answer.calls for task in strings_in(call.arguments))
        for task in map(str.strip, tasks):
            holders = [text for text in told if len(task) >= _SHORTEST_TASK and task in text]
            if any(2 * len(task) > len(text) for text in holders):
                return True
            # A transcript holds the arguments of tools too, and so can the user's own request.
            if holders and not (caller.goes_on_as(node) or quotes(node.history, caller.history)):
                return True
    return False
