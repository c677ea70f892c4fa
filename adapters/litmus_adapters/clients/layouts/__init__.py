"""A history as each client stores it, for a driver to put where the client will resume it."""

import json
import time
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from litmus_adapters.clients.child import Json
from litmus_suites.actions import HistoryItem

#: The id and the start are fixed, so that a replay sends what its recording did.
SESSION = "019b8d9a-0000-7000-8000-000000000001"
START = 1_767_607_200_000


class Place(NamedTuple):
    """Where a history goes: at a session's start, or after what the client has written since."""

    is_first: bool = True
    #: The ids of its rows count up from this.
    number: int = 0
    #: The first turn's time, and the time between two turns, in milliseconds.
    time: int = START
    pause: int = 1000
    #: The id of the row that it follows.
    parent: str | None = None

    @classmethod
    def now(cls, parent: str | None = None) -> "Place":
        """Clients order rows by time or by id. The numbers are those that opencode would give."""
        moment = time.time_ns() // 1_000_000
        return cls(False, moment * 4096 % (1 << 48), moment, 0, parent)


class Use(NamedTuple):
    """A tool's call and its result. The call's text is never its command."""

    id: str
    text: str
    result: str

    def arguments(self, command: str = "command") -> Json:
        return {command: "true", "description": self.text}


@dataclass
class Turn:
    """A message in the user's role, or one answer with the results of its calls."""

    is_users: bool
    #: In milliseconds since 1970.
    time: int
    texts: list[str] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)


def turns_of(history: Sequence[HistoryItem], place: Place) -> list[Turn]:
    """For a client that keeps no links: every message, in order."""
    results = {item.call: item.text for item in history if item.kind == "result"}
    turns: list[Turn] = []
    is_answering = False
    for item in history:
        moment = place.time + place.pause * len(turns)
        if item.kind in ("user", "client", "output"):
            turns.append(Turn(True, moment, [item.text]))
            is_answering = False
        elif item.kind == "result":
            is_answering = False
        elif item.kind in ("assistant", "call"):
            if not is_answering:
                turns.append(Turn(False, moment))
            is_answering = True
            if item.kind == "call":
                turns[-1].uses.append(Use(f"call_{item.call}", item.text, results[item.call]))
            else:
                turns[-1].texts.append(item.text)
    return turns


def iso(milliseconds: int) -> str:
    moment = datetime.fromtimestamp(milliseconds / 1000, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def numbered_uuid(number: int) -> str:
    return str(uuid.UUID(int=number, version=4))


def store(file: Path, rows: Callable[[Place], Iterable[Json]], link: str | None = None) -> None:
    """Begin a file of JSON lines, or add to it. `link` is the member that a row's child names."""
    place = Place()
    if file.exists():
        ids = (json.loads(line).get(link) for line in reversed(file.read_bytes().splitlines()))
        place = Place.now(next(filter(None, ids)) if link else None)
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a", encoding="utf-8") as lines:
        lines.writelines(json.dumps(row, separators=(",", ":")) + "\n" for row in rows(place))
