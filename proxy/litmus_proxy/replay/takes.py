"""A cassette as a list of takes: things that were asked once, each with what came back."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from litmus_format.cassette import Cassette, Chunk, Exchange
from litmus_format.deltas import find_in_stream
from litmus_format.edits import Edit, splice
from litmus_format.interchange.foreign import header
from litmus_format.turns import rounds
from litmus_proxy.replay.masks import Asked, place_pattern

#: The method under which a WebSocket's messages are matched.
MESSAGE = "MESSAGE"


@dataclass(eq=False)
class Take:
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
    def asked(self) -> Asked:
        exchange = self.exchange
        if self.frames:
            return Asked(MESSAGE, exchange.url, self.frames[0].data)
        return Asked(exchange.method, exchange.url, exchange.request_body, self._content_type)

    @cached_property
    def _content_type(self) -> str:
        return header(self.exchange.request_headers, "content-type")

    def chunks(self, moves: Mapping[str, str]) -> list[Chunk]:
        """What came back, with each folder of `moves` changed to where it is now."""
        socket = self.exchange.is_websocket
        recorded = self.frames[1:] if self.frames else self.exchange.chunks()
        chunks = list(takewhile(lambda chunk: chunk.sender == "server", recorded))
        if not moves:
            return chunks

        def find(data: bytes) -> Iterator[Edit]:
            for old, new in moves.items():
                if old.encode() in data:
                    for found in re.finditer(place_pattern(old).encode(), data):
                        yield Edit(*found.span(), new.encode())

        pieces = [chunk.data for chunk in chunks]
        edits = find_in_stream(pieces if socket else [b"".join(pieces)], find)
        moved = zip(chunks, splice(pieces, edits), strict=True)
        return [chunk._replace(data=data) for chunk, data in moved] if edits else chunks


def takes_of(cassette: Cassette) -> list[Take]:
    takes = []
    for exchange in cassette.exchanges:
        takes.append(Take(0, exchange))
        if exchange.is_websocket:
            takes += [Take(0, exchange, frames) for frames in rounds(exchange)]
        takes[-1].cut = exchange.outcome == "cut"
    takes.sort(key=lambda take: take.line)
    for number, take in enumerate((take for take in takes if not take.is_handshake), start=1):
        take.number = number
    return takes
