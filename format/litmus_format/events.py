"""The events of a cassette.

An event holds no free text, because only parts can be redacted: it has enums, numbers, names,
words and generated ids, and refers to parts by their line numbers.
`at` is milliseconds since `Open`.
"""

from typing import Annotated, Literal

import msgspec

#: What litmus writes. Format 2 leaves the suites' words open, and its seals say more.
FORMAT = 2
READABLE_FORMATS = (1, 2)

NAME_PATTERN = r"^[a-z0-9][a-z0-9._-]{0,63}\Z"
Name = Annotated[str, msgspec.Meta(pattern=NAME_PATTERN)]
#: A suite's own word, such as a boundary or a verdict. Only its rules know what it means.
Word = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._+-]{0,63}\Z")]
Digest = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]
Id = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{32}\Z")]
METHOD_PATTERN = r"^[A-Z][A-Z0-9_-]{0,19}\Z"
Method = Annotated[str, msgspec.Meta(pattern=METHOD_PATTERN)]
Part = int

#: The mark after calls that were forwarded and could not be stored. Its number says how many.
GAP = "gap"

Source = Literal["live", "stand-in", "imported"]
Channel = Literal["send", "receive", "stderr"]
Sender = Literal["client", "server"]
#: `cut`: the server stopped early. `aborted`: the client did. `refused`: litmus would not go on.
Outcome = Literal["complete", "cut", "aborted", "error", "refused"]


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The base of everything that is stored."""


class Slot(Record, frozen=True):
    """One planned cassette: a continuity path, a gauntlet arm or a wrapped command."""

    number: int
    suite: Word
    adapter: Name | None = None
    profile: Name | None = None
    boundary: Word | None = None
    fault: Word | None = None
    repetition: int | None = None
    probe: bool = False
    arm: Name | None = None
    seed: int | None = None
    #: From format 2. `profile` has the same name.
    scenario: Name | None = None

    def __str__(self) -> str:
        words = [self.arm or self.adapter, self.profile, self.boundary]
        if self.fault:
            words.append(f"fault={self.fault}")
        if self.repetition is not None:
            words.append(f"#{self.repetition}")
        if self.arm and self.seed is not None:
            words.append(f"seed={self.seed}")
        return " ".join(filter(None, words)) or self.suite


class _Event(Record, frozen=True, gc=False, tag_field="type", tag=str.lower):
    pass


class Open(_Event, frozen=True):
    """The first line. `plan` is null for a cassette that belongs to no run."""

    format: int
    id: Id
    started: int
    source: Source
    slot: Slot
    plan: Digest | None = None
    stand_in: Word | None = None


class Note(_Event, frozen=True):
    """A document that goes with the recording: settings, a fixture, a dataset, an error text."""

    at: int
    name: Name
    body: tuple[Part, ...]


class Mark(_Event, frozen=True):
    """A step begins, or a process ends with the exit status `number`."""

    at: int
    name: Name
    number: int | None = None


class Control(_Event, frozen=True):
    """A message between litmus and the client."""

    at: int
    channel: Channel
    body: Part


class File(_Event, frozen=True):
    """A file found in the workspace."""

    at: int
    name: Part
    body: Part


class Request(_Event, frozen=True):
    at: int
    exchange: int
    method: Method
    url: Part
    headers: Part
    body: tuple[Part, ...] = ()


class Fault(_Event, frozen=True):
    """The proxy answers this exchange itself, with a declared fault."""

    at: int
    exchange: int
    kind: Word


class Response(_Event, frozen=True):
    at: int
    exchange: int
    status: int
    headers: Part


class Segment(_Event, frozen=True):
    """Consecutive chunks of a response, or consecutive text frames from a WebSocket server."""

    at: int
    exchange: int
    body: Part
    chunks: Part


class Frame(_Event, frozen=True):
    """A WebSocket message from the client, or a binary one from the server."""

    at: int
    exchange: int
    sender: Sender
    body: tuple[Part, ...]
    binary: bool = False


class End(_Event, frozen=True):
    at: int
    exchange: int
    outcome: Outcome
    error: Part | None = None


class Scrubbed(_Event, frozen=True):
    """A credential was taken out of this part before it was stored."""

    at: int
    body: Part


ExchangeEvent = Fault | Response | Segment | Frame | End
Event = Open | Note | Mark | Control | File | Request | Scrubbed | ExchangeEvent


class ChunkTable(Record, frozen=True):
    """A segment's `chunks` part: each chunk's bytes, and its milliseconds after the one before."""

    sizes: tuple[Annotated[int, msgspec.Meta(ge=0)], ...]
    delays: tuple[Annotated[int, msgspec.Meta(ge=0, le=1 << 40)], ...]
