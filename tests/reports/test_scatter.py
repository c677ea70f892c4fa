from itertools import combinations
from xml.etree import ElementTree

import pytest

from litmus_reports.document import Point, Scatter, Table
from litmus_reports.forms.scatter import svg


def scatter(points):
    return Scatter(points, "Right", "Tokens", Table(["arm", "right"], [[point.label, "x"] for point in points]))


@pytest.mark.parametrize("share", [0, 0.5, 1])
@pytest.mark.parametrize("costs", [[1] * 9, [880_000] * 9, [10**n for n in range(9)], range(100, 1000, 100)])
def test_labels_stay_apart_and_in_the_picture_even_where_the_dots_coincide(share, costs):
    points = [Point(f"client:adapter=claude-{n}", share, cost) for n, cost in enumerate(costs)]
    labels = ElementTree.fromstring(svg(scatter(points))).findall("text[@class='label']")
    places, width = [(float(label.get("x")), float(label.get("y"))) for label in labels], 7.25 * len(points[0].label)
    assert len(places) == 9
    assert all(0 < x < 720 - width and 12 < y < 380 for x, y in places)
    assert all(abs(a[0] - b[0]) > width or abs(a[1] - b[1]) > 14 for a, b in combinations(places, 2))


def test_a_point_without_a_cost_has_a_bar_and_no_dot():
    chart = scatter([Point("a", 0.5, None)])
    assert (svg(chart), chart.with_bars().rows) == ("", [["a", "█████", "x"]])
