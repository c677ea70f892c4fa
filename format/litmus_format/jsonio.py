"""Decoding JSON that somebody else wrote: bounded in depth, and never a crash."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any, TypeVar

import msgspec

from litmus_format.limits import DEFAULT_LIMITS, Limits

T = TypeVar("T")

ANY: "msgspec.json.Decoder[Any]" = msgspec.json.Decoder()

#: A string, or what a cut left of one. Its group is the text between the quotes.
STRING = rb'"((?:[^"\\]++|\\.)*+)(?:"|\\?\Z)'

# A JavaScript client that shortens text can cut an emoji in half; msgspec rejects the remainder.
_ESCAPE = re.compile(
    rb"\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w)|.)", re.DOTALL
)
# Python's servers write these for a log probability.
_NOT_A_NUMBER = re.compile(rb"(%b)|NaN|-?Infinity" % STRING, re.DOTALL)
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_PLAIN = bytes(set(range(256)) - set(b'[]{}"\\/bfnrtu'))
_NOT_OPENING = bytes(set(range(256)) - set(b"[{"))
_STEP = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}


def decode(data: bytes, decoder: "msgspec.json.Decoder[T]", limits: Limits) -> T | None:
    """`data` as the decoder's type, or None when it is not JSON of that shape."""
    if len(data) > 2 * limits.json_depth:  # each level takes two brackets
        check_depth(data, limits, "A JSON value")
    try:
        return decoder.decode(data)
    except msgspec.ValidationError:
        return None
    except (msgspec.DecodeError, UnicodeDecodeError):
        mended = _ESCAPE.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], data)
        mended = _NOT_A_NUMBER.sub(lambda token: token[1] or b"null", mended)
        return decode(mended, decoder, limits) if mended != data else None
    except RecursionError:
        return None


def value_of(text: str | bytes) -> Any:
    """Whatever JSON `text` holds, within the default limits. None if it is not JSON."""
    data = text.encode(errors="replace") if isinstance(text, str) else text
    return decode(data, ANY, DEFAULT_LIMITS)


def decode_each(
    values: Sequence[bytes], decoder: "msgspec.json.Decoder[T]", limits: Limits
) -> list[T]:
    """Those of `values` that are JSON of the decoder's type."""
    # The events of a stream are many, short and well formed, except for a closing `[DONE]`.
    decoded: list[T] = []
    if max(map(len, values[:-1]), default=0) <= 2 * limits.json_depth:
        with suppress(ValueError, RecursionError):
            decoded = list(map(decoder.decode, values[:-1]))
    rest = (decode(value, decoder, limits) for value in values[len(decoded) :])
    return decoded + [value for value in rest if value is not None]


def check_depth(data: bytes, limits: Limits, what: str) -> None:
    """Refuse `data` if its brackets, outside strings, nest past the limit."""
    if len(data.translate(None, _NOT_OPENING)) <= limits.json_depth:
        return
    # Replacing is slow, so what can be no part of an escape or of the structure goes first.
    signs = data.translate(None, _PLAIN)
    structure = signs.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    brackets = b"".join(structure.replace(b'""', b"").split(b'"')[::2])
    if any(map(limits.json_depth.__lt__, accumulate(map(_STEP.__getitem__, brackets)))):
        raise limits.exceeded("json_depth", what)


def text_of(value: object) -> str:
    """A string as it is; any other decoded value as compact JSON."""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
