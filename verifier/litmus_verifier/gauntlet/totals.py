"""Adding probes and calls up into an arm's figures, and arms up over seeds."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import asdict

from litmus_suites.statistics import wilson
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.gauntlet.findings import ArmFinding, Cost, ProbeFinding


def add_costs(costs: Sequence[Cost]) -> Cost:
    return Cost(
        calls=sum(cost.calls for cost in costs),
        input_chars=sum(cost.input_chars for cost in costs),
        prompt_tokens=_sum_known(cost.prompt_tokens for cost in costs),
        completion_tokens=_sum_known(cost.completion_tokens for cost in costs),
        milliseconds=sum(cost.milliseconds for cost in costs),
        cut_off=sum(cost.cut_off for cost in costs),
    )


def total_arm(
    probes: Sequence[ProbeFinding],
    cost: Cost,
    preparation: Cost,
    pack: tuple[int | None, int | None],
) -> ArmFinding:
    """`cost` includes `preparation`."""
    grounded = sum(probe.grounded for probe in probes)
    return ArmFinding(
        **asdict(cost),
        total=len(probes),
        correct=sum(probe.correct for probe in probes),
        grounded=grounded,
        grounded_interval=wilson(grounded, len(probes)),
        retrieval_calls=sum(probe.retrieval_calls for probe in probes),
        citations=sum(len(probe.cited) for probe in probes),
        required_citations=sum(len({*probe.cited} & {*probe.required}) for probe in probes),
        preparation=preparation,
        pack_bytes=pack[0],
        pack_milliseconds=pack[1],
    )


def pool_arms(cassettes: Iterable[CassetteFinding]) -> dict[str, ArmFinding]:
    """Each arm over all of a run's seeds."""
    seeds: defaultdict[str, list[tuple[CassetteFinding, ArmFinding]]] = defaultdict(list)
    for cassette in cassettes:
        if cassette.arm and cassette.totals and not cassette.problem:
            seeds[cassette.arm].append((cassette, cassette.totals))
    return {arm: _pool(found) for arm, found in seeds.items()}


def _pool(seeds: list[tuple[CassetteFinding, ArmFinding]]) -> ArmFinding:
    arms = [totals for _, totals in seeds]
    probes = [probe for cassette, _ in seeds for probe in cassette.probes]
    pack = _sum_known(a.pack_bytes for a in arms), _sum_known(a.pack_milliseconds for a in arms)
    preparation = add_costs([arm.preparation for arm in arms])
    return total_arm(probes, add_costs(arms), preparation, pack)


def _sum_known(counts: Iterable[int | None]) -> int | None:
    listed = list(counts)
    return None if None in listed else sum(filter(None, listed))
