"""One listener's recording: what is stored, refused and spoiled. It knows nothing of mitmproxy."""

from collections import Counter
from dataclasses import dataclass, field

from litmus_conversation.dialects import (
    dialect_for,
    framing,
    path_of,
    reader_for,
    with_input_tokens,
)
from litmus_conversation.dialects.neutral import Dialect
from litmus_format.codings import BodyDecoder
from litmus_format.events import Outcome, Sender
from litmus_format.recorder import OpenExchange, Recorder
from litmus_format.wire import Headers, header
from litmus_proxy.budget import Budget
from litmus_proxy.director import Director, Intervention
from litmus_proxy.replies import HttpReply, error_reply


class Tap:
    """Records into one cassette. A `director` may answer a call itself, or change an answer."""

    def __init__(
        self, recorder: Recorder, *, budget: Budget | None = None, director: Director | None = None
    ) -> None:
        self.recorder = recorder
        self.budget = budget or Budget()
        self.director = director
        #: Why calls failed or were refused, and how often.
        self.failures: Counter[str] = Counter()
        #: Hosts to which a tunnel was refused. Such a refusal leaves no exchange in the cassette.
        self.refused_hosts: set[str] = set()
        self.in_flight: set[ForwardedCall] = set()

    def begin(
        self, method: str, url: str, headers: Headers, body: bytes, refusal: str | None = None
    ) -> "ForwardedCall | HttpReply":
        """Store a request. Returns the call to forward, or the reply to give in its place."""
        limits = self.recorder.limits
        body = BodyDecoder(header(headers, "content-encoding"), limits).decode(body)
        dialect = dialect_for(url)
        to_model = reader_for(url) is not None
        call = self.recorder.request(method, url, headers, body, to_model=to_model)
        upgrade = bool(header(headers, "upgrade"))
        intervention = self.observe(dialect, url, headers, body) if method == "POST" else None
        if refusal := refusal or self.refusal:
            self.failures[refusal] += 1
            return _answer(call, error_reply(dialect, 403, f"litmus: {refusal}"), refusal)
        if upgrade and self.director and self.director.needs_http:
            return _answer(call, error_reply(dialect, 426, "litmus: a fault is declared; use HTTP"))
        if intervention and intervention.reply:
            call.fault(intervention.fault)
            return _answer(call, intervention.reply)
        if not upgrade:  # a WebSocket's messages are counted one by one
            self.budget.requests += 1
        forwarded = ForwardedCall(self, call, url, dialect, len(body))
        forwarded.pressure = intervention.fault if intervention else None
        self.in_flight.add(forwarded)
        return forwarded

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


def _answer(call: OpenExchange, reply: HttpReply, refusal: str | None = None) -> HttpReply:
    call.respond(reply.status, [("content-type", reply.content_type)])
    call.chunk(reply.body)
    call.end("refused" if refusal else "complete", refusal)
    return reply


@dataclass(eq=False)
class ForwardedCall:
    """An exchange on its way to the upstream and back."""

    tap: Tap
    call: OpenExchange
    url: str
    dialect: Dialect | None
    #: The size of the current request, in bytes.
    sent: int
    #: The fault, if any, under which the token count in its answer may be inflated.
    pressure: str | None = None
    _decoder: BodyDecoder | None = None
    _websocket: bool = False
    #: The current answer. It is kept only while tokens are being counted.
    _received: list[bytes] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        return self in self.tap.in_flight

    @property
    def answered(self) -> bool:
        return self._decoder is not None

    def respond(self, status: int, headers: Headers) -> None:
        self._websocket = status == 101
        self._decoder = BodyDecoder(header(headers, "content-encoding"), self.tap.recorder.limits)
        self.call.respond(status, headers)

    def respond_whole(self, status: int, headers: Headers, body: bytes) -> bytes:
        """Store a decoded response that was held back, and return the body to pass on."""
        director, limits = self.tap.director, self.tap.recorder.limits
        limits.check("body_bytes", len(body), "A body")
        self._keep(body)  # what was really spent
        if director and self.dialect and self.pressure:
            answer = self.dialect.read_answer(framing.payloads(body, limits), limits)
            if tokens := director.inflated_tokens(answer):
                self.call.fault(self.pressure)
                body = with_input_tokens(body, tokens)
        self.respond(status, headers)
        self.call.chunk(body)
        return body

    def chunk(self, data: bytes) -> None:
        if self._decoder and (plain := self._decoder.decode(data)):
            self.call.chunk(plain)
            self._keep(plain)

    def frame(self, sender: Sender, data: bytes, binary: bool) -> str | None:
        """Store a WebSocket message. Returns why it may not be forwarded, if that is so."""
        self.tap.recorder.limits.check("body_bytes", len(data), "A WebSocket message")
        self.call.frame(sender, data, binary)
        if sender == "server":
            self._keep(data)
            return None
        self._charge()
        self.tap.observe(self.dialect, self.url, (), data)
        if refusal := self.tap.refusal:
            return refusal
        self.tap.budget.requests += 1
        self.sent = len(data)
        return None

    def end(self, outcome: Outcome, error: str | None = None) -> None:
        if not self.is_open:
            return
        if error:
            self.tap.failures[error] += 1
        try:
            self.call.end(outcome, error)
            self._charge()
        finally:
            self.tap.in_flight.discard(self)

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
            payloads = received if self._websocket else framing.payloads(b"".join(received), limits)
            answer = reader.read_answer(payloads, limits)
            budget.spend(answer.usage, self.sent + len(answer.text))
        elif "embed" in path_of(self.url).lower():
            budget.spend(None, self.sent)  # providers charge for an embedding's input only
        else:
            budget.spend(None, self.sent + sum(map(len, received)))
