"""Steps 4 and 5 of linking: from a tree of calls to chains of them, each with its role."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from litmus_conversation.linking.nodes import Node
from litmus_conversation.threads import ThreadRole


@dataclass(eq=False)
class Chain:
    """The calls of one thread."""

    turns: list[Node]
    summaries: list[Node] = field(default_factory=list)
    role: ThreadRole = "other"

    @property
    def first(self) -> Node:
        return self.turns[0]


def read_chains(nodes: Sequence[Node], steps: Sequence[int]) -> list[Chain]:
    """Exactly one of them is the main one."""
    chains = _split([node for node in nodes if not node.is_summary])
    for chain in chains:
        chain.role = _role(chain)
    if not chains:
        chains = [Chain([])]
    main = max(chains, key=_claim_to_be_main)
    successors = [chain for chain in chains if _starts_anew_after(main, chain)]
    main = max(successors, key=lambda chain: chain.turns[-1].index, default=main)
    main.role = "main"
    openers = _openers(nodes, steps, main)
    separate = []
    for chain in chains:
        if chain is not main and _was_abandoned_by(main, chain, openers):
            main.turns = sorted(main.turns + chain.turns, key=lambda turn: turn.index)
        else:
            separate.append(chain)
    _hand_out([node for node in nodes if node.is_summary], separate, main)
    return separate


def _split(turns: list[Node]) -> list[Chain]:
    """Where several calls go on from one, the branch that lasts longest stays in its chain."""
    ends: dict[Node, int] = {}
    for node in reversed(turns):
        ends[node] = max([node.index, *(ends[later] for later in node.followers)])
    chains: list[Chain] = []
    awaited: dict[Node, Chain] = {}
    for node in turns:
        chain = awaited.pop(node, None)
        if chain is None:
            chain = Chain([])
            chains.append(chain)
        chain.turns.append(node)
        # One call under another set-up is a helper's. Several are an agent that took over.
        onward = [later for later in node.followers if node.goes_on_as(later) or later.followers]
        if onward and not node.labels.helper:
            next_turn = max(onward, key=lambda later: (node.goes_on_as(later), ends[later]))
            awaited[next_turn] = chain
    return chains


def _role(chain: Chain) -> ThreadRole:
    first = chain.first
    several = any(turn.sent != first.sent for turn in chain.turns)  # retries are one call
    if first.labels.helper:
        return "helper"
    if (first.labels.sub_agent or first.is_delegated) and (several or first.setup.tools):
        return "sub-agent"
    return "other" if several else "helper"


def _claim_to_be_main(chain: Chain) -> tuple[bool, bool, int, int]:
    if not chain.turns:
        return False, False, 0, 0
    has_tools = any(turn.setup.tools for turn in chain.turns)
    size = sum(len(message.content) for message in chain.turns[-1].call.prompt.messages)
    # Retries are one call, or a helper's that is made again and again would outnumber the turns.
    further = sum(later.sent != turn.sent for turn, later in pairwise(chain.turns))
    return _may_be_main(chain.first), has_tools, 1 + further, size


def _starts_anew_after(main: Chain, chain: Chain) -> bool:
    """Whether the user left `main` for a new session, as with /clear. They are in that one now."""
    if not (main.turns and chain.turns and chain.first.index > main.turns[-1].index):
        return False
    first, last = chain.first, main.turns[-1]
    is_the_agent = (
        _may_be_main(first) and first.setup.tools and first.setup.tools == last.setup.tools
    )
    has_a_new_id = first.labels.thread != last.labels.thread
    return bool(is_the_agent and has_a_new_id and not first.said & first.sent)


def _openers(nodes: Sequence[Node], steps: Sequence[int], main: Chain) -> set[Node]:
    """The agent's first call in each step that litmus drove. It is a turn, whatever it holds."""
    if not (steps and main.turns):
        return set()
    openers: dict[int, Node] = {}
    for node in nodes:
        if not node.is_summary and _may_be_main(node) and main.first.goes_on_as(node):
            step = bisect_right(steps, node.line)
            openers.setdefault(step, node)
    return set(openers.values())


def _may_be_main(node: Node) -> bool:
    return not (node.labels.helper or node.labels.sub_agent or node.is_delegated)


def _was_abandoned_by(main: Chain, chain: Chain, openers: set[Node]) -> bool:
    """Whether a branch is a stretch of the main thread that the client later left behind."""
    first = chain.first
    if chain.role == "sub-agent" or first.labels.helper or first.is_delegated:
        return False
    if not openers.isdisjoint(chain.turns):
        return True
    if first.parent is None or first.parent not in main.turns:
        return False
    if first.summaries:
        return True
    failed = not any(turn.answer for turn in chain.turns)
    return failed and first.parent.goes_on_as(first)


def _hand_out(summaries: list[Node], chains: list[Chain], main: Chain) -> None:
    """Each summary call goes to the thread that used it, or whose history it was shown."""
    owners = {turn: chain for chain in chains for turn in chain.turns}
    owners |= {summary: owners[turn] for turn in owners for summary in turn.summaries}
    for summary in summaries:
        owner = owners.get(summary)
        origin = summary.parent or summary.nearest
        if owner is None and origin:
            owner = owners.get(origin)
        if owner is None or owner.role == "helper":
            owner = _owner_by_label(summary, chains, main)
        owners[summary] = owner
        owner.summaries.append(summary)


def _owner_by_label(summary: Node, chains: list[Chain], main: Chain) -> Chain:
    for chain in (main, *chains):
        is_a_conversation = chain.turns and chain.role != "helper"
        if is_a_conversation and chain.first.labels.thread == summary.labels.thread:
            return chain
    return main
