"""A cassette's model calls, whichever API and transport carried them."""

from bisect import bisect
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from litmus_conversation.calls import ModelCall
from litmus_conversation.dialects import framing, path_of, reader_for
from litmus_conversation.dialects.neutral import Answer, Prompt, Reader
from litmus_conversation.history import ServerHistory, depends_on_earlier_calls
from litmus_conversation.prompts import Prompts
from litmus_conversation.response_store import ResponseStore
from litmus_format.cassette import Cassette, Chunk, Exchange
from litmus_format.events import Part

_UNREADABLE = Prompt("", ())


class RecordedCall:
    """One prompt and its answer: an HTTP exchange, or one round on a WebSocket.

    Both are decoded when first asked for.
    """

    def __init__(
        self,
        exchange: Exchange,
        dialect: Reader,
        store: ResponseStore,
        prompts: Prompts,
        frames: list[Chunk] | None = None,
    ) -> None:
        self.exchange = exchange
        self.dialect = dialect
        #: The line of the cassette where the prompt was sent.
        self.line = frames[0].line if frames else exchange.line
        self._limits = store.limits
        self._store = store
        self._prompts = prompts
        #: The prompt, once this call has been added to the server's history.
        self._given: Prompt | None = None
        #: The call before this one. No link points forwards, so calls make no cycle.
        self.before: RecordedCall | None = None
        self.gaps = 0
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
        if self._fetched:
            return self.exchange.response_parts + self._fetched[0].response_parts
        if not self._frames:
            return self.exchange.response_parts
        return tuple(dict.fromkeys(part for frame in self._frames[1:] for part in frame.parts))

    def decoded(self) -> ModelCall:
        exchange = self.exchange
        refusal = exchange.error if exchange.outcome == "refused" else None
        headers = exchange.request_headers
        return ModelCall(
            self.line,
            self.prompt,
            self.answer,
            headers,
            exchange.fault,
            refusal,
            aborted=exchange.outcome == "aborted" and (exchange.status or 0) < 400,
            gaps=self.gaps,
        )

    @cached_property
    def sent(self) -> Prompt | None:
        """The prompt as it was sent, or None if it does not have the API's shape."""
        return self._prompts.read(self.dialect, path_of(self.exchange.url), self.request_parts)

    @cached_property
    def prompt(self) -> Prompt:
        """What the model was given: with the history that the server keeps, less what it drops."""
        sent = self.sent or _UNREADABLE
        if not depends_on_earlier_calls(sent):
            return ServerHistory().add_call(sent, self.answer)
        # The history takes calls in their order. A loop, since a long session would recurse deep.
        waiting = []
        call = self.before
        while call and call._given is None:
            waiting.append(call)
            call = call.before
        for call in reversed(waiting):
            call._add_to_history()
        return self._given or self._add_to_history()

    def _add_to_history(self) -> Prompt:
        self._store.catch_up(self.line)
        self._given = self._store.history.add_call(self.sent or _UNREADABLE, self.answer)
        return self._given

    @cached_property
    def answer(self) -> Answer:
        """For a response that was left to run in the background, what was fetched later."""
        return self._fetched[1] if self._fetched else self._first_answer

    @property
    def _fetched(self) -> tuple[Exchange, Answer] | None:
        if self._store.fetches and self._first_answer.finish in ("pending", "cut"):
            return self._store.fetched(self._first_answer.id)
        return None

    @cached_property
    def _first_answer(self) -> Answer:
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


def read_calls(cassette: Cassette) -> list[RecordedCall]:
    """The model calls, in the order they were made."""
    store = ResponseStore(cassette.limits)
    prompts = Prompts(cassette.parts, cassette.limits)
    calls = []
    for exchange in cassette.exchanges:
        reader = reader_for(exchange.url)
        if reader is None:
            store.note(exchange)
        elif exchange.is_websocket:
            for frames in rounds(exchange):
                calls.append(RecordedCall(exchange, reader, store, prompts, frames))
        elif exchange.method == "POST":
            calls.append(RecordedCall(exchange, reader, store, prompts))
    calls.sort(key=lambda call: call.line)
    for before, call in pairwise(calls):
        call.before = before
    for call in calls if cassette.gaps else ():
        call.gaps = bisect(cassette.gaps, call.line)
    return calls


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
