"""A document as one HTML file: no script, no request, and every text escaped."""

from collections.abc import Iterable
from html import escape
from importlib.resources import files

from litmus_reports.document import (
    Bar,
    Block,
    Chart,
    Columns,
    Command,
    Document,
    Facts,
    Heading,
    Inline,
    Items,
    Paragraph,
    Quoted,
    Scatter,
    Section,
    Span,
    Table,
    Text,
    Title,
    inlines,
    plain,
)
from litmus_reports.forms.scatter import svg
from litmus_reports.text import inert

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>litmus: {name}</title>
<style>
{style}</style>
</head>
<body>
<p class="masthead">litmus report</p>
<main>
{body}
</main>
</body>
</html>
"""
_TAGS = {"strong": "strong", "code": "code", "name": "code", "mark": "mark"}
_MOST_CHART_COLUMNS = 500


def render(document: Document) -> str:
    style = files(__package__).joinpath("page.css").read_text("utf-8")
    return _PAGE.format(name=_text(document.name), style=style, body=_with_contents(document))


def _with_contents(document: Document) -> str:
    """Under each title, a link to each of its parts. The closing parts are the first title's."""
    blocks = document.blocks
    links: dict[int, list[Inline]] = {}
    title = 0
    for number, block in enumerate(blocks):
        if isinstance(block, Title):
            title = number
        elif isinstance(block, Heading | Section) and (name := _name_of_part(block)):
            anchor = block.anchor or f"part-{number}"
            blocks[number] = block._replace(anchor=anchor)
            owner = title if number < len(document.body) else 0
            links.setdefault(owner, []).append(Span(name, link=anchor))
    pieces = list(map(_block, blocks))
    for number, own in links.items():
        pieces[number] += _tag("nav", _text(own), aria_label="Contents")
    return "\n".join(pieces)


def _name_of_part(block: Heading | Section) -> str:
    if isinstance(block, Heading):
        return "" if block.is_minor else block.text
    return "" if block.style else plain(block.title)


def _tag(name: str, content: str, classes: str = "", **attributes: str) -> str:
    """`content` is HTML. An attribute that is empty is left out."""
    opening = name
    for attribute, value in {"class": classes, **attributes}.items():
        if value:
            opening += f' {attribute.replace("_", "-")}="{_text(value)}"'
    return f"<{opening}>{content}</{name}>"


def _blocks(blocks: Iterable[Block]) -> str:
    return "\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Title():
            rest = _tag("p", _text(block.rest)) if block.rest else ""
            return _tag("h1", _text(block.text)) + rest
        case Heading():
            return _tag("h3" if block.is_minor else "h2", _text(block.text), id=block.anchor)
        case Paragraph():
            return _tag("p", _text(block.text), block.style) if block.text else ""
        case Items():
            return _tag("ul", "\n".join(_tag("li", _text(text)) for text in block.texts))
        case Facts():
            rows = [
                _tag("dt", _text(label)) + _tag("dd", _text(text)) for label, text in block.rows
            ]
            return _tag("dl", "\n".join(rows), block.style) if rows else ""
        case Table():
            return _table(block)
        case Quoted():
            caption = _tag("figcaption", _text(block.caption)) if block.caption else ""
            return _tag("figure", caption + _tag("pre", _text(block.text)), "quoted")
        case Command():
            groups = [_tag("span", _text(words)) for words in block.quoted()]
            return _tag("pre", " ".join(groups), "command")
        case Chart():
            return _chart(block)
        case Scatter():
            return _tag("div", svg(block), "scroll") + _table(block.table)
        case Columns():
            return _tag("div", "".join(_tag("div", _blocks(side)) for side in block), "columns")
        case Section(style="open" | "folded"):
            # A browser unfolds it for a link to what is inside it, and not for a link to itself.
            inside = _tag("div", _blocks(block.blocks), id=block.anchor)
            is_open = "open" if block.style == "open" else ""
            return _tag("details", _tag("summary", _text(block.title)) + inside, open=is_open)
        case Section():
            title = _tag("h4" if block.style else "h2", _text(block.title))
            return _tag("section", title + _blocks(block.blocks), block.style, id=block.anchor)


def _table(table: Table) -> str:
    """On a narrow screen each row becomes a card, and each cell shows its column's name."""
    heads = [_tag("th", _text(column), scope="col") for column in table.columns]
    rows = [_tag("tr", "".join(heads), "head")]
    for first, *rest in table.rows:
        cells = _tag("th", _text(first), scope="row", data_label=table.columns[0])
        for column, cell in zip(table.columns[1:], rest, strict=True):
            cells += _tag("td", _tag("div", _text(cell)) if cell else "", data_label=column)
        rows.append(_tag("tr", cells))
    whole = _tag("table", "\n".join(rows), table.style)
    return _tag("div", whole, "scroll", tabindex="0") if table.style == "figures" else whole


def _chart(chart: Chart) -> str:
    heights = chart.heights(_MOST_CHART_COLUMNS)
    points = ["0,100"]
    for column, height in enumerate(heights):
        for edge in (column, column + 1):
            points.append(f"{100 * edge / len(heights):.2f},{100 - 100 * height:.1f}")
    area = _tag("polygon", "", points=" ".join([*points, "100,100"]))
    plot = _tag("svg", area, viewBox="0 0 100 100", preserveAspectRatio="none", aria_hidden="true")
    plot += _tag("span", _text(chart.peak), "peak")
    for at, label in chart.marks:
        plot += _tag("div", _text(label or ""), "upright", style=f"left: {at:.1%}")
    return _tag("figure", _tag("div", plot, "plot") + _tag("figcaption", _text(chart.caption)))


def _text(text: Text) -> str:
    return "".join(map(_inline, inlines(text)))


def _inline(inline: Inline) -> str:
    if isinstance(inline, str):
        return escape(inert(inline))
    if isinstance(inline, Bar):
        return _bar(inline)
    if inline.link:
        return _tag("a", _text(inline.text), inline.style, href=f"#{inline.link}", id=inline.anchor)
    kind, _, classes = inline.style.partition(" ")
    if kind in _TAGS:
        return _tag(_TAGS[kind], _text(inline.text), classes, id=inline.anchor)
    return _tag("span", _text(inline.text), inline.style, id=inline.anchor)


def _bar(bar: Bar) -> str:
    parts = [_tag("span", "", style, style=f"width: {share:.1%}") for style, share in bar.parts]
    return _tag("span", "".join(parts), "bar")
