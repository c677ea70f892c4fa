"""How two masked requests differ, message by message."""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice, zip_longest
from os.path import commonprefix
from typing import Any

from litmus_proxy.replay.masks import same

_ABSENT = object()
_WIDTH = 70
_MOST_LINES = 24


def describe(recorded: dict[str, Any], live: dict[str, Any]) -> list[str]:
    """A heading for each JSON path that differs, with `-` the recorded value and `+` the other."""
    lines = list(islice(_differences(recorded, live, ""), _MOST_LINES + 1))
    return lines if len(lines) <= _MOST_LINES else [*lines[:-1], "…"]


def distance(recorded: dict[str, Any], live: dict[str, Any]) -> int:
    return sum(1 for _ in islice(_differences(recorded, live, ""), 10 * _MOST_LINES))


def _differences(old: Any, new: Any, path: str) -> Iterator[str]:
    if same(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from _differences(old.get(key, _ABSENT), new.get(key, _ABSENT), f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list):
        for index, before, after in _aligned(old, new):
            either = after if before is _ABSENT else before
            role = either.get("role") if isinstance(either, dict) else None
            step = f"[{index}]({role})" if role else f"[{index}]"
            yield from _differences(before, after, path + step)
    else:
        yield f"{path.removeprefix('.body').lstrip('.') or 'body'}:"
        yield from _excerpts(old, new)


def _excerpts(old: Any, new: Any) -> Iterator[str]:
    """Both values, from a little before the first character that differs."""
    if isinstance(old, str) and isinstance(new, str):
        old, new = _first_differing_lines(old, new)
    texts = [_as_json(old), _as_json(new)]
    start = max(len(commonprefix(texts)) - _WIDTH // 3, 0)  # noqa: RUF071  (text, not paths)
    end = start + _WIDTH
    for sign, text in zip("-+", texts, strict=True):
        if text:
            opening = "…" if start else ""
            closing = "…" if len(text) > end else ""
            yield f"  {sign} {opening}{text[start:end]}{closing}"


def _as_json(value: Any) -> str:
    return "" if value is _ABSENT else json.dumps(value, ensure_ascii=False)


def _first_differing_lines(old: str, new: str) -> tuple[str, str]:
    """Both texts from the first line that differs, so that a placeholder is not blamed."""
    before, after = old.split("\n"), new.split("\n")
    agreed = next((n for n, pair in enumerate(zip_longest(before, after)) if not same(*pair)), 0)
    agreed = min(agreed, len(before) - 1, len(after) - 1)
    return "\n".join(before[agreed:]), "\n".join(after[agreed:])


def _aligned(old: list[Any], new: list[Any]) -> Iterator[tuple[int, Any, Any]]:
    """The elements that changed, so that one inserted message is one difference."""
    keys = [[json.dumps(element, sort_keys=True) for element in side] for side in (old, new)]
    for tag, i, i_end, j, j_end in SequenceMatcher(None, keys[0], keys[1], False).get_opcodes():
        if tag != "equal":
            pairs = zip_longest(old[i:i_end], new[j:j_end], fillvalue=_ABSENT)
            yield from ((index, *pair) for index, pair in enumerate(pairs, start=i))
