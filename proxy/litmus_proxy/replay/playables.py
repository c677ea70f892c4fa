"""A cassette as playables. Each is one request, or WebSocket message, with what came back."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from litmus_conversation.recorded import rounds
from litmus_format.cassette import Cassette, Chunk, Exchange
from litmus_format.wire import Url, header, split_url
from litmus_proxy.replay.folders import rewrite

#: The method under which a WebSocket's messages are matched.
MESSAGE = "MESSAGE"


class ReplayRequest(NamedTuple):
    """A request, or one message from a WebSocket's client. Headers are not matched."""

    method: str
    url: Url
    body: bytes = b""
    content_type: str = ""

    def __str__(self) -> str:
        return f"{self.method} {self.url.path}"


@dataclass(eq=False)
class Playable:
    #: Its place among the requests, from 1. A WebSocket's handshake has none.
    number: int
    exchange: Exchange
    #: For a round on a WebSocket: the client's message, then the server's.
    frames: list[Chunk] | None = None
    #: Whether the connection was lost after it.
    cut: bool = False

    @property
    def line(self) -> int:
        return self.frames[0].line if self.frames else self.exchange.line

    @property
    def is_handshake(self) -> bool:
        """A client may open any number of connections. What it says on them is what counts."""
        return not self.frames and bool(header(self.exchange.request_headers, "upgrade"))

    @property
    def method(self) -> str:
        return MESSAGE if self.frames else self.exchange.method

    @cached_property
    def url(self) -> Url:
        return split_url(self.exchange.url)

    @property
    def request(self) -> ReplayRequest:
        exchange = self.exchange
        if self.frames:
            return ReplayRequest(MESSAGE, self.url, self.frames[0].data)
        return ReplayRequest(exchange.method, self.url, exchange.request_body, self._content_type)

    @cached_property
    def _content_type(self) -> str:
        return header(self.exchange.request_headers, "content-type")

    def chunks(self, moves: Mapping[str, str]) -> list[Chunk]:
        """What came back, with each folder of `moves` changed to where it is now."""
        recorded = self.frames[1:] if self.frames else self.exchange.chunks()
        chunks = list(takewhile(lambda chunk: chunk.sender == "server", recorded))
        return rewrite(chunks, moves, self.exchange.is_websocket) if moves else chunks


def playables_of(cassette: Cassette) -> list[Playable]:
    playables = []
    for exchange in cassette.exchanges:
        playables.append(Playable(0, exchange))
        if exchange.is_websocket:
            playables += [Playable(0, exchange, frames) for frames in rounds(exchange)]
        playables[-1].cut = exchange.outcome == "cut"
    playables.sort(key=lambda playable: playable.line)
    requests = [playable for playable in playables if not playable.is_handshake]
    for number, playable in enumerate(requests, start=1):
        playable.number = number
    return playables
