"""Telling the user's own words from what machines put in the user's role.

Where it is in doubt, a text is not the user's: a machine's words must never be shown as theirs.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from litmus_conversation.dialects.neutral import Answer, Message
from litmus_conversation.habits import PRINTED, Habits
from litmus_conversation.hooks import RECAP_OPENING
from litmus_conversation.quoting import turns_up
from litmus_conversation.threads import Entry, Thread

#: Clients' tags have names of several words, but for these few. `<Button>` is the user's.
_OPENING_TAG = re.compile(
    r"(?:^|(?<=>))[ \t]*<([A-Za-z]+[_-][\w-]+|skill|file|image|reminder|summary)(?: [^<>\n]*)?>"
    r"|<(system-reminder)>",
    re.M,
)
_JSON = re.compile(r'(?s)(?:\{\s*"|\[\s*[{"]).*[\]}]')
_BRACKETED = re.compile(r"\[[^\[\]]*\]|</\w+>")
#: A model reads these, and a person does not see them. The two joiners spell words and emoji.
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e0fff]")


class Spoken(NamedTuple):
    text: str
    #: The agent's question, where the client puts it beside the answer.
    question: str | None = None


def users_words(thread: Thread, clients: Sequence[Habits]) -> dict[Entry, Spoken]:
    """The entries that hold something of the user's, each with that part."""
    openings = (RECAP_OPENING, *(text for habits in clients for text in habits.machine_openings))
    markers = [marker for habits in clients for marker in habits.machine_from]
    preludes = tuple(text for habits in clients for text in habits.machine_follows)
    summaries = _summary_entries(thread)
    spoken = {}
    is_machines_turn = False
    turn_line = 0
    for entry in thread.entries:
        message = entry.message
        if message.role == "assistant" or entry.line != turn_line:
            is_machines_turn, turn_line = False, entry.line
        if message.role == "assistant" or message.kind != "text" or entry in summaries:
            continue
        parts = [part for part in _quoted(message, clients) if not part.text.startswith(openings)]
        if message.role == "user":
            is_machines_turn |= message.text.lstrip().startswith(preludes)
            if not (parts or is_machines_turn):
                parts = [Spoken(_typed(_before_any(markers, message.text), openings))]
        if text := visible("\n".join(part.text for part in parts)).strip():
            questions = " ".join(part.question for part in parts if part.question)
            spoken[entry] = Spoken(text, questions or None)
    return spoken


def visible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def _summary_entries(thread: Thread) -> set[Entry]:
    """Clients hand a summary to the model in the user's role."""
    entries = {entry for entry in thread.entries if entry.message.kind == "summary"}
    for change in thread.changes:
        if change.summary and (text := change.summary.text):
            holders = [e for e in change.added if e.message.role != "tool"]
            if entries.isdisjoint(holders):
                entries.update(e for e in holders if turns_up(Answer(text), [e.message]))
    return entries


def _quoted(message: Message, clients: Sequence[Habits]) -> Iterator[Spoken]:
    text = message.text
    if message.label == PRINTED:  # it may hold anything, a forged refusal too
        return
    for habits in clients:
        for marker, pattern, anywhere in habits.quotations:
            start = text.rfind(marker) if anywhere else 0
            if start >= 0 and text.startswith(marker, start):
                for found in re.finditer(pattern, text[start:]):
                    yield Spoken(found["said"], found.groupdict().get("asked"))


def _before_any(markers: list[str], text: str) -> str:
    starts = [text.index(marker) for marker in markers if marker in text]
    return text[: min(starts)] if starts else text


def _typed(text: str, machine_openings: tuple[str, ...]) -> str:
    text = _without_tagged(text).strip()
    if text.startswith(machine_openings) or _JSON.fullmatch(text) or _BRACKETED.fullmatch(text):
        return ""
    if len(text) > 1 and text[0] == text[-1] == '"':  # `opencode run` quotes its argument
        return text[1:-1].replace('\\"', '"')
    return text


def _without_tagged(text: str) -> str:
    """Clients wrap their own texts in tags. One that is never closed runs to the end."""
    outside, at = [], 0
    while tag := _OPENING_TAG.search(text, at):
        outside.append(text[at : tag.start()])
        closing = f"</{tag[1] or tag[2]}>"
        if (end := text.find(closing, tag.end())) < 0:
            return "\n".join(outside)
        at = end + len(closing)
    return "\n".join([*outside, text[at:]])
