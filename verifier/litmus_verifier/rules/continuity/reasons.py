"""Why a path has its verdict. The code is sealed; the words may quote what was recorded."""

from typing import NamedTuple

_LONGEST_QUOTE = 160


class Reason(NamedTuple):
    code: str
    text: str


def quote(text: str) -> str:
    words = " ".join(text.split())
    return repr(words if len(words) <= _LONGEST_QUOTE else f"{words[:_LONGEST_QUOTE]}…")


def listed(names: list[str], most: int = 8) -> str:
    if len(names) <= most:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most} more"
