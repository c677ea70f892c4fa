"""Steps 4 and 5 of linking: from a tree of calls to runs of them, each with its role."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from litmus_conversation.linking.nodes import Node
from litmus_conversation.threads import ThreadRole


@dataclass(eq=False)
class Line:
    """The calls of one thread."""

    turns: list[Node]
    summaries: list[Node] = field(default_factory=list)
    role: ThreadRole = "other"

    @property
    def first(self) -> Node:
        return self.turns[0]


def read_lines(nodes: Sequence[Node], steps: Sequence[int]) -> list[Line]:
    lines = _split([node for node in nodes if not node.is_summary])
    for line in lines:
        line.role = _role(line)
    if not lines:
        lines = [Line([])]
    main = max(lines, key=_weight)
    main.role = "main"
    openers = _openers(nodes, steps, main)
    lines = [line for line in lines if line is main or not _join(line, main, openers)]
    _hand_out([node for node in nodes if node.is_summary], lines, main)
    return lines


def _split(turns: list[Node]) -> list[Line]:
    ends: dict[Node, int] = {}
    for node in reversed(turns):
        ends[node] = max([node.index, *(ends[later] for later in node.followers)])
    lines: list[Line] = []
    awaited: dict[Node, Line] = {}
    for node in turns:
        if (line := awaited.pop(node, None)) is None:
            lines.append(line := Line([]))
        line.turns.append(node)
        # One call under another set-up is a helper's. Several are an agent that took over.
        onward = [later for later in node.followers if node.goes_on_as(later) or later.followers]
        if onward and not node.labels.helper:
            awaited[max(onward, key=lambda later: (node.goes_on_as(later), ends[later]))] = line
    return lines


def _role(line: Line) -> ThreadRole:
    first = line.first
    several = any(turn.sent != first.sent for turn in line.turns)  # retries are one call
    if first.labels.helper:
        return "helper"
    if first.labels.sub_agent and (several or first.setup.tools):
        return "sub-agent"
    if first.is_delegated and (several or first.setup.tools):
        return "sub-agent"
    return "other" if several else "helper"


def _weight(line: Line) -> tuple[bool, bool, int, int]:
    if not line.turns:
        return False, False, 0, 0
    first = line.first
    is_own = not (first.labels.helper or first.labels.sub_agent or first.is_delegated)
    has_tools = any(turn.setup.tools for turn in line.turns)
    size = sum(len(message.content) for message in line.turns[-1].call.prompt.messages)
    return is_own, has_tools, len(line.turns), size


def _openers(nodes: Sequence[Node], steps: Sequence[int], main: Line) -> set[Node]:
    """The agent's first call in each step that litmus drove. It is a turn, whatever it holds."""
    openers: dict[int, Node] = {}
    for node in nodes if steps and main.turns else ():
        is_own = not (node.is_summary or node.labels.helper or node.labels.sub_agent)
        if is_own and not node.is_delegated and main.first.goes_on_as(node):
            openers.setdefault(bisect_right(steps, node.line), node)
    return set(openers.values())


def _join(line: Line, main: Line, openers: set[Node]) -> bool:
    """Take a branch into the main thread, if it is a stretch of that which was later abandoned."""
    first = line.first
    if line.role == "sub-agent" or first.labels.helper or first.is_delegated:
        return False
    is_its_own = not openers.isdisjoint(line.turns)
    if first.parent and first.parent in main.turns:
        failed = not any(turn.answer for turn in line.turns) and first.parent.goes_on_as(first)
        is_its_own = is_its_own or failed or bool(first.summaries)
    if is_its_own:
        main.turns = sorted(main.turns + line.turns, key=lambda turn: turn.index)
    return is_its_own


def _hand_out(summaries: list[Node], lines: list[Line], main: Line) -> None:
    """Each summary call goes to the thread that used it, or whose history it was shown."""
    owners = {turn: line for line in lines for turn in line.turns}
    owners |= {summary: owners[turn] for turn in owners for summary in turn.summaries}
    for summary in summaries:
        origin = summary.parent or summary.nearest
        owner = owners.get(summary) or (owners.get(origin) if origin else None)
        if owner is None or owner.role == "helper":
            kin = [line for line in lines if line.role != "helper" and line.turns]
            kin = [line for line in kin if line.first.labels.thread == summary.labels.thread]
            owner = main if main in kin or not kin else kin[0]
        owners[summary] = owner
        owner.summaries.append(summary)
