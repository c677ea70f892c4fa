"""Sorting calls into threads, by the client's own labels where it has them, else by their history.

1. Give each call the earlier one whose history it plainly extends (`parents`).
2. Tell which calls ask for a summary, by their labels and markers (`parents`).
3. For each call that extends none, look for a summary that it holds, and the thread that it
   carries on (`bridges`, with `summaries` and `last_turns`).
4. Where several calls go on from one, choose the thread's own; the others branch off (`chains`).
5. Say what each chain of calls is: the main thread, a sub-agent, a helper (`chains`).
"""

from collections.abc import Iterable, Sequence

from litmus_conversation.calls import ModelCall
from litmus_conversation.identity import Numbering
from litmus_conversation.linking.bridges import bridge_gaps
from litmus_conversation.linking.chains import Chain, read_chains
from litmus_conversation.linking.nodes import make_nodes
from litmus_conversation.linking.parents import find_parents, mark_summaries
from litmus_conversation.traits import Traits


def link(
    calls: Iterable[ModelCall],
    clients: Sequence[Traits],
    steps: Sequence[int],
    numbering: Numbering,
) -> list[Chain]:
    nodes = make_nodes(calls, clients, numbering, one_session=bool(steps))
    find_parents(nodes)  # 1
    mark_summaries(nodes)  # 2
    bridge_gaps(nodes)  # 3
    chains = read_chains(nodes, steps)  # 4 and 5
    # In a cycle, every prompt would stay in memory until the collector's rare full pass.
    for node in nodes:
        node.children.clear()
    return chains
