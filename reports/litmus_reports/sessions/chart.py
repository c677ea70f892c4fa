"""The size of the main thread's context over its requests, with each compaction marked."""

from bisect import bisect_left
from typing import NamedTuple

from litmus_explain.results import Session

_BARS = "▁▂▃▄▅▆▇█"
_MARK = "│"
_TEXT_WIDTH = 64
_MOST_POINTS = 500


class CompactionMark(NamedTuple):
    number: int
    #: In per cent of the chart's width.
    left: float
    kind: str


class SizeChart(NamedTuple):
    requests: int
    peak: int
    #: An SVG polygon's points, in a square of 100.
    outline: str
    marks: list[CompactionMark]
    #: The same in block characters.
    text: str


def chart_of(session: Session) -> SizeChart | None:
    tokens = [size.tokens for size in session.sizes]
    if len(tokens) < 2 or not (peak := max(tokens)):
        return None
    lines = [size.line for size in session.sizes]
    marks = [
        CompactionMark(
            number, round(100 * bisect_left(lines, each.line) / len(lines), 2), each.kind
        )
        for number, each in enumerate(session.compactions, start=1)
        if each.thread == "main"
    ]
    heights = [height / peak for height in _thinned(tokens, _MOST_POINTS)]
    return SizeChart(len(tokens), peak, _outline(heights), marks, _text(tokens, peak, marks))


def _thinned(tokens: list[int], most: int) -> list[int]:
    """Each column is as high as the largest request in it."""
    columns = min(len(tokens), most)
    starts = [column * len(tokens) // columns for column in range(columns + 1)]
    return [max(tokens[starts[column] : starts[column + 1]]) for column in range(columns)]


def _outline(heights: list[float]) -> str:
    points = ["0,100"]
    for column, height in enumerate(heights):
        for edge in (column, column + 1):
            points.append(f"{100 * edge / len(heights):.2f},{100 - 100 * height:.1f}")
    return " ".join([*points, "100,100"])


def _text(tokens: list[int], peak: int, marks: list[CompactionMark]) -> str:
    bars = [_BARS[(len(_BARS) - 1) * height // peak] for height in _thinned(tokens, _TEXT_WIDTH)]
    for column in sorted({round(mark.left * len(bars) / 100) for mark in marks}, reverse=True):
        bars.insert(column, _MARK)
    return "".join(bars)
