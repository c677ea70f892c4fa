"""From the lines of a session's files to a conversation."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from litmus_conversation.clients.claude_code import session_file as claude_code
from litmus_conversation.clients.codex import session_file as codex
from litmus_conversation.clients.gemini import session_file as gemini
from litmus_conversation.clients.opencode import session_file as opencode
from litmus_conversation.clients.pi import session_file as pi
from litmus_conversation.session_files.formats import SessionFormat, SessionHeading
from litmus_conversation.session_files.log import Size
from litmus_conversation.session_files.records import Records
from litmus_conversation.threads import Conversation
from litmus_format.limits import Limits

FORMATS = (claude_code.FORMAT, codex.FORMAT, opencode.FORMAT, gemini.FORMAT, pi.FORMAT)
#: By the client's name.
HABITS = {each.habits.client: each.habits for each in FORMATS}

# A file may open with damage, or with many records that are no part of the conversation.
_HEAD_RECORDS = 500


class SessionIdentity(NamedTuple):
    format: SessionFormat
    heading: SessionHeading


@dataclass
class SessionFile:
    conversation: Conversation
    #: Of the main thread.
    sizes: list[Size]
    skipped: Counter[str]
    remarks: list[str]


def recognise(lines: Iterable[bytes], limits: Limits) -> SessionIdentity | None:
    for _, record in islice(Records(lines, limits), _HEAD_RECORDS):
        for candidate in FORMATS:
            if heading := candidate.heading(record):
                return SessionIdentity(candidate, heading)
    return None


def read_session(
    kind: SessionFormat, files: Sequence[Iterable[bytes]], limits: Limits
) -> SessionFile:
    """`files` are the lines of the session's own file, and then those of its companions."""
    records = [Records(lines, limits) for lines in files]
    reading = kind.read(records)
    main, *others = reading.logs
    threads = [main.thread, *(log.thread for log in others if log.thread.entries)]
    for number, thread in enumerate(threads[1:], start=1):
        thread.name, thread.role = f"sub-agent {number}", "sub-agent"
    skipped = sum((each.skipped for each in records), Counter[str]())
    remarks = list(dict.fromkeys(reading.remarks))
    return SessionFile(Conversation(threads), main.sizes, skipped, remarks)
