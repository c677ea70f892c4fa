"""Searching a text once for many things, with Aho-Corasick automata.

A rule names its cues: words of which one stands wherever it can match. One pass finds every cue,
and a rule looks only there. Its pattern is anchored and bounded, so the work stays linear.
"""

import re
import string
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

ALPHANUMERIC = (string.ascii_letters + string.digits).encode()
#: What a name in code or configuration is made of.
NAME_BYTES = ALPHANUMERIC + b"_-"

# A text is searched by slices, since an automaton returns all its hits at once.
_SLICE = 1 << 18
# Past this many bytes of words, the fastest kind of automaton takes too much memory.
_LARGEST_TABLE = 8000
_LONGEST_STEP_BACK = 80
_BETWEEN_STRINGS = re.compile(rb"\s*[,:\]}](?:[\s\d,:.\[\]{}eE+-]|true|false|null)*+")


class Hit(NamedTuple):
    """What a rule found. It never holds a `"`, so it cannot leave its JSON string."""

    kind: str
    start: int
    end: int
    #: For a home folder, the name of its user.
    user: bytes = b""
    #: False where a plain word may be no secret at all, such as a variable's name.
    is_literal: bool = True


@dataclass(frozen=True, eq=False)
class Rule:
    #: In lower case. They are found in any case.
    cues: tuple[str, ...]
    #: Given a text and the offset of a cue in it.
    find: Callable[[bytes, int], Iterable[Hit]]


class WordFinder:
    """Finds any number of exact byte strings. Without `overlapping`, the first and longest."""

    def __init__(self, words: Iterable[bytes], overlapping: bool = True) -> None:
        from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

        self._words = list(words)
        self._overlapping = overlapping
        self._longest = max(map(len, self._words), default=0)
        is_small = sum(map(len, self._words)) <= _LARGEST_TABLE
        self._automaton = BytesAhoCorasick(
            self._words,
            MatchKind.Standard if overlapping else MatchKind.LeftmostLongest,
            Implementation.DFA if is_small else Implementation.ContiguousNFA,
        )

    def find(self, text: bytes) -> Iterator[tuple[int, bytes]]:
        """Each word that `text` holds, after its offset."""
        for offset in range(0, len(text) if self._words else 0, _SLICE):
            window = text[offset : offset + _SLICE + self._longest]
            hits = self._automaton.find_matches_as_indexes(window, self._overlapping)
            for index, start, _ in hits:
                if start < _SLICE:
                    yield offset + start, self._words[index]


class RuleSet:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self._by_cue: defaultdict[bytes, list[Rule]] = defaultdict(list)
        for rule in rules:
            for cue in rule.cues:
                self._by_cue[cue.encode(errors="surrogateescape").lower()].append(rule)
        self._cues = WordFinder(self._by_cue)

    def find(self, text: bytes) -> Iterator[Hit]:
        last: dict[Rule, Hit] = {}
        for at, cue in self._cues.find(text.lower()):
            for rule in self._by_cue[cue]:
                if rule in last and last[rule].start <= at < last[rule].end:
                    continue
                for found in rule.find(text, at):
                    if not is_between_strings(text[found.start : found.end]):
                        last[rule] = found
                        yield found


def is_between_strings(value: bytes) -> bool:
    """What lies between two strings of JSON may seem to be in quotes, and has to stay."""
    return bool(_BETWEEN_STRINGS.fullmatch(value))


def rule(
    kind: str,
    cues: str,
    pattern: str,
    *,
    back: bytes = b"",
    accept: Callable[[bytes], bool] | None = None,
    is_literal: bool = True,
) -> Rule:
    """A rule whose `pattern` matches at a cue, or where the run of `back` bytes before it begins.

    Cues are separated by `|`. The pattern's group `value` is what goes, or else all of the match.
    """
    compiled = re.compile(pattern.encode(errors="surrogateescape"))
    group = compiled.groupindex.get("value", 0)

    def find(text: bytes, at: int) -> Iterable[Hit]:
        match = compiled.match(text, step_back(text, at, back) if back else at)
        if match is None or (accept and not accept(match[group])):
            return ()
        return (Hit(kind, *match.span(group), is_literal=is_literal),)

    return Rule(tuple(cues.split("|")), find)


@cache
def native(pattern: bytes) -> Any:
    """`pattern` compiled by RE2, which scans a long text many times faster than `re` does."""
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return re2.compile(pattern, options)


def step_back(text: bytes, at: int, over: bytes) -> int:
    start = max(at - _LONGEST_STEP_BACK, 0)
    return start + len(text[start:at].rstrip(over))


def before(text: bytes, at: int, length: int) -> bytes:
    return text[max(at - length, 0) : at]
