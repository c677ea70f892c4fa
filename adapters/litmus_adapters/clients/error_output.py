"""Finding the cause among the last things that a program wrote."""

import re
from collections.abc import Iterable

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_NOISE = re.compile(r"(at |File \"|throw |Node\.js v|Traceback |\^|[{}]$)|.*\bwarn(ing)?\b", re.I)
_CAUSE = re.compile(r"error\b|exception\b|panicked|unknown (option|argument)|not found", re.I)
_LONGEST = 400


def cause_in(lines: Iterable[str]) -> str:
    """The line that names an error. A stack trace or a usage text often follows it."""
    plain = [_COLOUR.sub("", line).strip() for line in lines]
    said = [line for line in plain if line]
    relevant = [line for line in said if not _NOISE.match(line)] or said
    causes = [number for number, line in enumerate(relevant) if _CAUSE.search(line)]
    if not causes:
        return relevant[-1][:_LONGEST] if relevant else ""
    # Python ends with the error. Others begin with it, and may go on after a colon.
    is_python = any(line.startswith("Traceback ") for line in said)
    start = causes[-1] if is_python else causes[0]
    end = start + (2 if relevant[start].endswith(":") else 1)
    return " ".join(relevant[start:end])[:_LONGEST]
