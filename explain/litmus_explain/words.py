"""A text as sentences, and a sentence as the words that carry its meaning."""

import re
from functools import lru_cache
from itertools import chain, filterfalse
from typing import NamedTuple

from litmus_suites.gauntlet import porter

_SPACELESS = "\u0e00-\u0eff\u3040-\ud7af"
_TOKEN = re.compile(
    rf"[{_SPACELESS}]|[^\W_{_SPACELESS}](?:[./@:'_-]{{0,3}}[^\W_{_SPACELESS}])*|[<=+]"
)
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!etc\.)(?<! vs\.)(?<!\b\d\.)\s+|(?<=[。\uff01\uff1f])"
)
_CLAUSE_END = re.compile(
    r"""[,;:.!?](?:\s|\Z)|\.\.|\s-\s|["()\n\u2013\u2014“”…、。\uff01-\uff1f]"""
)
_NAME = re.compile(r"[/_\d]|\w\.\w")
_NEGATION = re.compile(r"no|not|never|nor|cannot|dont|without|avoid|stop|instead|rather|\w+n't|不")

#: English words that nearly any sentence may have, and that no other language has much of.
_ENGLISH_WORDS = """
    about actually again all already and any are be because been being but can could did does doing
    from get going got had has have here how i'd i'll i'm i've if into it it's its just know let
    let's lets like maybe might much my need needs now our out please really some something still
    than thanks that that's the their them then there there's these they thing things think this
    those too up very want wants we'll we're we've well were what what's when where which who why
    with would yeah yes you you're your
"""
_ENGLISH = frozenset(_ENGLISH_WORDS.split())
#: Terse orders have few of those, and more of these.
_SIGNS_OF_ENGLISH = _ENGLISH.union(
    ("after", "always", "avoid", "before", "instead", "keep", "make", "must", "never", "not"),
    ("only", "should", "without"),
)
_FILLER = _ENGLISH.union(
    ("a", "also", "am", "an", "as", "at", "by", "do", "for", "hmm", "i", "in", "is", "make", "me"),
    ("must", "of", "oh", "ok", "okay", "on", "should", "so", "sure", "to", "us", "use", "was"),
    ("we", "will", "always"),
)


class Word(NamedTuple):
    stem: str
    #: Whether a negation comes before it in its clause.
    is_negated: bool


def split_sentences(text: str) -> list[str]:
    sentences: list[str] = []
    for line in text.splitlines():
        sentences += filter(None, map(str.strip, _SENTENCE_END.split(line)))
    return sentences


def clauses_of(text: str) -> list[list[str]]:
    """The tokens of each, without case or markup. In a script with no spaces, each sign is one."""
    plain = text.lower().replace("\u2019", "'").replace("\\n", "\n").replace("*", "")
    return list(filter(None, map(_tokens_in, _CLAUSE_END.split(plain))))


def _tokens_in(clause: str) -> list[str]:
    is_plain = clause.isascii() and clause.replace(" ", "").isalnum()
    return clause.split() if is_plain else _TOKEN.findall(clause)


def tokens_of(text: str) -> list[str]:
    return list(chain.from_iterable(clauses_of(text)))


def words_of(text: str) -> list[Word]:
    words: list[Word] = []
    for clause in clauses_of(text):
        is_negated = False
        for token in clause:
            stems = _stems(token)
            if stems is None:
                is_negated = True
            else:
                words += [Word(stem, is_negated) for stem in stems]
    return words


def stems_of(text: str) -> set[str]:
    """Those of its words, in no order. This is several times quicker."""
    return set(chain.from_iterable(map(_stems_in, text.split())))


@lru_cache(maxsize=1 << 15)
def _stems_in(unspaced: str) -> list[str]:
    tokens = [unspaced] if unspaced.isascii() and unspaced.isalnum() else tokens_of(unspaced)
    return [stem for token in tokens for stem in _stems(token.lower()) or ()]


def has_negation(text: str) -> bool:
    return any(_stems(token) is None for token in tokens_of(text))


def is_english(text: str) -> bool | None:
    """None if it is too short to tell."""
    tokens = list(filterfalse(_NAME.search, tokens_of(text)))
    english = sum(map(_SIGNS_OF_ENGLISH.__contains__, tokens)) + text.count("n't")
    accented = len(tokens) - sum(map(str.isascii, tokens))
    if accented > english:
        return False
    if 25 * english > len(tokens):
        return True
    has_short_words = not _FILLER.isdisjoint(tokens) or has_negation(text)
    return False if len(tokens) > (12 if has_short_words else 5) else None


@lru_cache(maxsize=1 << 15)
def _stems(token: str) -> tuple[str, ...] | None:
    """None for a negation. A path counts by its last part, since summaries shorten paths."""
    if _NEGATION.fullmatch(token):
        return None
    if _NAME.search(token):
        return (token.rpartition("/")[2],)
    parts = re.split("[-:@]+", token.removesuffix("'s"))
    stems = [porter.stem(part) for part in parts if part not in _FILLER]
    # Porter has "add", but "ad" for "adding".
    return tuple(stem[:-1] if stem[-2:] == 2 * stem[-1:] else stem for stem in stems)
