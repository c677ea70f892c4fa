"""Steps 4 and 5 of linking: from a tree of calls to runs of them, each with its role."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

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
    chains = _split([node for node in nodes if not node.is_summary])
    for chain in chains:
        chain.role = _role(chain)
    if not chains:
        chains = [Chain([])]
    main = max(chains, key=_weight)
    main.role = "main"
    openers = _openers(nodes, steps, main)
    chains = [chain for chain in chains if chain is main or not _join(chain, main, openers)]
    _hand_out([node for node in nodes if node.is_summary], chains, main)
    return chains


def _split(turns: list[Node]) -> list[Chain]:
    ends: dict[Node, int] = {}
    for node in reversed(turns):
        ends[node] = max([node.index, *(ends[later] for later in node.followers)])
    chains: list[Chain] = []
    awaited: dict[Node, Chain] = {}
    for node in turns:
        if (chain := awaited.pop(node, None)) is None:
            chains.append(chain := Chain([]))
        chain.turns.append(node)
        # One call under another set-up is a helper's. Several are an agent that took over.
        onward = [later for later in node.followers if node.goes_on_as(later) or later.followers]
        if onward and not node.labels.helper:
            awaited[max(onward, key=lambda later: (node.goes_on_as(later), ends[later]))] = chain
    return chains


def _role(chain: Chain) -> ThreadRole:
    first = chain.first
    several = any(turn.sent != first.sent for turn in chain.turns)  # retries are one call
    if first.labels.helper:
        return "helper"
    if first.labels.sub_agent and (several or first.setup.tools):
        return "sub-agent"
    if first.is_delegated and (several or first.setup.tools):
        return "sub-agent"
    return "other" if several else "helper"


def _weight(chain: Chain) -> tuple[bool, bool, int, int]:
    if not chain.turns:
        return False, False, 0, 0
    first = chain.first
    is_own = not (first.labels.helper or first.labels.sub_agent or first.is_delegated)
    has_tools = any(turn.setup.tools for turn in chain.turns)
    size = sum(len(message.content) for message in chain.turns[-1].call.prompt.messages)
    return is_own, has_tools, len(chain.turns), size


def _openers(nodes: Sequence[Node], steps: Sequence[int], main: Chain) -> set[Node]:
    """The agent's first call in each step that litmus drove. It is a turn, whatever it holds."""
    openers: dict[int, Node] = {}
    for node in nodes if steps and main.turns else ():
        is_own = not (node.is_summary or node.labels.helper or node.labels.sub_agent)
        if is_own and not node.is_delegated and main.first.goes_on_as(node):
            openers.setdefault(bisect_right(steps, node.line), node)
    return set(openers.values())


def _join(chain: Chain, main: Chain, openers: set[Node]) -> bool:
    """Take a branch into the main thread, if it is a stretch of that which was later abandoned."""
    first = chain.first
    if chain.role == "sub-agent" or first.labels.helper or first.is_delegated:
        return False
    is_its_own = not openers.isdisjoint(chain.turns)
    if first.parent and first.parent in main.turns:
        failed = not any(turn.answer for turn in chain.turns) and first.parent.goes_on_as(first)
        is_its_own = is_its_own or failed or bool(first.summaries)
    if is_its_own:
        main.turns = sorted(main.turns + chain.turns, key=lambda turn: turn.index)
    return is_its_own


def _hand_out(summaries: list[Node], chains: list[Chain], main: Chain) -> None:
    """Each summary call goes to the thread that used it, or whose history it was shown."""
    owners = {turn: chain for chain in chains for turn in chain.turns}
    owners |= {summary: owners[turn] for turn in owners for summary in turn.summaries}
    for summary in summaries:
        origin = summary.parent or summary.nearest
        owner = owners.get(summary) or (owners.get(origin) if origin else None)
        if owner is None or owner.role == "helper":
            kin = [chain for chain in chains if chain.role != "helper" and chain.turns]
            kin = [chain for chain in kin if chain.first.labels.thread == summary.labels.thread]
            owner = main if main in kin or not kin else kin[0]
        owners[summary] = owner
        owner.summaries.append(summary)
