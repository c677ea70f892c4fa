"""Working out the replacement for each part, and writing the copy that has them."""

import codecs
import dataclasses
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import IO

import msgspec

from litmus_conversation.dialects import event_stream, framing
from litmus_format import events, jsonio, progress
from litmus_format.cassette import Cassette, Exchange
from litmus_format.deltas import find_in_stream
from litmus_format.edits import PLACEHOLDER, Edit, Finder, apply, kind_of, merge, splice, spread
from litmus_format.errors import Refused
from litmus_format.events import Part
from litmus_format.keys import SigningKey
from litmus_format.limits import Limits
from litmus_format.lines import Line
from litmus_format.references import parts_of
from litmus_format.seals import Redaction, Result, sign
from litmus_redaction import aws_frames
from litmus_redaction.texts import control_messages, control_parts, new_in_request, single_parts

_RAW = msgspec.json.Decoder(msgspec.Raw)


class Replacements(Mapping[Part, bytes]):
    """The new content of each part that changes. A large part's is made only when asked for."""

    def __init__(self, cassette: Cassette) -> None:
        self._original = cassette.parts
        self._edits: dict[Part, list[Edit]] = {}
        #: How many values of each kind were taken out.
        self.kinds: Counter[str] = Counter()

    def __getitem__(self, part: Part) -> bytes:
        return apply(self._original[part], self._edits[part])

    def __contains__(self, part: object) -> bool:
        return part in self._edits

    def __iter__(self) -> Iterator[Part]:
        return iter(self._edits)

    def __len__(self) -> int:
        return len(self._edits)

    def edit(self, part: Part, edits: list[Edit]) -> None:
        if edits:
            self._edits[part] = edits

    def put(self, part: Part, data: bytes) -> None:
        if data != self._original[part]:
            self._edits[part] = [Edit(0, len(self._original[part]), data)]

    def counted(self, edits: list[Edit]) -> list[Edit]:
        found = (PLACEHOLDER.search(edit.text.decode()) for edit in edits)
        self.kinds.update(kind_of(match[0]) for match in found if match)
        return edits


def find_replacements(cassette: Cassette, find: Finder) -> Replacements:
    """Streams are searched whole, with their deltas joined; any other part by itself."""
    found = Replacements(cassette)
    for exchange in cassette.exchanges:
        _in_response(exchange, find, found)
    for channel, parts in control_parts(cassette).items():
        edits = found.counted(find_in_stream(control_messages(cassette, channel, parts), find))
        sizes = (len(cassette.parts[part]) for part in parts)
        for part, own in zip(parts, spread(edits, sizes), strict=True):
            found.edit(part, own)
    singles = single_parts(cassette)
    for part in progress.counted(singles, len(singles), f"Redacting {cassette.name}"):
        found.edit(part, found.counted(merge(find(cassette.parts[part]))))
    return found


def _in_response(exchange: Exchange, find: Finder, found: Replacements) -> None:
    segments = {line: event for line, event in exchange.flow if isinstance(event, events.Segment)}
    chunks = [chunk for chunk in exchange.chunks() if chunk.line in segments]
    contents = [chunk.data for chunk in chunks]
    if exchange.is_websocket:
        edits = found.counted(find_in_stream(contents, find))
    elif event_stream.is_stream(body := b"".join(contents)):
        said = found.counted(find_in_stream(aws_frames.messages(body), find))
        edits = aws_frames.edit_frames(body, said)
    else:
        edits = found.counted(find_in_stream([body], find))
    if not edits:
        return
    edited = (
        msgspec.structs.replace(chunk, data=data)
        for chunk, data in zip(chunks, splice(contents, edits), strict=True)
    )
    for line, group in groupby(edited, key=lambda chunk: chunk.line):
        own = list(group)
        table = events.ChunkTable(tuple(len(c.data) for c in own), tuple(c.delay for c in own))
        found.put(segments[line].body, b"".join(chunk.data for chunk in own))
        found.put(segments[line].chunks, msgspec.json.encode(table))


def first_broken(cassette: Cassette, replaced: Mapping[Part, bytes]) -> int | None:
    """The first line whose JSON the replacements would break."""
    seen: set[Part] = set()
    for line, event in cassette.events:
        if isinstance(event, events.Request | events.Frame | events.Note):
            if _breaks(cassette, new_in_request(cassette, event.body, seen), replaced):
                return line
        elif isinstance(event, events.File) and _breaks(cassette, [event.body], replaced):
            return line
    for exchange in cassette.exchanges:
        if any(part in replaced for part in exchange.response_parts):
            edited = dataclasses.replace(exchange, _parts=_own_parts(cassette, exchange, replaced))
            if _json_values(edited, cassette.limits) < _json_values(exchange, cassette.limits):
                return exchange.line
    return None


def _own_parts(
    cassette: Cassette, exchange: Exchange, replaced: Mapping[Part, bytes]
) -> dict[Part, bytes]:
    """The parts of what came of a request, as they will be in the copy."""
    parts: list[Part] = []
    for _, event in exchange.flow:
        parts += parts_of(event)
    return {part: _in_copy(cassette, part, replaced) for part in parts}


def _breaks(cassette: Cassette, parts: list[Part], replaced: Mapping[Part, bytes]) -> bool:
    if not any(part in replaced for part in parts):
        return False
    limits = cassette.limits
    new = b"".join(_in_copy(cassette, part, replaced) for part in parts)
    if _is_json(new, limits):
        return False
    old = cassette.join(parts)
    if _is_json(old, limits):
        return True
    # JSON Lines, as in a client's session file.
    return _count_json(new.splitlines(), limits) < _count_json(old.splitlines(), limits)


def _in_copy(cassette: Cassette, part: Part, replaced: Mapping[Part, bytes]) -> bytes:
    return replaced[part] if part in replaced else cassette.parts[part]


def _json_values(exchange: Exchange, limits: Limits) -> int:
    if exchange.is_websocket:
        return _count_json([frame.data for frame in exchange.chunks()], limits)
    return _count_json(framing.payloads(exchange.response_body, limits), limits)


def _count_json(values: list[bytes], limits: Limits) -> int:
    return sum(_is_json(value, limits) for value in values)


def _is_json(value: bytes, limits: Limits) -> bool:
    return jsonio.decode(value, _RAW, limits) is not None


def resealed(
    source: Iterable[bytes], digest: str, claim: Result, key: SigningKey
) -> Iterator[bytes]:
    """A checked cassette's lines, with `claim` in place of its recorder's seal."""
    lines = iter(source)
    for n, raw in enumerate(lines, start=1):
        if raw.startswith(b'{"n":%d,"seal":' % n):
            yield Line(n, seal=sign(key, "cassette", digest, claim)).encode()
            break
        yield raw
    yield from lines


def write_copy(
    source: Iterable[bytes],
    copy: IO[bytes],
    digest: str,
    parts: Mapping[Part, bytes],
    key: SigningKey,
) -> None:
    """Copy a checked cassette with `parts` replaced, and seal the replacements."""
    sealed, n = {}, 0
    for raw in source:
        if n + 1 not in parts and raw.startswith(b"{") and raw.endswith(b"}\n"):
            copy.write(raw)  # checking the cassette showed that it is spelled as litmus spells it
            n += 1
            continue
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
    if sealed.keys() != set(parts):
        raise Refused("A cassette changed while it was being redacted.")
    if sealed:
        copy.write(Line(n + 1, seal=sign(key, "cassette", digest, Redaction(sealed))).encode())
