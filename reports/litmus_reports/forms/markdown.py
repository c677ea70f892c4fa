"""The report as Markdown, sized for a GitHub issue or step summary."""

import re
from collections.abc import Iterable, Sequence

from litmus_reports.audit import outline
from litmus_reports.document import Block, Command, Facts, Heading, Paragraph, Quoted, Table
from litmus_reports.text import one_line
from litmus_reports.verification import Verification
from litmus_verifier.findings import Audit

# GitHub refuses an issue of more than 65,536 characters.
_MOST_CHARACTERS = 60_000
_MOST_FOR_CHECKS = 15_000
_MOST_IN_FULL = 10
# Markup, and what GitHub would turn into a link, a mention, an emoji or a formula.
_ACTIVE = re.compile(
    r"[\\`*\[\]<>|~&$]|(?<!\w)_|_(?!\w)|^[-+#=]|(?<=\d)[.)](?= )|:(?=//|[\w+-]+:)|(?<=www)\."
)
_NOTIFYING = re.compile(r"[@#](?=\w)")


def render(audit: Audit, verification: Verification) -> str:
    report = outline(audit, verification, _MOST_IN_FULL)
    opening = f"## litmus report\n\n**{escape(report.headline)}**"
    closing = _fitted(report.evidence, _MOST_FOR_CHECKS)
    closing += _fitted(report.how_to_check, _MOST_FOR_CHECKS)
    results = _fitted(report.results, _MOST_CHARACTERS - sum(map(len, closing)))
    return "\n\n".join([opening, *results, *closing]) + "\n"


def _fitted(blocks: Iterable[Block], room: int) -> list[str]:
    """As many of the blocks as fit into `room` characters."""
    sections = []
    for section in filter(None, map(_block, blocks)):
        room -= len(section) + len("\n\n")
        if room < 0:
            sections.append("The rest is left out here. `litmus report --format html` has it all.")
            break
        sections.append(section)
    return sections


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"### {escape(block.text)}"
        case Paragraph(has_code=True):
            return block.text
        case Paragraph(lead=""):
            return escape(block.text)
        case Paragraph():
            return f"**{block.lead}** {escape(block.text)}"
        case Facts():
            return "\n".join(f"- **{escape(label)}** {escape(text)}" for label, text in block.rows)
        case Table():
            rule = "|---" * len(block.columns) + "|"
            return "\n".join([_row(block.columns), rule, *map(_row, block.rows)])
        case Quoted():
            lines = (f"    {one_line(line, 2000)}".rstrip() for line in block.text.split("\n"))
            return "\n".join([escape(block.caption), "", *lines])
        case Command():
            return f"    {' '.join(block.quoted())}"


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(map(escape, cells)) + " |"


def escape(text: str) -> str:
    """`text` on one line, so that GitHub shows it as it is and notifies nobody."""
    escaped = _ACTIVE.sub(lambda found: f"\\{found[0]}", one_line(text, 2000).strip())
    # GitHub finds mentions after it has read escapes. A word joiner keeps them from being one.
    return _NOTIFYING.sub(lambda found: f"{found[0]}&#8288;", escaped)
