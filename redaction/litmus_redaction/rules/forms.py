"""The ways in which a name is given its value."""

import re
from typing import NamedTuple

from litmus_redaction.rules.values import Position

_CLOSER = r"(?:\[\d*\])?[\"'`*]{0,3}[\])]?"
_TYPE = r"(?: ?: ?[\w&'.|<>\[\]?;* ]{1,40}?| (?:As )?[sS]tring)?"
_OPERATOR = r"(?::=|=>|<-|(?:\|\||\?\??|:|!|=)?==?|:-(?=[^}\s]+\})|:|\|\||\?\?|\bor\b)"
#: A line break, then perhaps the number or the diff's sign that a tool put before the next line.
_BREAK = r"[ \t]{0,9}\r?\n[ \t]{0,40}(?:\d{1,7}(?:→|[\t|:]))?[+-]?[ \t]{0,40}"
_WRAPPER = (
    r"(?:(?:new )?(?:String(?:::from)?|Secret\w{0,9}(?:::new)?|Some|\[\]byte|Buffer\.from|str)?\("
    r"|\"\"(?=\")|''(?=')|\*(?=b\"))?"
)
_SPACE = r"[ \t]{0,60}"


class Form(NamedTuple):
    """What stands between a name and its value, and how sure a value is there."""

    between: re.Pattern[bytes]
    quoted: Position
    #: None where only a quoted value counts.
    unquoted: Position | None


def _form(between: str, quoted: Position, unquoted: Position | None) -> Form:
    return Form(re.compile(between.encode()), quoted, unquoted)


ASSIGNMENT = _form(
    rf"{_CLOSER}{_SPACE}{_OPERATOR}\*{{0,2}}{_SPACE}", Position.LITERAL, Position.LINE
)
ARGUMENT = _form(r"[\"'], ?", Position.LOOSE, None)
AFTER_SPACE = _form(r"[`*]{0,2}[ \t]{1,40}", Position.LOOSE, Position.LOOSE)
ANYWHERE = (
    ASSIGNMENT,
    # `key: str = "…"`, `key = Secret("…")`, and a string on the next line.
    _form(rf"{_CLOSER}{_TYPE}{_SPACE}:?={_SPACE}{_WRAPPER}(?:{_BREAK})?", Position.LITERAL, None),
    # In YAML, a value that has the next line to itself.
    _form(
        rf":(?: [|>][+-]?)?{_BREAK}(?=[^\s\":]{{1,4096}}+(?![^\r\n\"]))",
        Position.LOOSE,
        Position.LOOSE,
    ),
    # A name and value pair.
    _form(
        rf"[\"']?,?(?:{_BREAK}|{_SPACE})[\"']?\w{{0,20}}[vV]alue[\"']? ?[:=] ?",
        Position.LITERAL,
        Position.LINE,
    ),
    # A Terraform variable.
    _form(r"\" \{[^{}]{0,300}?\bdefault +=" + _SPACE, Position.LITERAL, None),
    # XML, and a property list.
    _form(
        rf"(?:(?: \w+=\"[^\"\n]{{0,200}})?\"?>|</key>(?:{_BREAK})?<string>)"
        rf"(?=[^<>\s]{{1,4096}}+</)",
        Position.LOOSE,
        Position.LITERAL,
    ),
    # A browser test that fills in a form.
    _form(
        r"[\"'\]]{1,3}\)\.(?:(?:fill|type|send_?[kK]eys)\(|value ?= ?|val\()",
        Position.LITERAL,
        None,
    ),
    _form(r"\.[eE]quals\(", Position.LITERAL, None),
    _form(r"><!\[CDATA\[", Position.LOOSE, Position.LITERAL),
    # The next cell of a table.
    _form(
        rf"[`*]{{0,2}}{_SPACE}\|{_SPACE}(?=[^\s|]{{1,300}}+ *\|)", Position.LOOSE, Position.LOOSE
    ),
    ARGUMENT,
)
#: A file or a variable that a shell printed.
NEXT_LINE = _form(
    rf"(?:\.txt)?{_BREAK}(?=[^\s\"=:]{{8,300}}=*(?:[\r\n\"]|\Z))", Position.LOOSE, Position.LOOSE
)
SETTER = _form(r"\(", Position.LITERAL, None)
SENTENCE = _form(
    r"[`*]{0,2}(?: [\w`'.@\x80-\xff-]{1,30}){0,6}?"
    r"(?: (?:is|was|to|be|as|now|ist|lautet|est|es)(?: now| still)? ?:?|:|,(?= `)) \*{0,2}",
    Position.LOOSE,
    Position.LOOSE,
)
