"""What an audit is told: whom to trust, and how much to read and keep."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from litmus_format.keys import fingerprint, read_trusted
from litmus_format.limits import DEFAULT_LIMITS, Limits


@dataclass(frozen=True)
class Policy:
    #: The keys that may record and redact. None accepts any.
    trusted: frozenset[str] | None = None
    limits: Limits = DEFAULT_LIMITS
    #: Whether findings keep summary texts and probe traces, which only long reports need.
    details: bool = False
    #: Whether a cassette of older rules is also scored under today's.
    rescore: bool = False

    @classmethod
    def trusting(
        cls,
        keys: str | os.PathLike[str] | None,
        limits: Limits = DEFAULT_LIMITS,
        details: bool = False,
        rescore: bool = False,
    ) -> Self:
        """`keys` is an `authorized_keys` file."""
        return cls(None if keys is None else read_trusted(Path(keys)), limits, details, rescore)

    def distrust(self, name: str, role: str, key: str) -> str | None:
        if self.trusted is None or key in self.trusted:
            return None
        return f"{name} was {role} by {fingerprint(key)}, which is not a trusted key."
