"""What a suite's scorer derives from one cassette."""

import msgspec

from litmus_format.events import Part
from litmus_verifier.findings import FieldFinding, Verdict
from litmus_verifier.gauntlet.findings import ArmFinding, ProbeFinding
from litmus_verifier.losses import Loss, Reason, SummaryText


class Score(msgspec.Struct, frozen=True):
    verdict: Verdict | None = None
    reason: str | None = None
    fields: tuple[FieldFinding, ...] = ()
    probes: tuple[ProbeFinding, ...] = ()
    totals: ArmFinding | None = None
    summary: str | None = None
    summaries: tuple[SummaryText, ...] = ()
    losses: tuple[Loss, ...] = ()
    reason_parts: tuple[Reason, ...] = ()
    conditions: dict[str, str] = {}
    #: The parts of the cassette that the result rests on most directly, to flag their redaction.
    deciding: frozenset[Part] = frozenset()
    #: A code for each of the verdict's reasons.
    reasons: tuple[str, ...] = ()
    #: Input and output tokens of all chat calls, as far as they were reported. No embeddings.
    tokens: int | None = None
