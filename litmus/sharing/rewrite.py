"""Working out the replacement for each part, and writing the copy that has them."""

import codecs
import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import IO

import msgspec

from litmus_conversation.dialects import framing
from litmus_format import events, jsonio
from litmus_format.cassette import Cassette, Exchange
from litmus_format.deltas import find_in_stream
from litmus_format.edits import PLACEHOLDER, Edit, Finder, merge, splice
from litmus_format.errors import Refused
from litmus_format.events import Part
from litmus_format.keys import SigningKey
from litmus_format.limits import Limits
from litmus_format.lines import Line
from litmus_format.seals import Redaction, sign

_RAW = msgspec.json.Decoder(msgspec.Raw)


@dataclasses.dataclass
class Replacements:
    parts: dict[Part, bytes] = dataclasses.field(default_factory=dict)
    #: How many values of each kind were taken out.
    kinds: Counter[str] = dataclasses.field(default_factory=Counter)

    def edit(self, pieces: Sequence[bytes], edits: list[Edit]) -> list[bytes]:
        found = (PLACEHOLDER.search(edit.text.decode()) for edit in edits)
        self.kinds.update(match[0][len("[REDACTED:") : -1] for match in found if match)
        return splice(pieces, edits)


def find_replacements(cassette: Cassette, find: Finder) -> Replacements:
    """Streams are searched whole, with their deltas joined; any other part by itself."""
    found, streamed = Replacements(), set()
    for exchange in cassette.exchanges:
        found.parts |= _in_response(exchange, find, found)
        segments = [event for _, event in exchange.flow if isinstance(event, events.Segment)]
        streamed |= {part for segment in segments for part in (segment.body, segment.chunks)}
    channels = defaultdict(list)
    for _, control in cassette.find(events.Control):
        channels[control.channel].append(control.body)
    for channel, parts in channels.items():
        pieces = [cassette.parts[part] for part in parts]
        messages = [b"".join(pieces)] if channel == "stderr" else pieces
        found.parts |= zip(parts, found.edit(pieces, find_in_stream(messages, find)), strict=True)
        streamed.update(parts)
    for part in cassette.parts.keys() - streamed:
        data = cassette.parts[part]
        found.parts[part] = found.edit([data], merge(find(data)))[0]
    found.parts = {n: data for n, data in sorted(found.parts.items()) if data != cassette.parts[n]}
    return found


def _in_response(
    exchange: Exchange, find: Finder, found: Replacements
) -> Iterator[tuple[Part, bytes]]:
    segments = {line: event for line, event in exchange.flow if isinstance(event, events.Segment)}
    chunks = [chunk for chunk in exchange.chunks() if chunk.line in segments]
    pieces = [chunk.data for chunk in chunks]
    if not (edits := find_in_stream(pieces if exchange.is_websocket else [b"".join(pieces)], find)):
        return
    edited = (
        msgspec.structs.replace(chunk, data=data)
        for chunk, data in zip(chunks, found.edit(pieces, edits), strict=True)
    )
    for line, group in groupby(edited, key=lambda chunk: chunk.line):
        own = list(group)
        table = events.ChunkTable(tuple(len(c.data) for c in own), tuple(c.delay for c in own))
        yield segments[line].body, b"".join(chunk.data for chunk in own)
        yield segments[line].chunks, msgspec.json.encode(table)


def first_broken(original: Cassette, copy: Cassette) -> int | None:
    """The line of an exchange that held JSON which the copy's no longer does."""
    for before, after in zip(original.exchanges, copy.exchanges, strict=True):
        if _json_values(after, copy.limits) < _json_values(before, original.limits):
            return before.line
    return None


def _json_values(exchange: Exchange, limits: Limits) -> int:
    if exchange.is_websocket:
        values = [frame.data for frame in exchange.chunks()]
    else:
        values = [exchange.request_body, *framing.payloads(exchange.response_body, limits)]
    return sum(jsonio.decode(value, _RAW, limits) is not None for value in values)


def write_copy(
    source: IO[bytes], copy: IO[bytes], digest: str, parts: dict[Part, bytes], key: SigningKey
) -> None:
    """Copy a checked cassette with `parts` replaced, and seal the replacements."""
    sealed, n = {}, 0
    for raw in source:
        try:
            line = msgspec.json.decode(raw.removeprefix(codecs.BOM_UTF8), type=Line)
        except ValueError:
            break  # the torn end of an abandoned attempt, which nothing has searched
        n = line.n
        if n in parts:
            replacement = Line.of_part(n, parts[n])
            sealed[n] = replacement.hash
            line = msgspec.structs.replace(replacement, hash=line.hash, redacted=True)
        copy.write(line.encode())
    if sealed.keys() != parts.keys():
        raise Refused("A cassette changed while it was being redacted.")
    if sealed:
        copy.write(Line(n + 1, seal=sign(key, "cassette", digest, Redaction(sealed))).encode())
