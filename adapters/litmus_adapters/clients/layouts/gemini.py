"""Gemini CLI's chat file."""

from collections.abc import Iterator, Sequence

from litmus_adapters.clients.child import Json
from litmus_adapters.clients.layouts import SESSION, START, Place, iso, turns_of
from litmus_suites.actions import HistoryItem

PROJECT = "workspace"
FILE = f".gemini/tmp/{PROJECT}/chats/session-2026-01-05T10-00-{SESSION[:8]}.jsonl"
_TOOL = "run_shell_command"


def rows(history: Sequence[HistoryItem], place: Place) -> Iterator[Json]:
    times = dict.fromkeys(("startTime", "lastUpdated"), iso(START))
    if place.is_first:
        yield {"sessionId": SESSION, "projectHash": PROJECT, **times, "kind": "main"}
    for number, turn in enumerate(turns_of(history, place), place.number):
        said: list[Json] = [{"text": text} for text in turn.texts]
        results = []
        for use in turn.uses:
            named = {"id": use.id, "name": _TOOL}
            said.append({"functionCall": {**named, "args": use.arguments()}})
            results.append({"functionResponse": {**named, "response": {"output": use.result}}})
        time, author = iso(turn.time), "user" if turn.is_users else "gemini"
        yield {"id": f"said-{number}", "timestamp": time, "type": author, "content": said}
        if results:
            yield {"id": f"got-{number}", "timestamp": time, "type": "user", "content": results}
