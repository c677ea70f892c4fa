"""Cutting a JSON request into parts, so that resent history is stored once."""

import msgspec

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
            for value in _ELEMENTS.decode(member) if is_array else (member,):
                view = memoryview(value)
                # Only punctuation and a name lie before the value, so its start finds it.
                at = body.index(view[:48], start)
                if not body.startswith(view, at):
                    return [body]
                pieces.append(body[start : at + len(view)])
                start = at + len(view)
    except (ValueError, RecursionError):
        return [body] if body else []
    return [*pieces, body[start:]]
