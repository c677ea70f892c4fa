"""The report for a terminal or a pipe, within 80 columns."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from litmus_reports.audit import outline
from litmus_reports.document import Block, Command, Facts, Heading, Paragraph, Quoted, Table
from litmus_reports.text import one_line
from litmus_reports.verification import Verification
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
    printed = []
    for block in blocks:
        if lines := _lines(block, colour):
            printed.append("\n".join(lines))
    return "\n\n".join(printed) + "\n"


def _lines(block: Block, colour: bool) -> list[str]:
    def paint(text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if colour and text else text

    match block:
        case Heading():
            return [paint(line, _BOLD) for line in wrap(block.text)]
        case Paragraph(lead=""):
            return wrap(block.text.strip())
        case Paragraph():
            first, *rest = wrap(f"{block.lead} {block.text}", rest="  ")
            lead = paint(block.lead, _STYLES.get(block.lead, _BOLD))
            return [lead + first.removeprefix(block.lead), *rest]
        case Facts():
            return list(_facts(block))
        case Table():
            head, *rows = _table([block.columns, *block.rows])
            return [paint(head, _DIM), *rows]
        case Quoted():
            caption = [paint(line, _DIM) for line in wrap(block.caption)]
            return [*caption, *_quoted(block.text)]
        case Command():
            return _command(block)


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


def _quoted(text: str) -> Iterator[str]:
    for line in text.split("\n"):
        wrapped = textwrap.wrap(one_line(line, 2000), WIDTH - 4, break_on_hyphens=False)
        for part in wrapped or [""]:
            yield f"  | {part}".rstrip()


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
    """The widest columns give way until the table fits, and their cells are wrapped."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    while sum(widths) + 2 * len(widths) > WIDTH:
        widths[widths.index(max(widths))] -= 1
    for row in cells:
        wrapped = [
            textwrap.wrap(cell, max(width, 1)) for cell, width in zip(row, widths, strict=True)
        ]
        for line in zip_longest(*wrapped, fillvalue=""):
            padded = map(str.ljust, line, widths)
            yield "  ".join(["", *padded]).rstrip()
