"""pi's session file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from litmus_adapters.clients.child import Json
from litmus_adapters.clients.layouts import SESSION, START, Place, Turn, iso, turns_of
from litmus_suites.actions import HistoryItem

_NOTHING = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite"), 0)
_ANSWER = {
    "role": "assistant",
    "api": "openai-completions",
    "provider": "litmus",
    "model": "loaded",
    "usage": {**_NOTHING, "totalTokens": 0, "cost": {**_NOTHING, "total": 0}},
}


def rows(history: Sequence[HistoryItem], workspace: Path, place: Place) -> Iterator[Json]:
    start = {"type": "session", "version": 3, "id": SESSION}
    if place.is_first:
        yield {**start, "timestamp": iso(START), "cwd": str(workspace)}
    count, parent = place.number, place.parent
    for turn in turns_of(history, place):
        for message in _messages(turn):
            count += 1
            links = {"id": f"{count:08x}", "parentId": parent}
            parent = links["id"]
            message["timestamp"] = turn.time
            yield {"type": "message", **links, "timestamp": iso(turn.time), "message": message}


def _messages(turn: Turn) -> Iterator[Json]:
    content: list[Json] = [{"type": "text", "text": text} for text in turn.texts]
    if turn.is_users:
        yield {"role": "user", "content": content}
        return
    for use in turn.uses:
        call = {"id": use.id, "name": "bash", "arguments": use.arguments()}
        content.append({"type": "toolCall", **call})
    yield {**_ANSWER, "content": content, "stopReason": "toolUse" if turn.uses else "stop"}
    for use in turn.uses:
        result = {"role": "toolResult", "toolCallId": use.id, "toolName": "bash", "isError": False}
        yield {**result, "content": [{"type": "text", "text": use.result}]}
