"""An exchange as other recorders keep it: one request and one whole response."""

import sys
from bisect import bisect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import unquote

from litmus_format import progress
from litmus_format.cassette import Cassette, Exchange
from litmus_format.codings import BodyDecoder
from litmus_format.credentials import REMOVED
from litmus_format.errors import LimitExceeded, Unreadable
from litmus_format.events import Sender
from litmus_format.limits import Limits
from litmus_format.wire import FRAMING_HEADERS, Headers, header

_MAGIC = {b"\x1f\x8b\x08": "gzip", b"\x28\xb5\x2f": "zstd"}


@dataclass
class ForeignExchange:
    method: str
    url: str
    request_headers: Headers
    request_body: bytes
    #: None if no response came.
    status: int | None
    response_headers: Headers
    response_body: bytes
    #: A WebSocket's messages: who sent each, its bytes, and whether it is binary.
    frames: list[tuple[Sender, bytes, bool]] = field(default_factory=list)
    #: Where the file did not keep the original bytes.
    losses: list[str] = field(default_factory=list)
    #: Whether the recording lacks calls that were made after it.
    incomplete: bool = False

    @property
    def reason(self) -> str:
        with suppress(ValueError):
            return HTTPStatus(self.status or 0).phrase
        return ""

    def decode_bodies(self, limits: Limits) -> None:
        self.request_body = self._decoded(
            "request", self.request_body, self.request_headers, limits
        )
        self.response_body = self._decoded(
            "response", self.response_body, self.response_headers, limits
        )

    def _decoded(self, side: str, body: bytes, headers: Headers, limits: Limits) -> bytes:
        """Recorders often decode a body and keep its header, or redact the header."""
        limits.check("body_bytes", len(body), f"A {side} body")
        declared = header(headers, "content-encoding")
        if not (body and declared):
            return body
        try:
            return BodyDecoder(_MAGIC.get(body[:3], declared), limits).decode(body) or body
        except LimitExceeded:
            raise
        except Unreadable:
            if body[:3] in _MAGIC:
                raise
        self.losses.append(f"its {side} body was stored already decoded")
        return body


def exchanges_of(cassette: Cassette) -> Iterator[ForeignExchange]:
    """The exchanges, with nothing left where a credential was."""
    marked = _before_gaps(cassette)
    for exchange in progress.counted(cassette.exchanges, len(cassette.exchanges), "Exporting"):
        foreign = _as_foreign(exchange)
        foreign.incomplete = exchange.line in marked
        yield foreign


def _before_gaps(cassette: Cassette) -> set[int]:
    """The line of the last exchange before each gap, and of the last that vcrpy can hold."""
    gaps = cassette.gaps if cassette.seal else (*cassette.gaps, sys.maxsize)
    every = [exchange.line for exchange in cassette.exchanges]
    plain = [exchange.line for exchange in cassette.exchanges if can_hold(exchange)]
    marked: set[int] = set()
    for lines in filter(None, (every, plain)):
        marked.update(lines[max(bisect(lines, gap) - 1, 0)] for gap in gaps)
    return marked


def can_hold(exchange: ForeignExchange | Exchange) -> bool:
    """vcrpy has no WebSocket, and no exchange without a response."""
    return exchange.status not in (None, 101)


def _as_foreign(exchange: Exchange) -> ForeignExchange:
    request, response, frames = exchange.request_body, b"", []
    if exchange.is_websocket:
        frames = [(frame.sender, frame.data, frame.binary) for frame in exchange.chunks()]
    else:
        response = exchange.response_body
    return ForeignExchange(
        exchange.method,
        _without_credentials(exchange.url),
        _headers_for(request, exchange.request_headers),
        request,
        exchange.status,
        _headers_for(response, exchange.response_headers),
        response,
        frames,
    )


def _headers_for(body: bytes, recorded: Headers) -> Headers:
    """The recorded headers, made true of the decoded `body`, and without credentials."""
    headers = []
    for name, value in recorded:
        if name.lower() not in FRAMING_HEADERS and value != REMOVED.decode():
            headers.append((name, value))
    if body:
        headers.append(("content-length", str(len(body))))
    return headers


def _without_credentials(url: str) -> str:
    address, _, query = url.partition("?")
    pairs = [pair for pair in query.split("&") if pair and REMOVED.decode() not in unquote(pair)]
    return f"{address}?{'&'.join(pairs)}" if pairs else address
