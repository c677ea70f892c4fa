"""Whether a context still says what the user said, in these words or in others.

"In other words" needs all of a sentence's meaningful words, close together, in their order and
with their negations. What only comes near that is for a reader to judge.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from litmus_conversation.dialects.neutral import Message
from litmus_conversation.threads import Entry
from litmus_explain.messages import UserMessage, instructs
from litmus_explain.words import (
    Word,
    clauses_of,
    has_negation,
    split_sentences,
    stems_of,
    tokens_of,
    words_of,
)

#: A passage comes near a sentence if it has this share of its words, or this many.
_NEAR_SHARE = 0.5
_NEAR_COUNT = 4
#: A word is rare if it is in at most one passage of this many.
_RARE = 25
_MOST_WORDS = 40
_MOST_CANDIDATES = 8
#: A port, a version, a ticket or a region. A paraphrase that lacks it has lost the point.
_VALUE = re.compile(r"(?=.*\d)(?![a-z]*\d{1,3}[a-z]*\Z)[\w.-]{4,16}", re.ASCII)
#: Such as `getSessionLog`. Where it still comes up, a question about it may have been summarised.
_LONG_NAME = re.compile(r"(?<![\w-])[A-Za-z][a-z]++(?:(?:[A-Z_]|-\d++-|-)[a-z]++){2,}+")

Likeness = Literal["verbatim", "reworded", "near", "absent"]


class Match(NamedTuple):
    likeness: Likeness
    #: The entries that hold it, or something near it, and the words in which they do.
    holders: tuple[Entry, ...] = ()
    wording: str | None = None
    #: The message's sentences of which nothing was found.
    missing: tuple[str, ...] = ()


class _Passage(NamedTuple):
    """A sentence with the next, since a summary may put a heading above its point."""

    entry: Entry
    sentences: tuple[str, ...]


class _Echo(NamedTuple):
    """What a context has of one sentence."""

    entry: Entry
    wording: str
    #: The passage that says the same, if one does.
    same_at: int | None = None


class Context:
    """Any of `prose` may paraphrase the user's words. Those of `others` may only quote them."""

    def __init__(self, entries: list[Entry], prose: list[Entry], others: list[Entry]) -> None:
        self._entries = entries
        self._prose = prose
        self._others = others

    @cached_property
    def text(self) -> str:
        return "\n".join(entry.message.content for entry in self._entries)

    def holders_of(self, message: UserMessage) -> tuple[Entry, ...]:
        """Empty unless all that was typed is there word for word."""
        if same := self._by_message.get(message.entry.message):
            return (same,)
        holders = []
        for clauses in filter(None, message.clauses):
            if (holder := self._quotations.holder_of(clauses)) is None:
                return ()
            holders.append(holder)
        return tuple(holders)

    def find(self, message: UserMessage) -> Match:
        if holders := self.holders_of(message):
            return Match("verbatim", holders, message.text)
        echoes = {}
        for text in filter(_words, message.sentences):
            echoes[text] = self._echo(text) or self._quoted(text)
        found = [echo for echo in echoes.values() if echo]
        missing = tuple(text for text, echo in echoes.items() if not echo)
        if not found:
            return Match("absent" if missing else "near", missing=missing)
        holders = tuple(echo.entry for echo in found)
        wording = " ".join(dict.fromkeys(echo.wording for echo in found))
        places = [echo.same_at for echo in found if echo.same_at is not None]
        # A list's items mean something else in another place, away from the line that opens it.
        is_together = all(0 <= later - earlier <= 2 for earlier, later in pairwise(places))
        if len(places) == len(echoes) and is_together:
            return Match("reworded", holders, wording)
        if self._is_the_point(missing, message):
            return Match("absent", (), wording, missing)
        return Match("near", holders, wording, missing)

    def _is_the_point(self, missing: tuple[str, ...], message: UserMessage) -> bool:
        """Whether a message counts as not found, though some of it is there."""
        for text in filter(instructs, missing):
            stems = {word.stem for word in _words(text)}
            nowhere = [stem for stem in stems if not self._passages_with.get(stem)]
            if len(stems) > 1 and 2 * len(nowhere) >= len(stems):
                return True
        # A sentence of a short word or two is found by chance.
        found = set(message.sentences).difference(missing)
        return bool(missing) and all(len(_words(text)) <= 2 and len(text) < 30 for text in found)

    @cached_property
    def _by_message(self) -> dict[Message, Entry]:
        return {entry.message: entry for entry in self._prose + self._others}

    @cached_property
    def _quotations(self) -> "_Quotations":
        return _Quotations(self._prose + self._others)

    @cached_property
    def _passages(self) -> list[_Passage]:
        passages = []
        for entry in self._prose:
            sentences = split_sentences(entry.message.text)
            for at in range(len(sentences)):
                passages.append(_Passage(entry, tuple(sentences[at : at + 2])))
        return passages

    @cached_property
    def _passages_with(self) -> dict[str, int]:
        """For each stem, a bit for each passage. Counting in bits keeps a long session quick."""
        bits: dict[str, int] = defaultdict(int)
        for number, passage in enumerate(self._passages):
            is_second = number and len(self._passages[number - 1].sentences) == 2
            own = 3 << (number - 1) if is_second else 1 << number
            for stem in stems_of(passage.sentences[0]):
                bits[stem] |= own
        return bits

    def _echo(self, sentence: str) -> _Echo | None:
        stems = list(dict.fromkeys(word.stem for word in _words(sentence)))[:_MOST_WORDS]
        values = filter(_VALUE.fullmatch, stems)
        if not all(self._passages_with.get(value) for value in values):
            return None
        shared, best = self._fullest(stems)
        if shared < min(max(_NEAR_SHARE * len(stems), 2), _NEAR_COUNT, len(stems)):
            best = self._telling_passages(sentence, stems)
            if not best:
                return None
        numbers = list(islice(_set_bits(best), _MOST_CANDIDATES))
        for number in numbers if shared == len(stems) else ():
            entry, sentences = self._passages[number]
            for text in (*sentences, " ".join(sentences)):
                if _says_the_same(text, sentence):
                    return _Echo(entry, text, same_at=number + (text == sentences[-1]))
        entry, sentences = self._passages[numbers[0]]
        return _Echo(entry, " ".join(sentences))

    def _telling_passages(self, sentence: str, stems: list[str]) -> int:
        """Those that have few of a sentence's words, and may still tell of it or of its outcome."""
        present = {stem: bits for stem in stems if (bits := self._passages_with.get(stem))}
        rare = [s for s, bits in present.items() if _RARE * bits.bit_count() <= len(self._passages)]
        shared, best = self._fullest(rare)
        if shared >= 2:
            return best
        if instructs(sentence):  # it may be broken while its subject is still talked of
            return 0
        names = present.keys() & stems_of(" ".join(_LONG_NAME.findall(sentence)))
        if names or len(present) == len(stems):
            return self._fullest(sorted(names) or stems)[1]
        return 0

    def _quoted(self, sentence: str) -> _Echo | None:
        holder = self._quotations.holder_of(clauses_of(sentence))
        return _Echo(holder, sentence) if holder else None

    def _fullest(self, stems: list[str]) -> tuple[int, int]:
        """The most of `stems` that a passage has, and the bits of those that have so many."""
        with_at_least = [-1]
        for bits in filter(None, map(self._passages_with.get, stems)):
            if top := with_at_least[-1] & bits:
                with_at_least.append(top)
            for number in range(len(with_at_least) - 1 - bool(top), 0, -1):
                with_at_least[number] |= with_at_least[number - 1] & bits
        return len(with_at_least) - 1, with_at_least[-1]


