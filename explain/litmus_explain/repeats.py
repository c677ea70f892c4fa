"""Noticing that the user said something again, or took it back.

Shared paths, common words and everyday orders such as "run the tests" are no sign of it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from math import ceil

from litmus_explain.statements import Statement
from litmus_explain.words import words_of

_SAME_SHARE = 0.6
_PHRASE = 3
_ALLOWS = re.compile(
    r"(?i)\byou (?:can|may)\b(?!'t| not)|\b(?:ok|okay|fine|free) to\b|\bgo ahead\b"
)
_EVERYDAY = frozenset(
    words_of(
        "add bug build change check code commit continue create error fail file finish fix "
        "implement issue lint merge new next open pass plan pr proceed push review run start step "
        "task test update work write"
    ).prose
)


class Repeats:
    """An index of all that the user said in a thread."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        self._by_text = defaultdict(list)
        for statement in statements:
            self._by_text[statement.text].append(statement)
        self._by_word = defaultdict(list)
        #: By word, those that could overrule another: they give a value, or allow something.
        self._news: dict[str, list[Statement]] = defaultdict(list)
        self._bags: dict[Statement, frozenset[str]] = {}
        for first, *_ in self._by_text.values():
            self._bags[first] = frozenset(first.words.all)
            is_news = first.values or _ALLOWS.search(first.text)
            for word in first.words.all:
                self._by_word[word].append(first)
                if is_news:
                    self._news[word].append(first)
        self._found: dict[str, list[Statement]] = {}

    def of(self, original: Statement) -> list[Statement]:
        """The statements in other messages that say the same, in order."""
        if original.text not in self._found:
            same = [each for first in self._like(original) for each in self._by_text[first.text]]
            self._found[original.text] = sorted(same, key=lambda statement: statement.order)
        return [other for other in self._found[original.text] if other.order != original.order]

    def overruling(self, original: Statement) -> Statement | None:
        """A later statement that gives the same thing another value, or allows what was not."""
        if not (original.values or original.forbids):
            return None
        candidates = chain.from_iterable(self._news[word] for word in original.gist.prose)
        for first in dict.fromkeys(candidates):
            last = self._by_text[first.text][-1]
            if last.order > original.order and _overrules(last, original):
                return last
        return None

    def _like(self, original: Statement) -> list[Statement]:
        gist = original.gist
        if not _is_distinctive(original):
            return []
        wanted = gist.prose if len(gist.prose) >= 2 else gist.all
        needed = max(ceil(_SAME_SHARE * len(wanted)), min(len(wanted), 3))
        # Whatever has that many of the words has one of the rarest few.
        rarest = sorted((self._by_word[word] for word in wanted), key=len)
        candidates = dict.fromkeys(chain.from_iterable(rarest[: len(wanted) - needed + 1]))
        bag = frozenset(wanted)
        alike = (other for other in candidates if len(bag & self._bags[other]) >= needed)
        return [other for other in alike if _agrees(original, other)]


def _is_distinctive(statement: Statement) -> bool:
    gist = statement.gist
    if statement.kind != "request":
        return len(gist.all) >= 2
    fewest = 3 if statement.text.endswith("?") else 2
    return len(gist.prose) >= fewest and not _EVERYDAY.issuperset(gist.prose)


def _agrees(original: Statement, other: Statement) -> bool:
    # With another value it is news, and "now push to main" does not repeat "never push to main".
    if not set(original.values) <= set(other.values):
        return False
    if original.forbids and other.kind not in ("rule", "correction"):
        return False
    shared = [word for word in original.gist.prose if word in other.words.prose]
    if other.forbids and not original.forbids and set(shared) <= set(other.gist.prose):
        return False
    return len(shared) != 2 or _stand_together(shared[0], shared[1], other.text)


def _overrules(later: Statement, original: Statement) -> bool:
    prose = original.gist.prose
    share = len(set(prose).intersection(later.words.prose)) / len(prose)
    if original.forbids and not later.forbids and _ALLOWS.search(later.text):
        return share >= _SAME_SHARE
    if not (original.values and later.values) or set(original.values) <= set(later.values):
        return False
    return share >= (0.5 if later.kind == "correction" else 1)


def _stand_together(first: str, second: str, text: str) -> bool:
    """Any long sentence may hold two given words. As a phrase they mean something."""
    stems = [stem for word in text.split() for stem in words_of(word).prose]
    starts = (index + 1 for index, stem in enumerate(stems) if stem == first)
    return any(second in stems[start : start + _PHRASE] for start in starts)
