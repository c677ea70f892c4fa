"""Porter's stemmer (1980), with the departures that NLTK makes by default.

LoCoMo's F1 is defined by NLTK's stems. They are worked out here because a sealed score must not
change with a library's version, and because auditing loads nothing that can start a program.
"""

from functools import lru_cache

_IRREGULAR = {
    **{word: word for word in ("sky", "news", "howe", "proceed", "exceed", "succeed")},
    **{word + s: word for word in ("inning", "outing", "canning") for s in ("", "s")},
    "skies": "sky",
    "dying": "die",
    "lying": "lie",
    "tying": "tie",
}
_DOUBLE_SUFFIXES = {
    "ational": "ate",
    "tional": "tion",
    "enci": "ence",
    "anci": "ance",
    "izer": "ize",
    "bli": "ble",
    "alli": "al",
    "entli": "ent",
    "eli": "e",
    "ousli": "ous",
    "fulli": "ful",
    "ization": "ize",
    "ation": "ate",
    "ator": "ate",
    "alism": "al",
    "iveness": "ive",
    "fulness": "ful",
    "ousness": "ous",
    "aliti": "al",
    "iviti": "ive",
    "biliti": "ble",
}
_DERIVATIONS = {
    "icate": "ic",
    "ative": "",
    "alize": "al",
    "iciti": "ic",
    "ical": "ic",
    "ful": "",
    "ness": "",
}
_ENDINGS = dict.fromkeys(
    [
        *("al", "ance", "ence", "er", "ic", "able", "ible", "ant", "ement", "ment", "ent"),
        *("ou", "ism", "ate", "iti", "ous", "ive", "ize"),
    ],
    "",
)


@lru_cache(maxsize=1 << 14)
def stem(word: str) -> str:
    """`word` is in lower case."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if len(word) <= 2:
        return word
    word = _without_tense(_singular(word))
    if word.endswith("y") and len(word) > 2 and _shape(word)[-2] == "c":
        word = word[:-1] + "i"
    word = _replace(_without_double_suffix(word), _DERIVATIONS, least=1)
    return _tidy(_without_ending(word))


def _shape(word: str) -> str:
    """A `c` for each consonant and a `v` for each vowel."""
    shape = ""
    for letter in word:
        is_vowel = letter in "aeiou" or (letter == "y" and shape.endswith("c"))
        shape += "v" if is_vowel else "c"
    return shape


def _measure(word: str) -> int:
    return _shape(word).count("vc")


def _ends_short(word: str) -> bool:
    shape = _shape(word)
    return shape == "vc" or (shape.endswith("cvc") and word[-1] not in "wxy")


def _replace(word: str, suffixes: dict[str, str], least: int) -> str:
    """Replace the longest suffix that fits, if what is left measures `least` or more."""
    suffix = max(filter(word.endswith, suffixes), key=len, default="")
    rest = word.removesuffix(suffix)
    return rest + suffixes[suffix] if suffix and _measure(rest) >= least else word


def _singular(word: str) -> str:
    if len(word) == 4 and word.endswith("ies"):
        return word[:-1]
    return _replace(word, {"sses": "ss", "ies": "i", "ss": "ss", "s": ""}, least=0)


def _without_tense(word: str) -> str:
    if word.endswith("ied"):
        return word[:-1] if len(word) == 4 else word[:-2]
    if word.endswith("eed"):
        return _replace(word, {"eed": "ee"}, least=1)
    rest = _replace(word, {"ed": "", "ing": ""}, least=0)
    if rest == word or "v" not in _shape(rest):
        return word
    if rest.endswith(("at", "bl", "iz")):
        return rest + "e"
    if rest.endswith(2 * rest[-1]) and _shape(rest).endswith("c"):
        return rest if rest[-1] in "lsz" else rest[:-1]
    return rest + "e" if _measure(rest) == 1 and _ends_short(rest) else rest


def _without_double_suffix(word: str) -> str:
    if word.endswith("logi"):
        return word[:-1] if _measure(word[:-3]) else word
    word = _replace(word, {"alli": "al"}, least=1)
    return _replace(word, _DOUBLE_SUFFIXES, least=1)


def _without_ending(word: str) -> str:
    if word.endswith(("sion", "tion")):
        return _replace(word, {"ion": ""}, least=2)
    return _replace(word, _ENDINGS, least=2)


def _tidy(word: str) -> str:
    if word.endswith("e"):
        measure = _measure(word[:-1])
        if measure > 1 or (measure == 1 and not _ends_short(word[:-1])):
            word = word[:-1]
    if word.endswith("ll") and _measure(word[:-1]) > 1:
        return word[:-1]
    return word
