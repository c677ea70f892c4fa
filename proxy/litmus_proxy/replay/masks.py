"""A request with its volatile values masked, so that two runs of it compare equal."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl

from litmus_conversation.traits import Traits
from litmus_format import jsonio
from litmus_format.credentials import is_secret_name
from litmus_format.edits import PLACEHOLDER, WITHHELD
from litmus_format.errors import Refused
from litmus_format.limits import DEFAULT_LIMITS, Limits
from litmus_proxy.replay.places import SHORTEST_PLACE, place_pattern
from litmus_proxy.replay.playables import ReplayRequest

_BOUNDARY = re.compile(r'boundary="?([^";\s]+)')
#: Volatile in any client's requests.
_IDS_AND_DATES = (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", r"\b20\d\d-[01]\d-[0-3]\d\b")
#: A replay hands out the recorded ids again. Two recordings each have their own.
_ISSUED_IDS = ("id", "call_id", "tool_call_id", "tool_use_id", "previous_response_id")


class Masks:
    """Each of `ignore` is a member's name at any depth, a dotted path, or `re:PATTERN` for text."""

    def __init__(
        self,
        ignore: Iterable[str] = (),
        traits: Traits | None = None,
        places: Iterable[Mapping[str, str]] = (),
        limits: Limits = DEFAULT_LIMITS,
        issued_ids: bool = False,
    ) -> None:
        self._limits = limits
        ignored = list(ignore)
        fields = [item for item in ignored if not item.startswith("re:")]
        self._names = {field for field in fields if "." not in field}
        self._names.update(_ISSUED_IDS if issued_ids else ())
        self._paths = [
            field.split(".") for field in (*fields, *(traits or Traits()).volatile_fields)
        ]
        named = {pair for each in places for pair in each.items() if len(pair[1]) >= SHORTEST_PLACE}
        rules = []
        for name, place in sorted(named, key=lambda pair: (-len(pair[1]), pair)):
            spellings = [place_pattern(place)]
            if traits:  # clients also give a path from the root, and make names out of it
                slug = re.sub(r"[^A-Za-z0-9]", "-", place)
                spellings += [place_pattern(place.lstrip("/")), slug]
            rules.append(("|".join(spellings), f"<{name}>"))
        volatile = [*traits.volatile_text, *_IDS_AND_DATES] if traits else []
        volatile += [item.removeprefix("re:") for item in ignored if item.startswith("re:")]
        rules += [(pattern, "<volatile>") for pattern in volatile]
        try:
            self._rules = [(re.compile(pattern), token) for pattern, token in rules]
        except re.error as error:
            raise Refused(f"The pattern {error.pattern!r} cannot be used: {error}.") from None
        self._text = lru_cache(maxsize=4096)(self._mask_text)  # history is sent again and again

    def __call__(self, incoming: ReplayRequest) -> dict[str, Any]:
        body = jsonio.decode(incoming.body, jsonio.ANY, self._limits)
        if body is None:
            body = incoming.body.decode(errors="surrogateescape")
            if boundary := _BOUNDARY.search(incoming.content_type):
                body = body.replace(boundary[1], "<boundary>")
        for path in self._paths:
            _drop(body, path)
        pairs = sorted(parse_qsl(incoming.url.query, keep_blank_values=True))
        query = [f"{k}={v}" for k, v in pairs if k not in self._names and not is_secret_name(k)]
        return {
            "call": self._text(str(incoming)),
            "query": self._walk(query),
            "body": self._walk(body),
        }

    def _walk(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, list):
            return [self._walk(element) for element in value]
        if isinstance(value, dict):
            return {self._text(k): self._walk(v) for k, v in value.items() if k not in self._names}
        return value

    def _mask_text(self, text: str) -> str:
        for pattern, token in self._rules:
            text = pattern.sub(token, text)
        return text


def _drop(value: Any, path: list[str]) -> None:
    step, *rest = path
    if isinstance(value, dict):
        for name in [name for name in value if step in ("*", name)]:
            if rest:
                _drop(value[name], rest)
            else:
                del value[name]
    elif isinstance(value, list):
        for index in (index for index in range(len(value)) if step in ("*", str(index))):
            if rest:
                _drop(value[index], rest)
            else:
                value[index] = None


def same(recorded: Any, live: Any) -> bool:
    """Whether two masked values are equal. In the recorded one, a placeholder matches any text."""
    if isinstance(recorded, dict) and isinstance(live, dict):
        return len(recorded) == len(live) and all(
            any(same(value, live[name]) for name in _names_like(key, live))
            for key, value in recorded.items()
        )
    if isinstance(recorded, list) and isinstance(live, list):
        return len(recorded) == len(live) and all(map(same, recorded, live))
    if isinstance(recorded, str) and isinstance(live, str):
        return recorded == live or _fits(recorded, live)
    if isinstance(recorded, str):  # a number that was redacted
        return isinstance(live, int) and bool(PLACEHOLDER.fullmatch(recorded))
    return bool(recorded == live) and isinstance(recorded, bool) == isinstance(live, bool)


def _names_like(key: str, live: dict[str, Any]) -> list[str]:
    return [key] if key in live else [name for name in live if _fits(key, name)]


def _fits(recorded: str, live: str) -> bool:
    first, *rest = PLACEHOLDER.split(recorded)
    if not rest or WITHHELD in recorded:
        return bool(rest)
    position, end = len(first), len(live) - len(rest[-1])
    for piece in rest[:-1]:
        if (found := live.find(piece, position, end)) < 0:
            return False
        position = found + len(piece)
    return live.startswith(first) and live.endswith(rest[-1]) and position <= end
