"""What a model was given, where the server keeps, compacts or clears the history for the client."""

from collections.abc import Sequence
from operator import attrgetter

from msgspec.structs import replace

from litmus_conversation.clearing import clear
from litmus_conversation.dialects.neutral import FOR_ONE_TURN, Answer, Message, Prompt


class ServerHistory:
    """What the server knows, as far as the recording shows. Calls are added in their order."""

    def __init__(self) -> None:
        #: By an answer's id, its prompt and what the answer added to that.
        self._answers: dict[str, tuple[Prompt, tuple[Message, ...]]] = {}
        #: The same for the last call of each conversation, with any items added since.
        self._conversations: dict[str, tuple[Prompt, tuple[Message, ...]]] = {}
        self._items: dict[str, tuple[Message, ...]] = {}
        #: By encrypted item, whether it came in an ordinary answer.
        self._in_line: dict[str, bool] = {}

    def start_conversation(self, identity: str) -> None:
        self._conversations[identity] = Prompt("", ()), ()

    def add_items(self, identity: str, messages: Sequence[Message]) -> None:
        prompt, added = self._conversations.get(identity) or _unseen("conversation", identity)
        self._conversations[identity] = prompt, (*added, *messages)

    def add_call(self, sent: Prompt, answer: Answer) -> Prompt:
        """Returns what the model was given."""
        prompt = self._given(sent)
        added = answer.blocks or answer.messages()
        if answer.finish == "pending":
            added += (Message("assistant", kind="unseen", label="background", refers_to=answer.id),)
        if answer.id:
            self._answers[answer.id] = prompt, added
        if sent.conversation and answer.finish != "error":
            self._conversations[sent.conversation] = prompt, added
        if answer.opaque:
            self._in_line[answer.opaque] = not sent.compact
        self._items.update(answer.items)
        return clear(prompt, answer.cleared)

    def _given(self, sent: Prompt) -> Prompt:
        earlier, added = self._continued(sent)
        instructions = sent.messages[: sent.instructions]
        if sent.inherits_instructions and not instructions:
            instructions = earlier.messages[: earlier.instructions]
        kept = earlier.messages[earlier.instructions :]
        new = self._resolve(added + sent.messages[sent.instructions :])
        discarded: tuple[Message, ...] = ()
        if (start := self._last_compaction(new, sent)) is not None:
            before, new = kept + new[:start], new[start:]
            kept = tuple(message for message in before if message.role == "system")
            discarded = tuple(message for message in before if message.role != "system")
        shown, expired = _without_expired(kept + new)
        return replace(
            sent,
            messages=instructions + shown,
            instructions=len(instructions),
            discarded=discarded + expired,
            tools=sent.tools or earlier.tools,
        )

    def _continued(self, sent: Prompt) -> tuple[Prompt, tuple[Message, ...]]:
        if identity := sent.previous:
            return self._answers.get(identity) or _unseen("previous_response_id", identity)
        if identity := sent.conversation:
            return self._conversations.get(identity) or _unseen("conversation", identity)
        return Prompt("", ()), ()

    def _resolve(self, messages: tuple[Message, ...]) -> tuple[Message, ...]:
        if not self._items:
            return messages
        resolved: list[Message] = []
        for message in messages:
            if message.refers_to and message.refers_to in self._items:
                resolved += self._items[message.refers_to]
            else:
                resolved.append(message)
        return tuple(resolved)

    def _last_compaction(self, messages: tuple[Message, ...], sent: Prompt) -> int | None:
        """Where the model starts to read.

        An encrypted item hides what precedes it only if the server compacted of its own accord.
        """
        for index in reversed(range(len(messages))):
            message = messages[index]
            if message.kind == "summary":
                return index
            if message.opaque and self._in_line.get(message.opaque, sent.compacts_in_line):
                return index
        return None


def _without_expired(
    messages: tuple[Message, ...],
) -> tuple[tuple[Message, ...], tuple[Message, ...]]:
    """Those that the model is shown, and those that were for an earlier turn only."""
    if FOR_ONE_TURN not in map(attrgetter("label"), messages):
        return messages, ()
    users = (at for at, message in enumerate(messages) if message.role in ("user", "tool"))
    last = max(users, default=0)
    expired = tuple(message for message in messages[:last] if message.label == FOR_ONE_TURN)
    shown = tuple(message for message in messages[:last] if message.label != FOR_ONE_TURN)
    return shown + messages[last:], expired


def depends_on_earlier_calls(sent: Prompt) -> bool:
    if sent.previous or sent.conversation:
        return True
    return any(message.opaque or message.refers_to for message in sent.messages)


def _unseen(label: str, identity: str) -> tuple[Prompt, tuple[Message, ...]]:
    return Prompt("", ()), (Message("user", kind="unseen", label=label, refers_to=identity),)
