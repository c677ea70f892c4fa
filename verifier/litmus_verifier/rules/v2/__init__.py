"""Scoring 2. It reads the wire through `litmus_conversation`, and seals blame and reasons too."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from litmus_conversation.recorded import RecordedCall, read_calls
from litmus_format.cassette import Cassette
from litmus_format.errors import Unreadable
from litmus_format.events import NAME_PATTERN
from litmus_format.seals import FieldResult, Result
from litmus_verifier.findings import FieldFinding
from litmus_verifier.rules.gauntlet.sealing import sealed_probes, sealed_totals
from litmus_verifier.rules.score import Score

VERSION = 2


def score(cassette: Cassette) -> Score:
    scorer = _scorer_for(cassette)
    calls = read_calls(cassette)
    return replace(scorer(cassette, calls), tokens=count_tokens(calls))


def _scorer_for(cassette: Cassette) -> Callable[[Cassette, list[RecordedCall]], Score]:
    """Only that suite's rules are loaded: loading takes longer than checking a small cassette."""
    suite = cassette.opening.slot.suite
    if suite == "continuity":
        from litmus_verifier.rules.continuity import score_path

        return score_path
    if suite == "gauntlet":
        from litmus_verifier.rules.gauntlet.arm import score_arm

        return score_arm
    if suite == "command":
        return lambda *_: Score()
    raise Unreadable(f"{cassette.name} is of the unknown suite {suite}. Upgrade litmus.")


def count_tokens(calls: list[RecordedCall]) -> int | None:
    """As the provider reported them. The made-up counts in faults are left out."""
    usages = [call.answer.usage for call in calls if call.answer.usage and not call.exchange.fault]
    if not usages:
        return None
    return sum(usage.input + usage.output for usage in usages)


def result(derived: Score) -> Result:
    numbered = enumerate(derived.fields, start=1)
    return Result(
        VERSION,
        derived.verdict,
        tuple(_sealed_field(number, field) for number, field in numbered),
        sealed_probes(derived),
        sealed_totals(derived),
        derived.reasons,
    )


def _sealed_field(number: int, field: FieldFinding) -> FieldResult:
    # A scenario's own names are free text, which a seal cannot hold.
    name = field.name if re.match(NAME_PATTERN, field.name) else f"fact-{number}"
    whose = field.whose.replace(" ", "-") if field.whose else None
    return FieldResult(name, field.exact, field.carried_by, field.lost_at, whose)
