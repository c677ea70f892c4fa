"""A history as each client stores it, for a driver to put where the client will resume it."""

import json
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from litmus_adapters.clients.child import Json
from litmus_suites.actions import HistoryItem

#: The id and the start are fixed, so that a replay sends what its recording did.
SESSION = "019b8d9a-0000-7000-8000-000000000001"
START = 1_767_607_200_000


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


def turns_of(history: Sequence[HistoryItem]) -> list[Turn]:
    """For a client that keeps no links: every message, in order."""
    results = {item.call: item.text for item in history if item.kind == "result"}
    turns: list[Turn] = []
    is_answering = False
    for item in history:
        time = START + 1000 * len(turns)
        if item.kind in ("user", "client", "output"):
            turns.append(Turn(True, time, [item.text]))
            is_answering = False
        elif item.kind == "result":
            is_answering = False
        elif item.kind in ("assistant", "call"):
            if not is_answering:
                turns.append(Turn(False, time))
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


def as_lines(rows: Iterable[Json]) -> str:
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
