"""When two messages, or the set-ups of two calls, count as the same."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import msgspec

from litmus_conversation.dialects.neutral import Message, Prompt
from litmus_conversation.long_messages import fingerprint, is_blank
from litmus_format import jsonio

#: A message's number, and how many equal ones came before it. Sets of these compare histories.
Key = tuple[int, int]

_TAGGED = re.compile(r"\s*<([\w-]+)[^<>]*>.*</\1>\s*", re.DOTALL)
# A chat template may have written the opening tag itself.
_THINKING = re.compile(r".*?</think(?:ing)?>", re.DOTALL)
_REMINDER = re.compile(r"<system-reminder>.*?(?:</system-reminder>|\Z)", re.DOTALL)


class Numbering:
    """Gives messages that read the same one number, however a client spells them."""

    def __init__(self) -> None:
        #: The key that each message has where no equal one came before it.
        self._by_message: dict[Message, Key] = {}
        self._by_content: dict[object, int] = {}

    def _first_key(self, message: Message) -> Key:
        if (key := self._by_message.get(message)) is None:
            number = self._by_content.setdefault(_content(message), len(self._by_content))
            key = number, 0
            self._by_message[message] = key
        return key

    def keyed(self, messages: Iterable[Message]) -> dict[Key, Message]:
        known = self._by_message.get
        repeats: dict[Key, int] = {}
        keyed: dict[Key, Message] = {}
        for message in messages:
            key = known(message) or self._first_key(message)
            if key in keyed:
                repeats[key] = repeats.get(key, 0) + 1
                key = key[0], repeats[key]
            keyed[key] = message
        return keyed


def _content(message: Message) -> object:
    if message.call is None:
        return message.role, message.kind, message.opaque, fingerprint(message)
    arguments = message.call.arguments.encode(errors="replace")
    if (value := jsonio.value_of(arguments)) is not None:
        arguments = msgspec.json.encode(value, order="sorted")
    return message.call.name, arguments


def is_history(message: Message) -> bool:
    """Whether it is part of what was said and done, and not something that a client rewrites."""
    if message.role == "system" or message.kind == "thinking":
        return False
    if message.role == "assistant" and without_thinking(message.text) == "":
        return False
    if message.role == "user" and message.text.lstrip().startswith("<"):
        return not _TAGGED.fullmatch(message.text)
    return bool(message.opaque or message.label) or not is_blank(message)


def without_reminders(text: str) -> str:
    return _REMINDER.sub("", text).strip()


def without_thinking(reply: str) -> str | None:
    """What follows the thinking that some models open their text with. None if there is none."""
    thinking = _THINKING.match(reply) if "</think" in reply else None
    return reply[thinking.end() :].strip() if thinking else None


class AgentSetup(NamedTuple):
    """A call's system prompt and tools. They tell an agent from its helpers."""

    system: tuple[str, ...]
    tools: frozenset[str]

    @classmethod
    def of(cls, prompt: Prompt) -> "AgentSetup":
        system = tuple(message.text for message in prompt.messages if message.role == "system")
        return cls(system, frozenset(tool.name for tool in prompt.tools))

    @property
    def is_empty(self) -> bool:
        return not (self.system or self.tools)

    def goes_on_as(self, later: "AgentSetup") -> bool:
        """Whether `later` can be the same agent's. Clients change dates, modes and summaries."""
        if self == later or (self.tools and self.tools == later.tools):
            return True
        return _has_the_same_prompt(self, later)


@lru_cache(maxsize=4)  # linking asks about the same few set-ups again and again
def _has_the_same_prompt(earlier: AgentSetup, later: AgentSetup) -> bool:
    lines, later_lines = _lines(earlier.system), _lines(later.system)
    if earlier.tools == later.tools and lines[:1] == later_lines[:1]:
        return True
    # Otherwise, most of the system prompt must still be there.
    shared = Counter(lines) & Counter(later_lines)
    return 2 * sum(map(len, shared.elements())) > sum(map(len, lines))


def _lines(texts: tuple[str, ...]) -> list[str]:
    return [line for text in texts for line in text.splitlines() if line.strip()]
