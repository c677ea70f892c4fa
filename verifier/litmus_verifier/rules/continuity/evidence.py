"""All that a path is judged by, taken out of its cassette. The rules never see the file."""

from dataclasses import dataclass, field
from typing import NamedTuple

from litmus_conversation.calls import ModelCall
from litmus_conversation.clients import traits_of
from litmus_conversation.recorded import RecordedCall
from litmus_conversation.traits import Traits
from litmus_format import events
from litmus_format.cassette import Cassette
from litmus_format.events import Slot
from litmus_format.limits import DEFAULT_LIMITS, Limits


class MarkedLine(NamedTuple):
    line: int
    name: str
    number: int | None = None


class WorkspaceFile(NamedTuple):
    line: int
    name: bytes
    body: bytes


@dataclass
class Evidence:
    slot: Slot
    traits: Traits
    calls: list[ModelCall] = field(default_factory=list)
    marks: list[MarkedLine] = field(default_factory=list)
    #: The client's own messages, each with its line.
    received: list[tuple[int, bytes]] = field(default_factory=list)
    files: list[WorkspaceFile] = field(default_factory=list)
    #: Why the runner stopped early, if it did.
    stopped: str | None = None
    #: What was wrong with the last exchange, whether or not it was with a model.
    last_failure: str | None = None
    limits: Limits = DEFAULT_LIMITS


def read_evidence(cassette: Cassette, calls: list[RecordedCall]) -> Evidence:
    evidence = Evidence(cassette.opening.slot, traits_of(cassette), limits=cassette.limits)
    evidence.calls = [call.decoded() for call in calls if call.sent]
    parts = cassette.parts
    for line, event in cassette.events:
        if isinstance(event, events.Control) and event.channel == "receive":
            evidence.received.append((line, parts[event.body]))
        elif isinstance(event, events.Mark):
            evidence.marks.append(MarkedLine(line, event.name, event.number))
        elif isinstance(event, events.File):
            evidence.files.append(WorkspaceFile(line, parts[event.name], parts[event.body]))
    evidence.stopped = cassette.note("trouble", str)
    evidence.last_failure = _last_failure(cassette)
    return evidence


def _last_failure(cassette: Cassette) -> str | None:
    if not cassette.exchanges:
        return None
    last = cassette.exchanges[-1]
    if last.fault:
        return None
    if last.error:
        return last.error
    return f"HTTP {last.status}" if (last.status or 0) >= 400 else None
