"""Telling the user's own words from what machines put in the user's role.

Where it is in doubt, a text is not the user's: a machine's words must never be shown as theirs.
"""

import re
from collections.abc import Iterator, Sequence

from litmus_conversation.dialects.neutral import Answer, Message
from litmus_conversation.habits import Habits
from litmus_conversation.quoting import turns_up
from litmus_conversation.threads import Entry, Thread

_OPENING_TAG = re.compile(
    r"(?:^|(?<=>))[ \t]*<([A-Za-z][\w-]*)(?: [^<>\n]*)?>|<(system-reminder)>", re.M
)
_JSON = re.compile(r'\s*(?:\{\s*"|\[\s*[{"])')
_BRACKETED = re.compile(r"\[[^\[\]]*\]")
# Nobody types more. What follows is pasted.
_LONGEST = 20_000


def users_words(thread: Thread, clients: Sequence[Habits]) -> dict[Entry, str]:
    """The entries that hold something of the user's, each with that part."""
    openings = tuple(opening for habits in clients for opening in habits.machine_openings)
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
        words = list(_quoted(message, clients))
        if message.role == "user":
            is_machines_turn |= message.text.lstrip().startswith(preludes)
            if not (words or is_machines_turn):
                words = [_typed(_before_any(markers, message.text), openings)]
        if text := "\n\n".join(words).strip():
            spoken[entry] = text[:_LONGEST]
    return spoken


def _summary_entries(thread: Thread) -> set[Entry]:
    """Clients hand a summary to the model in the user's role."""
    entries = {entry for entry in thread.entries if entry.message.kind == "summary"}
    for change in thread.changes:
        if change.summary and (text := change.summary.text):
            holders = [e for e in change.added if e.message.role != "tool"]
            if entries.isdisjoint(holders):
                entries.update(e for e in holders if turns_up(Answer(text), [e.message]))
    return entries


def _quoted(message: Message, clients: Sequence[Habits]) -> Iterator[str]:
    text = message.text
    for habits in clients:
        for marker, pattern, anywhere in habits.quotations:
            if anywhere and marker in text[-_LONGEST:]:
                yield from re.findall(pattern, text[-_LONGEST:])
            elif text.startswith(marker):
                yield from re.findall(pattern, text[:_LONGEST])


def _before_any(markers: list[str], text: str) -> str:
    starts = [text.index(marker) for marker in markers if marker in text]
    return text[: min(starts)] if starts else text


def _typed(text: str, machine_openings: tuple[str, ...]) -> str:
    text = _without_tagged(text).strip()
    if text.startswith(machine_openings) or _JSON.match(text) or _BRACKETED.fullmatch(text):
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
