"""Recorded answers for a new recording, so that only what is new goes to the live model."""

from collections.abc import Mapping
from typing import NamedTuple

from litmus_conversation.dialects import framing, reader_for
from litmus_format.cassette import Cassette, Chunk, Exchange
from litmus_format.limits import DEFAULT_LIMITS
from litmus_format.wire import Headers, header, split_url
from litmus_proxy.replay.matching import Strict
from litmus_proxy.replay.playables import ReplayRequest
from litmus_proxy.route import is_on_loopback


class Reused(NamedTuple):
    exchange: Exchange
    chunks: list[Chunk]


class Reuser:
    """A WebSocket, a cut stream, a redirect or a passing error goes live again."""

    def __init__(
        self, cassette: Cassette, matcher: Strict, moves: Mapping[str, str], match_origin: bool
    ) -> None:
        self._match_origin = match_origin
        local = (exchange.url for exchange in cassette.exchanges if is_on_loopback(exchange.url))
        self._local_origin = split_url(next(local, "")).origin
        self._matcher = matcher
        self._moves = moves
        self.reused = 0
        self.new = 0

    @property
    def changed(self) -> bool:
        return bool(self.new or self._matcher.divergences())

    def find(self, method: str, url: str, headers: Headers, body: bytes) -> Reused | None:
        address = split_url(url)
        if not self._match_origin:
            address = address._replace(origin="")
        elif self._local_origin and is_on_loopback(url):  # a local server's port may change
            address = address._replace(origin=self._local_origin)
        request = ReplayRequest(method, address, body, header(headers, "content-type"))
        playable = None if header(headers, "upgrade") else self._matcher.take(request)
        if playable is None or not _is_reusable(playable.exchange):
            self.new += 1
            return None
        self.reused += 1
        return Reused(playable.exchange, playable.chunks(self._moves))


def _is_reusable(exchange: Exchange) -> bool:
    status = exchange.status or 0
    is_lasting = 200 <= status < 300 or status in (400, 404, 413, 422)
    if is_lasting and exchange.outcome == "aborted" and (reader := reader_for(exchange.url)):
        # A client may hang up as soon as it has read the last event.
        payloads = framing.payloads(exchange.response_body, DEFAULT_LIMITS)
        return reader.read_answer(payloads, DEFAULT_LIMITS).finish != "cut"
    return is_lasting and exchange.outcome == "complete"
