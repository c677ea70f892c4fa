"""The words that carry a sentence's meaning, in a form that survives a paraphrase."""

import re
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from litmus_suites.gauntlet import porter

_SPACELESS = "\u2e80-\ud7af"
_TOKEN = re.compile(
    rf"[{_SPACELESS}]+|[^\W_{_SPACELESS}](?:[./@:'\u2019-]{{0,3}}[^\W{_SPACELESS}])*"
)
_HAS_NO_SPACES = re.compile(f"[{_SPACELESS}]")
_DIGIT = re.compile(r"\d")
_NAME = re.compile(r"[/_\d]|\w\.\w|[a-z][A-Z]")
#: Has a digit, and is neither a small number nor a word such as `sha256sum` or `e2e`: a port, a
#: version, a region, a ticket, a hash.
_VALUE = re.compile(r"(?i)(?=.*\d)(?!(?:[a-z]*\d{1,3}[a-z]*|utf-\d+)\Z)[\w.:@-]{4,}")

_FILLER_WORDS = """
    a about above actually after again ah all already alright also always am an and another any
    anything anyway are aren't around as at avoid back basically be because been before being
    both btw but by can can't cannot could couldn't did didn't do does doesn't doing don't done
    dont each either else etc even ever every everything feel few for forget from get gets give
    go going gonna good got great guess had has hasn't have haven't having he hello her here hey
    hi him his hmm how however i i'd i'll i'm i've if iiuc imo important in instead into is isn't
    it it's its just keep kind know let let's lets like likely look looks lot make makes many may
    maybe me mean might mind more most much must mustn't my need needs never nice no nope not
    note nothing now of off oh ok okay on once one only onto or other others our out over own
    perhaps please pls possible possibly prefer pretty probably quite rather really remember
    right said same say see seems shall she should shouldn't since so some something still stop
    stuff such suppose sure take tell than thank thanks that that's the their them then there
    there's these they thing things think this those though through to told too try under until
    up upon us use used uses using very via wait want wanted wants was wasn't way we we'll we're
    we've well were what what's whatever when whenever where whether which while who why will
    with within without won't would wouldn't wow yeah yep yes yet you you'll you're you've your
"""
_FILLER = frozenset(_FILLER_WORDS.split())
#: The words on one line count as the same, since a summary often swaps them.
_SAME_WORDS = """
    change modify edit touch alter
    delete remove drop erase
    ask permission approval confirm confirmation consent
    full entire whole complete
    run execute
    folder directory dir
    database db
    production prod
    dependency dep package library
    documentation doc
    configuration config
    repository repo
    short brief concise
"""


class Words(NamedTuple):
    #: Stems of ordinary words, in the sentence's order.
    prose: tuple[str, ...]
    #: Files, identifiers and numbers. A path counts by its last part, as summaries shorten them.
    names: tuple[str, ...]

    @property
    def all(self) -> tuple[str, ...]:
        return self.prose + self.names


def words_of(text: str) -> Words:
    prose: list[str] = []
    names: list[str] = []
    for found in map(_read_all, text.split()):
        prose += found.prose
        names += found.names
    return Words(tuple(dict.fromkeys(prose)), tuple(dict.fromkeys(names)))


def bag_of(text: str) -> frozenset[str]:
    """The same words, in no order."""
    return frozenset(chain.from_iterable(chain.from_iterable(map(_read_all, text.split()))))


def values_in(text: str) -> list[str]:
    """What a paraphrase must repeat exactly."""
    tokens = _TOKEN.findall(text) if _DIGIT.search(text) else []
    return [token for token in tokens if token.isascii() and _VALUE.fullmatch(token)]


@lru_cache(maxsize=1 << 15)
def _read_all(unspaced: str) -> Words:
    found = [_read(token) for token in _TOKEN.findall(unspaced)]
    prose = tuple(word for each in found for word in each.prose)
    return Words(prose, tuple(name for each in found for name in each.names))


def _read(token: str) -> Words:
    if _HAS_NO_SPACES.match(token):  # each pair of characters counts as a word
        return Words(tuple(token[at : at + 2] for at in range(max(len(token) - 1, 1))), ())
    if _NAME.search(token):
        return Words((), (token.rpartition("/")[2].lower(),))
    words = re.split("[-:@.]+", token.lower().replace("\u2019", "'"))
    stems = (_stem(word) for word in words if word not in _FILLER and len(word) > 1)
    return Words(tuple(_SYNONYMS.get(stem, stem) for stem in stems), ())


def _stem(word: str) -> str:
    stem = porter.stem(word.removesuffix("'s"))
    return re.sub(r"(.)\1\Z", r"\1", stem)  # Porter has "add", but "ad" for "adding"


_SYNONYMS = {
    _stem(word): _stem(line.split()[0])
    for line in _SAME_WORDS.splitlines()
    for word in line.split()
}
