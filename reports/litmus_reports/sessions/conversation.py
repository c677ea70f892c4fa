"""A client's session file, message by message, for `litmus show`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from litmus_conversation.clients import title_of
from litmus_conversation.dialects.neutral import Message
from litmus_conversation.threads import Change, Entry, Thread
from litmus_explain.results import TextTrace
from litmus_explain.sessions import SessionEvidence
from litmus_reports.document import Block, Facts, Heading, Paragraph, Title
from litmus_reports.text import count

_SHOWN_CHARACTERS = 420
_CHANGES = {
    "summary": "a summary took the place of",
    "prune": "the client cleared or cut",
    "reset": "the client dropped",
    "rewrite": "the client rewrote",
}


def blocks(session: SessionEvidence, full: bool) -> Iterator[Block]:
    """Long messages are shortened unless `full`."""
    client = title_of(session.client or "")
    yield Title(f"{session.path} is {client}'s own session file. It is not a recording.")
    for thread in session.conversation.threads:
        if thread.role != "main":
            yield Heading(thread.name)
        windows = defaultdict(list)
        for entry in thread.entries:
            text = _text(entry.message)
            line = session.locate(thread.name, entry.line, entry.message.content, False)
            label = f"{line or entry.line} {entry.message.role}"
            windows[entry.since].append((label, text if full else _shortened(text)))
        yield Facts(windows[0], "verbatim")
        for change in thread.changes:
            yield Paragraph(f"-- line {change.line}: {_what(change)} --")
            yield Facts(windows[change.number + 1], "verbatim")
    yield from (Paragraph(remark, "soft") for remark in session.remarks)


def as_json(session: SessionEvidence, traces: Sequence[TextTrace]) -> dict[str, Any]:
    threads = session.conversation.threads
    return {
        "path": session.path.encode(errors="replace").decode(),
        "session_of": session.client,
        "messages": [_message(thread, entry) for thread in threads for entry in thread.entries],
        "finds": traces,
        "warnings": session.warnings,
    }


def _message(thread: Thread, entry: Entry) -> dict[str, Any]:
    return {
        "thread": thread.name,
        "line": entry.line,
        "role": entry.message.role,
        "text": _text(entry.message),
        "dropped_at": None if entry.until is None else thread.changes[entry.until].line,
    }


def _what(change: Change) -> str:
    action = "you took back" if change.trigger == "undo" else _CHANGES[change.kind]
    return f"{action} {count(len(change.dropped), 'block')}"


def _shortened(text: str) -> str:
    if len(text) <= _SHOWN_CHARACTERS:
        return text
    start = " ".join(text[:_SHOWN_CHARACTERS].split())
    return f"{start}… ({len(text):,} characters; --full shows them)"


def _text(message: Message) -> str:
    if message.call:
        return f"{message.call.name} {message.call.arguments}"
    if message.opaque or message.kind == "unseen":
        return "(history that cannot be read here)"
    return message.text or f"({message.label or 'empty'})"
