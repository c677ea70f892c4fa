"""AWS's binary event stream, in which Bedrock streams its answers.

A frame is a prelude (its length, its headers' length and a checksum of the two), the headers, a
JSON payload, and a checksum of it all. Frames are found by their preludes and not by their lengths,
so that a stream is still read when a redaction has changed a payload.
"""

import re
import zlib
from itertools import pairwise
from typing import NamedTuple

import msgspec

_PRELUDE_BYTES = 12
_CHECKSUM_BYTES = 4
#: A frame is under 16 MiB and its headers under 64 KiB, so these bytes of a prelude are zero.
_MAYBE_PRELUDE = re.compile(rb"\x00(?=...\x00\x00)", re.DOTALL)
#: A header is its name, the type 7 for a string, the value's length in two bytes, and the value.
_EVENT_TYPE = re.compile(rb":event-type\x07\x00(.)", re.DOTALL)


class Frame(NamedTuple):
    start: int
    end: int
    headers: bytes
    payload: bytes


def is_stream(body: bytes) -> bool:
    return body.startswith(b"\0") and _is_prelude_at(body, 0)


def frames(body: bytes) -> list[Frame]:
    """The whole frames. A last one that is cut short is left out."""
    candidates = (found.start() for found in _MAYBE_PRELUDE.finditer(body))
    starts = [start for start in candidates if _is_prelude_at(body, start)]
    whole = []
    for start, end in pairwise([*starts, len(body)]):
        if end == len(body) and not body.endswith(b"}", start, end - _CHECKSUM_BYTES):
            end = start + int.from_bytes(body[start : start + 4])
        if end > len(body) or end < start + _PRELUDE_BYTES + _CHECKSUM_BYTES:
            break
        content = body[start + _PRELUDE_BYTES : end - _CHECKSUM_BYTES]
        headers = int.from_bytes(body[start + 4 : start + 8])
        whole.append(Frame(start, end, content[:headers], content[headers:]))
    return whole


def build_frame(headers: bytes, payload: bytes) -> bytes:
    length = _PRELUDE_BYTES + len(headers) + len(payload) + _CHECKSUM_BYTES
    prelude = _with_checksum(length.to_bytes(4) + len(headers).to_bytes(4))
    return _with_checksum(prelude + headers + payload)


def payloads(body: bytes) -> list[bytes]:
    """Each frame as `{EVENT_TYPE: payload}`, and an exception as `{"error": payload}`."""
    found = []
    for _, _, headers, payload in frames(body):
        if header := _EVENT_TYPE.search(headers):
            name = headers[header.end() :][: ord(header[1])].decode(errors="replace")
            found.append(b"{%b:%b}" % (msgspec.json.encode(name), payload))
        elif b":exception-type" in headers:
            found.append(b'{"error":%b}' % payload)
        elif b":error-code" in headers:
            found.append(b'{"error":"the stream ended with an error"}')
    return found


def _is_prelude_at(body: bytes, start: int) -> bool:
    return body[start : start + _PRELUDE_BYTES] == _with_checksum(body[start : start + 8])


def _with_checksum(data: bytes) -> bytes:
    return data + zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)
