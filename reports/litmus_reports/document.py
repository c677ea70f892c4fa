"""The blocks of a report, which the terminal and Markdown each print their own way."""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from litmus_reports.text import count, one_line


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    #: A word to put first and stress: a verdict, or `Problem`.
    lead: str = ""
    #: Set only for a text with nothing recorded in it: backticks then mark code.
    has_code: bool = False


class Facts(NamedTuple):
    rows: Sequence[tuple[str, str]]


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


class Quoted(NamedTuple):
    """Recorded text, with its line breaks."""

    caption: str
    text: str


class Command(NamedTuple):
    #: The words that stay together on a line, such as a flag and its value.
    groups: Sequence[Sequence[str]]

    def quoted(self) -> list[str]:
        """Each group as a shell reads it, and safe to show."""
        return [one_line(shlex.join(words), 4000) for words in self.groups]


Block = Heading | Paragraph | Facts | Table | Quoted | Command

_MOST_LISTED = 20


def first_few(paragraphs: list[Paragraph], noun: str) -> Iterator[Block]:
    """The first paragraphs, and then one that counts the rest."""
    yield from paragraphs[:_MOST_LISTED]
    if rest := len(paragraphs[_MOST_LISTED:]):
        more = count(rest, f"more {noun}")
        yield Paragraph(f"And {more}: `litmus verify --json` has them all.", has_code=True)
