"""A cassette's model calls, whichever API and transport carried them."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import msgspec

from litmus_conversation.calls import ModelCall
from litmus_conversation.dialects import dialect_for, framing, path_of
from litmus_conversation.dialects.neutral import Answer, Dialect, Message, Prompt
from litmus_format.cassette import Cassette, Chunk, Exchange
from litmus_format.events import Part
from litmus_format.limits import Limits


class RecordedCall:
    """One prompt and its answer: an HTTP exchange, or one round on a WebSocket.

    Both are decoded when first asked for.
    """

    def __init__(
        self,
        exchange: Exchange,
        dialect: Dialect,
        limits: Limits,
        frames: list[Chunk] | None = None,
    ) -> None:
        self.exchange = exchange
        self.dialect = dialect
        #: The line of the cassette where the prompt was sent.
        self.line = frames[0].line if frames else exchange.line
        self._limits = limits
        #: The turn before this one. No link points forwards, so turns make no cycle.
        self.before: RecordedCall | None = None
        self._frames = frames

    @property
    def request_body(self) -> bytes:
        return self._frames[0].data if self._frames else self.exchange.request_body

    @property
    def response_body(self) -> bytes:
        """For a round on a WebSocket, the server's messages, one to a line."""
        if not self._frames:
            return self.exchange.response_body
        return b"\n".join(frame.data for frame in self._frames[1:])

    @property
    def request_parts(self) -> tuple[Part, ...]:
        return self._frames[0].parts if self._frames else self.exchange.request.body

    @property
    def answer_parts(self) -> tuple[Part, ...]:
        if not self._frames:
            return self.exchange.response_parts
        return tuple(dict.fromkeys(part for frame in self._frames[1:] for part in frame.parts))

    def decoded(self) -> ModelCall:
        exchange = self.exchange
        refusal = exchange.error if exchange.outcome == "refused" else None
        headers = exchange.request_headers
        return ModelCall(self.line, self.prompt, self.answer, headers, exchange.fault, refusal)

    @cached_property
    def sent(self) -> Prompt | None:
        """The prompt as it was sent, or None if it does not have the API's shape."""
        return self.dialect.read_prompt(self.request_body, path_of(self.exchange.url), self._limits)

    @cached_property
    def prompt(self) -> Prompt:
        """The whole prompt, with any history that it names by `previous_response_id`."""
        links = [self.sent or Prompt("", ())]
        turn: RecordedCall | None = self
        while turn and (turn := turn._named()):
            links.append(with_answer(turn.sent or Prompt("", ()), turn.answer))
        return chain_prompts(links[::-1])

    def _named(self) -> "RecordedCall | None":
        """The earlier turn that this prompt continues."""
        wanted = self.sent and self.sent.previous
        turn = self.before if wanted else None
        while turn and turn.answer.id != wanted:
            turn = turn.before
        return turn

    @cached_property
    def answer(self) -> Answer:
        exchange = self.exchange
        if self._frames:
            payloads = [frame.data for frame in self._frames[1:]]
        else:
            payloads = framing.payloads(exchange.response_body, self._limits)
        answer = self.dialect.read_answer(payloads, self._limits)
        if exchange.status is None:
            late = " before the client's timeout" if exchange.outcome == "aborted" else ""
            return Answer(finish="error", error=exchange.error or f"no response{late}")
        if exchange.status >= 300:
            said = answer.error or exchange.response_body[:300].decode(errors="replace")
            return Answer(finish="error", error=f"HTTP {exchange.status}: {said}".rstrip(": "))
        return answer


def with_answer(prompt: Prompt, answer: Answer) -> Prompt:
    return msgspec.structs.replace(prompt, messages=prompt.messages + answer.messages())


def chain_prompts(links: list[Prompt]) -> Prompt:
    """The last of `links`, continuing the conversation of the others, oldest first."""
    if len(links) == 1:
        return links[0]
    # Every link repeats the instructions. They stand once in the conversation.
    instructions: set[Message] = set()
    messages: list[Message] = []
    for link in links:
        messages += [message for message in link.messages if message not in instructions]
        instructions.update(m for m in link.messages[:1] if m.role == "system")
    tools = next((link.tools for link in reversed(links) if link.tools), ())
    return msgspec.structs.replace(links[-1], messages=tuple(messages), tools=tools)


def read_calls(cassette: Cassette) -> list[RecordedCall]:
    """The model calls, in the order they were made."""
    turns = []
    for exchange in cassette.exchanges:
        if (dialect := dialect_for(exchange.url)) is None:
            continue
        if exchange.is_websocket:
            turns += [
                RecordedCall(exchange, dialect, cassette.limits, frames)
                for frames in rounds(exchange)
            ]
        elif exchange.method == "POST":
            turns.append(RecordedCall(exchange, dialect, cassette.limits))
    turns.sort(key=lambda turn: turn.line)
    for before, turn in pairwise(turns):
        turn.before = before
    return turns


def rounds(exchange: Exchange) -> Iterator[list[Chunk]]:
    """Each message from a WebSocket's client, followed by the server's messages after it."""
    frames: list[Chunk] = []
    for frame in exchange.chunks():
        if frame.sender == "client":
            if frames:
                yield frames
            frames = [frame]
        elif frames:
            frames.append(frame)
    if frames:
        yield frames
