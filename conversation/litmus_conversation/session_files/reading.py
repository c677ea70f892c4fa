"""From the lines of a session's files to a conversation."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from litmus_conversation.clients.claude_code import session_file as claude_code
from litmus_conversation.clients.codex import session_file as codex
from litmus_conversation.clients.copilot import session_file as copilot
from litmus_conversation.clients.gemini import session_file as gemini
from litmus_conversation.clients.opencode import session_file as opencode
from litmus_conversation.clients.pi import session_file as pi
from litmus_conversation.dialects.neutral import Payload
from litmus_conversation.session_files.formats import SessionFormat, SessionHeading
from litmus_conversation.session_files.log import Size
from litmus_conversation.session_files.records import DAMAGED, UNTYPED, Records
from litmus_conversation.threads import Conversation, Entry
from litmus_format.limits import Limits

FORMATS = (
    claude_code.FORMAT,
    codex.FORMAT,
    copilot.FORMAT,
    opencode.FORMAT,
    gemini.FORMAT,
    pi.FORMAT,
)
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
    warnings: list[str]
    #: The files that are one JSON document, by their thread's name.
    documents: dict[str, Records]


def recognise(lines: Iterable[bytes], limits: Limits) -> SessionIdentity | None:
    """Raises `LookAlike` for the session of a client whose files only resemble a known one's."""
    return _identify(Records(lines, limits), FORMATS)


def _identify(records: Records, formats: Sequence[SessionFormat]) -> SessionIdentity | None:
    for record in records.peek(_HEAD_RECORDS):
        for candidate in formats:
            if heading := candidate.heading(record):
                return SessionIdentity(candidate, heading)
    return None


def read_session(
    kind: SessionFormat, files: Sequence[Iterable[bytes]], limits: Limits
) -> SessionFile:
    """`files` are the lines of the session's own file, and then those of its companions.

    The first companions are those that it goes on from, newest first.
    """
    own, *companions = [Records(lines, limits) for lines in files]
    _join_earlier(kind, own, companions)
    reading = kind.read([own, *companions])
    main, *others = reading.logs
    threads = [main.finished(), *(log.finished() for log in others if log.thread.entries)]
    for number, thread in enumerate(threads[1:], start=1):
        thread.name, thread.role = f"sub-agent {number}", "sub-agent"
    skipped = sum((each.skipped for each in companions), own.skipped)
    if untyped := sum(map(_is_untyped, main.thread.entries)):
        skipped[UNTYPED] = untyped
    remarks = list(dict.fromkeys(reading.remarks))
    warnings = list(main.warnings)
    if own.lines_before:
        remarks.append(
            "After an undo or a fork, this session goes on from an earlier file. Lines are counted "
            f"through both: line 1 of the file that is named here is line {own.lines_before + 1}."
        )
    if own.skipped[DAMAGED]:
        warnings.append("damaged-records")
    if own.doubtful_at:
        main.thread.doubtful_at = own.doubtful_at
        warnings.append("unknown-records")
    with_files = zip(reading.logs, [own, *companions], strict=False)
    documents = {
        log.thread.name: file for log, file in with_files if file.is_document and log.thread.entries
    }
    return SessionFile(Conversation(threads), main.sizes, skipped, remarks, warnings, documents)


def own_records(kind: SessionFormat, files: Sequence[Iterable[bytes]], limits: Limits) -> Records:
    """Those of the main thread, with the lines that `read_session` gives them."""
    own, *companions = [Records(lines, limits) for lines in files]
    _join_earlier(kind, own, companions)
    return own


def _is_untyped(entry: Entry) -> bool:
    """Its text can be found, but is not taken for the user's."""
    return entry.message.kind == "unknown" and entry.message.role == "user"


def _join_earlier(kind: SessionFormat, own: Records, companions: list[Records]) -> None:
    """Takes the files that `own` goes on from out of `companions`."""
    chain = []
    later, identity = own, _identify(own, [kind])
    while companions and identity and identity.heading.continues:
        earlier = _identify(companions[0], [kind])
        if not earlier or earlier.heading.delegated:
            break
        chain.append((later, companions[0], identity.heading))
        later, identity = companions.pop(0), earlier
    for later, records, heading in reversed(chain):
        later.go_on_from(records, partial(_is_past, kind, heading))


def _is_past(kind: SessionFormat, later: SessionHeading, record: Payload) -> bool:
    return kind.is_past(record, later)
