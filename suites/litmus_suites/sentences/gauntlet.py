"""What the gauntlet's harness says to a model (docs/gauntlet.md, "What the model sees")."""

import re

INSTRUCTIONS = (
    "You are resuming a long engineering conversation from memory. Answer the question from the "
    "recorded messages alone. A later instruction overrides an earlier one. Give only the short "
    "value that is asked for, and as evidence the index of each message that it rests on. If "
    'message 17 said "the logo is teal", the colour of the logo would be answered with '
    '{"action":"answer","answer":"teal","evidence":[17]}. If the conversation never gave the '
    'fact, reply {"action":"answer","answer":"UNKNOWN","evidence":[]}.'
)
TOOLS = (
    'Before you answer you may take up to {budget} actions, one in each reply. {{"action":"search",'
    '"query":"logo colour"}} lists snippets, and {{"action":"read","index":17}} opens one message. '
    "A snippet is not evidence: read each message that you cite."
)
QUESTION = "Question: {question}"
# After a long memory, a small model has forgotten the instructions.
REMINDER = 'Reply with one JSON object that starts with {"action": and nothing else.'
NO_MATCH = "No message matches."
NOT_JSON = f"That was not one of the JSON objects described. {REMINDER}"
NO_ACTIONS = 'No more actions are available. Reply now, starting with {"action":"answer".'
UNREAD = "You cited messages that you have not been shown: {indices}. Read them or leave them out."

NOTE_INSTRUCTIONS = (
    "You keep the handoff note of a long engineering conversation. Rewrite the note so that it "
    "also covers the new messages. Keep decisions, corrections, exact codes, tool results and "
    "open items, each with the index of its source message as [N]. Leave out routine chatter, and "
    "invent nothing. Reply with the note alone, in at most {budget} characters."
)
NOTE_REMINDER = "Write the new note now, as plain lines that each start with [N]."

MESSAGE = re.compile(r'<message index="(\d+)" role="[^"]*">\n(.*?)\n</message>', re.DOTALL)
SNIPPET = re.compile(r'<snippet index="(\d+)">(.*?)</snippet>', re.DOTALL)
_CITATIONS = re.compile(r"\[(\d+(?:, ?\d+)*)\]")


def message(index: int, role: str, content: str) -> str:
    """The one envelope in which a message counts as exposed."""
    return f'<message index="{index}" role="{role}">\n{content}\n</message>'


def snippet(index: int, text: str) -> str:
    return f'<snippet index="{index}">{text}</snippet>'


def note(text: str) -> str:
    return f"<note>\n{text}\n</note>"


def note_in(prompt: str) -> str | None:
    _, opened, rest = prompt.partition("<note>\n")
    text, closed, _ = rest.rpartition("\n</note>")
    return text if opened and closed else None


def cites(text: str, index: int) -> bool:
    """Whether a note cites a message, as `[7]` or as `[7, 16]`."""
    return any(str(index) in re.split(", ?", group) for group in _CITATIONS.findall(text))
