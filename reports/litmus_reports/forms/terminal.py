"""Blocks for a terminal or a pipe, within 80 columns."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from litmus_reports.document import (
    Block,
    Chart,
    Columns,
    Command,
    Facts,
    Heading,
    Items,
    Paragraph,
    Quoted,
    Scatter,
    Section,
    Table,
    Text,
    Title,
    plain,
    spans,
)
from litmus_reports.text import inert, one_line

WIDTH = 80

_BOLD, _DIM = "1", "2"
#: By the last word of a style.
_COLOURS = {
    "strong": _BOLD,
    "soft": _DIM,
    "quote": "33",
    "PASS": "1;32",
    "FAIL": "1;31",
    "INCONCLUSIVE": "1;33",
}
_LONGEST = 2000
_LONGEST_LABEL = 32
_COMMAND = re.compile(r"`[a-z][\w-]* [^`]{1,300}`")
# A control character, which `one_line` leaves in no text.
_HELD_SPACE = "\x01"


def render(blocks: Iterable[Block], colour: bool = False) -> str:
    return "\n".join(_Printer(colour).lines(blocks, "")) + "\n"


def wrap(text: str, first: str = "", rest: str = "", longest: int = _LONGEST) -> list[str]:
    """Paths, hashes and commands in backticks are never broken, so that they can be copied."""
    held = _COMMAND.sub(lambda found: found[0].replace(" ", _HELD_SPACE), one_line(text, longest))
    lines = textwrap.wrap(
        held,
        WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace(_HELD_SPACE, " ") for line in lines] or [first.rstrip()]


class _Printer:
    def __init__(self, colour: bool) -> None:
        self._colour = colour

    def lines(self, blocks: Iterable[Block], indent: str, is_spaced: bool = True) -> list[str]:
        lines: list[str] = []
        for block in blocks:
            own = self._block(block, indent)
            if own and lines and is_spaced:
                lines.append("")
            lines += own
        return lines

    def _block(self, block: Block, indent: str) -> list[str]:
        match block:
            case Title():
                return self._text(f"{block.text} {block.rest}", indent, indent, "strong")
            case Heading():
                return self._text(block.text, indent, indent, "strong")
            case Paragraph():
                return self._text(block.text, indent, indent, block.style)
            case Items():
                first, rest = f"{indent}- ", f"{indent}  "
                return [line for text in block.texts for line in self._text(text, first, rest)]
            case Facts():
                return self._painted(_facts(block, indent), block.style)
            case Table():
                head, *rows = _table(block, indent)
                return self._painted([head], "soft") + rows
            case Quoted():
                caption = self._text(block.caption and f"{block.caption}:", indent, indent, "soft")
                return [*caption, *_quoted(plain(block.text), indent)]
            case Command():
                return _command(block, indent)
            case Chart():
                return [*wrap(block.caption, indent, indent), f"{indent}  {block.sparkline()}"]
            case Scatter():
                return self._block(block.with_bars(), indent)
            case Columns():
                return self.lines([*block.left, *block.right], indent)
            case Section():
                style = "" if block.style else "strong"
                title = self._text(block.title, indent, f"{indent}  ", style)
                return title + self.lines(block.blocks, f"{indent}  ", block.style != "card")

    def _text(self, text: Text, first: str, rest: str, style: str = "") -> list[str]:
        """It has the colour of `style`, or else its first words have their own."""
        if not (words := plain(text).strip()):
            return []
        lines = wrap(words, first, rest)
        if style in _COLOURS:
            return self._painted(lines, style)
        lead = next(iter(spans(text)))
        (painted,) = self._painted([lead.text], lead.style)
        if painted != lead.text:
            lines[0] = lines[0].replace(lead.text, painted, 1)
        return lines

    def _painted(self, lines: Iterable[str], style: str) -> list[str]:
        if self._colour and (code := _COLOURS.get(style.rpartition(" ")[2])):
            return [f"\x1b[{code}m{line}\x1b[0m" for line in lines]
        return list(lines)


def _quoted(text: str, indent: str) -> Iterator[str]:
    for line in inert(text).split("\n"):
        for part in textwrap.wrap(line, WIDTH - len(indent) - 4, break_on_hyphens=False) or [""]:
            yield f"{indent}  | {part}".rstrip()


def _command(command: Command, indent: str) -> list[str]:
    """Broken as a shell allows, so that it can be pasted."""
    first, *rest = command.quoted()
    lines = [f"{indent}  {first}"]
    for words in rest:
        if len(f"{lines[-1]} {words} \\") <= WIDTH:
            lines[-1] += f" {words}"
        else:
            lines[-1] += " \\"
            lines.append(f"{indent}    {words}")
    return lines


def _facts(facts: Facts, indent: str) -> Iterator[str]:
    labels = [indent + one_line(label, _LONGEST_LABEL) for label, _ in facts.rows]
    width = max(map(len, labels), default=0) + 2
    for label, (_, text) in zip(labels, facts.rows, strict=True):
        if facts.style != "verbatim":
            yield from wrap(plain(text), label.ljust(width), " " * width)
            continue
        for line in plain(text).expandtabs(4).split("\n"):
            yield from wrap(line, label.ljust(width), " " * width, len(line))
            label = ""


def _table(table: Table, indent: str) -> Iterator[str]:
    """The widest columns give way until the table fits, and their cells are wrapped."""
    cells = [[one_line(plain(cell)) for cell in row] for row in (table.columns, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    while len(indent) + sum(widths) + 2 * len(widths) > WIDTH:
        widths[widths.index(max(widths))] -= 1
    for row in cells:
        wrapped = [
            textwrap.wrap(cell, max(width, 1)) for cell, width in zip(row, widths, strict=True)
        ]
        for line in zip_longest(*wrapped, fillvalue=""):
            yield "  ".join([indent, *map(str.ljust, line, widths)]).rstrip()
