"""The document that `opencode import` takes."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from litmus_adapters.clients.child import Json
from litmus_adapters.clients.layouts import START, Place, Turn, turns_of
from litmus_suites.actions import HistoryItem

SESSION = "ses_000000000001history0000000"
_NO_TOKENS = {"input": 0, "output": 0, "reasoning": 0, "cache": {"read": 0, "write": 0}}


def document(history: Sequence[HistoryItem], workspace: Path, model: Json, place: Place) -> Json:
    messages: list[Json] = []
    asked, parts_so_far = _id("msg", place.number), place.number
    for number, turn in enumerate(turns_of(history, place), start=place.number + 1):
        own = _id("msg", number)
        info: Json = {"id": own, "sessionID": SESSION, "agent": "build"}
        if turn.is_users:
            asked = own
            info |= {"role": "user", "time": {"created": turn.time}, "model": model}
        else:
            info |= {**_answer(turn, workspace), **model, "parentID": asked}
        parts = list(_parts(turn))
        for part in parts:
            parts_so_far += 1
            part |= {"id": _id("prt", parts_so_far), "sessionID": SESSION, "messageID": own}
        messages.append({"info": info, "parts": parts})
    session = {
        "id": SESSION,
        "slug": "litmus",
        "projectID": "global",
        "directory": str(workspace),
        "title": "litmus",
        "version": "0.0.0",
        "time": {"created": START, "updated": START},
    }
    return {"info": session, "messages": messages}


def _id(kind: str, number: int) -> str:
    """opencode orders messages and parts by their ids."""
    return f"{kind}_{number:012x}history0000000"


def _answer(turn: Turn, workspace: Path) -> Json:
    return {
        "role": "assistant",
        "time": {"created": turn.time, "completed": turn.time},
        "mode": "build",
        "path": {"cwd": str(workspace), "root": str(workspace)},
        "cost": 0,
        "tokens": _NO_TOKENS,
        "finish": "tool-calls" if turn.uses else "stop",
    }


def _parts(turn: Turn) -> Iterator[Json]:
    for text in turn.texts:
        yield {"type": "text", "text": text}
    for use in turn.uses:
        state = {
            "status": "completed",
            "input": use.arguments(),
            "output": use.result,
            "title": "true",
            "metadata": {},
            "time": {"start": turn.time, "end": turn.time},
        }
        yield {"type": "tool", "tool": "bash", "callID": use.id, "state": state}
