"""A value that was found once goes wherever else it stands, and a name wherever it names."""

import base64
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from urllib.parse import quote, quote_plus

from litmus_format.edits import Edit, placeholder
from litmus_redaction.matching import Hit, WordFinder, before

# A value this long is no ordinary word, and does not occur by chance in base64.
_DISTINCTIVE = 12
_SHORTEST_SECRET = 6
_LONGEST_VALUE = 4096
_SECRET_KINDS = ("key", "jwt", "private-key")
_ID_KINDS = ("id", "private")
_PERSONAL_KINDS = ("name", "phone", "card", "bank", "identity", "address")
_SHORTEST_DETAIL = 8
_NAME_KINDS = ("user", "host", "private")

#: Development passwords and words of the model APIs. Elsewhere they mean what they say.
_ORDINARY = re.compile(
    rb"(?i)postgres(?:ql)?|mariadb|mongodb|rabbitmq|elastic|grafana|keycloak|oracle|docker|ubuntu"
    rb"|vagrant|testing|develop(?:er|ment)|production|localhost|admin(?:istrator)?|assistant|system"
    rb"|content|message|function|thinking|completed|tool_use|tool_result|end_turn|123456(?:78?)?"
    rb"|-----BEGIN [A-Z ]*-*"
)
#: Accounts and hosts that every machine has, and that name nobody.
_NOBODY = re.compile(
    rb"(?i)root|admin|user|users|home|app|node|test|guest|ubuntu|runner|localhost|string|name|src"
    rb"|data|public|default|dev|git|www|api|db|.?"
)
_LEADS = (b"/", b"\\", b"@", b"-home-", b"-Users-", b"-of-")
_WORDS_OR_NUMBER = re.compile(rb"[a-z_-]+|\d+")
_IDENTIFIER = re.compile(rb"[a-z]+(?:_[a-z]+)+")
_WORD_BYTE = re.compile(rb"[A-Za-z0-9]")
_NAME_BYTE = re.compile(rb"[\w.-]")


def spellings(value: bytes) -> Iterator[bytes]:
    """A secret as it is, in a URL, and inside base64 at any alignment."""
    yield from (value, quote(value).encode(), quote(value, "").encode(), quote_plus(value).encode())
    for skipped in range(3 if len(value) >= _DISTINCTIVE else 0):
        rest = value[skipped:]
        yield base64.b64encode(rest[: len(rest) // 3 * 3])


class Learned:
    """Everything is added before anything is looked for."""

    def __init__(self) -> None:
        self._values: dict[bytes, str] = {}
        self._names: dict[bytes, str] = {}

    def add(self, findings: Iterable[Hit], text: bytes) -> None:
        for found in findings:
            self._add(found, text[found.start : found.end])

    def _add(self, found: Hit, value: bytes) -> None:
        if found.kind in _SECRET_KINDS and value not in self._values and _is_telling(value, found):
            self._values |= dict.fromkeys(spellings(value), found.kind)
        if found.kind in _ID_KINDS and len(value) >= _DISTINCTIVE:
            self._values.setdefault(value, found.kind)
        if found.kind in _PERSONAL_KINDS and len(value) >= _SHORTEST_DETAIL and not value.isalpha():
            self._values.setdefault(value, found.kind)
        if found.kind in _NAME_KINDS:
            self.add_name(value, found.kind)
        self.add_name(found.user, "user")

    def add_name(self, name: bytes, kind: str) -> None:
        if not _NOBODY.fullmatch(name.strip()):
            self._names.setdefault(name, kind)

    @cached_property
    def _value_words(self) -> WordFinder:
        return WordFinder(self._values, overlapping=False)

    @cached_property
    def _name_words(self) -> WordFinder:
        return WordFinder(self._names, overlapping=False)

    def find_values(self, text: bytes) -> Iterator[Edit]:
        for start, value in self._value_words.find(text):
            end = start + len(value)
            if _is_distinctive(value) or _is_whole(text, start, end):
                yield Edit(start, end, placeholder(self._values[value]))

    def find_distinctive(self, text: bytes) -> Iterator[Edit]:
        """For a copy, where a placeholder beside a short value can make it seem a whole word."""
        return (e for e in self.find_values(text) if _is_distinctive(text[e.start : e.end]))

    def begins_or_ends_a_value(self, piece: bytes) -> bool:
        return any(value.startswith(piece) or value.endswith(piece) for value in self._values)

    def find_names(self, text: bytes) -> Iterator[Edit]:
        """Only in paths and addresses, since a name may also be a word."""
        for start, name in self._name_words.find(text):
            if _names_something(text, start, start + len(name)):
                yield Edit(start, start + len(name), placeholder(self._names[name]))


def _is_distinctive(value: bytes) -> bool:
    return len(value) >= _DISTINCTIVE and not _WORDS_OR_NUMBER.fullmatch(value)


def _is_telling(value: bytes, found: Hit) -> bool:
    """Whether the same bytes elsewhere are the same secret."""
    if not _SHORTEST_SECRET <= len(value) <= _LONGEST_VALUE or _ORDINARY.fullmatch(value):
        return False
    if _IDENTIFIER.fullmatch(value):
        return found.is_literal and len(value) >= _DISTINCTIVE
    return found.is_literal or len(value) >= _DISTINCTIVE or not value.isalpha()


def _is_whole(text: bytes, start: int, end: int) -> bool:
    """Whether a short value is no piece of a longer word or number, and no member's name."""
    lead, rest = before(text, start, 3), text[end : end + 2]
    if text[start:end].isdigit() and (lead.endswith((b".", b"-")) or re.match(rb"\.\d", rest)):
        return False
    is_joined = _WORD_BYTE.match(lead[-1:]) and lead != b" -p"
    return not is_joined and not _WORD_BYTE.match(rest) and rest != b'":'


def _names_something(text: bytes, start: int, end: int) -> bool:
    lead, rest = before(text, start, 7), text[end : end + 2]
    if lead.endswith(_LEADS) and rest.startswith((b"/", b"\\", b":", b"-")):
        return True
    if rest.startswith(b"@"):  # the user of an address
        return not _NAME_BYTE.match(lead[-1:]) and bool(_WORD_BYTE.match(rest, 1))
    is_host = lead.endswith(b"@") and bool(_NAME_BYTE.match(lead[-2:-1]))
    return is_host and not re.match(rb"[\w-]", rest)
