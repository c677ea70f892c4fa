"""The envelopes and sentences of the harness that a score depends on."""

import re

NO_ACTIONS = 'No more actions are available. Reply now, starting with {"action":"answer".'
_CITATIONS = re.compile(r"\[(\d+(?:, ?\d+)*)\]")


def message(index: int, role: str, content: str) -> str:
    """The one envelope in which a message counts as exposed."""
    return f'<message index="{index}" role="{role}">\n{content}\n</message>'


def note_in(prompt: str) -> str | None:
    _, opened, rest = prompt.partition("<note>\n")
    text, closed, _ = rest.rpartition("\n</note>")
    return text if opened and closed else None


def cites(text: str, index: int) -> bool:
    """Whether a note cites a message, as `[7]` or as `[7, 16]`."""
    return any(str(index) in re.split(", ?", group) for group in _CITATIONS.findall(text))
