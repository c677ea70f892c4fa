"""Blocks for a terminal or a pipe."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest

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
)
from litmus_reports.text import inert, one_line

#: Bold and dim, by a block's style.
_STYLES = {"strong": "1", "soft": "2"}
_VERDICTS = {"PASS": "32", "FAIL": "31", "UNSOUND": "31", "INCONCLUSIVE": "33"}
_VERDICT = re.compile(rf"\b({'|'.join(_VERDICTS)})\b")
_NARROWEST = 40
#: Where long names leave the end of a list less room, it goes on a line of its own.
_NARROWEST_END = 30
_LONGEST = 2000
_LONGEST_LABEL = 32
_COMMAND = re.compile(r"`[a-z][\w-]* [^`]{1,300}`")
# A control character, which `one_line` leaves in no text.
_HELD_SPACE = "\x01"


def render(blocks: Iterable[Block], colour: bool = False, width: int = 80) -> str:
    return "\n".join(_Printer(colour, max(width, _NARROWEST)).lines(blocks, "")) + "\n"


def with_verdicts_coloured(line: str) -> str:
    return _VERDICT.sub(lambda found: f"\x1b[{_VERDICTS[found[0]]}m{found[0]}\x1b[39m", line)


@dataclass(frozen=True)
class _Printer:
    colour: bool
    width: int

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
                return self._painted(self._facts(block, indent), block.style)
            case Table():
                return self._table(block, indent)
            case Quoted():
                caption = self._text(block.caption and f"{block.caption}:", indent, indent, "soft")
                return [*caption, *self._quoted(plain(block.text), indent)]
            case Command():
                return self._command(block, indent)
            case Chart():
                caption = self._text(block.caption, indent, indent)
                return [*caption, f"{indent}  {block.sparkline()}"]
            case Scatter():
                return self._table(block.with_bars(), indent)
            case Columns():
                return self.lines([*block.left, *block.right], indent)
            case Section():
                style = "" if block.style == "open" else "strong"
                title = self._text(block.title, indent, f"{indent}  ", style)
                return title + self.lines(block.blocks, f"{indent}  ", block.style != "card")

    def _text(self, text: Text, first: str, rest: str, style: str = "") -> list[str]:
        words = plain(text).strip()
        return self._painted(self._wrap(words, first, rest), style) if words else []

    def _painted(self, lines: Iterable[str], style: str = "") -> list[str]:
        if self.colour and style != "verbatim":
            lines = map(with_verdicts_coloured, lines)
        if self.colour and style in _STYLES:
            return [f"\x1b[{_STYLES[style]}m{line}\x1b[0m" for line in lines]
        return list(lines)

    def _wrap(self, text: str, first: str, rest: str, longest: int = _LONGEST) -> list[str]:
        """Paths, hashes and commands in backticks are never broken, so that they can be copied."""
        text = one_line(text, longest)
        lines = textwrap.wrap(
            _COMMAND.sub(lambda found: found[0].replace(" ", _HELD_SPACE), text),
            self.width,
            initial_indent=first,
            subsequent_indent=rest,
            break_long_words=False,
            break_on_hyphens=False,
        )
        return [line.replace(_HELD_SPACE, " ") for line in lines] or [first.rstrip()]

    def _quoted(self, text: str, indent: str) -> Iterator[str]:
        room = self.width - len(indent) - 4
        for line in inert(text).split("\n"):
            for part in textwrap.wrap(line, room, break_on_hyphens=False) or [""]:
                yield f"{indent}  | {part}".rstrip()

    def _command(self, command: Command, indent: str) -> list[str]:
        """Broken as a shell allows, so that it can be pasted."""
        first, *rest = command.quoted()
        lines = [f"{indent}  {first}"]
        for words in rest:
            if len(f"{lines[-1]} {words} \\") <= self.width:
                lines[-1] += f" {words}"
            else:
                lines[-1] += " \\"
                lines.append(f"{indent}    {words}")
        return lines

    def _facts(self, facts: Facts, indent: str) -> Iterator[str]:
        labels = [indent + one_line(label, _LONGEST_LABEL) for label, _ in facts.rows]
        width = max(map(len, labels), default=0) + (2 if any(map(str.strip, labels)) else 0)
        for label, (_, text) in zip(labels, facts.rows, strict=True):
            if facts.style != "verbatim":
                yield from self._wrap(plain(text), label.ljust(width), " " * width)
                continue
            for line in plain(text).expandtabs(4).split("\n"):
                yield from self._wrap(line, label.ljust(width), " " * width, len(line))
                label = ""

    def _table(self, table: Table, indent: str) -> list[str]:
        """A table whose columns have no names is a list: it has no head, and is not indented."""
        indent += "  " if any(table.columns) else ""
        cells = [[one_line(plain(cell)) for cell in row] for row in (table.columns, *table.rows)]
        widths = _widths(list(zip(*cells, strict=True)), self.width - len(indent))
        head, *rows = [list(_row(row, widths, indent)) for row in cells]
        if not head and widths[-1] < min(_NARROWEST_END, max(len(row[-1]) for row in cells)):
            below = f"{indent}    "
            rows = []
            for *first, last in cells[1:]:
                rows.append([indent + "  ".join(filter(None, first))])
                rows.append(self._wrap(last, below, below) if last else [])
        return self._painted(head, "soft") + self._painted(chain.from_iterable(rows))


def _widths(columns: list[tuple[str, ...]], room: int) -> list[int]:
    """The widest columns give way until all fit. No word is broken, since it may be a name."""
    widths = [max(map(len, column)) for column in columns]
    words = [max(map(len, " ".join(column).split(" "))) for column in columns]
    while sum(width + 2 for width in widths if width) - 2 > room and widths != words:
        widest = max(range(len(widths)), key=lambda n: (widths[n] > words[n], widths[n]))
        widths[widest] -= 1
    return widths


def _row(cells: list[str], widths: list[int], indent: str) -> Iterator[str]:
    shown = [(cell, width) for cell, width in zip(cells, widths, strict=True) if width]
    wrapped = [textwrap.wrap(cell, width, break_on_hyphens=False) for cell, width in shown]
    for line in zip_longest(*wrapped, fillvalue=""):
        yield (indent + "  ".join(map(str.ljust, line, filter(None, widths)))).rstrip()
