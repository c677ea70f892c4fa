"""The JSON payloads in a response body: server-sent or AWS events, an array, or one value."""

import codecs
import re

import msgspec

from litmus_format import jsonio
from litmus_format.limits import Limits

_ARRAY = msgspec.json.Decoder(list[msgspec.Raw])
_FIRST = re.compile(rb"\s*+(.?)")
_DATA_LINE = re.compile(rb"(?m)^data: ?(.*)")
_ARRAY_TOKEN = re.compile(jsonio.STRING + rb"|[{}]", re.DOTALL)


def payloads(body: bytes, limits: Limits) -> list[bytes]:
    """Told apart by content, since recorders and gateways get Content-Type wrong."""
    if body.startswith(b"\0"):
        from litmus_conversation.dialects import event_stream

        return event_stream.payloads(body)
    body = body.removeprefix(codecs.BOM_UTF8)
    match = _FIRST.match(body)
    first = match[1] if match else b""
    if first == b"{":
        return [body]
    if first == b"[":
        elements = jsonio.decode(body, _ARRAY, limits)
        return _cut_array(body) if elements is None else list(map(bytes, elements))
    return event_data(body)


def event_data(body: bytes) -> list[bytes]:
    """The data of each server-sent event."""
    if b"\r" in body:
        body = body.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if body.startswith(b"data: ") and body.endswith(b"\n\n"):
        data = body[6:-2].split(b"\n\ndata: ")
        if b"\n" not in b"".join(data):  # the usual case: no event has a second line
            return data
    events = map(_DATA_LINE.findall, body.split(b"\n\n"))
    return [b"\n".join(lines) for lines in events if lines]


def _cut_array(body: bytes) -> list[bytes]:
    """The objects that arrived whole before a streamed array was cut."""
    whole, depth, start = [], 0, 0
    for token in _ARRAY_TOKEN.finditer(body):
        if token[0] == b"{":
            start = start if depth else token.start()
            depth += 1
        elif token[0] == b"}" and depth:
            depth -= 1
            if not depth:
                whole.append(body[start : token.end()])
    return whole
