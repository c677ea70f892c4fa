"""Whether a context still says what the user said, in these words or in others."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from operator import itemgetter
from typing import NamedTuple

from litmus_conversation.dialects.neutral import Message
from litmus_conversation.threads import Entry
from litmus_explain.statements import Statement, split_sentences
from litmus_explain.words import bag_of

#: The share of a statement's words that two adjacent sentences must hold to count as saying it.
#: A client's own prompts are long, and hold many words by chance.
_SAYS_IT = 0.6
_SAYS_IT_IN_A_PROMPT = 0.8
_MAY_SAY_IT = 0.45
_LONGEST_PROSE = 100_000
#: A paraphrase of a prohibition has one of these, or is in a script that this list cannot judge.
_RESTRICTS = re.compile(
    r"(?i)\b(?:no|not|never|none|nothing|avoid\w*|without|only|instead|unless|before|until|stop"
    r"|forbid\w*|prohibit\w*|disallow\w*|banned|off.limits|un(?:touched|changed|modified)|frozen"
    r"|leave|keep|must|requires?|needs?|ask|rules?|constraints?|dont)\b|n['\u2019]t\b|[^\x00-\u024f]"
)


class _Stretch(NamedTuple):
    """One sentence, or two adjacent ones."""

    text: str
    words: frozenset[str]


class Match(NamedTuple):
    entry: Entry
    text: str
    #: False if it only comes close.
    sure: bool


class Context:
    """`prose` are the entries that may paraphrase. Any entry may repeat the very words."""

    def __init__(self, entries: list[Entry], prose: Iterable[Entry]) -> None:
        self._entries = entries
        self._prose = prose

    @cached_property
    def text(self) -> str:
        return "\n".join(entry.message.content for entry in self._entries)

    def find(self, statement: Statement) -> Match | None:
        if entry := self._holder_of([statement.text.rstrip(".!")]):
            return Match(entry, statement.text, sure=True)
        match = self._closest(statement)
        # A paraphrase that has lost the port or the ticket has lost the point.
        if match and all(value.lower() in self._lower for value in statement.values):
            return match
        # A statement that only gives a value is kept with that value, in whatever words.
        if statement.kind == "value" and (entry := self._holder_of(statement.values)):
            return Match(entry, statement.values[0], sure=True)
        return None

    def _holder_of(self, texts: list[str]) -> Entry | None:
        if texts[0] not in self.text:  # one search, which settles most cases
            return None
        for entry in self._entries:
            if all(text in entry.message.content for text in texts):
                return entry
        return None

    @cached_property
    def _lower(self) -> str:
        return self.text.lower()

    @cached_property
    def _index(self) -> tuple[list[tuple[Entry, _Stretch]], dict[str, list[int]]]:
        stretches = [(entry, each) for entry in self._prose for each in _stretches(entry.message)]
        by_word = defaultdict(list)
        for index, (_, stretch) in enumerate(stretches):
            for word in stretch.words:
                by_word[word].append(index)
        return stretches, by_word

    def _closest(self, statement: Statement) -> Match | None:
        stretches, by_word = self._index
        gist = statement.gist
        words = gist.all
        shared = Counter(chain.from_iterable(by_word.get(word, ()) for word in words))
        close = None
        fewest = max(_MAY_SAY_IT * len(words), min(len(words), 2))
        candidates = [pair for pair in shared.items() if pair[1] >= fewest]
        for index, number in sorted(candidates, key=itemgetter(1), reverse=True):
            entry, stretch = stretches[index]
            if statement.forbids and not _RESTRICTS.search(stretch.text):
                continue
            # Naming the same files is not saying the same of them.
            share = min(number / len(words), _share(gist.prose, stretch))
            in_a_prompt = entry.message.role == "system"
            if share >= (_SAYS_IT_IN_A_PROMPT if in_a_prompt else _SAYS_IT):
                return Match(entry, stretch.text, sure=True)
            enough_prose = share * len(gist.prose) > 1 or len(gist.prose) < 2
            if not close and not in_a_prompt and enough_prose and share >= _MAY_SAY_IT:
                close = Match(entry, stretch.text, sure=False)
        return close


def _share(words: tuple[str, ...], stretch: _Stretch) -> float:
    return len(stretch.words.intersection(words)) / len(words) if words else 1


@lru_cache(maxsize=1024)
def _stretches(message: Message) -> list[_Stretch]:
    """Each sentence with the next, since a summary may put a heading above its point."""
    lines = message.text[:_LONGEST_PROSE].splitlines()
    sentences = [sentence for line in lines for sentence in split_sentences(line)]
    single = [_Stretch(text, bag_of(text)) for text in sentences]
    pairs = [_Stretch(f"{a.text} {b.text}", a.words | b.words) for a, b in pairwise(single)]
    return pairs or single
