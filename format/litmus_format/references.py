"""Step 4 of reading: events refer only to what came before them, within the limits."""

from collections import Counter
from collections.abc import Iterable, Mapping

from litmus_format import events
from litmus_format.cassette import CHUNK_TABLE, Exchange
from litmus_format.errors import Unreadable
from litmus_format.events import Part
from litmus_format.limits import Limits

# Resending history is what honest clients do, so towards `expansion` it counts only a fifth.
# A part that one body names again counts in full.
_RESENT_SHARE = 5


def parts_of(event: events.Event) -> tuple[Part, ...]:
    """Every part that an event names."""
    match event:
        case events.Control() | events.Scrubbed():
            return (event.body,)
        case events.Request():
            return (event.url, event.headers, *event.body)
        case events.Response():
            return (event.headers,)
        case events.Segment():
            return (event.body, event.chunks)
        case events.Note() | events.Frame():
            return event.body
        case events.File():
            return (event.name, event.body)
        case events.End() if event.error is not None:
            return (event.error,)
    return ()


class References:
    """Follows a cassette's events in order, and gathers them into exchanges."""

    def __init__(self, name: str, parts: Mapping[Part, bytes], limits: Limits) -> None:
        self.opening: events.Open | None = None
        self.exchanges: list[Exchange] = []
        #: The length of each part so far.
        self.sizes: dict[Part, int] = {}
        self._name = name
        self._parts = parts
        self._limits = limits
        self._received: Counter[int] = Counter()
        self._streamed: set[Part] = set()
        self._expanded = 0
        self._repeated = 0

    def check(self, n: int, event: events.Event) -> None:
        if isinstance(event, events.Open) != (n == 1) or (n > 1 and self.opening is None):
            raise self._malformed(n, "a cassette has one `open` event, on its first line")
        named = parts_of(event)
        try:
            size = self._size_of(named)
        except KeyError:
            raise self._malformed(n, "the event names a part that no earlier line holds") from None
        self._expanded += size
        if len(named) > 2 and len(distinct := set(named)) < len(named):
            self._repeated += size - self._size_of(distinct)
        match event:
            case events.Control():
                self._claim(n, named)
            case events.Mark() | events.File() | events.Scrubbed():
                pass
            case events.Open():
                if event.format not in events.READABLE_FORMATS:
                    raise self._malformed(n, f"there is no format {event.format}")
                self.opening = event
            case events.Note():
                self._check_size(n, size)
            case events.Request():
                if event.exchange != len(self.exchanges) + 1:
                    raise self._malformed(n, "exchanges are numbered from 1, in order")
                self._limits.check("exchanges", event.exchange, self._name)
                head = self.sizes[event.url] + self.sizes[event.headers]
                self._check_size(n, size - head)
                self.exchanges.append(Exchange(self._parts, n, event))
            case _:
                self._extend(n, event, size)

    def check_expansion(self, stored: int) -> None:
        """Bound the work of whatever reads the bodies, by the `stored` bytes of the whole file."""
        what = f"{self._name}, with each part counted wherever it is named,"
        work = self._repeated + (self._expanded - self._repeated) // _RESENT_SHARE
        self._limits.check("expansion", work // max(stored, 1), what)
        self._limits.check("expanded_bytes", self._expanded, what)

    def _size_of(self, parts: Iterable[Part]) -> int:
        return sum(map(self.sizes.__getitem__, parts))

    def _claim(self, n: int, parts: tuple[Part, ...]) -> None:
        """A stream's parts are decoded and redacted in their context, so each may have only one."""
        if not self._streamed.isdisjoint(parts):
            raise self._malformed(n, "the event names a part that belongs to an earlier one")
        self._streamed.update(parts)

    def _extend(self, n: int, event: events.ExchangeEvent, size: int) -> None:
        known = 1 <= event.exchange <= len(self.exchanges)
        if not known or (exchange := self.exchanges[event.exchange - 1]).end:
            raise self._malformed(n, f"exchange {event.exchange} is not open")
        match event:
            case events.End():
                exchange.end = event
            case events.Fault() if not exchange.response:
                exchange.fault = event.kind
            case events.Response() if not exchange.response:
                exchange.response = event
            case events.Frame() if exchange.is_websocket:
                self._check_size(n, size)
                exchange.flow.append((n, event))
            case events.Segment() if exchange.response:
                self._claim(n, (event.body, event.chunks))
                self._check_chunks(n, event)
                if not exchange.is_websocket:
                    self._received[event.exchange] += self.sizes[event.body]
                    self._check_size(n, self._received[event.exchange])
                exchange.flow.append((n, event))
            case _:
                raise self._malformed(n, f"the event is out of turn in exchange {event.exchange}")

    def _check_size(self, n: int, size: int) -> None:
        if size > self._limits.body_bytes:
            raise self._limits.exceeded("body_bytes", f"{self._name} line {n}: the body")

    def _check_chunks(self, n: int, segment: events.Segment) -> None:
        try:
            table = CHUNK_TABLE.decode(self._parts[segment.chunks])
        except ValueError as error:
            raise self._malformed(n, f"the chunk table is malformed ({error})") from None
        if len(table.sizes) != len(table.delays) or (sum(table.sizes) != self.sizes[segment.body]):
            raise self._malformed(n, "the chunk table does not fit the segment's body")

    def _malformed(self, n: int, cause: str) -> Unreadable:
        return Unreadable(f"{self._name} line {n}: {cause}.")
