"""Searching a text once for many things, with Aho-Corasick automata.

A rule names its cues: words of which one stands wherever it can match. One pass finds every cue,
and a rule looks only there. Its pattern is anchored and bounded, so the work stays linear. A rule
for what has no such word, as a card's number has none, names a shape. One more pass finds those.
"""

import re
import string
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from litmus_format.edits import Edit

ALPHANUMERIC = (string.ascii_letters + string.digits).encode()
#: What a name in code or configuration is made of.
NAME_BYTES = ALPHANUMERIC + b"_-"

# A text is searched by slices, since an automaton returns all its hits at once.
_SLICE = 1 << 18
# Past this many bytes of words, the fastest kind of automaton takes too much memory.
_LARGEST_TABLE = 30_000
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
    #: Given a text and the offset of a cue, or of any rule's shape, in it.
    find: Callable[[bytes, int], Iterable[Hit]]
    #: A pattern for RE2.
    shape: str = ""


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
        self._shaped: list[Rule] = []
        for rule in rules:
            for cue in {cue.encode(errors="surrogateescape").lower() for cue in rule.cues}:
                self._by_cue[cue].append(rule)
            if rule.shape:
                self._shaped.append(rule)
        self._cues = WordFinder(self._by_cue)
        self._shapes = native("|".join(rule.shape for rule in self._shaped).encode())

    def find(self, text: bytes) -> Iterator[Hit]:
        last: dict[Rule, Hit] = {}
        for at, rules in self._places(text):
            for rule in rules:
                if rule in last and last[rule].start <= at < last[rule].end:
                    continue
                for found in rule.find(text, at):
                    if not is_between_strings(text[found.start : found.end]):
                        last[rule] = found
                        yield found

    def _places(self, text: bytes) -> Iterator[tuple[int, list[Rule]]]:
        for at, cue in self._cues.find(text.lower()):
            yield at, self._by_cue[cue]
        for shape in self._shapes.finditer(text):
            yield shape.start(), self._shaped


class EscapedLines:
    """The lines of a text that have a backslash. The others are the same under its escapes.

    Source code has a few backslashes in each of five layers, and would be searched five times.
    """

    def __init__(self, text: bytes) -> None:
        lines = []
        #: Where each line begins in `text` here, and how much further on it began in the whole.
        self._starts: list[int] = []
        self._shifts: list[int] = []
        length = end = 0
        while (at := text.find(b"\\", end)) >= 0:
            start = text.rfind(b"\n", end, at) + 1 or end
            end = text.find(b"\n", at) + 1 or len(text)
            lines.append(text[start:end])
            self._starts.append(length)
            self._shifts.append(start - length)
            length += end - start
        self.text = b"".join(lines)

    def in_whole(self, edit: Edit) -> Edit:
        shift = self._shifts[bisect_right(self._starts, edit.start) - 1]
        return Edit(edit.start + shift, edit.end + shift, edit.text)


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
    shape: str = "",
) -> Rule:
    """A rule whose `pattern` matches at a cue, or where the run of `back` bytes before it begins.

    Cues are separated by `|`. The pattern's group `value` is what goes, or else all of the match.
    """
    group = "value" if "(?P<value>" in pattern else 0

    def find(text: bytes, at: int) -> Iterable[Hit]:
        match = compiled(pattern).match(text, step_back(text, at, back) if back else at)
        if match is None or (accept and not accept(match[group])):
            return ()
        return (Hit(kind, *match.span(group), is_literal=is_literal),)

    return Rule(tuple(cues.split("|")) if cues else (), find, shape)


@cache
def compiled(pattern: str) -> re.Pattern[bytes]:
    """Compiled when it is first needed. A short cassette has the cues of only a few rules."""
    return re.compile(pattern.encode(errors="surrogateescape"))


def spelled(labels: str) -> tuple[str, ...]:
    """Cues for labels that commas separate, with their words joined in each way that code has.

    Only ASCII is found in any case, so any other label is also given with a capital.
    """
    cues = []
    for label in map(str.strip, labels.split(",")):
        for joiner in (" ", "", "_", "-"):
            joined = label.replace(" ", joiner)
            cues += [joined] if joined.isascii() else [joined, joined.capitalize()]
    return tuple(dict.fromkeys(cues))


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
