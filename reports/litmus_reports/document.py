"""The one document model. A section is written once, as blocks, and each form only formats them.

Every string is plain text, and may be recorded text: it is for the forms to escape it.
"""

import re
import shlex
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Literal, NamedTuple

from litmus_reports.text import one_line

_SPARKS = "▁▂▃▄▅▆▇█"
_SPARKLINE_WIDTH = 64
_BAR_WIDTH = 10


class Detail(IntEnum):
    """How much a section tells. It is all that a section knows of where it will be shown."""

    #: For one screen, for an issue or `--verbose`, and for a page that can fold things away.
    BRIEF, LONG, FULL = range(3)


class Span(NamedTuple):
    text: str
    #: Classes of page.css. The other forms know `strong`, `verdict`, `code`, `cut` and the colours.
    style: str = ""
    #: The anchor that it leads to, and its own.
    link: str = ""
    anchor: str = ""


class Bar(NamedTuple):
    """It draws what the text beside it says, so only a page shows it. Shares are from 0 to 1."""

    #: The style and the share of each part.
    parts: Sequence[tuple[str, float]]


Inline = str | Span | Bar
Text = str | Span | list[Inline]


class Title(NamedTuple):
    """What was found, and the sentences that follow it."""

    text: str
    rest: str = ""


class Heading(NamedTuple):
    text: str
    anchor: str = ""
    is_minor: bool = False


class Paragraph(NamedTuple):
    text: Text
    style: Literal["", "soft", "problem"] = ""


class Items(NamedTuple):
    texts: Sequence[Text]


class Facts(NamedTuple):
    rows: Sequence[tuple[str, Text]]
    #: `verbatim` keeps each text whole, with its line breaks.
    style: Literal["", "soft", "verbatim"] = ""


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[Text]]
    style: Literal["figures", "grid", "stages", "values"] = "figures"


class Quoted(NamedTuple):
    """Recorded text, with its line breaks."""

    caption: str
    text: Text


class Command(NamedTuple):
    #: The words that stay together on a line, such as a flag and its value.
    groups: Sequence[Sequence[str]]

    def quoted(self) -> list[str]:
        """Each group as a shell reads it, and safe to show."""
        return [one_line(shlex.join(words), 4000) for words in self.groups]


class ChartMark(NamedTuple):
    """An upright line at a share of the chart's width. One with no label is faint."""

    at: float
    label: Span | None


class Chart(NamedTuple):
    values: Sequence[int]
    #: The highest value, in words.
    peak: str
    marks: Sequence[ChartMark]
    caption: str

    def heights(self, most: int) -> list[float]:
        """From 0 to 1. Each column is as high as the largest value in it."""
        columns, highest = min(len(self.values), most), max(self.values)
        heights = []
        for column in range(columns):
            start = column * len(self.values) // columns
            end = (column + 1) * len(self.values) // columns
            heights.append(max(self.values[start:end]) / highest)
        return heights

    def sparkline(self) -> str:
        heights = self.heights(_SPARKLINE_WIDTH)
        signs = [_SPARKS[int((len(_SPARKS) - 1) * height)] for height in heights]
        for column in sorted({round(mark.at * len(heights)) for mark in self.marks}, reverse=True):
            signs.insert(column, "│")
        return "".join(signs)


class Point(NamedTuple):
    label: str
    #: From 0 to 1. A point whose cost is unknown is not drawn.
    share: float
    cost: int | None
    interval: tuple[float, float] | None = None


class Scatter(NamedTuple):
    """Shares against their costs, and a table whose rows begin with the points' labels."""

    points: Sequence[Point]
    share_title: str
    cost_title: str
    table: Table

    def with_bars(self) -> Table:
        """For a form that cannot draw."""
        bars = {point.label: "█" * round(point.share * _BAR_WIDTH) for point in self.points}
        first, *rest = self.table.columns
        rows = [[label, bars.get(plain(label), ""), *row] for label, *row in self.table.rows]
        return Table([first, "", *rest], rows)


class Columns(NamedTuple):
    """Side by side, where there is room."""

    left: Sequence["Block"]
    right: Sequence["Block"]


class Section(NamedTuple):
    title: Text
    blocks: Sequence["Block"]
    #: A reader can fold one that is `open` or `folded`. A `card` stands out.
    style: Literal["", "card", "open", "folded"] = ""
    anchor: str = ""


Block = (
    Title
    | Heading
    | Paragraph
    | Items
    | Facts
    | Table
    | Quoted
    | Command
    | Chart
    | Scatter
    | Columns
    | Section
)


class Document(NamedTuple):
    name: str
    body: Sequence[Block]
    #: Parts that follow the body. A form that runs out of room keeps some for each of them.
    closing: Sequence[Sequence[Block]] = ()

    @property
    def blocks(self) -> list[Block]:
        blocks = list(self.body)
        for part in self.closing:
            blocks += part
        return blocks


def inlines(text: Text) -> list[Inline]:
    return text if isinstance(text, list) else [text]


def spans(text: Text) -> Iterable[Span]:
    """All of a text but its bars."""
    for inline in inlines(text):
        if isinstance(inline, str):
            yield Span(inline)
        elif isinstance(inline, Span):
            yield inline


def plain(text: Text) -> str:
    """With signs for the styles that carry meaning. It is not yet safe to show."""
    if isinstance(text, str):
        return text
    signs = {"code": "`{}`", "cut": " <<< {} >>> "}
    return "".join(signs.get(span.style, "{}").format(span.text) for span in spans(text))


def with_code(text: str) -> list[Inline]:
    """Backticks mark code."""
    return styled(text, "`([^`]+)`", "code")


def styled(text: str, pattern: str, style: str) -> list[Inline]:
    """Each match of `pattern`, which has one group, gets `style`."""
    parts: list[Inline] = []
    for number, part in enumerate(re.split(pattern, text)):
        parts.append(Span(part, style) if number % 2 else part)
    return parts


def table_of(rows: Sequence[dict[str, str]]) -> Table:
    """The longest row gives the order of the columns. One that is empty in each row is left out."""
    longest = max(rows, key=len, default={})
    columns = [column for column in longest if any(row.get(column) for row in rows)]
    return Table(columns, [[row.get(column, "") for column in columns] for row in rows])
