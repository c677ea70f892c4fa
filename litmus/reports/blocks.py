"""The pieces of a report, which the terminal and Markdown each print their own way."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from litmus.reports.text import count


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    #: A word to put first and stress: a verdict, or `Problem`.
    lead: str = ""


class Facts(NamedTuple):
    rows: Sequence[tuple[str, str]]


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


Block = Heading | Paragraph | Facts | Table

_MOST_LISTED = 20


def first_few(paragraphs: list[Paragraph], noun: str) -> Iterator[Block]:
    yield from paragraphs[:_MOST_LISTED]
    if rest := len(paragraphs[_MOST_LISTED:]):
        yield Paragraph(f"And {count(rest, f'more {noun}')}: `litmus verify --json` has them all.")
