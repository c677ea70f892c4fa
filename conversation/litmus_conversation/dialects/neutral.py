"""What every model API comes down to. Nothing outside this package knows a provider's shapes."""

import os
from collections.abc import Sequence
from typing import Any, Literal, Protocol

import msgspec

from litmus_format.limits import Limits

Role = Literal["system", "user", "assistant", "tool"]
#: `stop`: a clean end. `length`: at the output limit or the end of the context window. `cut`: the
#: stream ended before the API's closing event. `pending`: the answer is fetched later. `other`: a
#: refusal, a filter, a pause, or a reason that litmus does not know.
Finish = Literal["stop", "length", "cut", "error", "pending", "other"]
#: `summary`: the server's own, in place of all before it. `media`: an image, a sound or a file.
#: `unknown`: content of a type that litmus does not know. `unseen`: stands for history that the
#: server keeps and the recording lacks.
Kind = Literal["text", "thinking", "summary", "media", "unknown", "unseen"]

#: The label of a system message that the model is shown only until the user's next message.
FOR_ONE_TURN = "for one turn"
NO_SCHEMA = msgspec.Raw(b"{}")


class ToolCall(msgspec.Struct, frozen=True):
    """`arguments` is the text that the model wrote: JSON, for most tools."""

    name: str
    arguments: str
    id: str = ""
    #: The group that the tool is in, for an API that wants it named in a call that litmus writes.
    namespace: str = ""


class Message(msgspec.Struct, frozen=True, cache_hash=True):
    """One block of the conversation: a text, a tool's call or result, or an encrypted item."""

    role: Role
    text: str = ""
    call: ToolCall | None = None
    #: An encrypted compaction item.
    opaque: str | None = None
    kind: Kind = "text"
    #: The API's own name for content that is not plain text.
    label: str = ""
    #: For a tool's result, the id of its call.
    result_of: str = ""
    #: For `unseen`, the id of what the server keeps.
    refers_to: str = ""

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


class Clearing(msgspec.Struct, frozen=True):
    """How a request wants old tool uses cleared, should the server clear any."""

    excluded_tools: tuple[str, ...] = ()
    #: Whether a call's arguments go with its result: for all tools, or for those named.
    arguments: bool | tuple[str, ...] = False


class Cleared(msgspec.Struct, frozen=True):
    """How much the server says that it cleared from a prompt, oldest first."""

    tool_uses: int = 0
    thinking_turns: int = 0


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
    #: The id of a conversation that the server keeps, and adds `messages` to.
    conversation: str | None = None
    #: Sent, but not given to the model: the server had compacted or cleared it.
    discarded: tuple[Message, ...] = ()
    #: What the client says of the call, in the body. The model does not read it.
    metadata: dict[str, Any] = {}
    #: How many of the first messages are instructions, which the next call's take the place of.
    instructions: int = 0
    #: If it has none, those of the call that it continues still apply.
    inherits_instructions: bool = False
    #: The server may drop the oldest messages to make room, and does not say if it did.
    may_truncate: bool = False
    #: The server may compact of its own accord, in the course of an ordinary answer.
    compacts_in_line: bool = False
    clearing: Clearing = Clearing()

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
    #: The API's own word for why it stopped.
    stop_reason: str | None = None
    #: What the server wrote in place of the prompt's history, before it answered.
    summary: str | None = None
    #: The rest of the answer: thinking, results of the server's own tools, media, the unknown.
    extras: tuple[Message, ...] = ()
    #: All of an answer that was read, in the wire's order.
    blocks: tuple[Message, ...] = ()
    #: The same blocks, under the ids by which a later request may refer to them.
    items: tuple[tuple[str, tuple[Message, ...]], ...] = ()
    cleared: Cleared = Cleared()
    #: Where `usage` sums several steps, such as an advisor's: that of the model's own last one.
    last_step: Usage | None = None

    @property
    def size(self) -> Usage | None:
        """Of the context."""
        return self.last_step or self.usage

    @property
    def thinking(self) -> str:
        return "".join(extra.text for extra in self.extras if extra.kind == "thinking")

    def with_new_id(self) -> "Answer":
        return msgspec.structs.replace(self, id=os.urandom(8).hex())

    def messages(self) -> tuple[Message, ...]:
        """The answer as it stands in the next request, without its thinking."""
        if self.blocks:
            return tuple(block for block in self.blocks if block.kind != "thinking")
        said = []
        if self.summary is not None:
            said.append(Message("assistant", self.summary, kind="summary"))
        if self.text:
            said.append(Message("assistant", self.text))
        said += [Message("assistant", call=call) for call in self.calls]
        said += [extra for extra in self.extras if extra.kind != "thinking"]
        if self.opaque is not None:
            said.append(Message("assistant", opaque=self.opaque))
        return tuple(said)


Payload = dict[str, Any]


class Reader(Protocol):
    """A model API that litmus reads. A module beside this one implements it."""

    #: The top-level member of a request that holds the history, if there is one. Each of its
    #: elements is read by itself, and their messages come after all others.
    HISTORY: str

    def read_prompt(self, body: bytes, path: str, limits: Limits) -> Prompt | None:
        """The request, or None if it does not have this API's shape."""

    def read_answer(self, payloads: Sequence[bytes], limits: Limits) -> Answer:
        """The answer in a stream's JSON payloads, or in the one payload of a plain response."""


class Dialect(Reader, Protocol):
    """A model API that litmus also speaks, in a model's place."""

    #: Whether a server-sent event repeats its payload's `type` as its name.
    NAMED_EVENTS: bool
    #: What follows the last event of a finished stream.
    STREAM_END: bytes

    def write_answer(self, answer: Answer, model: str) -> Payload:
        """A plain response."""

    def stream_answer(self, answer: Answer, model: str) -> list[Payload]:
        """A stream's payloads, without the closing ones if the answer is cut."""

    def write_error(self, status: int, message: str) -> Payload: ...

    def write_overflow(self, tokens: int, most: int, stream: bool) -> tuple[int, Payload]:
        """How the provider says that a prompt is too long. With 200, it is a stream's one event."""


def answer_of(
    blocks: Sequence[Message], finish: Finish, reason: str, usage: Usage | None, error: str | None
) -> Answer:
    """The answer that is made of `blocks`. An error outweighs any other finish."""
    texts, calls, extras = [], [], []
    summary = opaque = None
    for block in blocks:
        if block.call:
            calls.append(block.call)
        elif block.opaque is not None:
            opaque = block.opaque
        elif block.kind == "summary":
            summary = block.text
        elif block.kind == "text" and block.role == "assistant":
            texts.append(block.text)
        else:
            extras.append(block)
    return Answer(
        "".join(texts),
        tuple(calls),
        "error" if error else finish,
        usage,
        opaque=opaque,
        error=error,
        stop_reason=reason or None,
        summary=summary,
        extras=tuple(extras),
        blocks=tuple(blocks),
    )


def finish_of(reason: str, known: dict[str, Finish], closed: bool) -> Finish:
    """Some servers close an answer properly and give no reason. An unknown one is never clean."""
    if not closed:
        return "cut"
    return known.get(reason, "other") if reason else "stop"


def role_of(name: object) -> Role:
    return _ROLES.get(name, "user") if isinstance(name, str) else "user"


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
    """`text` in fragments so short that values are split across deltas, as a model's are."""
    return [text[start : start + 24] for start in range(0, len(text), 24)]
