"""A `Scatter` as inline SVG. Costs differ by orders of magnitude, so their axis is logarithmic."""

from collections.abc import Iterator
from html import escape
from itertools import product
from math import ceil, dist, floor, log10
from typing import NamedTuple

from litmus_reports.document import Point, Scatter
from litmus_reports.text import one_line

_WIDTH, _HEIGHT = 720, 380
#: The edges of the plot. The axes' labels lie outside them.
_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 700, 44, 336
#: The size of a label's character, in the monospace of page.css, and the room around a dot.
_CHARACTER, _LINE, _DOT = 7.3, 16, 7
_LONGEST_LABEL = 36
#: A label that is farther than this from its dot is tied to it with a line.
_BESIDE = 13
_POWERS = ("", "k", "M", "G")


class _Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: "_Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom

    def nearest(self, x: float, y: float) -> tuple[float, float]:
        return min(max(x, self.left), self.right), min(max(y, self.top), self.bottom)


def svg(scatter: Scatter) -> str:
    """Empty if no point has a cost."""
    points = {point: log10(point.cost) for point in scatter.points if point.cost}
    if not points:
        return ""
    least, most = floor(min(points.values()) - 0.05), ceil(max(points.values()) + 0.05)

    def across(power: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * (power - least) / (most - least)

    parts = list(_axes(scatter, {power: across(power) for power in range(least, most + 1)}))
    parts += _dots([(point, across(power), _up(point.share)) for point, power in points.items()])
    name = _escaped(f"{scatter.share_title} against {scatter.cost_title.lower()}")
    opening = f'<svg class="scatter" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img"'
    return f'{opening} aria-label="{name}">{"".join(parts)}</svg>'


def _up(share: float) -> float:
    return _BOTTOM - (_BOTTOM - _TOP) * share


def _axes(scatter: Scatter, powers: dict[int, float]) -> Iterator[str]:
    for share in (0, 0.25, 0.5, 0.75, 1):
        yield _line("rule", _LEFT, _up(share), _RIGHT, _up(share))
        yield _text("end", _LEFT - 8, _up(share) + 4, f"{share:.0%}")
    for power, x in powers.items():
        yield _line("rule", x, _TOP, x, _BOTTOM)
        is_named = 0 <= power < 3 * len(_POWERS)
        tick = f"{10 ** (power % 3)}{_POWERS[power // 3]}" if is_named else f"1e{power}"
        yield _text("middle", x, _BOTTOM + 18, tick)
    yield _text("start", 0, 12, scatter.share_title)
    yield _text("end", _RIGHT, _HEIGHT - 6, f"{scatter.cost_title} (log scale)")


def _dots(placed: list[tuple[Point, float, float]]) -> Iterator[str]:
    taken = [_Box(x - _DOT, y - _DOT, x + _DOT, y + _DOT) for _, x, y in placed]
    for point, x, y in placed:
        label = one_line(point.label, _LONGEST_LABEL)
        box = _free_place(x, y, len(label) * _CHARACTER + 6, taken)
        taken.append(box)
        if dist(end := box.nearest(x, y), (x, y)) > _BESIDE:
            yield _line("leader", x, y, *end)
        if point.interval:
            yield _line("interval", x, _up(point.interval[0]), x, _up(point.interval[1]))
        yield f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4.5"/>'
        yield _text("label", box.left + 3, box.bottom - 4, label)


def _free_place(x: float, y: float, width: float, taken: list[_Box]) -> _Box:
    """The nearest place in the plot that overlaps nothing, or else as little as may be."""
    places = []
    # Off the dot's own row, a label keeps its distance, so that there is room for a line.
    for row, gap in [(0, _DOT), *product(range(-18, 19), [3 * _DOT])]:
        top = y + (row - 0.5) * _LINE
        for left in (x + gap, x - gap - width):
            box = _Box(left, top, left + width, top + _LINE)
            if left >= _LEFT and box.right <= _WIDTH and _LINE <= top <= _BOTTOM - _LINE / 2:
                places.append(box)
    return min(places, key=lambda b: (sum(map(b.overlaps, taken)), dist(b.nearest(x, y), (x, y))))


def _line(style: str, x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<line class="{style}" x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}"/>'


def _text(style: str, x: float, y: float, text: str) -> str:
    return f'<text class="{style}" x="{x:.1f}" y="{y:.1f}">{_escaped(text)}</text>'


def _escaped(text: str) -> str:
    return escape(one_line(text))
