"""Codex's rollout."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from litmus_adapters.clients.child import Json
from litmus_adapters.clients.layouts import SESSION, START, Place, Turn, iso, turns_of
from litmus_suites.actions import HistoryItem

FILE = f"sessions/2026/01/05/rollout-2026-01-05T10-00-00-{SESSION}.jsonl"


def rows(
    history: Sequence[HistoryItem], workspace: Path, provider: str, place: Place
) -> Iterator[Json]:
    """Codex refuses to resume a session under another `provider` than it had."""
    meta = {
        "id": SESSION,
        "timestamp": iso(START),
        "cwd": str(workspace),
        "originator": "litmus",
        "cli_version": "0.0.0",
        "source": "cli",
        "model_provider": provider,
    }
    if place.is_first:
        yield {"timestamp": iso(START), "type": "session_meta", "payload": meta}
    for turn in turns_of(history, place):
        for item in _items(turn):
            yield {"timestamp": iso(turn.time), "type": "response_item", "payload": item}


def _items(turn: Turn) -> Iterator[Json]:
    role, kind = ("user", "input_text") if turn.is_users else ("assistant", "output_text")
    for text in turn.texts:
        yield {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}
    for use in turn.uses:
        call = {"name": "exec_command", "arguments": json.dumps(use.arguments("cmd"))}
        yield {"type": "function_call", "call_id": use.id, **call}
    for use in turn.uses:
        yield {"type": "function_call_output", "call_id": use.id, "output": use.result}
