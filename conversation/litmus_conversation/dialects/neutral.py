"""What every model API comes down to. Nothing outside this package knows a provider's shapes."""

import os
from collections.abc import Sequence
from typing import Any, Literal, Protocol

import msgspec

from litmus_format.limits import Limits

Role = Literal["system", "user", "assistant", "tool"]
#: `length`: stopped at the output limit. `cut`: the stream ended before the API's closing event.
Finish = Literal["stop", "length", "cut", "error"]

NO_SCHEMA = msgspec.Raw(b"{}")


class ToolCall(msgspec.Struct, frozen=True):
    """`arguments` is the text that the model wrote: JSON, for most tools."""

    name: str
    arguments: str
    id: str = ""


class Message(msgspec.Struct, frozen=True):
    """One block of the conversation: a text, a tool call, or an encrypted compaction item."""

    role: Role
    text: str = ""
    call: ToolCall | None = None
    opaque: str | None = None

    @property
    def content(self) -> str:
        """All that the model can read in it."""
        return self.call.arguments if self.call else self.text


class Tool(msgspec.Struct, frozen=True):
    name: str
    schema: msgspec.Raw = NO_SCHEMA


class Usage(msgspec.Struct, frozen=True):
    """Token counts as the provider reported them. Cached input is included."""

    input: int
    output: int


class Prompt(msgspec.Struct, frozen=True):
    model: str
    messages: tuple[Message, ...]
    tools: tuple[Tool, ...] = ()
    stream: bool = False
    #: The id of an answer whose conversation, kept by the server, comes before `messages`.
    previous: str | None = None
    #: False when the call only warms a connection.
    generate: bool = True
    #: The API itself is asked to compact the conversation.
    compact: bool = False

    def holds(self, value: str) -> bool:
        return any(value in message.content for message in reversed(self.messages))


class Answer(msgspec.Struct, frozen=True):
    """`text` is what a user would see: deltas are joined, and thinking is left out."""

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    finish: Finish = "stop"
    usage: Usage | None = None
    id: str = ""
    opaque: str | None = None
    error: str | None = None

    def with_new_id(self) -> "Answer":
        return msgspec.structs.replace(self, id=os.urandom(8).hex())

    def messages(self) -> tuple[Message, ...]:
        """The answer as it stands in the next request."""
        said = [Message("assistant", self.text)] if self.text else []
        said += [Message("assistant", call=call) for call in self.calls]
        if self.opaque is not None:
            said.append(Message("assistant", opaque=self.opaque))
        return tuple(said)


Payload = dict[str, Any]


class Dialect(Protocol):
    """One model API. Each module beside this one implements it."""

    #: Whether a server-sent event repeats its payload's `type` as its name.
    NAMED_EVENTS: bool
    #: What follows the last event of a finished stream.
    STREAM_END: bytes

    def serves(self, path: str) -> bool:
        """Whether a request to this URL path asks for a model's answer."""

    def read_prompt(self, body: bytes, path: str, limits: Limits) -> Prompt | None:
        """The request, or None if it does not have this API's shape."""

    def read_answer(self, payloads: Sequence[bytes], limits: Limits) -> Answer:
        """The answer in a stream's JSON payloads, or in the one payload of a plain response."""

    def write_answer(self, answer: Answer, model: str) -> Payload:
        """A plain response."""

    def stream_answer(self, answer: Answer, model: str) -> list[Payload]:
        """A stream's payloads, without the closing ones if the answer is cut."""

    def write_error(self, status: int, message: str) -> Payload: ...


def texts_in(content: object) -> list[str]:
    """The visible texts of a `content` member, which may be a string, a list of blocks, or null."""
    texts = []
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, dict) and block.get("type") not in ("thinking", "reasoning"):
            block = block.get("text", block.get("refusal"))
        if isinstance(block, str) and block:
            texts.append(block)
    return texts


def role_of(name: str | None) -> Role:
    return _ROLES.get(name or "", "user")


_ROLES: dict[str, Role] = {
    "assistant": "assistant",
    "model": "assistant",
    "developer": "system",
    "system": "system",
    "function": "tool",
    "tool": "tool",
}


def error_text(error: object) -> str:
    message = error.get("message") if isinstance(error, dict) else error
    return message if isinstance(message, str) else msgspec.json.encode(error).decode()


def fragments(text: str) -> list[str]:
    """`text` in pieces short enough that values are split across deltas, as a model's are."""
    return [text[start : start + 24] for start in range(0, len(text), 24)]
