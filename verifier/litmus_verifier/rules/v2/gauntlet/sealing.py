"""The share of an arm's score that is sealed."""

from litmus_format.seals import ProbeResult
from litmus_verifier.rules.score import Score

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


def sealed_probes(derived: Score) -> tuple[ProbeResult, ...]:
    return tuple(ProbeResult(probe.correct, probe.grounded) for probe in derived.probes)


def sealed_totals(derived: Score) -> dict[str, int | None]:
    if derived.totals is None:
        return {}
    return {name: getattr(derived.totals, name) for name in _SEALED_TOTALS}
