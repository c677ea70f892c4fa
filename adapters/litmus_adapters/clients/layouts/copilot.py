"""Copilot CLI's log of events."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from litmus_adapters.clients.child import Json
from litmus_adapters.clients.layouts import (
    SESSION,
    START,
    Place,
    Turn,
    iso,
    numbered_uuid,
    turns_of,
)
from litmus_suites.actions import HistoryItem

FILE = f".copilot/session-state/{SESSION}/events.jsonl"


def rows(history: Sequence[HistoryItem], workspace: Path, place: Place) -> Iterator[Json]:
    start = {
        "sessionId": SESSION,
        "version": 1,
        "producer": "copilot-agent",
        "copilotVersion": "0.0.0",
        "startTime": iso(START),
        "context": {"cwd": str(workspace)},
    }
    events: list[tuple[str, Json]] = [("session.start", start)] if place.is_first else []
    for number, turn in enumerate(turns_of(history, place), place.number):
        events += _events(turn, number)
    parent = place.parent
    for number, (kind, data) in enumerate(events):
        links = {"id": numbered_uuid(place.number + number), "parentId": parent}
        time = iso(place.time + place.pause * number)
        yield {"type": kind, "data": data, "timestamp": time, **links}
        parent = links["id"]


def _events(turn: Turn, number: int) -> Iterator[tuple[str, Json]]:
    said: Json = {"content": "\n".join(turn.texts)}
    if turn.is_users:
        yield "user.message", said
        return
    calls = []
    for use in turn.uses:
        call = {"toolCallId": use.id, "name": "bash", "arguments": use.arguments()}
        calls.append({**call, "type": "function"})
    yield "assistant.message", {**said, "messageId": f"msg-{number}", "toolRequests": calls}
    for use in turn.uses:
        result = {"toolCallId": use.id, "success": True, "result": {"content": use.result}}
        yield "tool.execution_complete", result
