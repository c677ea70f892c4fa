"""Redacting AWS's binary event stream, in which Bedrock answers.

A frame has its lengths and two checksums round a JSON payload, and that may hold the model's own
event in base64. So a frame that loses a value is built anew, and an SDK still accepts it.
"""

import base64
import re
import zlib
from typing import NamedTuple

from litmus_format.edits import Edit, splice

_PRELUDE_BYTES = 12
_CHECKSUM_BYTES = 4
_ENCODED = re.compile(rb'"bytes"\s*:\s*"([A-Za-z0-9+/=\\]*)"')


class _Frame(NamedTuple):
    start: int
    end: int
    headers: bytes
    payload: bytes

    @property
    def message(self) -> bytes:
        """What the frame says."""
        if encoded := _ENCODED.search(self.payload):
            try:
                return base64.b64decode(encoded[1])
            except ValueError:
                pass
        return self.payload

    def saying(self, message: bytes) -> bytes:
        """The bytes of this frame with another message."""
        payload = message
        if self.message != self.payload and (encoded := _ENCODED.search(self.payload)):
            start, end = encoded.span(1)
            payload = self.payload[:start] + base64.b64encode(message) + self.payload[end:]
        length = _PRELUDE_BYTES + len(self.headers) + len(payload) + _CHECKSUM_BYTES
        prelude = _checked(length.to_bytes(4) + len(self.headers).to_bytes(4))
        return _checked(prelude + self.headers + payload)


def is_stream(body: bytes) -> bool:
    return _is_prelude(body[:_PRELUDE_BYTES])


def messages(body: bytes) -> list[bytes]:
    return [frame.message for frame in _frames(body)]


def edit_frames(body: bytes, of_messages: list[Edit]) -> list[Edit]:
    """Edits of the messages, as edits of whole frames. A last frame that is cut short goes."""
    frames = _frames(body)
    old = [frame.message for frame in frames]
    new = splice(old, of_messages)
    edits = [
        Edit(frame.start, frame.end, frame.saying(message))
        for frame, was, message in zip(frames, old, new, strict=True)
        if message != was
    ]
    read = frames[-1].end if frames else 0
    if read < len(body):
        edits.append(Edit(read, len(body), b""))  # nothing has searched it
    return edits


def _frames(body: bytes) -> list[_Frame]:
    """The whole frames. One ends where the next begins: taking a credential out moved its end."""
    starts = [
        candidate.start()
        for candidate in re.finditer(rb"(?s)\0(?=...\0\0)", body)
        if _is_prelude(body[candidate.start() : candidate.start() + _PRELUDE_BYTES])
    ]
    frames = []
    for start, end in zip(starts, [*starts[1:], len(body)], strict=True):
        declared = start + int.from_bytes(body[start : start + 4])
        if end == len(body) and not body.endswith(b"}", start, end - _CHECKSUM_BYTES):
            end = declared
        if end > len(body) or end < start + _PRELUDE_BYTES + _CHECKSUM_BYTES:
            break
        content = body[start + _PRELUDE_BYTES : end - _CHECKSUM_BYTES]
        headers = int.from_bytes(body[start + 4 : start + 8])
        frames.append(_Frame(start, end, content[:headers], content[headers:]))
    return frames


def _is_prelude(data: bytes) -> bool:
    return len(data) == _PRELUDE_BYTES and data[0] == 0 and _checked(data[:8]) == data


def _checked(data: bytes) -> bytes:
    return data + zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)
