"""AWS's binary event stream, in which Bedrock streams its answers.

A frame is a prelude (its length, its headers' length and a checksum of the two), the headers, a
JSON payload, and a checksum of it all. Frames are found by their preludes and not by their lengths,
so that a stream is still read when a redaction has changed a payload.
"""

import re
import zlib
from collections.abc import Iterator
from itertools import pairwise

import msgspec

_PRELUDE_BYTES = 12
_CHECKSUM_BYTES = 4
#: A frame is under 16 MiB and its headers under 64 KiB, so these bytes of a prelude are zero.
_MAYBE_PRELUDE = re.compile(rb"\x00(?=...\x00\x00)", re.DOTALL)
#: A header is its name, the type 7 for a string, the value's length in two bytes, and the value.
_EVENT_TYPE = re.compile(rb":event-type\x07\x00(.)", re.DOTALL)


def payloads(body: bytes) -> list[bytes]:
    """Each frame as `{EVENT_TYPE: payload}`, and an exception as `{"error": payload}`."""
    found = []
    for start, end in pairwise([*_frame_starts(body), len(body)]):
        frame = _without_cut_prelude(body[start:end])
        headers_end = _PRELUDE_BYTES + int.from_bytes(frame[4:8])
        headers = frame[_PRELUDE_BYTES:headers_end]
        payload = frame[headers_end:-_CHECKSUM_BYTES]
        if header := _EVENT_TYPE.search(headers):
            name = headers[header.end() :][: ord(header[1])].decode(errors="replace")
            found.append(b"{%b:%b}" % (msgspec.json.encode(name), payload))
        elif b":exception-type" in headers:
            found.append(b'{"error":%b}' % payload)
        elif b":error-code" in headers:
            found.append(b'{"error":"the stream ended with an error"}')
    return found


def _frame_starts(body: bytes) -> Iterator[int]:
    for candidate in _MAYBE_PRELUDE.finditer(body):
        if _is_checked(body[candidate.start() : candidate.start() + _PRELUDE_BYTES]):
            yield candidate.start()


def _without_cut_prelude(frame: bytes) -> bytes:
    declared = frame[: int.from_bytes(frame[:4])]
    return declared if len(declared) < len(frame) and _is_checked(declared) else frame


def _is_checked(data: bytes) -> bool:
    return zlib.crc32(data[:-_CHECKSUM_BYTES]) == int.from_bytes(data[-_CHECKSUM_BYTES:])
