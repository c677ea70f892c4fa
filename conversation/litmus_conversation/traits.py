"""What the proxy, stand-in, redactor and verifier must know of a client, as data.

Traits are recorded in each cassette, so that a third party's client verifies anywhere.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from litmus_conversation.dialects.neutral import Prompt

Scalar = str | int | bool

_WORD = re.compile(rb"[A-Za-z]+")


class Selector(msgspec.Struct, frozen=True, omit_defaults=True):
    """Picks the client's messages that have each value of `where` at its dotted path.

    `take` is the path of the value that is wanted from them. In a path, `*` is any array element.
    """

    where: dict[str, Scalar] = {}
    take: str = ""

    def sift(self, messages: Iterable[bytes]) -> list[bytes]:
        """The raw messages that are worth decoding: those that spell each wanted name and word."""
        words = [path.rpartition(".")[2] for path in (*self.where, self.take)]
        words += [wanted for wanted in self.where.values() if isinstance(wanted, str)]
        kept = list(messages)
        for word in _WORD.findall(" ".join(words).encode()):
            kept = [message for message in kept if word in message]
        return kept

    def values(self, messages: Iterable[Any]) -> list[Any]:
        tests = [(path.split("."), wanted) for path, wanted in self.where.items()]
        take = self.take.split(".") if self.take else []
        return [
            value
            for message in messages
            if all(wanted in values_at(message, path) for path, wanted in tests)
            for value in values_at(message, take)
        ]


def values_at(value: Any, path: list[str]) -> Iterator[Any]:
    for depth, step in enumerate(path):
        if step == "*" and isinstance(value, list):
            for element in value:
                yield from values_at(element, path[depth + 1 :])
            return
        if not isinstance(value, dict) or step not in value:
            return
        value = value[step]
    yield value


class Traits(msgspec.Struct, frozen=True, omit_defaults=True):
    #: Any of these, in the system prompt or the last message, marks a call for a summary.
    summary_markers: tuple[str, ...] = ()
    #: The same, for calls that are no part of the conversation, such as asking for a title.
    side_markers: tuple[str, ...] = ()
    #: The message by which the client says that it compacted. None if it never says so.
    compacted: Selector | None = None
    #: The messages by which it says that a compaction or a turn failed.
    failed: tuple[Selector, ...] = ()
    #: The text of the model's answer, as the client reports it. Pieces are joined.
    answer: Selector | None = None
    #: The id of the session that a message is about.
    session: Selector | None = None
    #: Dotted paths in a request's JSON whose values differ between identical runs.
    volatile_fields: tuple[str, ...] = ()
    #: Regular expressions for text in a request that differs between identical runs.
    volatile_text: tuple[str, ...] = ()
    #: Names of JSON members and headers that identify the user or the machine.
    private_fields: tuple[str, ...] = ()
    #: The rest read a request's labels: `headers`, in lower case, and its body's metadata.
    #: Dotted paths of the ids that together name a request's thread.
    thread_ids: tuple[str, ...] = ()
    #: The labels of a sub-agent's request, and of a call for a summary.
    sub_agent_labels: tuple[Selector, ...] = ()
    summary_labels: tuple[Selector, ...] = ()
    #: The dotted path at which a call for a summary says what set it off.
    trigger: str = ""

    def is_summary(self, prompt: Prompt) -> bool:
        return prompt.compact or _marked(prompt, self.summary_markers)

    def is_side_call(self, prompt: Prompt) -> bool:
        return not prompt.generate or _marked(prompt, self.side_markers)


def _marked(prompt: Prompt, markers: tuple[str, ...]) -> bool:
    if not markers:
        return False
    texts = [message.text for message in prompt.messages if message.role == "system"]
    last = next((m for m in reversed(prompt.messages) if m.role != "system"), None)
    if last and last.role != "tool":  # a file that the agent reads can hold any words
        texts.append(last.text)
    return any(marker in text for marker in markers for text in texts)
