"""The lines of a cassette and the hashes that bind them (docs/format.md, "Lines")."""

import os
import re
from hashlib import sha256
from typing import Self

import msgspec

from litmus_format.events import Record
from litmus_format.seals import Envelope

SUFFIX = ".cassette.jsonl"
SALT_BYTES = 16
EMPTY_CHAIN = bytes(32)
PART, EVENT = b"P", b"E"
#: How every line starts.
NUMBER = re.compile(rb'\{"n":(\d{1,18}),')

_NO_EVENT = msgspec.Raw()
_LONG_PART = 1 << 20
# A line's other members, which come before the content, take fewer bytes than this.
_HEAD_BYTES = 256


class Line(Record, frozen=True, gc=False):
    """A part (`salt` and its content), an event, or a seal. `n` is the line's number."""

    n: int
    hash: str = ""
    redacted: bool = False
    salt: str = ""
    text: str | None = None
    base64: bytes | None = None
    event: msgspec.Raw = _NO_EVENT
    seal: Envelope | None = None

    @classmethod
    def of_part(cls, n: int, data: bytes) -> Self:
        """A new part under a fresh salt."""
        salt = os.urandom(SALT_BYTES)
        text = _as_text(data)
        binary = data if text is None else None
        return cls(n, commit(salt, data).hex(), salt=salt.hex(), text=text, base64=binary)

    @property
    def content(self) -> bytes:
        return (self.base64 or b"") if self.text is None else self.text.encode()

    def encode(self) -> bytes:
        return msgspec.json.encode(self) + b"\n"


def longest_line(body_bytes: int) -> int:
    """No part within the body limit is written on a longer line."""
    return body_bytes * 3 // 2 + 8 * _LONG_PART


def least_content(line: bytes) -> int:
    """How long the part on this line must be at least, judged without decoding it."""
    spelled = len(line) - _HEAD_BYTES
    if b'"base64":' in line[:_HEAD_BYTES]:
        return spelled * 3 // 4
    return spelled - 5 * line.count(b"\\")  # an escape spells one byte in six at most


def _as_text(data: bytes) -> str | None:
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return None
    # An escape takes up to six bytes. A long part that is full of them is stored as base64.
    bloated = len(data) > _LONG_PART and len(msgspec.json.encode(text)) > len(data) * 3 // 2
    return None if bloated else text


def commit(salt: bytes, data: bytes) -> bytes:
    digest = sha256(b"litmus/1/part\0" + salt)
    digest.update(data)
    return digest.digest()


def hash_event(event: bytes | msgspec.Raw) -> bytes:
    return sha256(b"litmus/1/event\0" + bytes(event)).digest()


def extend(head: bytes, kind: bytes, digest: bytes) -> bytes:
    """The chain's head after one more part or event."""
    return sha256(b"litmus/1/chain\0" + head + kind + digest).digest()
