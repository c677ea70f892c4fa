"""What a suite's scorer derives from one cassette."""

import msgspec

from litmus_format.events import Part
from litmus_format.seals import FieldResult, ProbeResult, Result, Verdict
from litmus_verifier.findings import ArmFinding, FieldFinding, ProbeFinding

#: Goes up whenever the same cassette could score differently than before.
SCORING = 1

_SEALED_TOTALS = (
    "total",
    "correct",
    "grounded",
    "calls",
    "retrieval_calls",
    "citations",
    "required_citations",
    "input_chars",
    "prompt_tokens",
    "completion_tokens",
)


class Score(msgspec.Struct, frozen=True):
    verdict: Verdict | None = None
    reason: str | None = None
    fields: tuple[FieldFinding, ...] = ()
    probes: tuple[ProbeFinding, ...] = ()
    totals: ArmFinding | None = None
    summary: str | None = None
    conditions: dict[str, str] = {}
    #: The parts that the result rests on most directly.
    deciding: frozenset[Part] = frozenset()

    def result(self) -> Result:
        """The share of the score that is sealed, and that any copy has to reproduce."""
        return Result(
            SCORING,
            self.verdict,
            tuple(FieldResult(f.name, f.exact, f.carried_by, f.lost_at) for f in self.fields),
            tuple(ProbeResult(probe.correct, probe.grounded) for probe in self.probes),
            {name: getattr(self.totals, name) for name in _SEALED_TOTALS} if self.totals else {},
        )
