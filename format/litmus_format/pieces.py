"""Cutting a JSON request into parts, so that resent history is stored once."""

import re
from itertools import pairwise

import msgspec

_COMMA = re.compile(rb"\s*,\s*")
_MEMBERS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_ELEMENTS = msgspec.json.Decoder(list[msgspec.Raw])


def split_json(body: bytes) -> list[bytes]:
    """`body`, cut after each top-level member and after each element of a top-level array.

    The pieces always join to `body`. Anything but a JSON object is one piece.
    """
    pieces, start = [], 0
    try:
        for member in _MEMBERS.decode(body).values():
            is_array = memoryview(member)[0] == ord("[")
            first, *rest = (is_array and _ELEMENTS.decode(member)) or [member]
            # Only punctuation and a name lie before the value, so its start finds it.
            at = body.index(memoryview(first)[:48], start)
            if not body.startswith(memoryview(first), at):
                return [body]
            ends = [at + len(first)]
            for element in rest:
                if (comma := _COMMA.match(body, ends[-1])) is None:
                    return [body]
                ends.append(comma.end() + len(element))
            pieces += [body[begin:end] for begin, end in pairwise([start, *ends])]
            start = ends[-1]
    except (ValueError, RecursionError):
        return [body] if body else []
    return [*pieces, body[start:]]
