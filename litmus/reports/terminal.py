"""The report for a terminal or a pipe, within 80 columns."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from litmus.reports.blocks import Block, Command, Facts, Heading, Paragraph, Quoted, Table
from litmus.reports.outline import outline
from litmus.reports.text import one_line
from litmus.reports.verification import Verification
from litmus_verifier.findings import Audit

WIDTH = 80

_STYLES = {"PASS": "1;32", "FAIL": "1;31", "Problem": "1;31", "INCONCLUSIVE": "1;33"}
_BOLD, _DIM = "1", "2"
_MOST_IN_FULL = 3


def render(audit: Audit, colour: bool = False, verification: Verification | None = None) -> str:
    report = outline(audit, verification or Verification(), _MOST_IN_FULL)
    blocks = [Heading(report.headline), *report.results, *report.evidence, *report.how_to_check]
    return render_blocks(blocks, colour)


def render_blocks(blocks: Iterable[Block], colour: bool = False) -> str:
    def paint(text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if colour and text else text

    printed = []
    for block in blocks:
        match block:
            case Heading():
                lines = [paint(line, _BOLD) for line in wrap(block.text)]
            case Paragraph():
                lines = wrap(f"{block.lead} {block.text}".strip(), rest="  " if block.lead else "")
                style = _STYLES.get(block.lead, _BOLD)
                lines[0] = paint(block.lead, style) + lines[0].removeprefix(block.lead)
            case Facts():
                lines = list(_facts(block))
            case Table():
                head, *rows = _table([block.columns, *block.rows])
                lines = [paint(head, _DIM), *rows]
            case Quoted():
                lines = [paint(line, _DIM) for line in wrap(block.caption)] + _quoted(block.text)
            case Command():
                lines = _command(block)
        if lines:
            printed.append("\n".join(lines))
    return "\n\n".join(printed) + "\n"


def wrap(text: str, first: str = "", rest: str = "", longest: int = 2000) -> list[str]:
    """Paths and hashes are never broken, so that they can be copied."""
    return textwrap.wrap(
        one_line(text, longest),
        WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    ) or [first.rstrip()]


def _quoted(text: str) -> list[str]:
    lines = (one_line(line, 2000) for line in text.split("\n"))
    wrapped = (textwrap.wrap(line, WIDTH - 4, break_on_hyphens=False) or [""] for line in lines)
    return [f"  | {piece}".rstrip() for pieces in wrapped for piece in pieces]


def _command(command: Command) -> list[str]:
    """Broken as a shell allows, so that it can be pasted."""
    first, *rest = command.quoted()
    lines = [f"  {first}"]
    for words in rest:
        if len(f"{lines[-1]} {words} \\") <= WIDTH:
            lines[-1] += f" {words}"
        else:
            lines[-1] += " \\"
            lines.append(f"    {words}")
    return lines


def _facts(facts: Facts) -> Iterator[str]:
    labels = [one_line(label, 14) for label, _ in facts.rows]
    width = max(map(len, labels), default=0) + 2
    for label, (_, value) in zip(labels, facts.rows, strict=True):
        yield from wrap(value, label.ljust(width), " " * width)


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    while sum(widths) + 2 * len(widths) > WIDTH:
        widths[widths.index(max(widths))] -= 1
    for row in cells:
        wrapped = [
            textwrap.wrap(cell, max(width, 1)) for cell, width in zip(row, widths, strict=True)
        ]
        for line in range(max(map(len, wrapped))):
            pieces = ("".join(cell[line : line + 1]) for cell in wrapped)
            yield "  ".join(["", *map(str.ljust, pieces, widths)]).rstrip()
