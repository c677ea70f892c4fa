"""One listener's recording: what is stored, refused and spoiled. It knows nothing of mitmproxy."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from litmus_conversation.dialects import (
    dialect_for,
    framing,
    path_of,
    reader_for,
    with_input_tokens,
)
from litmus_conversation.dialects.neutral import Dialect
from litmus_format.codings import BodyDecoder
from litmus_format.errors import LitmusError
from litmus_format.events import Outcome, Sender
from litmus_format.recorder import OpenExchange, Recorder
from litmus_format.wire import Headers, header
from litmus_proxy.budget import Budget
from litmus_proxy.director import Director, Intervention
from litmus_proxy.replies import HttpReply, error_reply

if TYPE_CHECKING:
    from litmus_proxy.replay.reusing import Reused, Reuser


class Tap:
    """Records into one cassette. A `director` may answer a call itself, or change an answer.

    With `gaps`, a call that cannot be stored is forwarded all the same. One that a `reuser` has
    an answer for is not forwarded.
    """

    def __init__(
        self,
        recorder: Recorder,
        *,
        budget: Budget | None = None,
        director: Director | None = None,
        gaps: bool = False,
        reuser: "Reuser | None" = None,
    ) -> None:
        self.recorder = recorder
        self.budget = budget or Budget()
        self.director = director
        self.reuser = reuser
        self.gaps = gaps
        #: Why calls failed or were refused, and how often.
        self.failures: Counter[str] = Counter()
        #: Why calls were forwarded and not stored, and how often.
        self.missed: Counter[str] = Counter()
        #: How many calls were stored and forwarded: those that litmus can read, and the rest.
        self.model_calls = 0
        self.other_calls = 0
        self.in_flight: set[ForwardedCall] = set()

    def begin(
        self, method: str, url: str, headers: Headers, body: bytes, refusal: str | None = None
    ) -> "ForwardedCall | HttpReply":
        """Store a request. Returns the call to forward, or the reply to give in its place."""
        dialect = dialect_for(url)
        forwarded = ForwardedCall(self, url, headers, dialect)
        body, reused = forwarded.store_request(method, body)
        if reused and not refusal:
            return forwarded.answer_again(reused)
        upgrade = bool(header(headers, "upgrade"))
        intervention = self.observe(dialect, url, headers, body) if method == "POST" else None
        if refusal := refusal or self.refusal:
            self.failures[refusal] += 1
            return forwarded.answer(error_reply(dialect, 403, f"litmus: {refusal}"), refusal)
        if upgrade and self.director and self.director.needs_http:
            return forwarded.answer(
                error_reply(dialect, 426, "litmus: a fault is declared; use HTTP")
            )
        if intervention and intervention.reply:
            return forwarded.answer(intervention.reply, fault=intervention.fault)
        if not upgrade:  # a WebSocket's messages are counted one by one
            forwarded.count(is_model_call=method == "POST" and reader_for(url) is not None)
        forwarded.pressure = intervention.fault if intervention else None
        self.in_flight.add(forwarded)
        return forwarded

    def miss(self, error: LitmusError) -> None:
        """Leave a gap for a call that cannot be stored, or raise its error."""
        if not self.gaps:
            raise error
        self.missed[str(error)] += 1
        self.recorder.miss()

    @property
    def refusal(self) -> str | None:
        """Why no further call may be made, if that is so."""
        return self.budget.exhausted or (self.director.refusal if self.director else None)

    def observe(
        self, dialect: Dialect | None, url: str, headers: Headers, body: bytes
    ) -> Intervention | None:
        if not (self.director and dialect):
            return None
        prompt = dialect.read_prompt(body, path_of(url), self.recorder.limits)
        return self.director.observe(dialect, prompt, headers, len(body)) if prompt else None


@dataclass(eq=False)
class ForwardedCall:
    """An exchange on its way to the upstream and back."""

    tap: Tap
    url: str
    headers: Headers
    dialect: Dialect | None
    #: The fault, if any, under which the token count in its answer may be inflated.
    pressure: str | None = None
    answered: bool = False
    #: None once a part of the current call could not be stored.
    _stored: OpenExchange | None = None
    #: The size of the current request, in bytes.
    _sent: int = 0
    _decoder: BodyDecoder | None = None
    #: The response's headers, if it opened a WebSocket.
    _handshake: Headers | None = None
    #: The current answer. It is kept only while tokens are being counted.
    _received: list[bytes] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        return self in self.tap.in_flight

    def store_request(self, method: str, body: bytes) -> "tuple[bytes, Reused | None]":
        """Returns the body, decoded, and an earlier recording's answer to it."""
        recorder, to_model = self.tap.recorder, reader_for(self.url) is not None
        reuser, reused = self.tap.reuser, None
        with self._storing():
            coding = header(self.headers, "content-encoding")
            body = BodyDecoder(coding, recorder.limits).decode(body)
            if reuser and (reused := reuser.find(method, self.url, self.headers, body)):
                recorder.mark("reused", reused.exchange.milliseconds)
            self._stored = recorder.request(method, self.url, self.headers, body, to_model=to_model)
        self._sent = len(body)
        return body, reused

    def answer_again(self, reused: "Reused") -> HttpReply:
        status, headers = reused.exchange.status or 200, reused.exchange.response_headers
        if stored := self._stored:
            with self._storing():
                stored.respond(status, headers)
                for chunk in reused.chunks:
                    stored.chunk(chunk.data, chunk.delay)
                stored.end()
        body = b"".join(chunk.data for chunk in reused.chunks)
        return HttpReply(status, header(headers, "content-type"), body)

    def answer(
        self, reply: HttpReply, refusal: str | None = None, fault: str | None = None
    ) -> HttpReply:
        """Store a reply that litmus gives in the upstream's place."""
        if stored := self._stored:
            with self._storing():
                if fault:
                    stored.fault(fault)
                stored.respond(reply.status, [("content-type", reply.content_type)])
                stored.chunk(reply.body)
                stored.end("refused" if refusal else "complete", refusal)
        return reply

    def respond(self, status: int, headers: Headers) -> None:
        self.answered = True
        self._handshake = headers if status == 101 else None
        with self._storing():
            coding = header(headers, "content-encoding")
            self._decoder = BodyDecoder(coding, self.tap.recorder.limits)
            if self._stored:
                self._stored.respond(status, headers)

    def respond_whole(self, status: int, headers: Headers, body: bytes) -> bytes:
        """Store a decoded response that was held back, and return the body to pass on."""
        director, limits = self.tap.director, self.tap.recorder.limits
        assert self._stored  # only a scripted test holds one back, and that leaves no gaps
        limits.check("body_bytes", len(body), "A body")
        self._keep(body)  # what was really spent
        if director and self.dialect and self.pressure:
            answer = self.dialect.read_answer(framing.payloads(body, limits), limits)
            if tokens := director.inflated_tokens(answer):
                self._stored.fault(self.pressure)
                body = with_input_tokens(body, tokens)
        self.respond(status, headers)
        self._stored.chunk(body)
        return body

    def chunk(self, data: bytes) -> None:
        try:  # not `_storing`, which would cost more than storing the chunk
            if self._stored and self._decoder and (plain := self._decoder.decode(data)):
                self._keep(plain)
                self._stored.chunk(plain)
        except LitmusError as error:
            self._miss(error)

    def frame(self, sender: Sender, data: bytes, binary: bool) -> str | None:
        """Store a WebSocket message. Returns why it may not be forwarded, if that is so."""
        with self._storing():
            if sender == "client" and not self._stored:
                self._reopen()
            if self._stored:
                self.tap.recorder.limits.check("body_bytes", len(data), "A WebSocket message")
                self._stored.frame(sender, data, binary)
        if sender == "server":
            self._keep(data)
            return None
        self._charge()
        self.tap.observe(self.dialect, self.url, (), data)
        if refusal := self.tap.refusal:
            return refusal
        self.count(is_model_call=reader_for(self.url) is not None)
        self._sent = len(data)
        return None

    def count(self, is_model_call: bool) -> None:
        self.tap.budget.requests += 1
        if self._stored and is_model_call:
            self.tap.model_calls += 1
        elif self._stored:
            self.tap.other_calls += 1

    def checkpoint(self) -> None:
        if self._stored:
            with self._storing():
                self._stored.checkpoint()

    def end(self, outcome: Outcome, error: str | None = None) -> None:
        if not self.is_open:
            return
        self.tap.in_flight.discard(self)
        if error:
            self.tap.failures[error] += 1
        if self._stored:
            with self._storing():
                self._stored.end(outcome, error)
        self._charge()

    def _reopen(self) -> None:
        """After a gap, a WebSocket goes on as a new exchange, with its handshake stored again."""
        self._stored = self.tap.recorder.request("GET", self.url, self.headers, b"", to_model=True)
        self._stored.respond(101, self._handshake or ())

    @contextmanager
    def _storing(self) -> Iterator[None]:
        try:
            yield
        except LitmusError as error:
            self._miss(error)

    def _miss(self, error: LitmusError) -> None:
        self.tap.miss(error)
        self._stored = None

    def _keep(self, data: bytes) -> None:
        if self.tap.budget.max_tokens is not None:
            self._received.append(data)

    def _charge(self) -> None:
        """Count the current call against the budget of tokens."""
        received, self._received = self._received, []
        if not received:
            return
        budget, limits = self.tap.budget, self.tap.recorder.limits
        if reader := reader_for(self.url):
            payloads = received
            if self._handshake is None:
                payloads = framing.payloads(b"".join(received), limits)
            answer = reader.read_answer(payloads, limits)
            budget.spend(answer.usage, self._sent + len(answer.text))
        elif "embed" in path_of(self.url).lower():
            budget.spend(None, self._sent)  # providers charge for an embedding's input only
        else:
            budget.spend(None, self._sent + sum(map(len, received)))
