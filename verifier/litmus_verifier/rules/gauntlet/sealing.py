"""Which of an arm's figures go into the seal, and taking some of them back out for a copy."""

from msgspec.structs import replace

from litmus_format.seals import ProbeResult, Result
from litmus_verifier.gauntlet.findings import ArmFinding, Cost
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
    "scored",
    "attributed",
    "judged",
    "shown_chars",
)


def sealed_probes(derived: Score) -> tuple[ProbeResult, ...]:
    return tuple(ProbeResult(probe.correct, probe.grounded) for probe in derived.probes)


def sealed_totals(derived: Score) -> dict[str, int | None]:
    if derived.totals is None:
        return {}
    totals = {name: getattr(derived.totals, name) for name in _SEALED_TOTALS}
    for number, cost in enumerate(derived.totals.models.values(), start=1):
        totals[f"input_chars.{number}"] = cost.input_chars
    totals["input_chars.preparation"] = derived.totals.preparation.input_chars
    if judge := derived.totals.judge:
        totals["input_chars.judge"] = judge.input_chars
    f1 = derived.totals.f1
    return totals | {
        "sources_reached": sum(len(probe.reached or ()) for probe in derived.probes),
        "f1_per_10000": None if f1 is None else round(f1 * 10_000),
    }


def with_sealed_characters(totals: ArmFinding, sealed: Result) -> ArmFinding:
    """A placeholder is not as long as its value, so only the recorder could count characters."""

    def counted(cost: Cost, name: str) -> Cost:
        characters = sealed.totals.get(f"input_chars.{name}") or cost.input_chars
        return replace(cost, input_chars=characters)

    models = {
        name: counted(cost, str(number))
        for number, (name, cost) in enumerate(totals.models.items(), start=1)
    }
    counts = {
        name: sealed.totals.get(name, getattr(totals, name))
        for name in ("input_chars", "shown_chars")
    }
    preparation = counted(totals.preparation, "preparation")
    judge = counted(totals.judge, "judge") if totals.judge else None
    return replace(totals, models=models, preparation=preparation, judge=judge, **counts)
