"""Finding the JSON object in a model's reply."""

import json
import re
from collections.abc import Collection
from itertools import islice
from typing import Any

_THINKING = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*\Z", re.DOTALL)
_OPENING = re.compile(r'\{\s*"')
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_DECODER = json.JSONDecoder(strict=False, parse_constant=str)
_MOST_TRIES = 200


def visible(reply: str) -> str:
    """`reply` without the thinking block that some models write into their text."""
    return _THINKING.sub("", reply) if "think" in reply else reply


def last_object(reply: str, keys: Collection[str]) -> dict[str, Any] | None:
    """The last object with one of `keys`, whether it is bare, in a code fence or amid prose."""
    text = visible(reply)
    found, end = None, 0
    for opening in islice(_OPENING.finditer(text), _MOST_TRIES):
        if opening.start() < end:
            continue  # inside the one that was just found
        try:
            value, stop = _DECODER.raw_decode(text, opening.start())
            if _SURROGATE.search(text, opening.start(), stop):  # half a pair cannot be stored
                value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        except (ValueError, RecursionError):
            continue
        if any(key in value for key in keys):
            found, end = value, stop
    return found
