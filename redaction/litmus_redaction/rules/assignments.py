"""Values that are given to a telling name, in any language, file format or sentence."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from litmus_redaction.matching import (
    NAME_BYTES,
    Hit,
    Rule,
    before,
    is_between_strings,
    native,
    step_back,
)
from litmus_redaction.rules import forms, lists, tables
from litmus_redaction.rules.names import CUES, NameKind, kind_of_name
from litmus_redaction.rules.values import Position, is_secret, looks_random

#: The rest of a name, if a form may follow it. In code, many end a call or lead to a member.
_REST_OF_NAME = re.compile(
    rb"[\w-]{1,80}+(?=[\[\]()\"'`* \t:=<>|?.,!;\r\n])(?!\.\w\w(?<!tx|[eE]q)|\):\n|\(\)|\(self\b)"
)
#: `API key` is one name.
_FIRST_WORD = re.compile(rb"(?i)(?:api|access|secret|private|licen[cs]e|master|public) $")

_QUOTED = re.compile(
    rb"""[bru@LN]?(?:"([^"\n]{1,4096}+)(?:"(?!\s{0,9}:\s{0,9}["\[{\d])|\Z)"""
    rb"""|'([^'"\n]{1,4096}+)'|`([^`"\n]{1,4096}+)`)"""
)
_UNQUOTED = re.compile(rb"[^\s\"'`]++")
# A longer unquoted value is read on only if its start looks random.
_JUDGED_BYTES = 100
_LONGEST_VALUE = 16_000
_NEXT_SETTING = re.compile(
    rb"[,;] ?[A-Za-z_]+=|;[A-Z][a-z]+$|&[a-z_]{2,}=|</|\]\]>|&&|&amp;|\\$|\x1b"
)
_END_OF_LINE = re.compile(rb"[ \t]*(?:[\r\n]|\Z|\"\s*[,}\]]| #)")
_IN_A_CALL = re.compile(rb"\(\s*[\"'][\w.:/]*\Z")
_IN_A_VARIABLE = re.compile(rb"\$\{[\w.]*\Z")
_AFTER_USER = re.compile(rb" user=\w+ \Z")
_LONG_WORD = re.compile(rb"[\w+/=.:~%|!#$&*@^-]{16}")
_JSON_NUMBER = re.compile(rb"\d{4,40}(?=\s*[,}])")
#: It is sent as `x-session-affinity`, as a login's cookie might be, but it opens nothing.
_OPENCODES_SESSION = re.compile(rb"ses_[0-9a-f]{12}[A-Za-z0-9]{14}")
_BACKSLASHED = (
    rb"""(?i)(pass(?:word|wd)?|pwd|secret)["']? ?[:=] ?"""
    rb"""(?:"((?:[^\s"\\]|\\\\|\\"[^\s"\\,:\]}])+)"|'([^\s"']+)')"""
)


class _Name(NamedTuple):
    spelling: bytes
    kind: NameKind
    #: The few bytes before it.
    lead: bytes

    @property
    def is_flag(self) -> bool:
        starts_a_word = self.lead.endswith((b" ", b'"', b"'"))
        return starts_a_word and bool(re.match(rb"--?[a-z]", self.spelling))


def _find(text: bytes, at: int) -> Iterator[Hit]:
    if not (rest := _REST_OF_NAME.match(text, at)):
        return
    start, end = step_back(text, at, NAME_BYTES), rest.end()
    spelling = text[start:end]
    if not (kind := kind_of_name(spelling)):
        return
    lead = before(text, start, 40)
    if text[start : end + 1] in (b"PASS:", b"PASS ") or lead.endswith(b"checksum/"):
        return
    if first_word := _FIRST_WORD.search(lead[-8:]):
        kind = kind_of_name(first_word[0] + spelling)
    if kind is NameKind.PERHAPS and not _LONG_WORD.search(text, end, end + 120):
        return  # most names in code end here
    if kind:
        for found in _values(text, end, _Name(spelling, kind, lead)):
            is_an_id = _OPENCODES_SESSION.fullmatch(text, found.start, found.end)
            yield found._replace(kind="id") if is_an_id else found
        yield from lists.elements(text, end, kind)
    if kind and kind is not NameKind.PERHAPS:
        yield from _column(text, start, end, kind)


def _column(text: bytes, start: int, end: int, kind: NameKind) -> Iterator[Hit]:
    for cell in tables.cells(text, start, end):
        value = text[slice(*cell)]
        if is_secret(value, kind, Position.LINE) and b" " not in value and b"=" not in value[:-2]:
            yield Hit("key", *cell)
        if kind_of_name(value):
            return  # it may be another header, which has its own turn


def _forms_for(name: _Name) -> Iterator[forms.Form]:
    spelling = name.spelling.lower()
    yield from forms.ANYWHERE
    if name.lead.endswith((b"/", b"/.", b"cat ", b"cat .", b"echo $", b"printenv ")):
        yield forms.NEXT_LINE
    is_setter = spelling.startswith((b"set", b"with")) or name.lead.endswith(b").")
    if is_setter and not spelling.endswith(b"cookie"):  # its first argument is a name
        yield forms.SETTER
    if spelling != b"pass":  # before a space, it is a verb
        yield forms.AFTER_SPACE
        if name.kind is not NameKind.PERHAPS:
            yield forms.SENTENCE


