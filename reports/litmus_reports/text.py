"""Making recorded text safe to show, and small helpers for wording."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")
Key = TypeVar("Key")

_MOST_NAMED = 5
# C0 and C1 controls drive terminals and are not legal XML. The rest reorder or hide text.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_NOT_ASCII = re.compile(r"[^\x00-\x7e]+")


def inert(text: str) -> str:
    """`text` with every control character but newline and tab spelled out."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str, width: int = 400) -> str:
    shortened = text if len(text) <= width else f"{text[: width - 1]}…"
    return inert(shortened).replace("\n", "\\n").replace("\t", "\\t")


def to_json(value: object) -> str:
    """Sorted, indented and ASCII: the same bytes on every machine, and safe on a terminal."""
    import msgspec  # the CLI loads this module for its errors, and has to start quickly

    text = msgspec.json.format(msgspec.json.encode(value, order="sorted")).decode()
    return _NOT_ASCII.sub(_as_json_escapes, text) + "\n"


def _as_json_escapes(found: re.Match[str]) -> str:
    escaped = json.dumps(found[0])[1:-1]
    return escaped.replace("\x7f", r"\u007f")  # the one control character that JSON allows


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def counted(words: Iterable[str]) -> str:
    return ", ".join(f"{number:,} {word}" for word, number in sorted(Counter(words).items()))


def figure(number: int | None) -> str:
    return "unknown" if number is None else f"{number:,}"


def interval(bounds: tuple[float, float]) -> str:
    return f"{bounds[0] * 100:.0f}-{bounds[1]:.0%}"


def with_and(items: Iterable[str]) -> str:
    *most, last = list(items) or [""]
    return f"{', '.join(most)} and {last}" if most else last


def some_of(values: Sequence[str]) -> str:
    named, rest = values[:_MOST_NAMED], len(values[_MOST_NAMED:])
    return ", ".join(named) + (f" and {rest:,} more" if rest else "")


def grouped(items: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    """In the order in which each key first comes up."""
    groups: dict[Key, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
