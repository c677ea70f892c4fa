"""Whether a context still says what the user said, in these words or in others."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from operator import itemgetter
from typing import NamedTuple

from litmus.explaining.statements import Statement, split_sentences
from litmus.explaining.words import bag_of
from litmus_conversation.dialects.neutral import Message
from litmus_conversation.threads import Entry

#: The share of a statement's words that two adjacent sentences must hold to count as saying it.
#: A client's own prompts are long, and hold many words by chance.
_SAYS_IT = 0.6
_SAYS_IT_IN_A_PROMPT = 0.8
_MAY_SAY_IT = 0.45
_LONGEST_PROSE = 100_000
_RESTRICTS = re.compile(
    r"(?i)\b(?:no|not|never|none|nothing|avoid\w*|without|only|instead|unless|before|until|stop"
    r"|forbid\w*|prohibit\w*|disallow\w*|banned|off.limits|un(?:touched|changed|modified)|frozen"
    r"|leave|keep|must|requires?|needs?|ask|rules?|constraints?|dont)\b|n['\u2019]t\b|[^\x00-\u024f]"
)


class Passage(NamedTuple):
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
        if (words := statement.text.rstrip(".!")) in self.text:
            for entry in self._entries:
                if words in entry.message.content:
                    return Match(entry, statement.text, sure=True)
        match = self._closest(statement)
        # A paraphrase that has lost the port or the ticket has lost the point.
        if match and all(value.lower() in self._lower for value in statement.values):
            return match
        return None

    def holds_values_of(self, statement: Statement) -> Entry | None:
        for entry in self._entries if statement.values[0] in self.text else ():
            if all(value in entry.message.content for value in statement.values):
                return entry
        return None

    @cached_property
    def _lower(self) -> str:
        return self.text.lower()

    @cached_property
    def _index(self) -> tuple[list[tuple[Entry, Passage]], dict[str, list[int]]]:
        passages = [(entry, p) for entry in self._prose for p in _passages(entry.message)]
        places = defaultdict(list)
        for place, (_, passage) in enumerate(passages):
            for word in passage.words:
                places[word].append(place)
        return passages, places

    def _closest(self, statement: Statement) -> Match | None:
        passages, places = self._index
        gist = statement.gist
        words = gist.all
        shared = Counter(chain.from_iterable(places.get(word, ()) for word in words))
        close = None
        fewest = max(_MAY_SAY_IT * len(words), min(len(words), 2))
        candidates = [pair for pair in shared.items() if pair[1] >= fewest]
        for place, number in sorted(candidates, key=itemgetter(1), reverse=True):
            entry, passage = passages[place]
            if statement.forbids and not _RESTRICTS.search(passage.text):
                continue
            # Naming the same files is not saying the same of them.
            share = min(number / len(words), _share(gist.prose, passage))
            in_a_prompt = entry.message.role == "system"
            if share >= (_SAYS_IT_IN_A_PROMPT if in_a_prompt else _SAYS_IT):
                return Match(entry, passage.text, sure=True)
            enough_prose = share * len(gist.prose) > 1 or len(gist.prose) < 2
            if not close and not in_a_prompt and enough_prose and share >= _MAY_SAY_IT:
                close = Match(entry, passage.text, sure=False)
        return close


def _share(words: tuple[str, ...], passage: Passage) -> float:
    return len(passage.words.intersection(words)) / len(words) if words else 1


@lru_cache(maxsize=1024)
def _passages(message: Message) -> list[Passage]:
    """Each sentence with the next, since a summary may put a heading above its point."""
    lines = message.text[:_LONGEST_PROSE].splitlines()
    sentences = [sentence for line in lines for sentence in split_sentences(line)]
    single = [Passage(text, bag_of(text)) for text in sentences]
    pairs = [Passage(f"{a.text} {b.text}", a.words | b.words) for a, b in pairwise(single)]
    return pairs or single
