"""Finding a text in a message as a model reads it: under JSON escapes, and through markup."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from litmus_conversation.dialects.neutral import Message
from litmus_format.edits import unescape

# A tool's arguments are JSON, may hold code with strings of its own, and may be quoted once more.
_LAYERS = 3
_EXCERPT_MARGIN = 60
# A writer that wraps its lines breaks a word only if it is this long.
_BREAKABLE = 20
# For the quick tests that come before a search: letters of a long word, and how many words.
_ANCHOR = 8
_TELLING_WORDS = 3
_TOKENS = re.compile(r"(?P<word>[^\W_]+)|(?P<space>\s+)|(?P<sign>.)", re.DOTALL)
_MARKUP = r"[`*]{0,4}"
_LINE_BREAK = r"(?:\r?\n[ \t>]{0,12})?"
_SPACE = r"[`*_]{0,4}\s[\s>]{0,40}[`*_]{0,4}"
_WORD = re.compile(r"[^\W_]+")
# The only escapes that can hide an ASCII word: those of a digit, a letter or a backslash.
_ESCAPED_ASCII = re.compile(r"\\u00(?:3[0-9]|[46][1-9a-fA-F]|[57][0-9aA]|5[cC])")
_ESCAPED_ANY = re.compile(r"\\u")
#: What a typesetting model writes for a plain sign.
_TYPESET = {"-": "[-\u2010\u2011]", "'": "['\u2018\u2019]", '"': '["\u201c\u201d]'}


class Found(NamedTuple):
    #: The text in which it was found: the message's, with escapes taken off as far as was needed.
    within: str
    start: int
    end: int
    #: Whether backticks, emphasis or a line break had to be passed over.
    through_markup: bool = False

    @property
    def excerpt(self) -> str:
        return excerpt(self.within, self.start, self.end)


class Needle:
    """A text to look for."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._anchors = _anchors(text)
        self._words = _unbreakable_words(text)
        self._escaped = _ESCAPED_ASCII if all(map(str.isascii, self._words)) else _ESCAPED_ANY
        self._searched: dict[Message, Found | None] = {}

    @cached_property
    def _loose(self) -> re.Pattern[str]:
        return re.compile(_loose_pattern(self.text))

    @property
    def saw_markup(self) -> bool:
        return any(found and found.through_markup for found in self._searched.values())

    def find_in(self, message: Message) -> Found | None:
        """A message is searched once, however often it was sent."""
        if message not in self._searched:
            self._searched[message] = self.find(message.content)
        return self._searched[message]

    def find(self, content: str) -> Found | None:
        return self.find_in_layers(layers(content)) if self._may_be_in(content) else None

    def find_in_layers(self, of_content: Iterable[str]) -> Found | None:
        """For a long text in which many are looked for, so that its `layers` are made once."""
        readings = []
        for reading in of_content:
            if (start := reading.find(self.text)) >= 0:
                return Found(reading, start, start + len(self.text))
            readings.append(reading)
        for reading in readings:
            has_its_words = all(word in reading for word in self._words)
            worth_it = has_its_words and any(anchor in reading for anchor in self._anchors)
            if worth_it and (found := self._loose.search(reading)):
                return Found(reading, *found.span(), through_markup=True)
        return None

    def _may_be_in(self, content: str) -> bool:
        """Most texts lack one of its words, and that shows without unescaping all of them."""
        missing = next((word for word in self._words if word not in content), None)
        if missing is None:
            return True
        if "\\" not in content:
            return False
        escaped = " ".join(_stretches_with(self._escaped, content))
        return any(missing in reading for reading in layers(escaped))


def _unbreakable_words(text: str) -> list[str]:
    """Its longest words that any match holds just as they are."""
    words = {*_WORD.findall(text)} & {*_WORD.findall(text.replace("`", ""))}
    whole = [word for word in words if _word_pattern(word) == word]
    return sorted(whole, key=lambda word: (-len(word), word))[:_TELLING_WORDS]


def _stretches_with(escape: re.Pattern[str], content: str) -> Iterator[str]:
    """What stands round each such escape, from space to space. No word or escape holds a space."""
    end = 0
    at = content.find("\\u")  # many times quicker than a pattern's own search
    while at >= 0:
        if found := escape.match(content, at):
            start = max(content.rfind(" ", end, at), end)
            end = content.find(" ", found.end())
            if end < 0:
                end = len(content)
            yield content[start:end]
        at = content.find("\\u", max(at + 1, end))


def layers(content: str) -> Iterator[str]:
    """`content` as it is, and under each layer of JSON escapes."""
    yield content
    for _ in range(_LAYERS):
        if "\\" not in content:
            return
        plain = unescape(content.encode(errors="replace")).decode(errors="replace")
        if len(plain) == len(content):
            return
        content = plain
        yield content


def unescaped(content: str) -> str:
    """`content` under all of its layers."""
    *_, plain = layers(content)
    return plain


def excerpt(text: str, start: int, end: int) -> str:
    """A span with some of what stands round it."""
    first, last = max(start - _EXCERPT_MARGIN, 0), end + _EXCERPT_MARGIN
    opening = "…" if first else ""
    closing = "…" if last < len(text) else ""
    return opening + text[first:last].strip() + closing


def _loose_pattern(text: str) -> str:
    """Markup may stand between words and signs, and never inside a word: `2*3` is not `23`."""
    pattern, previous = "", "space"
    for token in _TOKENS.finditer(text.replace("`", "").strip()):
        if token["space"]:
            pattern += _SPACE
        else:
            if previous != "space":
                pattern += _MARKUP + _LINE_BREAK
            pattern += _word_pattern(token[0]) if token["word"] else _sign_pattern(token[0])
        previous = token.lastgroup or ""
    return pattern


def _word_pattern(word: str) -> str:
    # Scripts without spaces are broken, and marked up, anywhere.
    if not word.isascii() and any(letter > "\u2e7f" for letter in word):
        return (_MARKUP + _LINE_BREAK).join(word)
    return _LINE_BREAK.join(word) if len(word) >= _BREAKABLE else word


def _sign_pattern(sign: str) -> str:
    """Markdown puts a backslash before a sign that is not meant as markup."""
    return r"\\?" + _TYPESET.get(sign, re.escape(sign))


def _anchors(text: str) -> list[str]:
    """Any match holds one of these. Looking for them first is far quicker than the pattern."""
    word = max(_WORD.findall(text), key=len, default="")
    if not word.isascii():
        return [word[0]]
    if len(word) >= _BREAKABLE:
        return [word[:_ANCHOR], word[-_ANCHOR:]]
    return [word] if word else []
