"""The links from each row to its parent, by which Claude Code loads a session that it resumes.

A running client has its history in memory, so a broken link loses nothing until a resume.
"""

from typing import NamedTuple

from litmus_conversation.dialects.members import mapping, string
from litmus_conversation.dialects.neutral import Payload
from litmus_conversation.session_files.log import seconds

#: Version 2.1.358 bridges a break between rows one second apart, and not one of a minute. This
#: version was the last seen to bridge none.
_NEVER_BRIDGES = (2, 1, 29)
_NEVER_BRIDGED_SECONDS = 60


class Break(NamedTuple):
    """A row whose parent is not in the file."""

    line: int
    may_be_bridged: bool


class Chain:
    def __init__(self) -> None:
        #: For each row, the last break on the way to it.
        self._breaks: dict[str, Break | None] = {}
        self._last = ""
        self._time: object = None

    def extends(self, key: str, record: Payload) -> bool:
        """Link a new row, if it follows the last one and there is no break on the way to it."""
        breaks = self._breaks
        if record.get("parentUuid") != self._last or breaks.get(self._last, True) or key in breaks:
            return False
        breaks[key], self._last, self._time = None, key, record.get("timestamp")
        return True

    def link(self, key: str, record: Payload, line: int) -> Break | None:
        """The last break that a resume from this row would meet."""
        parent = record.get("parentUuid")
        broken = None
        if isinstance(parent, str):
            if parent in self._breaks:
                broken = self._breaks[parent]
            elif self._breaks:
                broken = Break(line, self._may_be_bridged(record))
        self._breaks[key], self._last, self._time = broken, key, record.get("timestamp")
        return broken

    def _may_be_bridged(self, record: Payload) -> bool:
        numbers = string(record.get("version")).split(".")[:3]
        version = tuple(int(number[:9]) for number in numbers if number.isdecimal())
        pause = (seconds(record.get("timestamp")) or 0) - (seconds(self._time) or 0)
        return not (() < version <= _NEVER_BRIDGES) and pause < _NEVER_BRIDGED_SECONDS


def is_a_resume(record: Payload) -> bool:
    """Only a hook leaves a trace of one."""
    hook = mapping(record.get("data") or record.get("attachment"))
    return hook.get("hookName") == "SessionStart:resume"