class _Quotations:
    """Finds whole clauses: "push to main" is not in "never push to main"."""

    def __init__(self, entries: list[Entry]) -> None:
        self._tokens: list[str] = []
        self._clause_starts: dict[int, Entry] = {}
        self._places: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for entry in entries:
            text = entry.message.text
            if text.startswith("<hook_context>"):  # Gemini CLI escapes what a hook gives it
                text = text.replace("&lt;", "<").replace("&gt;", ">")
            for clause in clauses_of(text):
                self._clause_starts[len(self._tokens)] = entry
                self._places[tuple(clause)].append(len(self._tokens))
                self._tokens += clause

    def holder_of(self, clauses: list[list[str]]) -> Entry | None:
        """It looks only where the rarest of them stands. The others may be punctuated anew."""
        tokens: list[str] = []
        anchors = []
        for clause in clauses:
            if places := self._places.get(tuple(clause)):
                anchors.append((len(places), len(tokens), places))
            tokens += clause
        if not anchors or len(tokens) < 2:  # one word may stand anywhere, and mean anything
            return None
        _, offset, places = min(anchors)
        for at in places:
            start, end = at - offset, at - offset + len(tokens)
            ends_a_clause = end in self._clause_starts or end == len(self._tokens)
            if start in self._clause_starts and ends_a_clause and self._tokens[start:end] == tokens:
                return self._clause_starts[start]
        return None


_words = lru_cache(maxsize=1 << 12)(words_of)


def _says_the_same(passage: str, sentence: str) -> bool:
    wanted = _words(sentence)
    if len(wanted) < 2:
        return tokens_of(passage) == tokens_of(sentence)
    is_negated = has_negation(sentence)
    if has_negation(passage) != is_negated or len(wanted) + is_negated < 3:
        return False
    words = _words(passage)
    starts = [at for at, word in enumerate(words) if word == wanted[0]]
    return any(_has_in_order(words[at : at + len(wanted) + 2], wanted) for at in starts)


def _has_in_order(words: list[Word], wanted: list[Word]) -> bool:
    rest = iter(words)
    return all(word in rest for word in wanted)


def _set_bits(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
