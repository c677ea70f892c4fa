"""The kinds of text that differ in every run of most programs: `--ignore @uuid` and the like."""

import re
import tempfile
from pathlib import Path

from litmus_proxy.replay.folders import SHORTEST_FOLDER

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? +)?"
_CLOCK = (
    r"[0-2]?\d:[0-5]\d(?::[0-6]\d(?:[.,]\d+)?)?(?:\s?[AaPp][Mm])?"
    r"(?:Z| ?[+-]\d\d:?\d\d| UTC| GMT)?"
)
_TIMES = (
    rf"{_WEEKDAY}20\d\d-[01]\d-[0-3]\d(?:[T ]{_CLOCK})?",
    rf"{_WEEKDAY}{_MONTH} +[0-3]?\d(?:st|nd|rd|th)?,?(?: {_CLOCK})? 20\d\d",
    rf"{_WEEKDAY}[0-3]?\d {_MONTH},? 20\d\d",
    rf"{_WEEKDAY}[0-3]?\d[/.][0-3]?\d[/.]20\d\d",
    _CLOCK,
    r"(?:1[6-9]|2[01])\d{8}(?:\d{3}|\.\d+)?",  # seconds or milliseconds since 1970
)
_NAME = r"[\w.-]*\w"
_TEMPORARY = (r"(?:/private)?(?:/var)?/tmp", r"(?:/private)?/var/folders/[^/\s]+/[^/\s]+/T")
_OF_PYTEST = r"(?:pytest-of-[^/\\\s]+[/\\]pytest-\d+[/\\](?:popen-gw\d+[/\\])?)?"
_HOMES = (rf"/(?:home|Users)/{_NAME}", r"/root\b", rf"[A-Za-z]:\\Users\\{_NAME}")


def _with_ours(patterns: tuple[str, ...], folder: str) -> str:
    """Longer paths first, so that the whole of one is taken."""
    ours = [re.escape(folder)] if len(folder) >= SHORTEST_FOLDER else []
    return f"(?:{'|'.join([*ours, *patterns])})"


def presets() -> dict[str, str]:
    temporary = _with_ours((*_TEMPORARY, r"\\AppData\\Local\\Temp"), tempfile.gettempdir())
    return {
        "@uuid": r"(?i)(?<![0-9a-f])[0-9a-f]{8}(-?)(?:[0-9a-f]{4}\1){3}[0-9a-f]{12}(?![0-9a-f])",
        "@time": rf"(?<![\w.])(?:{'|'.join(_TIMES)})(?!\w)",
        "@tmp": rf"{temporary}[/\\]{_OF_PYTEST}{_NAME}",
        "@home": rf"(?<![\w.-]){_with_ours(_HOMES, str(Path.home()))}",
    }
