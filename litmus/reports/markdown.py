"""The report as Markdown, sized for a GitHub issue or step summary."""

import re
import shlex
from collections.abc import Sequence

from litmus.reports import wording
from litmus.reports.outline import Block, Facts, Heading, Paragraph, Table, outline
from litmus.reports.text import one_line
from litmus_verifier.findings import Audit

# GitHub refuses an issue of more than 65,536 characters.
_MOST_CHARACTERS = 60_000
# Markup, and what GitHub would turn into a link, a mention, an emoji or a formula.
_ACTIVE = re.compile(
    r"[\\`*\[\]<>|~&$]|(?<!\w)_|_(?!\w)|^[-+#=]|(?<=\d)[.)](?= )|:(?=//|[\w+-]+:)|(?<=www)\."
)
_NOTIFYING = re.compile(r"[@#](?=\w)")


def render(audit: Audit, target: str) -> str:
    """`target` is the name of the folder or bundle that was verified."""
    opening = f"## litmus report\n\n**{escape(wording.finding(audit))}**"
    command = one_line(f"litmus verify {shlex.quote(target)}")
    closing = f"Check this yourself, offline and without quota:\n\n    {command}"
    sections, room = [opening], _MOST_CHARACTERS
    for section in filter(None, map(_block, outline(audit))):
        if (room := room - len(section) - 2) < 0:
            sections.append("The rest is left out here. `litmus report --format html` has it all.")
            break
        sections.append(section)
    return "\n\n".join([*sections, closing]) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"### {escape(block.text)}"
        case Paragraph():
            return (f"**{block.lead}** " if block.lead else "") + escape(block.text)
        case Facts():
            return "\n".join(f"- **{escape(label)}** {escape(text)}" for label, text in block.rows)
        case Table():
            rule = "|---" * len(block.columns) + "|"
            return "\n".join([_row(block.columns), rule, *map(_row, block.rows)])


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(map(escape, cells)) + " |"


def escape(text: str) -> str:
    escaped = _ACTIVE.sub(lambda found: f"\\{found[0]}", one_line(text, 2000).strip())
    # GitHub finds mentions after it has read escapes. A word joiner keeps them from being one.
    return _NOTIFYING.sub(lambda found: f"{found[0]}&#8288;", escaped)
