"""A document as Markdown, sized for a GitHub issue or step summary."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby

from litmus_reports.document import (
    Block,
    Chart,
    Columns,
    Command,
    Document,
    Facts,
    Heading,
    Items,
    Paragraph,
    Quoted,
    Scatter,
    Section,
    Span,
    Table,
    Text,
    Title,
    plain,
    spans,
)
from litmus_reports.text import inert, one_line

# GitHub refuses an issue of more than 65,536 characters.
_MOST_CHARACTERS = 60_000
_MOST_FOR_A_CLOSING_PART = 15_000
_LONGEST_TEXT = 2000
_LONGEST_QUOTE = 8000
# Markup, and what GitHub would turn into a link, a mention, an emoji or a formula.
_ACTIVE = re.compile(
    r"[\\`*\[\]<>|~&$]|(?<!\w)_|_(?!\w)|^[-+#=]|(?<=\d)[.)](?= )|:(?=//|[\w+-]+:)|(?<=www)\."
)
_NOTIFYING = re.compile(r"[@#](?=\w)")


def render(document: Document) -> str:
    closing = []
    for part in document.closing:
        closing += _fitted(part, _MOST_FOR_A_CLOSING_PART)
    body = _fitted(document.body, _MOST_CHARACTERS - sum(map(len, closing)))
    return "\n\n".join(["## litmus report", *body, *closing]) + "\n"


def _fitted(blocks: Iterable[Block], room: int) -> list[str]:
    """As many of the blocks as fit into `room` characters."""
    pieces = []
    for piece in _pieces(blocks):
        room -= len(piece) + len("\n\n")
        if room < 0:
            pieces.append("The rest is left out here. `litmus report --format html` has it all.")
            break
        pieces.append(piece)
    return pieces


def _pieces(blocks: Iterable[Block]) -> Iterator[str]:
    last = ""
    for piece in filter(None, chain.from_iterable(map(_block, blocks))):
        if last.startswith("- ") and piece.startswith(" "):
            yield "<!-- -->"  # ends the list, of which an indented text would otherwise be a part
        yield piece
        last = piece


def _block(block: Block) -> Iterator[str]:
    match block:
        case Title():
            yield _text(Span(f"{block.text} {block.rest}", "strong"))
        case Heading():
            yield f"{'####' if block.is_minor else '###'} {_text(block.text)}"
        case Paragraph():
            yield _text(block.text)
        case Items():
            yield "\n".join(f"- {_text(text)}" for text in block.texts)
        case Facts():
            yield "\n".join(f"- **{_text(label)}** {_text(text)}" for label, text in block.rows)
        case Table():
            rule = "|---" * len(block.columns) + "|"
            yield "\n".join([_row(block.columns), rule, *map(_row, block.rows)])
        case Quoted():
            yield _text(block.caption)
            yield _verbatim(plain(block.text))
        case Command():
            yield f"    {' '.join(block.quoted())}"
        case Chart():
            yield f"{_text(block.caption)}\n\n    {block.sparkline()}"
        case Scatter():
            yield from _block(block.with_bars())
        case Columns():
            yield from _pieces([*block.left, *block.right])
        case Section(style="folded"):
            title = _silenced(html.escape(one_line(plain(block.title)), quote=False))
            opening = f"<details><summary>{title}</summary>"
            yield "\n\n".join([opening, *_pieces(block.blocks), "</details>"])
        case Section():
            yield _text(block.title) if block.style else f"### {_text(block.title)}"
            yield from _pieces(block.blocks)


def _row(cells: Iterable[Text]) -> str:
    return "| " + " | ".join(map(_text, cells)) + " |"


def _verbatim(text: str) -> str:
    """Indented, because it may hold fences of its own."""
    if len(text) > _LONGEST_QUOTE:
        text = f"{text[:_LONGEST_QUOTE]}…"
    return "\n".join(f"    {line}".rstrip() for line in inert(text).split("\n"))


def _text(text: Text) -> str:
    """On one line, so that GitHub shows it as it is and notifies nobody."""
    line = ""
    # Spans that look alike are escaped as one, since markup could be split between two.
    for signs, alike in groupby(spans(text), _signs):
        words = one_line("".join(span.text for span in alike), _LONGEST_TEXT)
        if signs or not line:
            words = words.strip() if signs else words.lstrip()
        if signs != "`":
            words = _silenced(_ACTIVE.sub(lambda found: f"\\{found[0]}", words))
        line += f"{signs}{words}{signs}"
    return line.rstrip()


def _signs(span: Span) -> str:
    if span.style.startswith(("strong", "verdict")):
        return "**"
    return "`" if span.style == "code" else ""


def _silenced(text: str) -> str:
    """GitHub finds mentions after it has read escapes. A word joiner keeps them from being one."""
    return _NOTIFYING.sub(lambda found: f"{found[0]}&#8288;", text)
