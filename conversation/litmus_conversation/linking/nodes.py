"""A call, with what linking needs to know of it and what it has found."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial

from litmus_conversation.calls import ModelCall
from litmus_conversation.dialects.neutral import Message
from litmus_conversation.identity import AgentSetup, Key, Numbering, is_history
from litmus_conversation.labels import Labels, read_labels
from litmus_conversation.quoting import turns_up
from litmus_conversation.traits import Traits

_SETS_KEPT = 512


class _KeySets:
    """Keeps keys as tuples, and only the recently used ones as sets, which are far larger."""

    def __init__(self) -> None:
        tuples: list[tuple[Key, ...]] = []
        self._tuples = tuples
        self._set = lru_cache(_SETS_KEPT)(lambda number: frozenset(tuples[number]))

    def keep(self, keys: Iterable[Key]) -> Callable[[], frozenset[Key]]:
        self._tuples.append(tuple(keys))
        return partial(self._set, len(self._tuples) - 1)


@dataclass(eq=False)
class Node:
    index: int
    call: ModelCall
    labels: Labels
    setup: AgentSetup
    #: The history that it sent, and the last message of that.
    get_sent: Callable[[], frozenset[Key]]
    last: Key | None
    answer: frozenset[Key]
    #: All that a model said: in its history, and in its answer.
    get_said: Callable[[], frozenset[Key]]

    #: The call that it goes on from.
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    #: The earlier call with which it shares most of what a model said, if it does not extend it.
    nearest: "Node | None" = None
    is_summary: bool = False
    #: Whether its first message is what another call passed to a tool.
    is_delegated: bool = False
    #: The summary calls whose answers it holds, and those that these drew on.
    summaries: list["Node"] = field(default_factory=list)
    #: False if only its set-up ties it to its parent.
    certain: bool = True

    @property
    def sent(self) -> frozenset[Key]:
        return self.get_sent()

    @property
    def said(self) -> frozenset[Key]:
        return self.get_said()

    @property
    def line(self) -> int:
        return self.call.line

    @property
    def history(self) -> list[Message]:
        return [message for message in self.call.prompt.messages if is_history(message)]

    @property
    def instruction(self) -> str:
        """Its last message. A tool's result asks for nothing, whatever words it holds."""
        last = self.call.prompt.messages[-1:]
        return "".join(message.text for message in last if message.role != "tool")

    @property
    def ends_in_a_result(self) -> bool:
        return any(message.role == "tool" for message in self.call.prompt.messages[-1:])

    @property
    def followers(self) -> list["Node"]:
        """The children that may be the next turn of its thread."""
        return [child for child in self.children if not (child.is_summary or child.labels.helper)]

    @property
    def is_lone(self) -> bool:
        """It goes on from no call, and none goes on from it."""
        return self.parent is None and not self.followers

    def is_answered_in(self, later: "Node") -> bool:
        """Whether `later` sends this call's answer back as it is."""
        return bool(self.answer) and self.answer <= later.sent

    def has_its_words_in(self, keys: frozenset[Key]) -> bool:
        """Whether its answer is among `keys`, however often the same was said before it."""
        numbers = {number for number, _ in self.answer}
        return bool(numbers) and all((number, 0) in keys for number in numbers)

    def is_quoted_in(self, other: "Node") -> bool:
        """Whether `other` is a later call that holds this one's answer, wrapped or trimmed."""
        return other.index > self.index and turns_up(self.call.answer, other.call.prompt.messages)

    def goes_on_as(self, later: "Node") -> bool:
        return self.setup.goes_on_as(later.setup)

    def follow(self, parent: "Node") -> None:
        if self.parent:
            self.parent.children.remove(self)
        self.parent = parent
        parent.children.append(self)

    def ancestors(self) -> Iterator["Node"]:
        node = self.parent
        while node:
            yield node
            node = node.parent


def make_nodes(
    calls: Iterable[ModelCall], clients: Sequence[Traits], numbering: Numbering, one_session: bool
) -> list[Node]:
    key_sets, nodes = _KeySets(), []
    setups: dict[AgentSetup, AgentSetup] = {}
    in_history = cache(is_history)  # a message is judged once, however often it was sent
    for index, call in enumerate(calls):
        labels = read_labels(call, clients)
        if one_session and not labels.sub_agent:
            labels = labels._replace(thread=("",))  # a restart may give the session a new id
        sent = [*filter(in_history, (*call.prompt.discarded, *call.prompt.messages))]
        keyed = numbering.keyed([*sent, *filter(is_history, call.answer.messages())])
        keys = list(keyed)
        said = [key for key, message in keyed.items() if message.role == "assistant"]
        setup = AgentSetup.of(call.prompt)
        nodes.append(
            Node(
                index,
                call,
                labels,
                setups.setdefault(setup, setup),
                get_sent=key_sets.keep(keys[: len(sent)]),
                last=keys[len(sent) - 1] if sent else None,
                answer=frozenset(keys[len(sent) :]),
                get_said=key_sets.keep(said),
            )
        )
    return nodes
