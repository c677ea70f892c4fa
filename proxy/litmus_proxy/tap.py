"""One listener's recording: what is stored, refused and spoiled. It knows nothing of mitmproxy."""

from collections import Counter
from dataclasses import dataclass, field

from litmus_conversation.dialects import dialect_for, framing, path_of, reader_for
from litmus_conversation.dialects.neutral import Dialect, Prompt
from litmus_conversation.traits import Traits
from litmus_format.codings import BodyDecoder
from litmus_format.events import Outcome, Sender
from litmus_format.recorder import OpenExchange, Recorder
from litmus_format.wire import Headers, header
from litmus_proxy.budget import Budget
from litmus_proxy.faults import spoil
from litmus_proxy.replies import HttpReply, error_reply


class Tap:
    """Records into one cassette. With `traits` it tells summary calls from the others."""

    def __init__(
        self,
        recorder: Recorder,
        *,
        budget: Budget | None = None,
        traits: Traits | None = None,
        fault: str | None = None,
    ) -> None:
        self.recorder = recorder
        self.budget = budget or Budget()
        #: How many summary calls the client has made.
        self.summaries = 0
        #: Why calls failed or were refused, and how often.
        self.failures: Counter[str] = Counter()
        #: Hosts that a client asked for a tunnel to, in vain. That leaves no exchange.
        self.refused_hosts: set[str] = set()
        self.in_flight: set[ForwardedCall] = set()
        self._traits = traits
        self._fault = fault
        self._has_fault = fault is not None

    def lift_fault(self) -> None:
        """End the fault if it has fired. It spoils the first summary call and its retries."""
        if self.summaries:
            self._fault = None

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
        if refusal := refusal or self.budget.exhausted:
            self.failures[refusal] += 1
            return _answer(call, error_reply(dialect, 403, f"litmus: {refusal}"), refusal)
        if upgrade and self._has_fault:
            # Faults are given over HTTP. A client that is refused the upgrade falls back to it.
            return _answer(call, error_reply(dialect, 426, "litmus: a fault is declared; use HTTP"))
        prompt = self.observe(dialect, url, body) if method == "POST" else None
        if dialect and prompt and self._fault:
            call.fault(self._fault)
            return _answer(call, spoil(self._fault, dialect, prompt))
        self.budget.requests += not upgrade
        forwarded = ForwardedCall(self, call, url, dialect, len(body))
        self.in_flight.add(forwarded)
        return forwarded

    def observe(self, dialect: Dialect | None, url: str, body: bytes) -> Prompt | None:
        """Count a prompt, and return it, if it asks for a summary."""
        if not (self._traits and dialect):
            return None
        prompt = dialect.read_prompt(body, path_of(url), self.recorder.limits)
        if prompt is None or self._traits.is_side_call(prompt):
            return None
        if not self._traits.is_summary(prompt):
            self.lift_fault()
            return None
        self.summaries += 1
        return prompt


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
    sent: int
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
        self._settle()
        if refusal := self.tap.budget.exhausted:
            return refusal
        self.tap.budget.requests += 1
        self.sent = len(data)
        self.tap.observe(self.dialect, self.url, data)
        return None

    def end(self, outcome: Outcome, error: str | None = None) -> None:
        if not self.is_open:
            return
        if error:
            self.tap.failures[error] += 1
        try:
            self.call.end(outcome, error)
            self._settle()
        finally:
            self.tap.in_flight.discard(self)

    def _keep(self, data: bytes) -> None:
        if self.tap.budget.max_tokens is not None:
            self._received.append(data)

    def _settle(self) -> None:
        received, self._received = self._received, []
        if received and (reader := reader_for(self.url)):
            limits = self.tap.recorder.limits
            payloads = received if self._websocket else framing.payloads(b"".join(received), limits)
            answer = reader.read_answer(payloads, limits)
            self.tap.budget.spend(answer.usage, self.sent + len(answer.text))
        elif received:
            self.tap.budget.spend(None, self.sent + sum(map(len, received)))
