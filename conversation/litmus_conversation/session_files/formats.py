"""The interface that each client's reader of session files implements."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from litmus_conversation.dialects.neutral import Payload
from litmus_conversation.habits import Habits
from litmus_conversation.session_files.log import Log
from litmus_conversation.session_files.records import Records
from litmus_format.errors import Refused


class LookAlike(Refused):
    """A session of a client that litmus does not read. The message is that client's name."""


class SessionHeading(NamedTuple):
    """What a file says of itself in its first records."""

    id: str
    #: The working folder, or its SHA-256 in hex.
    folder: str = ""
    #: Whether it is a sub-agent's, and of which session if it says.
    delegated: bool = False
    parent: str = ""
    #: If its history begins in another file: what names that file, and where this one takes over.
    continues: str = ""
    continues_at: int = 0


class Link(NamedTuple):
    """A row of a file that its client loads by following parents."""

    line: int
    key: str
    #: Empty for a row that has none.
    parent: str
    time: float | None
    #: The id that the rows of one answer share.
    answer: str
    is_progress: bool


@dataclass
class SessionLogs:
    #: The first file's own thread, and then the others.
    logs: list[Log] = field(default_factory=list)
    #: What these files cannot show, each a sentence.
    remarks: list[str] = field(default_factory=list)


class SessionFormat(NamedTuple):
    habits: Habits
    #: None unless the record shows that the file is this client's.
    heading: Callable[[Payload], SessionHeading | None]
    #: Reads a session's file, and those of its sub-agents.
    read: Callable[[Sequence[Records]], SessionLogs]
    #: Whether a record of an earlier file is past the place where a later one takes over.
    is_past: Callable[[Payload, SessionHeading], bool] = lambda record, later: False
    #: For a client that may load less than its file holds, if a link is broken.
    links: Callable[[Records], Iterable[Link]] = lambda records: ()
