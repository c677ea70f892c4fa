"""Claude Code loads a session by its rows' links and times, so it is given those too."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from litmus_adapters.clients.child import Json
from litmus_adapters.clients.layouts import SESSION, Place, Use, iso, numbered_uuid
from litmus_suites.actions import MISSING_PARENT, NO_PARENT, HistoryItem


def rows(history: Sequence[HistoryItem], workspace: Path, place: Place) -> Iterator[Json]:
    for index, item in enumerate(history):
        parent = place.parent
        if item.parent == MISSING_PARENT:
            parent = numbered_uuid(place.number + len(history) + index)
        elif item.parent != NO_PARENT:
            parent = numbered_uuid(place.number + item.parent)
        yield {
            "parentUuid": parent,
            "isSidechain": False,
            **_content(item),
            "uuid": numbered_uuid(place.number + index),
            "timestamp": iso(place.time + item.time),
            "sessionId": SESSION,
            "cwd": str(workspace),
        }


def _content(item: HistoryItem) -> Json:
    use = Use(f"toolu_{item.call}", item.text, "")
    match item.kind:
        case "progress":
            return {"type": "progress", "data": {"type": "hook_progress"}}
        case "notice":
            return {"type": "system", "subtype": "turn_duration", "durationMs": 0}
        case "assistant":
            return _answer(item, {"type": "text", "text": item.text})
        case "call":
            call = {"type": "tool_use", "id": use.id, "name": "Bash", "input": use.arguments()}
            return _answer(item, call)
        case "result":
            result = {"type": "tool_result", "tool_use_id": use.id, "content": item.text}
            return {"type": "user", "message": {"role": "user", "content": [result]}}
    return {"type": "user", "message": {"role": "user", "content": item.text}}


def _answer(item: HistoryItem, block: Json) -> Json:
    message = {"role": "assistant", "id": f"msg_{item.answer}", "content": [block]}
    return {"type": "assistant", "message": message}
