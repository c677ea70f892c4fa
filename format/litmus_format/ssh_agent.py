"""Asking ssh-agent for a signature, in the SSH agent protocol.

This is the only socket that signing opens, and only for a user who names a public key to sign with.
"""

import os
import socket
from typing import IO

from litmus_format.errors import Refused

_LIST_KEYS, _KEYS = b"\x0b", b"\x0c"
_SIGN, _SIGNATURE = b"\x0d", b"\x0e"
_NO_FLAGS = bytes(4)
_SIGNATURE_BYTES = 64
_LONGEST_REPLY = 256 << 10
# The agent may be waiting for its user to confirm.
_TIMEOUT_SECONDS = 120


def holds(key_blob: bytes) -> bool:
    reply = _ask(_LIST_KEYS)
    return reply.startswith(_KEYS) and _string(key_blob) in reply


def sign(key_blob: bytes, message: bytes) -> bytes | None:
    """An Ed25519 signature, or None if the agent declines."""
    reply = _ask(_SIGN + _string(key_blob) + _string(message) + _NO_FLAGS)
    if not reply.startswith(_SIGNATURE):
        return None
    return reply[-_SIGNATURE_BYTES:]


def _string(data: bytes) -> bytes:
    return len(data).to_bytes(4) + data


def _ask(request: bytes) -> bytes:
    address = os.environ.get("SSH_AUTH_SOCK")
    if not address or not hasattr(socket, "AF_UNIX"):
        raise Refused(
            "A public key signs through ssh-agent, and SSH_AUTH_SOCK names none. "
            "Start one, or give --key the private key."
        )
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(_TIMEOUT_SECONDS)
            connection.connect(address)
            connection.sendall(_string(request))
            with connection.makefile("rb") as replies:
                return _read_string(replies)
    except OSError as error:
        cause = error.strerror or error
        raise Refused(f"ssh-agent at {address} does not answer: {cause}.") from None


def _read_string(replies: IO[bytes]) -> bytes:
    length = int.from_bytes(replies.read(4))
    return replies.read(min(length, _LONGEST_REPLY))
