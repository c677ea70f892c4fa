"""What an audit is told: whom to trust, and how much to read and keep."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from litmus_format.keys import fingerprint
from litmus_format.limits import DEFAULT_LIMITS, Limits
from litmus_format.trust import ROLES, Role, read_trusted

_ROLE_FOR: dict[str, Role] = {"recorded": "recorder", "signed": "recorder", "redacted": "redactor"}


@dataclass(frozen=True)
class Policy:
    #: The keys that may sign. None accepts any.
    trusted: frozenset[str] | None = None
    limits: Limits = DEFAULT_LIMITS
    #: Whether findings keep summary texts and probe traces, which only long reports need.
    details: bool = False
    #: Whether an unconfirmed claim is a problem. It is none for a replay, which shows no result.
    needs_results: bool = True
    #: Whether an incomplete recording is a problem. It is none for a copy, which stays incomplete.
    needs_whole: bool = True
    #: What a trusted key may sign as. One that is not here has every role.
    roles: dict[str, frozenset[Role]] = field(default_factory=dict)
    #: What unlocks each withheld dataset that the auditor has, by its digest. None without any.
    datasets: dict[str, bytes] | None = None

    @classmethod
    def trusting(cls, keys: str | os.PathLike[str] | None, limits: Limits = DEFAULT_LIMITS) -> Self:
        """`keys` is an `authorized_keys` file."""
        if keys is None:
            return cls(None, limits)
        roles = read_trusted(Path(keys))
        return cls(frozenset(roles), limits, roles=roles)

    def distrust(self, name: str, act: str, *keys: str) -> str | None:
        """Why one of `keys` may not have `recorded`, `signed` or `redacted` the file `name`."""
        if self.trusted is None:
            return None
        role = _ROLE_FOR[act]
        for key in keys:
            if key not in self.trusted:
                return f"{name} was {act} by {fingerprint(key)}, which is not a trusted key."
            if role not in self.roles.get(key, ROLES):
                return f"{name} was {act} by {fingerprint(key)}, which is not trusted as a {role}."
        return None
