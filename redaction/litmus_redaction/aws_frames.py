"""Redacting AWS's binary event stream, in which Bedrock answers.

A frame has its lengths and two checksums round a JSON payload, and that may hold the model's own
event in base64. So a frame that loses a value is built anew, and an SDK still accepts it.
"""

import base64
import re
from contextlib import suppress

from litmus_conversation.dialects.event_stream import Frame, build_frame, frames
from litmus_format.edits import Edit, splice

_ENCODED = re.compile(rb'"bytes"\s*:\s*"([A-Za-z0-9+/=\\]*)"')


def messages(body: bytes) -> list[bytes]:
    return [_message(frame) for frame in frames(body)]


def edit_frames(body: bytes, of_messages: list[Edit]) -> list[Edit]:
    """Edits of the messages, as edits of whole frames. A last frame that is cut short goes."""
    whole = frames(body)
    old = [_message(frame) for frame in whole]
    edits = []
    for frame, was, message in zip(whole, old, splice(old, of_messages), strict=True):
        if message != was:
            edits.append(Edit(frame.start, frame.end, _with_message(frame, message)))
    read = whole[-1].end if whole else 0
    if read < len(body):
        edits.append(Edit(read, len(body), b""))  # nothing has searched it
    return edits


def _message(frame: Frame) -> bytes:
    if encoded := _ENCODED.search(frame.payload):
        with suppress(ValueError):
            return base64.b64decode(encoded[1])
    return frame.payload


def _with_message(frame: Frame, message: bytes) -> bytes:
    payload = message
    if _message(frame) != frame.payload and (encoded := _ENCODED.search(frame.payload)):
        start, end = encoded.span(1)
        payload = frame.payload[:start] + base64.b64encode(message) + frame.payload[end:]
    return build_frame(frame.headers, payload)
