"""Every error that litmus shows a user, with its exit code.

LitmusError
├── Diverged             1  a replay departed from its recording
├── Refused              2  usage, a refusal, a missing client, nothing found
│   └── CannotWrite
└── BadEvidence          3
    ├── Tampered
    ├── Incomplete
    └── Unreadable
        └── LimitExceeded

A message names the thing, the cause and the next step. Only the CLI exits.
"""

from collections.abc import Iterable
from typing import ClassVar, Literal

Integrity = Literal["intact", "redacted", "incomplete", "tampered", "unreadable", "unsealed"]


class LitmusError(Exception):
    """The base of every error that litmus raises on purpose."""

    exit_code: ClassVar[int] = 2


class Diverged(LitmusError):
    """A replay departed from its recording."""

    exit_code = 1


class Refused(LitmusError):
    """What was asked cannot be done as asked."""


class CannotWrite(Refused):
    """A recording could not be stored, so it has stopped."""


class BadEvidence(LitmusError):
    """A stored file cannot be relied on."""

    exit_code = 3
    integrity: ClassVar[Integrity] = "unreadable"


class Tampered(BadEvidence):
    integrity = "tampered"


class Incomplete(BadEvidence):
    integrity = "incomplete"


class Unreadable(BadEvidence):
    integrity = "unreadable"


class LimitExceeded(Unreadable):
    """Input is larger or deeper than one of the `Limits` allows."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> Refused:
    """The refusal for a name that is not among `known`, with the nearest that is."""
    from difflib import get_close_matches

    choices = sorted(known)
    near = get_close_matches(name, choices, n=1, cutoff=0.5)
    hint = f" Did you mean {near[0]}?" if near else ""
    return Refused(f"There is no {kind} {name!r}.{hint} Choose from: {', '.join(choices)}.")
