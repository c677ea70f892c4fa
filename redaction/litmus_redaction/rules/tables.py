"""The cells that a name heads: in Markdown, CSV, a database's output, or an SQL `INSERT`."""

import re
from collections.abc import Iterator

from litmus_redaction.matching import NAME_BYTES, before, step_back

_LONGEST_ROW = 600
_REST_OF_HEADER = r"[ *`]{0,60}(?:([|,;\t])[\w |,;\t*`()/.#\x80-\xff-]{0,300}+)?\r?\n"
_REST_OF_COLUMNS = r"(?:[`\"]?,[\w\s,`\"]{0,400}+|[`\"]?)\)\s{0,40}(?i:values)"
#: What follows a name wherever `cells` has any.
HEADS_A_COLUMN = rf"{_REST_OF_HEADER}[^\n]{{0,{_LONGEST_ROW}}}[|,;\t+]|{_REST_OF_COLUMNS}"

_AFTER_HEADER = re.compile(_REST_OF_HEADER.encode())
_BEFORE_HEADER = re.compile(rb"(?:^|([|,;\t]))[ *`]*$")
_ROW = re.compile(rb'((?:[^\n"]|(?<=[,;])"[^\n"]*+"(?=[,;\r\n"])){1,%d}+)(\n?)' % _LONGEST_ROW)
_RULER = re.compile(rb"[\s\d|+:=-]*(?:\xe2\x86\x92)?[\s|+:=-]{3,}")

_BEFORE_COLUMN = re.compile(rb"(?i:into) [\w.`\"]{1,80} ?\(([\w\s,`\"]*)\Z")
_AFTER_COLUMN = re.compile(_REST_OF_COLUMNS.encode())
_TUPLE = re.compile(rb",?\s{0,40}\(((?:'[^'\"\n]*+'|\w+\([^()\n]*+\)|[^()'\"]){1,2000}+)\)")
_SQL_VALUE = re.compile(rb"\s*(?:'([^']*)'|(\w+\([^()]*\)|[^,']+))\s*,?")

_Span = tuple[int, int]


def cells(text: bytes, start: int, end: int) -> Iterator[_Span]:
    """For the name between `start` and `end`, if it names a column."""
    if rest := _AFTER_HEADER.match(text, end):
        yield from _below(text, step_back(text, start, NAME_BYTES), rest, text[start:end])
    elif rest := _AFTER_COLUMN.match(text, end):
        yield from _inserted(text, start, rest.end())


def _below(text: bytes, start: int, rest: re.Match[bytes], name: bytes) -> Iterator[_Span]:
    lead = before(text, start, _LONGEST_ROW).rpartition(b"\n")[2].rpartition(b'"')[2]
    opening = _BEFORE_HEADER.search(lead[-60:])
    if not opening or not (separator := rest[1] or opening[1]) or b"(" in lead:
        return
    header = lead + text[start : rest.end()]
    if separator in b",;" and header.rstrip().endswith(separator):
        return  # a list in code
    index, width = lead.count(separator), header.count(separator) + 1
    position = rest.end()
    while row := _ROW.match(text, position):
        position = row.end()
        if _RULER.fullmatch(row[1]):
            continue
        own = re.split(rb'[%b](?=(?:[^"]*+"[^"]*+")*+[^"]*+\Z)' % separator, row[1])
        if len(own) != width or own[index].strip(b" *`\r").endswith(name):
            return  # another header has its own turn
        value = own[index].strip(b' `\r"')
        offset = row.start() + sum(map(len, own[:index])) + index + own[index].find(value)
        if b'"' not in value:
            yield offset, offset + len(value)


def _inserted(text: bytes, start: int, position: int) -> Iterator[_Span]:
    if not (earlier := _BEFORE_COLUMN.search(before(text, start, _LONGEST_ROW))):
        return
    index = earlier[1].count(b",")
    while row := _TUPLE.match(text, position):
        position = row.end()
        values = list(_SQL_VALUE.finditer(text, *row.span(1)))
        if index < len(values):
            yield values[index].span(values[index].lastindex or 0)
