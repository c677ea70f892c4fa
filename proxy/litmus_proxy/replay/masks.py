"""A request with its volatile values masked, so that two runs of it compare equal."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl

from litmus_conversation.clients import KNOWN
from litmus_conversation.traits import Traits
from litmus_format import jsonio
from litmus_format.credentials import is_secret_name
from litmus_format.edits import PLACEHOLDER, WITHHELD
from litmus_format.errors import Refused, unknown_name
from litmus_format.limits import DEFAULT_LIMITS, Limits
from litmus_proxy.replay.folders import SHORTEST_FOLDER, folder_pattern
from litmus_proxy.replay.playables import ReplayRequest
from litmus_proxy.replay.presets import presets
from litmus_proxy.replay.recorded_patterns import RecordedPatterns

_VOLATILE = "<volatile>"
_BUILT_IN = {pattern for traits in KNOWN.values() for pattern in traits.volatile_text}
# A recording names a few folders and values. Each costs a pass over every text.
_MOST_NAMED_VALUES = 200
_BOUNDARY = re.compile(r'boundary="?([^";\s]+)')
#: Volatile in any client's requests.
_IDS_AND_DATES = (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", r"\b20\d\d-[01]\d-[0-3]\d\b")
#: A replay hands out the recorded ids again. Two recordings each have their own.
_ISSUED_IDS = ("id", "call_id", "tool_call_id", "tool_use_id", "previous_response_id")


class Masks:
    """Each of `ignore` is a member's name at any depth, a dotted path, a preset or `re:PATTERN`.

    Each of `named_values` maps names to texts, such as folders, that are replaced by their names.
    `issued_ids` also masks the ids that a provider hands out. The patterns of `traits` are not
    trusted, since they may come out of a cassette, unless their client is `installed` here.
    """

    def __init__(
        self,
        ignore: Iterable[str] = (),
        traits: Traits | None = None,
        named_values: Iterable[Mapping[str, str]] = (),
        limits: Limits = DEFAULT_LIMITS,
        issued_ids: bool = False,
        installed: bool = False,
    ) -> None:
        self._limits = limits
        ignore, named_values = list(ignore), list(named_values)
        #: The same masks, with more ignored.
        self.ignoring: Callable[[list[str]], Masks] = lambda more: Masks(
            [*ignore, *more], traits, named_values, limits, issued_ids, installed
        )
        self._presets = _chosen_presets(ignore)
        fields, own = [], []
        for item in ignore:
            if item in self._presets:
                continue
            if item.startswith("re:"):
                own.append(item.removeprefix("re:"))
            else:
                fields.append(item)
        self._names = {field for field in fields if "." not in field}
        if issued_ids:
            self._names.update(_ISSUED_IDS)
        trusted: list[str] = []
        self._recorded: RecordedPatterns | None = None
        if traits:
            fields += traits.volatile_fields
            trusted = list(dict.fromkeys(traits.volatile_text))
            unknown = [pattern for pattern in trusted if pattern not in (*_BUILT_IN, *own)]
            if unknown and not installed:
                self._recorded = RecordedPatterns(unknown)
                trusted = [pattern for pattern in trusted if pattern in _BUILT_IN]
            trusted += _IDS_AND_DATES
        self._paths = [field.split(".") for field in fields]
        self._values, self._labels = _values_pattern(named_values, as_clients_do=bool(traits))
        try:
            self._volatile = [re.compile(pattern) for pattern in (*trusted, *own)]
            self._volatile += self._presets.values()
        except re.error as error:
            raise Refused(f"The pattern {error.pattern!r} cannot be used: {error}.") from None
        self._text = lru_cache(maxsize=4096)(self._mask_text)  # history is sent again and again

    @property
    def counts_elements(self) -> bool:
        """Whether a path picks an element of a top-level array by its number."""
        return any(step.isdigit() for path in self._paths for step in path[1:2])

    def renamed(self, recorded: bytes, live: bytes) -> dict[str, str]:
        """Each id or folder of a recorded request that a preset masks, and what it is now."""
        pairs: dict[str, str] = {}
        for name, pattern in self._presets.items():
            texts = [body.decode(errors="replace") for body in (recorded, live)]
            then, now = ({found[0]: None for found in pattern.finditer(text)} for text in texts)
            if name != "@time" and len(then) == len(now):
                pairs |= {old: new for old, new in zip(then, now, strict=True) if old != new}
        return pairs

    def forget(self) -> None:
        """Let go of the texts that were masked so far."""
        self._text.cache_clear()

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
        if "@time" in self._presets and self._presets["@time"].fullmatch(str(value)):
            return _VOLATILE
        return value

    def _mask_text(self, text: str) -> str:
        if self._values:
            text = self._values.sub(lambda found: self._labels[found.lastindex or 0], text)
        if self._recorded:
            text = self._recorded.mask(text, _VOLATILE)
        for pattern in self._volatile:
            text = pattern.sub(_VOLATILE, text)
        return text


def _chosen_presets(ignore: list[str]) -> dict[str, re.Pattern[str]]:
    """In a fixed order, since a temporary folder may be inside a home."""
    names = {item for item in ignore if item.startswith("@")}
    known = presets() if names else {}
    if unknown := names - known.keys():
        raise unknown_name("preset", min(unknown), known)
    return {name: re.compile(pattern) for name, pattern in known.items() if name in names}


def _values_pattern(
    named_values: Iterable[Mapping[str, str]], as_clients_do: bool
) -> tuple[re.Pattern[str] | None, dict[int, str]]:
    """One pattern for all values, the longest first, and the label for each of its groups."""
    pairs: set[tuple[str, str]] = set()
    for mapping in named_values:
        pairs.update(pair for pair in mapping.items() if len(pair[1]) >= SHORTEST_FOLDER)
    if not pairs:
        return None, {}
    groups, labels = [], {}
    for name, value in sorted(pairs, key=lambda pair: (-len(pair[1]), pair))[:_MOST_NAMED_VALUES]:
        spellings = [folder_pattern(value)]
        if as_clients_do:  # they also drop a folder's first slash, and make file names out of it
            slug = re.sub(r"[^A-Za-z0-9]", "-", value)
            spellings += [folder_pattern(value.lstrip("/") or value), slug]
        groups.append(f"({'|'.join(spellings)})")
        labels[len(groups)] = f"<{name[:64]}>"
    return re.compile("|".join(groups)), labels


def _drop(value: Any, path: list[str]) -> None:
    """Remove what the dotted path names. An array keeps its length."""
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


def fillings(recorded: Any, live: Any) -> Iterator[tuple[str, str]]:
    """Of two values that are the `same`, each placeholder and the text that is in its place."""
    if isinstance(recorded, dict) and isinstance(live, dict):
        for name in recorded.keys() & live.keys():
            yield from fillings(recorded[name], live[name])
    elif isinstance(recorded, list) and isinstance(live, list):
        for pair in zip(recorded, live, strict=False):
            yield from fillings(*pair)
    elif isinstance(recorded, str) and isinstance(live, str) and WITHHELD not in recorded:
        yield from zip(PLACEHOLDER.findall(recorded), _filled(recorded, live), strict=False)


def _fits(recorded: str, live: str) -> bool:
    """Whether `recorded` has placeholders, and `live` is one way to fill them in."""
    return WITHHELD in recorded or bool(_filled(recorded, live))


def _filled(recorded: str, live: str) -> list[str]:
    first, *rest = PLACEHOLDER.split(recorded)
    if not (rest and live.startswith(first) and live.endswith(rest[-1])):
        return []
    texts, position, end = [], len(first), len(live) - len(rest[-1])
    for literal in rest[:-1]:
        if (found := live.find(literal, position, end)) < 0:
            return []
        texts.append(live[position:found])
        position = found + len(literal)
    return [*texts, live[position:end]] if position <= end else []