def _values(text: bytes, end: int, name: _Name) -> Iterator[Hit]:
    for form in _forms_for(name):
        between = form.between.match(text, end)
        if between and (found := _quoted(text, between, form, name)):
            yield found
            return
        if between and form.unquoted and (found := _unquoted(text, between, form, name)):
            yield found
            return


def _quoted(text: bytes, between: re.Match[bytes], form: forms.Form, name: _Name) -> Hit | None:
    if not (quoted := _QUOTED.match(text, between.end())):
        return None
    group, position = quoted.lastindex or 0, form.quoted
    if is_between_strings(quoted[group]):
        return None
    if form is forms.ARGUMENT and not name.is_flag and not _IN_A_CALL.search(name.lead):
        return None  # a list of names
    is_word = name.spelling.isalpha() and name.spelling[1:].islower()
    if name.is_flag or (form is forms.AFTER_SPACE and not is_word and quoted[0][0] != ord("`")):
        position = Position.LITERAL
    if form is forms.ARGUMENT and name.kind is NameKind.PASSWORD and not is_word:
        position = Position.LITERAL
    if not is_secret(quoted[group], name.kind, position, name.spelling):
        return None
    return Hit("key", *quoted.span(group))


def _unquoted(text: bytes, between: re.Match[bytes], form: forms.Form, name: _Name) -> Hit | None:
    start = between.end()
    if between[0].startswith(b'"') and between[0].rstrip().endswith(b":"):
        number = _JSON_NUMBER.match(text, start)  # in JSON, nothing else goes unquoted
        return Hit("key", *number.span()) if number and name.kind is NameKind.PASSWORD else None
    if not (run := _UNQUOTED.match(text, start, start + _JUDGED_BYTES)):
        return None
    position = _position(between[0], form, name)
    value = _trimmed(run[0], name, position)
    if len(value) > _JUDGED_BYTES - 4:
        if not looks_random(value):
            return None
        whole = _UNQUOTED.match(text, start, start + _LONGEST_VALUE) or run
        value = _trimmed(whole[0], name, position)
    if position is Position.LINE and not _END_OF_LINE.match(text, start + len(value)):
        position = Position.LOOSE
    if value.startswith((b"--", b"=", b"?")) or not is_secret(
        value, name.kind, position, name.spelling
    ):
        return None
    if form is forms.AFTER_SPACE and position is Position.LOOSE and _is_resource(value, name):
        return None
    is_literal = position is Position.LITERAL and form is not forms.AFTER_SPACE
    return Hit("key", start, start + len(value), is_literal=is_literal)


def _position(between: bytes, form: forms.Form, name: _Name) -> Position:
    assert form.unquoted
    if name.is_flag and between in (b"=", b" "):
        return Position.LITERAL
    if form is not forms.ASSIGNMENT:
        return form.unquoted
    is_connection = name.spelling in (b"Password", b"Pwd") or _AFTER_USER.search(name.lead)
    if between == b"=" and is_connection:
        return Position.LITERAL
    if _IN_A_VARIABLE.search(name.lead) and between in (b":", b":-"):
        return Position.LITERAL  # the default of a variable
    if between == b"=" and (name.spelling.isupper() or name.lead.endswith((b"?", b"&", b";"))):
        return Position.LITERAL
    # A word after ` = ` is a variable, except at the margin of an INI file.
    is_at_margin = not name.lead or name.lead.endswith((b"\n", b'"'))
    if between.strip() == b":" or between == b"=" or (between.strip() == b"=" and is_at_margin):
        return Position.LINE
    return Position.LOOSE


def _trimmed(run: bytes, name: _Name, position: Position) -> bytes:
    """`run` without the next setting, or the punctuation of the code or sentence round it."""
    if name.lead.endswith((b"?", b"&")):
        run = run.partition(b"&")[0]
    if following := _NEXT_SETTING.search(run):
        run = run[: following.start()]
    if name.lead.endswith(b"{{") or _IN_A_VARIABLE.search(name.lead):
        run = run.partition(b"}")[0]
    run = run.rstrip(b",;." if position is Position.LITERAL else b",;.:").removesuffix(b"**")
    for opening, closing in (b"()", b"[]", b"{}", b"<>"):
        if opening not in run:
            run = run.rstrip(bytes([closing]))
    return run


def _is_resource(value: bytes, name: _Name) -> bool:
    """After `secret` or `token` and a space, a lower-case word with a digit is a thing's name."""
    is_wordy = bool(re.fullmatch(rb"[a-z]+\d{0,4}(?:[-_./:][a-z\d]{1,9})*", value))
    return is_wordy and name.kind is not NameKind.PASSWORD


RULE = Rule(CUES, _find)


def with_backslashes(text: bytes) -> Iterator[Hit]:
    """Quoted passwords with a backslash in them. In JSON, that may be an escaped quote."""
    for match in native(_BACKSLASHED).finditer(text):
        group = 2 if match[2] else 3
        value = match[group]
        if b"\\" not in value or value[0] in b"\\,:]}" or re.search(rb"\\[nr]", value[-2:]):
            continue
        if is_secret(value, NameKind.PASSWORD, Position.LITERAL):
            yield Hit("key", *match.span(group))
