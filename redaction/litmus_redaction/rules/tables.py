"""The cells below a telling name in a table's header: Markdown, CSV, or a database's output."""

import re
from collections.abc import Iterator

from litmus_redaction.matching import Hit, before
from litmus_redaction.rules.names import NameKind, kind_of_name
from litmus_redaction.rules.values import Position, is_secret

_LONGEST_ROW = 600
_AFTER_HEADER = re.compile(rb"[ *`]{0,60}(?:([|,;\t])[\w |,;\t*`()/.-]{0,300}+)?\r?\n")
_BEFORE_HEADER = re.compile(rb"(?:^|([|,;\t]))[ *`]*$")
_ROW = re.compile(rb'([^\n"]{1,%d}+)(\n?)' % _LONGEST_ROW)
_RULER = re.compile(rb"[\s\d|+:=-]*(?:\xe2\x86\x92)?[\s|+:=-]{3,}")


def column(text: bytes, start: int, end: int, kind: NameKind) -> Iterator[Hit]:
    """For the name between `start` and `end`, if it is a cell of a header."""
    if not (rest := _AFTER_HEADER.match(text, end)):
        return
    lead = before(text, start, _LONGEST_ROW).rpartition(b"\n")[2].rpartition(b'"')[2]
    opening = _BEFORE_HEADER.search(lead[-60:])
    if not opening or not (separator := rest[1] or opening[1]) or b"(" in lead:
        return
    if separator in b",;" and (lead + rest[0]).rstrip().endswith(separator):
        return  # a list in code
    index = lead.count(separator)
    width = index + rest[0].count(separator) + 1
    position = rest.end()
    while row := _ROW.match(text, position):
        position = row.end()
        if _RULER.fullmatch(row[1]):
            continue
        cells = row[1].split(separator)
        if len(cells) != width:
            return
        value = cells[index].strip(b" `\r")
        if is_secret(value, kind, Position.LINE) and b" " not in value and b"=" not in value[:-2]:
            offset = row.start() + sum(map(len, cells[:index])) + index + cells[index].find(value)
            yield Hit("key", offset, offset + len(value))
        if kind_of_name(value):
            return  # another header, which has its own turn
