"""From the calls on a wire to a conversation."""

from collections import Counter
from collections.abc import Iterable, Sequence

from litmus_conversation.calls import ModelCall
from litmus_conversation.clients import KNOWN, traits_of
from litmus_conversation.compactions import read_thread
from litmus_conversation.identity import Numbering
from litmus_conversation.linking import link
from litmus_conversation.recorded import RecordedCall, read_calls
from litmus_conversation.threads import Conversation
from litmus_conversation.traits import Traits
from litmus_conversation.unrecorded import allow_for_the_user
from litmus_format import events, progress
from litmus_format.cassette import Cassette


def conversation_of(cassette: Cassette, calls: list[RecordedCall] | None = None) -> Conversation:
    """Give `calls` if they have been read already."""
    calls = read_calls(cassette) if calls is None else calls
    counted = progress.counted(calls, len(calls), "Reading the calls")
    decoded = (call.decoded() for call in counted if call.sent)
    if cassette.opening.slot.adapter:
        steps = [line for line, _ in cassette.find(events.Mark)]
        return read_conversation(decoded, [traits_of(cassette)], steps)
    return read_conversation(decoded)


def read_conversation(
    calls: Iterable[ModelCall], clients: Sequence[Traits] | None = None, steps: Sequence[int] = ()
) -> Conversation:
    """`clients` may have made the calls: by default, any that litmus knows.

    If litmus drove the client, `steps` are the lines at which it began a step. The calls are then
    known to be of one session.
    """
    if clients is None:
        clients = list(KNOWN.values())
    numbering = Numbering()
    chains = link(calls, clients, steps, numbering)
    unexplained = []
    for chain in chains:
        if chain.role == "helper" and not chain.first.labels.helper:
            unexplained += [turn.call for turn in chain.turns]
    threads = []
    numbers = Counter[str]()
    for chain in chains:
        numbers[chain.role] += 1
        name = "main" if chain.role == "main" else f"{chain.role} {numbers[chain.role]}"
        threads.append(read_thread(chain, name, unexplained, numbering))
        if not steps:
            allow_for_the_user(threads[-1])
    return Conversation(threads)
