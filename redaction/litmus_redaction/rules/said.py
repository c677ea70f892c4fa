"""A secret that is said in a sentence, in any language.

There is no grammar here. Near a word for a password, a word that looks chosen is one. So is a plain
word, if it follows `is` or a colon, or is the Latin one in a sentence of another script.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from litmus_redaction.matching import Hit, Rule, before, compiled, rule
from litmus_redaction.rules import languages
from litmus_redaction.rules.labels import ASSIGNED, SAID, labelled
from litmus_redaction.rules.values import (
    is_chosen,
    is_compound,
    is_generated,
    is_made_up,
    is_ordinary,
    is_password,
    is_unmistakable,
)

_AHEAD, _BEHIND = 260, 140
_MOST_WORDS_BEFORE = 10
_ACCENTED = r"[\xc3-\xc8][\x80-\xbf]|\xe1[\xba\xbb][\x80-\xbf]"
#: A word in the Latin alphabet, or a run of another script.
_WORD = rf"(?:[!#-~]|{_ACCENTED})++|(?:(?!{_ACCENTED})[\x80-\xff])++"
#: A cue as a word of prose, and not as a part of a name in code. A short one has no inflections.
_IN_PROSE = re.compile(
    rb"(?<![_./$])(?:(?<![A-Za-z-])(?i:pass|pwd?|keys?|mdp|clef)(?:'s)?\b"
    rb"|(?!(?i:pass(?![wc]|phr|ord)|pw|key|mdp|clef))"
    rb"(?:\w+ key\b|[\w\x80-\xff](?:[a-z'-]{0,16}+|[A-Z]*+)))"
    rb"(?=[`*]{0,2}(?:[ \x80-\xff\"\n]|[?:,.!]+[\s\"]|\)[\".]|\Z))"
)
#: `pass` is mostly a verb.
_PASS_AS_NOUN = re.compile(rb"[pP]ass(?: ?phrase|:| is| for| [^\s]*\d| [a-z]{10,}(?![^\n\"]))")
#: These speak of signing in, so `is` after them leads to no password.
_WEAK_CUE = re.compile(rb"(?i)log|sign|wi-?fi|cred|zugang|identif|unlock|decrypt|encrypted|prompt")
#: The rest of the line. After a question, a colon or a prompt, the next line is the answer.
_REST = re.compile(
    rb"(?:[^\n?]*+(?:\?[^\n]*+|(?<=[^)]:)|(?<=\xef\xbc[\x9a\x9f])|(?<=below)|(?<=reset\.))\s*+|\r?\n)?"
    rb"[^\n]*+"
)
#: Where a sentence gives way to code, or to the JSON round it.
_CODE_BEGINS = re.compile(rb'"\s*(?:[}\]:]|,\s*["{\[])|\w[(\[]| [=!]= |[{};]\s*\n')
_STRING_BEGINS = re.compile(rb'": ?"')
_COULD_BE_A_KEY = re.compile(rb"(?<![\w+/=-])[\w+/=-]{16}")
_NAMES_A_PLACE = re.compile(rb"(?:.*[-_]|uu?)?(?:id|commit|hash|sha\d*|digest|etag|output):")
_OF_ANOTHER_SCRIPT = re.compile(rb"[\x80-\xbf\xce-\xe0\xe2-\xef]")
_PLAIN = re.compile(rb"[a-z]{8,40}|[a-z]{3,}(?:[-_][a-z]{3,}){2,}|(?:[A-Z][a-z]{2,}){2}|\d{6,12}")
_PHRASE = re.compile(rb"[a-z]{3,12}(?: [a-z]{3,12}){3,11}(?=[\"'`\n.,;)]| [-(\x80-\xff]|\Z)")
_CLAUSE_END = re.compile(
    rb"[\"'`\n,!)\x80-\xff]|\.*(?:\Z|(?<=\.)[\s\"])| (?:[-(\x80-\xff]|and |but |for |if |hai)"
)
#: After a value that comes before the word for it.
_IS_THE = re.compile(
    rb"['`*\"]{0,2}(?: (?:is|as|was|for the|ist|als|est|comme|es|como|come) (?:\w+ ){0,3}"
    rb"(?i:pass|pw|mot|contr|senha|kenn|wacht|key|token|secret)| ?[\xe3-\xed])"
)


class _Word(NamedTuple):
    """Without the punctuation round it."""

    value: bytes
    start: int
    end: int
    #: The word before it, in lower case and with its punctuation.
    previous: bytes

    @property
    def is_a_place(self) -> bool:
        return self.previous in languages.PLACES or bool(_NAMES_A_PLACE.fullmatch(self.previous))

    @property
    def is_linked(self) -> bool:
        if self.is_a_place:
            return False
        if self.previous in languages.LINKS or self.previous.endswith((b":", b"?", b"'s")):
            return True
        return bool(_OF_ANOTHER_SCRIPT.match(self.previous))


def _words(text: bytes, start: int, end: int, previous: bytes = b"") -> Iterator[_Word]:
    for word in compiled(_WORD).finditer(text, start, end):
        opened = word[0].lstrip(b"'`*([<:")
        value = opened.rstrip(b"'`)]>,.;:?").removesuffix(b"**")
        begins = word.end() - len(opened)
        yield _Word(value, begins, begins + len(value), previous)
        previous = word[0].lower()


def _words_after(text: bytes, cue: re.Match[bytes]) -> Iterator[_Word]:
    rest = _REST.match(text, cue.end(), cue.end() + _AHEAD)
    assert rest  # it may be empty
    code = _CODE_BEGINS.search(text, cue.end(), rest.end() + 2)
    end = min(code.start(), rest.end()) if code else rest.end()
    is_cut = end == cue.end() + _AHEAD or (code and not code[0].startswith(b'"'))
    words = list(_words(text, cue.end(), end, cue[0].lower()))
    return iter(words[:-1] if is_cut else words)


def _words_before(text: bytes, at: int) -> Iterator[_Word]:
    line = max(text.rfind(b"\n", max(at - _BEHIND, 0), at) + 1, at - _BEHIND, 0)
    if string := list(_STRING_BEGINS.finditer(text, line, at)):
        line = string[-1].end()
    for word in list(_words(text, line, at))[-_MOST_WORDS_BEFORE:]:
        if len(word.value) >= 8 and not _CODE_BEGINS.search(text, word.end - 1, at):
            yield word


def _near_password(text: bytes, at: int) -> Iterator[Hit]:
    if not (cue := _IN_PROSE.match(text, at)):
        return
    if cue[0].lower() == b"pass" and not _PASS_AS_NOUN.match(text, at):
        return
    is_weak = bool(_WEAK_CUE.match(cue[0]))
    for word in _words_after(text, cue):
        if _looks_like_one(word, is_weak):
            yield Hit("key", word.start, word.end)
        elif end := _end_of_plain_one(text, word, cue, is_weak):
            yield Hit("key", word.start, end, is_literal=False)
    for word in _words_before(text, at):
        is_quoted = before(text, word.start, 1) in (b'"', b"'", b"`")
        is_named = _IS_THE.match(text, word.end) and is_made_up(word.value)
        if is_named or ((is_quoted or not is_weak) and is_chosen(word.value)):
            yield Hit("key", word.start, word.end)


def _looks_like_one(word: _Word, is_weak: bool) -> bool:
    if word.is_a_place:
        return is_chosen(word.value) and bool(re.search(rb"\W|[a-z]{10}", word.value))
    if is_weak:
        return is_chosen(word.value, is_sure=word.previous in languages.MEANS)
    is_given = word.is_linked and is_generated(word.value, may_be_hex=True)
    return is_given or is_chosen(word.value, is_sure=True)


def _end_of_plain_one(text: bytes, word: _Word, cue: re.Match[bytes], is_weak: bool) -> int | None:
    """For a password that is only letters, only digits, or several words."""
    between = text[cue.end() : word.start]
    if b". " in between or (b"\n" in between and b"?" not in between):
        return None
    ends_clause = _CLAUSE_END.match(text, word.end)
    if is_weak or not word.is_linked:
        is_placed = (
            word.is_linked or between.rstrip(b"`'\"*") == b" " or word.previous in languages.MEANS
        )
        is_clear = ends_clause or (between == b" " and len(word.value) > 11 and not is_weak)
        return word.end if is_placed and is_clear and is_compound(word.value) else None
    phrase = _PHRASE.match(text, word.start)
    if phrase and not any(map(is_ordinary, phrase[0].split())):
        return phrase.end()
    if not _PLAIN.fullmatch(word.value) or any(map(is_ordinary, re.split(rb"[-_]", word.value))):
        return None
    return (
        word.end if is_password(word.value) and (ends_clause or is_compound(word.value)) else None
    )


def _near_key(text: bytes, at: int) -> Iterator[Hit]:
    if not (cue := _IN_PROSE.match(text, at)):
        return
    if not _COULD_BE_A_KEY.search(text, max(at - _BEHIND, 0), at + _AHEAD) or _is_public(text, cue):
        return
    for word in _words_after(text, cue):
        is_given = word.is_linked or word.start <= cue.end() + 2
        if not word.is_a_place and is_generated(word.value, may_be_hex=is_given):
            yield Hit("key", word.start, word.end)
    for word in _words_before(text, at):
        is_named = bool(_IS_THE.match(text, word.end))
        if word.is_a_place:
            continue
        if (is_named or word.previous.endswith(b":")) and is_generated(
            word.value, may_be_hex=is_named
        ):
            yield Hit("key", word.start, word.end)


def _is_public(text: bytes, cue: re.Match[bytes]) -> bool:
    lead = r"(?i)(?:public|publishable|host|cache|restored from|primary|idempotency|page|gpg)[ -]\Z"
    rest = r"(?i) (?:id|fingerprint|hash|name|pair|count)\b"
    is_led = compiled(lead).search(before(text, cue.start(), 16))
    return bool(is_led or compiled(rest).match(text, cue.end()))


def _is_code(text: bytes, at: int, span: tuple[int, int]) -> bool:
    value = text[slice(*span)]
    if text[at : at + 4].lower() == b"code":
        return len(value) == 6 and not re.search(rb"(?i)error|status|exit", before(text, at, 9))
    is_an_example = value == b"1234" or value.endswith(b"000")
    return not is_an_example and before(text, span[0], 3) != b"to "


_CODE = (
    r"(?<![\w.-])(?:\d{3,4}[ -]\d{3,4}|\d{4,10}"
    r"|(?=[a-zA-Z-]*\d)[A-Za-z\d]{4,6}(?:-[A-Za-z\d]{4,6}){1,5})(?!\w|[.:-]\d)"
)
#: `Walnut1987!`, `W4lnut#123` or `Amber@Falcon7`: what a site's rules make people choose.
_BY_THE_RULES = (
    r"\b[A-Z][a-z]{3,}(?:[A-Z][a-z]+)?\d{2,4}[!@#*$%]|\b[A-Z][a-z]*\d[a-z\d]*[!@#*$%]\d{2,4}"
    r"|\b[A-Z][a-z]{3,}[!@*$%][A-Z][a-z]{3,}\d+"
)

RULES = (
    Rule(languages.PASSWORDS, _near_password),
    Rule(languages.KEYS, _near_key),
    *labelled("key", languages.CODES, _CODE, _is_code, ASSIGNED, SAID),
    rule(
        "key",
        "",
        rf"(?<![^\s\"'`:\x80-\xff])(?:{_BY_THE_RULES})(?![^\s\"'`,.)\x80-\xff])",
        accept=is_unmistakable,
        shape=_BY_THE_RULES,
    ),
    # A wallet's recovery phrase.
    rule(
        "key",
        "mnemonic|seed_phrase|seedphrase|seed phrase|recovery phrase|seed words|助记词",
        r"[^\n\":=]{8,50}?\W{1,6}(?!is )(?P<value>[a-z]{3,8}(?: [a-z]{3,8}){11,23})(?![a-z ])",
    ),
    # A user and a password.
    rule(
        "key",
        "log in |login|sign in |credentials|creds",
        r"[\w ]{5,40}:? [`*]{0,2}[\w.@-]{2,60}`?(?: ?/ ?|:)`?"
        r"(?P<value>[^\s\"'`/]{5,99}[^\s\"'`/.,)])(?![\w/])",
        accept=is_made_up,
    ),
    rule(
        "key", "admin /|root /", r"\w+ / (?P<value>[^\s\"'`/,.]{6,99})(?![\w/])", accept=is_made_up
    ),
    # An answer, whose question may be in another message.
    rule(
        "key",
        "it's |try |set it to |changed it to ",
        r"(?<!\w)[\w' ]{3,13}? (?P<value>[A-Za-z_]{6,}\d{2,4})(?=[\n\"!,]|\.?\s|\.?\Z)",
        accept=is_chosen,
    ),
)
