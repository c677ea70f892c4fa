"""Messages whose text is too long to keep. It is read from the cassette whenever it is wanted."""

from collections import deque
from collections.abc import Callable
from functools import partial
from hashlib import sha256

from msgspec.structs import astuple, replace

from litmus_conversation.dialects.neutral import Message, Prompt

LONG_TEXT = 256 << 10
OPENING = 20_000
_TEXTS_KEPT = 2

_Read = Callable[[], Prompt | None]


def fingerprint(message: Message) -> bytes:
    """A hash of its text, less any white space at the ends."""
    if type(message) is LongMessage:
        return bytes(vars(message)["fingerprint"])
    return sha256(message.text.strip().encode(errors="surrogatepass")).digest()


def opening_of(message: Message) -> tuple[str, int]:
    """At least the first `OPENING` characters of its text, and the length of all of it."""
    if type(message) is LongMessage:
        return vars(message)["opening"], vars(message)["length"]
    return message.text, len(message.text)


def is_blank(message: Message) -> bool:
    if type(message) is LongMessage:
        return bool(vars(message)["is_blank"])
    content = message.content
    return not content or content.isspace()


class LongMessage(Message, frozen=True, dict=True):
    """Equal to the message that it stands for."""

    def __getattribute__(self, name: str) -> object:
        if name == "text":
            return vars(self)["load"]()
        return object.__getattribute__(self, name)

    def __hash__(self) -> int:
        return int(vars(self)["hash"])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Message) or hash(self) != hash(other):
            return False
        return self is other or _fields(self) == _fields(other)

    def __ne__(self, other: object) -> bool:
        return not self == other


class LongTexts:
    """The long texts of one cassette. Only the last few that were asked for are in memory."""

    def __init__(self) -> None:
        self._recent: deque[tuple[_Read, str]] = deque(maxlen=_TEXTS_KEPT)

    def unload(self, message: Message, read: _Read, index: int) -> Message:
        """`message` without its text, which is at `index` in the prompt that `read` gives."""
        self._recent.append((read, message.text))
        long_message = LongMessage(*astuple(replace(message, text="")))
        vars(long_message).update(
            load=partial(self._text, read, index),
            hash=hash(message),
            fingerprint=fingerprint(message),
            opening=message.text[:OPENING],
            length=len(message.text),
            is_blank=is_blank(message),
        )
        return long_message

    def _text(self, read: _Read, index: int) -> str:
        for source, text in list(self._recent):
            if source is read:
                return text
        prompt = read()
        assert prompt  # the same bytes were read before
        text = prompt.messages[index].text
        self._recent.append((read, text))
        return text


def _fields(message: Message) -> list[object]:
    return [getattr(message, name) for name in Message.__struct_fields__]
