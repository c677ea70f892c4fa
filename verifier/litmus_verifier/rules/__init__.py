"""The scoring rules: a folder for each version, and in it one for each suite.

A cassette is derived again under the version that sealed it. New ones are sealed under `TODAY`.
"""

from typing import Protocol

from litmus_format.cassette import Cassette
from litmus_format.seals import Result
from litmus_verifier.rules import v2
from litmus_verifier.rules.score import Score


class Rules(Protocol):
    """One version of the rules. Each folder beside this file implements it."""

    VERSION: int

    def score(self, cassette: Cassette) -> Score:
        """All that these rules derive from the recorded bytes."""

    def result(self, derived: Score) -> Result:
        """The share of a score that is sealed, and that any copy has to reproduce."""


TODAY: Rules = v2


def rules_of(version: int) -> Rules | None:
    """None for a version that is unknown here. Older rules are loaded only when they are needed."""
    if version == 1:
        from litmus_verifier.rules import v1

        return v1
    return v2 if version == v2.VERSION else None
