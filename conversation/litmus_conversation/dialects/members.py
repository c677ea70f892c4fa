"""Members of JSON that somebody else wrote. One of the wrong type reads as absent."""

from typing import Any

import msgspec

from litmus_conversation.dialects.neutral import NO_SCHEMA, Payload
from litmus_format import jsonio
from litmus_format.limits import Limits

_JSON = msgspec.json.Decoder(float_hook=float)  # the hook admits a number such as 1e999
#: Members of a typed block that address or sign its content, and hold none that a model reads.
_BOOKKEEPING = frozenset(
    {"type", "id", "call_id", "tool_use_id", "role", "status", "cache_control", "signature"}
)


def read_object(body: bytes, limits: Limits) -> Payload | None:
    value = jsonio.decode(body, _JSON, limits)
    return value if isinstance(value, dict) else None


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Payload:
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    """A list as it is, and a lone value as a list of one."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def mappings(value: object) -> list[Payload]:
    return [member for member in listed(value) if isinstance(member, dict)]


def count(value: Any) -> int:
    """Some servers count in floats or strings."""
    try:
        return max(int(value or 0), 0)
    except (TypeError, ValueError, OverflowError):
        return 0


def schema(value: object) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(value)) if value else NO_SCHEMA


def labels(request: Payload, *names: str) -> Payload:
    """Those of the named members that are objects, and not empty."""
    return {name: request[name] for name in names if mapping(request.get(name))}


def strings_in(value: object) -> list[str]:
    """The strings at any depth of a block, but for bookkeeping and encoded bytes."""
    found = []
    waiting = [value]
    while waiting:
        member = waiting.pop()
        if isinstance(member, list):
            waiting += reversed(member)
        elif isinstance(member, dict) and "type" not in member:
            waiting += reversed(member.values())
        elif isinstance(member, dict) and member["type"] != "base64":
            waiting += [member[name] for name in reversed(member) if _is_content(name)]
        elif isinstance(member, str) and member:
            found.append(member)
    return found


def _is_content(name: str) -> bool:
    return name not in _BOOKKEEPING and not name.startswith("encrypted_")


def spelled_out(value: object) -> str:
    """A tool's structured result, a member to a line, with its strings unescaped."""
    lines = []
    waiting = [("", value)]
    while waiting:
        name, member = waiting.pop()
        if member and isinstance(member, list):
            waiting += [("", element) for element in reversed(member)]
        elif member and isinstance(member, dict):
            waiting += [(f"{key}: ", member[key]) for key in reversed(member)]
        else:
            lines.append(name + jsonio.text_of(member))
            continue
        if name:
            lines.append(name.rstrip())
    return "\n".join(lines)


def arguments_of(value: object) -> str:
    """A tool's arguments, where they are sent as an object."""
    return jsonio.text_of(value or {})


def streamed_arguments(text: str, limits: Limits) -> str:
    """Arguments that were streamed as text, spelled as they are when sent back as an object."""
    arguments = read_object(text.encode(), limits)
    return text if arguments is None else jsonio.text_of(arguments)
