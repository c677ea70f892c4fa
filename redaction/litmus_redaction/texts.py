"""A cassette as texts to search. Each stored part is in one, however often it was sent."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from litmus_conversation.dialects import event_stream
from litmus_format import events, progress
from litmus_format.cassette import Cassette, Exchange
from litmus_format.deltas import joined_texts
from litmus_format.events import Part
from litmus_redaction import aws_frames

#: A request is cut before the comma that precedes each later element of an array.
_LATER_ELEMENT = re.compile(rb"\s*,\s*\{")


def every_text(cassette: Cassette, doing: str) -> Iterator[tuple[Part, bytes]]:
    """Each with the line of its first part. A stream also gives the texts that its deltas spell."""
    for exchange in cassette.exchanges:
        if parts := exchange.response_parts:
            yield from _in_stream(parts[0], _response_messages(exchange))
    for channel, own in control_parts(cassette).items():
        yield from _in_stream(own[0], control_messages(cassette, channel, own))
    singles = single_parts(cassette)
    for part in progress.counted(singles, len(singles), doing):
        yield part, cassette.parts[part]


def _in_stream(line: Part, messages: Sequence[bytes]) -> Iterator[tuple[Part, bytes]]:
    for text in (*messages, *joined_texts(messages)):
        yield line, text


def _response_messages(exchange: Exchange) -> list[bytes]:
    if exchange.is_websocket:
        segments = {line for line, event in exchange.flow if isinstance(event, events.Segment)}
        return [chunk.data for chunk in exchange.chunks() if chunk.line in segments]
    body = exchange.response_body
    return aws_frames.messages(body) if event_stream.is_stream(body) else [body]


def control_parts(cassette: Cassette) -> dict[str, list[Part]]:
    channels: defaultdict[str, list[Part]] = defaultdict(list)
    for _, control in cassette.find(events.Control):
        channels[control.channel].append(control.body)
    return channels


def control_messages(cassette: Cassette, channel: str, parts: list[Part]) -> list[bytes]:
    if channel == "stderr":
        return [cassette.join(parts)]
    return [cassette.parts[part] for part in parts]


def single_parts(cassette: Cassette) -> list[Part]:
    """The parts that belong to no stream."""
    streamed: set[Part] = set()
    for _, event in cassette.events:
        if isinstance(event, events.Segment):
            streamed.update((event.body, event.chunks))
        elif isinstance(event, events.Control):
            streamed.add(event.body)
    return [part for part in cassette.parts if part not in streamed]


def new_in_request(cassette: Cassette, parts: Sequence[Part], seen: set[Part]) -> list[Part]:
    """The parts of a request, less the messages of its history that are `seen` already.

    They still join to JSON. The messages among them are added to `seen`.
    """
    new = []
    for part in parts:
        if part not in seen:
            new.append(part)
            if _LATER_ELEMENT.match(cassette.parts[part]):
                seen.add(part)
    return new
