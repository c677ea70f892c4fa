"""Step 4 of reading: events refer only to what came before them, within the limits."""

from collections.abc import Callable, Mapping
from typing import Any

from litmus_format import events
from litmus_format.cassette import CHUNK_TABLE, Exchange
from litmus_format.errors import Unreadable
from litmus_format.events import Part
from litmus_format.limits import Limits

# Resending history is what honest clients do, so towards `expansion` it counts only a fifth.
# A part that one body names again counts in full.
_RESENT_SHARE = 5


_PARTS: dict[type[events.Event], Callable[[Any], tuple[Part, ...]]] = {
    events.Open: lambda _: (),
    events.Mark: lambda _: (),
    events.Fault: lambda _: (),
    events.Note: lambda note: note.body,
    events.Control: lambda control: (control.body,),
    events.Scrubbed: lambda scrubbed: (scrubbed.body,),
    events.File: lambda file: (file.name, file.body),
    events.Request: lambda request: (request.url, request.headers, *request.body),
    events.Response: lambda response: (response.headers,),
    events.Segment: lambda segment: (segment.body, segment.chunks),
    events.Frame: lambda frame: frame.body,
    events.End: lambda end: () if end.error is None else (end.error,),
}


def parts_of(event: events.Event) -> tuple[Part, ...]:
    """Every part that an event names."""
    return _PARTS[type(event)](event)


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
        self._received: dict[int, int] = {}
        self._streamed: set[Part] = set()
        self._expanded = 0
        self._repeated = 0

    def check(self, n: int, event: events.Event) -> None:
        kind = type(event)
        if (kind is events.Open) != (n == 1) or (n > 1 and self.opening is None):
            raise self._malformed(n, "a cassette has one `open` event, on its first line")
        named = _PARTS[kind](event)
        try:
            size = sum(map(self.sizes.__getitem__, named))
        except KeyError:
            raise self._malformed(n, "the event names a part that no earlier line holds") from None
        self._expanded += size
        if len(named) > 2 and len(distinct := set(named)) < len(named):
            self._repeated += size - sum(map(self.sizes.__getitem__, distinct))
        if take := _TAKERS.get(kind):
            take(self, n, event, size)

    def check_expansion(self, stored: int) -> None:
        """Bound the work of whatever reads the bodies, by the `stored` bytes of the whole file."""
        what = f"{self._name}, with each part counted wherever it is named,"
        work = self._repeated + (self._expanded - self._repeated) // _RESENT_SHARE
        self._limits.check("expansion", work // max(stored, 1), what)
        self._limits.check("expanded_bytes", self._expanded, what)

    def _take_open(self, n: int, opening: events.Open, size: int) -> None:
        if opening.format not in events.READABLE_FORMATS:
            raise self._malformed(n, f"there is no format {opening.format}")
        self.opening = opening

    def _take_note(self, n: int, note: events.Note, size: int) -> None:
        self._check_size(n, size)

    def _take_control(self, n: int, control: events.Control, size: int) -> None:
        self._claim(n, (control.body,))

    def _take_request(self, n: int, request: events.Request, size: int) -> None:
        if request.exchange != len(self.exchanges) + 1:
            raise self._malformed(n, "exchanges are numbered from 1, in order")
        self._limits.check("exchanges", request.exchange, self._name)
        self._check_size(n, size - self.sizes[request.url] - self.sizes[request.headers])
        self.exchanges.append(Exchange(self._parts, n, request))

    def _take_fault(self, n: int, fault: events.Fault, size: int) -> None:
        self._open_exchange(n, fault, answered=False).fault = fault.kind

    def _take_response(self, n: int, response: events.Response, size: int) -> None:
        self._open_exchange(n, response, answered=False).response = response

    def _take_segment(self, n: int, segment: events.Segment, size: int) -> None:
        exchange = self._open_exchange(n, segment, answered=True)
        self._claim(n, (segment.body, segment.chunks))
        self._check_chunks(n, segment)
        if not exchange.is_websocket:
            received = self._received.get(segment.exchange, 0) + self.sizes[segment.body]
            self._received[segment.exchange] = received
            self._check_size(n, received)
        exchange.flow.append((n, segment))

    def _take_frame(self, n: int, frame: events.Frame, size: int) -> None:
        exchange = self._open_exchange(n, frame, answered=True)
        if not exchange.is_websocket:
            raise self._out_of_turn(n, frame)
        self._check_size(n, size)
        exchange.flow.append((n, frame))

    def _take_end(self, n: int, end: events.End, size: int) -> None:
        self._unended(n, end.exchange).end = end

    def _open_exchange(self, n: int, event: events.ExchangeEvent, answered: bool) -> Exchange:
        """The event's exchange, which must have had its response if `answered`, and else not."""
        exchange = self._unended(n, event.exchange)
        if (exchange.response is not None) != answered:
            raise self._out_of_turn(n, event)
        return exchange

    def _unended(self, n: int, number: int) -> Exchange:
        if not 1 <= number <= len(self.exchanges) or self.exchanges[number - 1].end:
            raise self._malformed(n, f"exchange {number} is not open")
        return self.exchanges[number - 1]

    def _claim(self, n: int, parts: tuple[Part, ...]) -> None:
        """A stream's parts are decoded and redacted in their context, so each may have only one."""
        if not self._streamed.isdisjoint(parts):
            raise self._malformed(n, "the event names a part that belongs to an earlier one")
        self._streamed.update(parts)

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

    def _out_of_turn(self, n: int, event: events.ExchangeEvent) -> Unreadable:
        return self._malformed(n, f"the event is out of turn in exchange {event.exchange}")

    def _malformed(self, n: int, cause: str) -> Unreadable:
        return Unreadable(f"{self._name} line {n}: {cause}.")


#: Marks, files and notices of scrubbing only have to name parts that exist.
_TAKERS: dict[type[events.Event], Callable[[References, int, Any, int], None]] = {
    events.Open: References._take_open,
    events.Note: References._take_note,
    events.Control: References._take_control,
    events.Request: References._take_request,
    events.Fault: References._take_fault,
    events.Response: References._take_response,
    events.Segment: References._take_segment,
    events.Frame: References._take_frame,
    events.End: References._take_end,
}
