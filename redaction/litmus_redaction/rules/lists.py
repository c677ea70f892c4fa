"""The elements of a list that is given to a telling name, in brackets or as YAML's dashes."""

import re
from collections.abc import Iterator

from litmus_redaction.matching import Hit
from litmus_redaction.rules.names import NameKind
from litmus_redaction.rules.values import Position, is_secret

#: How such a list opens, and one element of it.
_LISTS = (
    (rb"[\"']? ?[:=] ?\[", rb"\s{0,40}[\"']([^\s\"']{1,4096}+)[\"'](?!:),?"),
    (rb":(?=\r?\n)", rb"\r?\n {0,40}- [\"']?([^\s\"':]{1,4096}+)[\"']?(?![^\r\n\"}\],])"),
)
_PATTERNS = [(re.compile(opening), re.compile(element)) for opening, element in _LISTS]


def elements(text: bytes, name_end: int, kind: NameKind) -> Iterator[Hit]:
    for opening, element in _PATTERNS:
        last = opening.match(text, name_end)
        while last and (last := element.match(text, last.end())):
            if is_secret(last[1], kind, Position.LOOSE):
                yield Hit("key", *last.span(1))
