"""A cassette, after `reader` has checked it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import TypeVar

import msgspec

from litmus_format import events, jsonio
from litmus_format.errors import Integrity, Unreadable
from litmus_format.events import ChunkTable, Event, Outcome, Part, Sender, Word
from litmus_format.limits import Limits
from litmus_format.notes import Setup
from litmus_format.seals import Result, Signed

T = TypeVar("T")
E = TypeVar("E", bound=Event)

CHUNK_TABLE = msgspec.json.Decoder(ChunkTable)


class Chunk(msgspec.Struct, frozen=True, gc=False):
    """Bytes of a response, or a WebSocket message, `delay` milliseconds after the one before."""

    data: bytes
    delay: int
    line: int
    parts: tuple[Part, ...]
    sender: Sender = "server"
    binary: bool = False


@dataclass(slots=True, repr=False)
class Exchange:
    """A request and all that came of it. Bodies are decoded, whatever the headers say."""

    _parts: Mapping[Part, bytes]
    line: int
    request: events.Request
    response: events.Response | None = None
    flow: list[tuple[int, events.Segment | events.Frame]] = field(default_factory=list)
    fault: Word | None = None
    end: events.End | None = None

    def __repr__(self) -> str:
        return f"<Exchange {self.method} {self.url} {self.status}>"

    @property
    def method(self) -> str:
        return self.request.method

    @property
    def url(self) -> str:
        return self._text(self.request.url)

    @property
    def request_headers(self) -> list[tuple[str, str]]:
        return self._headers(self.request.headers)

    @property
    def request_body(self) -> bytes:
        return self._join(self.request.body)

    @property
    def status(self) -> int | None:
        return self.response.status if self.response else None

    @property
    def is_websocket(self) -> bool:
        return self.status == 101

    @property
    def response_headers(self) -> list[tuple[str, str]]:
        return self._headers(self.response.headers) if self.response else []

    @property
    def response_parts(self) -> tuple[Part, ...]:
        return tuple(event.body for _, event in self.flow if isinstance(event, events.Segment))

    @property
    def response_body(self) -> bytes:
        return self._join(self.response_parts)

    @property
    def outcome(self) -> Outcome | None:
        """How the exchange ended; None if the recording stopped first."""
        return self.end.outcome if self.end else None

    @property
    def error(self) -> str | None:
        return self._text(self.end.error) if self.end and self.end.error else None

    @property
    def milliseconds(self) -> int:
        """How long it took; 0 if the recording stopped first."""
        return self.end.at - self.request.at if self.end else 0

    def chunks(self) -> Iterator[Chunk]:
        """The response as it arrived; for a WebSocket, both sides' messages in order."""
        for line, event in self.flow:
            if isinstance(event, events.Frame):
                yield Chunk(self._join(event.body), 0, line, event.body, event.sender, event.binary)
                continue
            body, table = self._parts[event.body], CHUNK_TABLE.decode(self._parts[event.chunks])
            bounds = pairwise(accumulate(table.sizes, initial=0))
            parts = (event.body,)
            for (start, end), delay in zip(bounds, table.delays, strict=True):
                yield Chunk(body[start:end], delay, line, parts)

    def _join(self, parts: Iterable[Part]) -> bytes:
        return b"".join(map(self._parts.__getitem__, parts))

    def _text(self, part: Part) -> str:
        return self._parts[part].decode(errors="replace")

    def _headers(self, part: Part) -> list[tuple[str, str]]:
        pairs = (line.partition(": ") for line in self._text(part).split("\n") if line)
        return [(name, value) for name, _, value in pairs]


@dataclass(slots=True, repr=False)
class Cassette:
    """`digest` is the head of the chain. Redaction does not change it."""

    name: str
    limits: Limits
    opening: events.Open
    digest: str
    parts: Mapping[Part, bytes]
    events: list[tuple[int, Event]]
    exchanges: list[Exchange]
    seal: Signed[Result] | None
    redactors: tuple[str, ...]
    replaced: frozenset[Part]
    #: Why it is not the whole recording: it has no seal, or it has gaps.
    unfinished: str | None
    #: The lines of the marks for calls that were forwarded and could not be stored.
    gaps: tuple[int, ...] = ()

    def __repr__(self) -> str:
        return f"<Cassette {self.name} {self.integrity}, {len(self.exchanges)} exchanges>"

    @property
    def integrity(self) -> Integrity:
        if self.unfinished:
            return "incomplete"
        return "redacted" if self.redactors else "intact"

    @property
    def signer(self) -> str | None:
        return self.seal.signer if self.seal else None

    @property
    def setup(self) -> Setup:
        return self.note("setup", Setup) or Setup()

    def join(self, parts: Iterable[Part]) -> bytes:
        return b"".join(map(self.parts.__getitem__, parts))

    def find(self, kind: type[E]) -> list[tuple[int, E]]:
        """The events of one kind, each with its line."""
        return [(line, event) for line, event in self.events if type(event) is kind]

    def note_parts(self, name: str) -> tuple[Part, ...]:
        """The parts of the first note called `name`."""
        for _, event in self.events:
            if type(event) is events.Note and event.name == name:
                return event.body
        return ()

    def note(self, name: str, kind: type[T]) -> T | None:
        """The first note called `name`, if there is one."""
        if not (parts := self.note_parts(name)):
            return None
        body = self.join(parts)
        jsonio.check_depth(body, self.limits, f"{self.name}: the {name}")
        try:
            return msgspec.json.decode(body, type=kind)
        except (ValueError, RecursionError) as error:
            where = f"{self.name} line {parts[0]}"
            raise Unreadable(f"{where}: the {name} is malformed ({error}).") from None
