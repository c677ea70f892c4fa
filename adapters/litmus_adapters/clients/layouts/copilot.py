"""Copilot CLI's log of events."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from litmus_adapters.clients.child import Json
from litmus_adapters.clients.layouts import SESSION, START, Turn, iso, numbered_uuid, turns_of
from litmus_suites.actions import HistoryItem

FILE = f".copilot/session-state/{SESSION}/events.jsonl"


def rows(history: Sequence[HistoryItem], workspace: Path) -> Iterator[Json]:
    start = {
        "sessionId": SESSION,
        "version": 1,
        "producer": "copilot-agent",
        "copilotVersion": "0.0.0",
        "startTime": iso(START),
        "context": {"cwd": str(workspace)},
    }
    events: list[tuple[str, Json]] = [("session.start", start)]
    for turn in turns_of(history):
        events += _events(turn)
    for number, (kind, data) in enumerate(events):
        parent = numbered_uuid(number - 1) if number else None
        links = {"id": numbered_uuid(number), "parentId": parent}
        yield {"type": kind, "data": data, "timestamp": iso(START + 1000 * number), **links}


def _events(turn: Turn) -> Iterator[tuple[str, Json]]:
    said: Json = {"content": "\n".join(turn.texts)}
    if turn.is_users:
        yield "user.message", said
        return
    calls = []
    for use in turn.uses:
        call = {"toolCallId": use.id, "name": "bash", "arguments": use.arguments()}
        calls.append({**call, "type": "function"})
    yield "assistant.message", {**said, "messageId": f"msg-{turn.time}", "toolRequests": calls}
    for use in turn.uses:
        result = {"toolCallId": use.id, "success": True, "result": {"content": use.result}}
        yield "tool.execution_complete", result
