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


class Marked(NamedTuple):
    line: int
    name: str
    number: int | None = None


class FoundFile(NamedTuple):
    line: int
    name: bytes
    body: bytes


@dataclass
class Evidence:
    slot: Slot
    traits: Traits
    calls: list[ModelCall] = field(default_factory=list)
    marks: list[Marked] = field(default_factory=list)
    #: The client's own messages, each with its line.
    received: list[tuple[int, bytes]] = field(default_factory=list)
    files: list[FoundFile] = field(default_factory=list)
    #: Why the runner stopped early, and what was wrong with the last exchange of any kind.
    stopped: str | None = None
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
            evidence.marks.append(Marked(line, event.name, event.number))
        elif isinstance(event, events.File):
            evidence.files.append(FoundFile(line, parts[event.name], parts[event.body]))
    evidence.stopped = cassette.note("trouble", str)
    for last in cassette.exchanges[-1:]:
        if not last.fault and (last.error or (last.status or 0) >= 400):
            evidence.last_failure = last.error or f"HTTP {last.status}"
    return evidence
