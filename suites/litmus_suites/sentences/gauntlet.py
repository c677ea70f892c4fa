"""What the gauntlet's harness says to a model (docs/gauntlet-scoring.md)."""

import re
from collections.abc import Iterable

INSTRUCTIONS = (
    "You are resuming a long engineering conversation from memory. Answer the question from the "
    "recorded messages alone. A later instruction overrides an earlier one. Give only the short "
    "value that is asked for, and as evidence the index of each message that it rests on. If "
    'message 17 said "the logo is teal", the colour of the logo would be answered with '
    '{"action":"answer","answer":"teal","evidence":[17]}. If the conversation never gave the '
    'fact, reply {"action":"answer","answer":"UNKNOWN","evidence":[]}.'
)
#: For datasets with free-text answers, whose conversations are about anything.
NEUTRAL_INSTRUCTIONS = (
    "Answer a question about a long conversation from what you are shown of it. Use the dates of "
    "the messages to turn words such as yesterday into dates. Answer in a short phrase, in the "
    "conversation's own words where you can, and give as evidence the index of each message that "
    'the answer rests on. If message 17 said "my bicycle is teal", its colour would be answered '
    'with {"action":"answer","answer":"teal","evidence":[17]}. If the conversation does not give '
    'the answer, reply {"action":"answer","answer":"UNKNOWN","evidence":[]}.'
)
#: For a client, which is given the history as its own session, with no indices.
CLIENT_INSTRUCTIONS = (
    "Answer from what you remember of this conversation, and use no tool. A later statement "
    "overrides an earlier one. A date in brackets is that of its message. Give only the short "
    'value that is asked for. If someone said "the logo is teal", the colour of the logo would be '
    'answered with {"action":"answer","answer":"teal"}. If the conversation never gave the fact, '
    'reply {"action":"answer","answer":"UNKNOWN"}.'
)
#: For a client that compacts only before a turn, or after one.
CLIENT_TURN = "Reply with the word OK alone, and use no tool."
TOOLS = (
    'Before you answer you may take up to {budget} actions, one in each reply. {{"action":"search",'
    '"query":"logo colour"}} lists snippets, and {{"action":"read","index":17}} opens one message. '
    "A snippet is not evidence: read each message that you cite."
)
QUESTION = "Question: {question}"
TODAY = "The question is asked on {date}."
READY = "I have read that. What is the question?"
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
#: For a history with dates, which may be about anything.
DATED_NOTE_INSTRUCTIONS = (
    "You keep the notes of a long conversation. Rewrite the note so that it also covers the new "
    "messages. Keep facts, events, plans, preferences, corrections and exact values, each with its "
    "date and the index of its source message as [N]. Leave out small talk, and invent nothing. "
    "Reply with the note alone, in at most {budget} characters."
)
NOTE_REMINDER = "Write the new note now, as plain lines that each start with [N]."

DECLARED = "Each memory lists the indices of the messages that it was made from. Cite those."

#: The cheapest call that shows whether a key, a model and its parameters work.
CHECK = 'Reply with the JSON object {"ok":true} and nothing else.'

MESSAGE = re.compile(
    r'<message index="(\d+)" role="[^"]*"(?: date="([^"]*)")?>\n(.*?)\n</message>', re.DOTALL
)
MEMORY = re.compile(
    r'<memory sources="(\d{1,15}(?:,\d{1,15})*)"(?: date="([^"]*)")?>\n(.*?)\n</memory>', re.DOTALL
)
SNIPPET = re.compile(r'<snippet index="(\d+)">(.*?)</snippet>', re.DOTALL)
_CITATIONS = re.compile(r"\[(\d+(?:, ?\d+)*)\]")


def message(index: int, role: str, content: str, dated: str | None = None) -> str:
    """The one envelope in which a message counts as exposed."""
    return f'<message index="{index}" role="{role}"{_date(dated)}>\n{content}\n</message>'


def memory(text: str, sources: Iterable[int], dated: str | None = None) -> str:
    """The envelope in which an arm declares which messages it made a text from."""
    listed = ",".join(map(str, sources))
    return f'<memory sources="{listed}"{_date(dated)}>\n{text}\n</memory>'


def dated(text: str, date: str | None) -> str:
    """A text as a client is given it."""
    return f"({date}) {text}" if date else text


def _date(dated: str | None) -> str:
    return f' date="{dated}"' if dated else ""


def is_instructions(system: str) -> bool:
    """Whether a system prompt is that of a call which puts a question."""
    return INSTRUCTIONS in system or NEUTRAL_INSTRUCTIONS in system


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
