"""Adding probes and calls up into an arm's figures, arms up over seeds, and comparing two arms."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import TypeVar

from msgspec.structs import asdict, replace

from litmus_suites.statistics import exact_paired_p, wilson
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.gauntlet.findings import (
    ArmFinding,
    Comparison,
    Cost,
    ProbeFinding,
    Recall,
    Scores,
)

_MEASURES = (
    *("evidence_recall", "correct", "grounded", "attributed", "f1", "judged"),
    *("f1_answerable", "judged_answerable"),
)

#: A dataset's digest, and a probe's id in it.
_Question = tuple[str | None, str]
#: One question's result, by measure. A measure that does not apply to it is left out.
_Marks = dict[str, float]
_Number = TypeVar("_Number", int, float)


def add_costs(costs: Sequence[Cost]) -> Cost:
    return Cost(
        calls=sum(cost.calls for cost in costs),
        input_chars=sum(cost.input_chars for cost in costs),
        prompt_tokens=_sum_known(cost.prompt_tokens for cost in costs),
        completion_tokens=_sum_known(cost.completion_tokens for cost in costs),
        milliseconds=sum(cost.milliseconds for cost in costs),
        cut_off=sum(cost.cut_off for cost in costs),
    )


def add_by_model(costs: Iterable[tuple[str, Cost]]) -> dict[str, Cost]:
    by_model: defaultdict[str, list[Cost]] = defaultdict(list)
    for model, cost in costs:
        by_model[model].append(cost)
    return {model: add_costs(own) for model, own in by_model.items()}


def total_arm(
    probes: Sequence[ProbeFinding],
    cost: Cost,
    preparation: Cost,
    pack: tuple[int | None, int | None],
    models: dict[str, Cost] | None = None,
    judge: Cost | None = None,
) -> ArmFinding:
    """`cost` includes `preparation`."""
    has_judge = judge is not None
    scores = _scores(probes, has_judge)
    answerable = _scores([probe for probe in probes if probe.answerable], has_judge)
    by_category: defaultdict[str, list[ProbeFinding]] = defaultdict(list)
    for probe in probes:
        by_category[probe.category].append(probe)
    shown = [probe.shown_chars for probe in probes if probe.shown_chars is not None]
    cited = [_crediting(probe, probe.noted) for probe in probes]
    declared = [_crediting(probe, probe.declared) for probe in cited]
    return ArmFinding(
        **asdict(cost),
        **asdict(scores),
        grounded_interval=wilson(scores.grounded, scores.scored),
        retrieval_calls=sum(probe.retrieval_calls for probe in probes),
        citations=sum(len(probe.cited) for probe in probes),
        required_citations=sum(len({*probe.cited} & {*probe.required}) for probe in probes),
        preparation=preparation,
        pack_bytes=pack[0],
        pack_milliseconds=pack[1],
        answerable=answerable.scored,
        f1_answerable=answerable.f1,
        judged_answerable=answerable.judged,
        abstention=_scores([probe for probe in probes if not probe.answerable], has_judge).f1,
        categories={name: _scores(own, has_judge) for name, own in by_category.items() if name},
        cited_recall=_recall(cited) if any(probe.noted for probe in probes) else None,
        declared_recall=_recall(declared) if any(probe.declared for probe in probes) else None,
        shown_chars=round(fmean(shown)) if shown else None,
        failed_calls=sum(bool(probe.failed_call) for probe in probes),
        can_cite=all(probe.can_cite for probe in probes),
        void=sum(bool(probe.void) for probe in probes),
        models=models or {},
        judge=judge,
    )


def _scores(probes: Sequence[ProbeFinding], has_judge: bool) -> Scores:
    scored = sum(probe.scored for probe in probes)
    f1s = [probe.f1 for probe in probes if probe.f1 is not None]
    return Scores(
        total=len(probes),
        scored=scored,
        correct=sum(probe.correct for probe in probes),
        grounded=sum(probe.grounded for probe in probes),
        attributed=sum(probe.attributed or probe.grounded for probe in probes),
        f1=round(fmean(f1s), 4) if f1s else None,
        with_evidence=sum(bool(probe.required) for probe in probes),
        evidence_recall=_recall(probes),
        judged=sum(bool(probe.judged) for probe in probes) if has_judge and scored else None,
    )


def _recall(probes: Iterable[ProbeFinding]) -> Recall | None:
    shares = [probe.recall for probe in probes if probe.recall is not None]
    if not shares:
        return None
    with_any = fmean(share > 0 for share in shares)
    with_all = fmean(share == 1 for share in shares)
    return Recall(round(fmean(shares), 4), round(with_any, 4), round(with_all, 4))


def _crediting(probe: ProbeFinding, sources: tuple[int, ...]) -> ProbeFinding:
    return replace(probe, reached=tuple({*(probe.reached or ()), *sources})) if sources else probe


def arm_label(cassette: CassetteFinding) -> str:
    """The arm's name, or its whole spec in a run where two share a name."""
    return cassette.conditions.get("label") or cassette.arm or ""


def pool_arms(cassettes: Iterable[CassetteFinding]) -> dict[str, ArmFinding]:
    """Each arm over all of a run's histories."""
    histories: defaultdict[str, list[CassetteFinding]] = defaultdict(list)
    for cassette in cassettes:
        if cassette.arm and cassette.totals and not cassette.problem:
            histories[arm_label(cassette)].append(cassette)
    pooled = {}
    for arm, own in histories.items():
        versus = {name: compare(own, other) for name, other in histories.items() if name != arm}
        pooled[arm] = replace(_pool(own), versus=versus)
    return pooled


def _pool(cassettes: list[CassetteFinding]) -> ArmFinding:
    arms = [cassette.totals for cassette in cassettes if cassette.totals]
    probes = [probe for cassette in cassettes for probe in cassette.probes]
    pack_bytes = _sum_known(arm.pack_bytes for arm in arms)
    pack = pack_bytes, _sum_known(arm.pack_milliseconds for arm in arms)
    preparation = add_costs([arm.preparation for arm in arms])
    models = add_by_model(each for arm in arms for each in arm.models.items())
    judging = [arm.judge for arm in arms if arm.judge]
    judge = add_costs(judging) if judging else None
    pooled = total_arm(probes, add_costs(arms), preparation, pack, models, judge)
    return replace(
        pooled,
        shown_chars=_mean_shown(arms),
        code_sha256=" ".join(sorted({arm.code_sha256 for arm in arms if arm.code_sha256})) or None,
        ingest_seconds=_sum_known(arm.ingest_seconds for arm in arms),
        recall_seconds=_sum_known(arm.recall_seconds for arm in arms),
    )


def _mean_shown(arms: list[ArmFinding]) -> int | None:
    """From the cassettes' totals, which a redaction does not change as it does their probes."""
    characters = 0
    for arm in arms:
        if arm.shown_chars is None:
            return None
        characters += arm.shown_chars * arm.total
    return round(characters / sum(arm.total for arm in arms))


def _sum_known(counts: Iterable[_Number | None]) -> _Number | None:
    """None unless every count is known."""
    listed = list(counts)
    return None if None in listed else round(sum(filter(None, listed)), 3)


def compare(ours: list[CassetteFinding], theirs: list[CassetteFinding]) -> tuple[Comparison, ...]:
    """Question by question. On a yes-or-no measure the sign test is McNemar's."""
    own, others = _by_question(ours), _by_question(theirs)
    pairs = [(own[question], others[question]) for question in own if question in others]
    comparisons = []
    for name in _MEASURES:
        gaps = [one[name] - other[name] for one, other in pairs if name in one and name in other]
        if gaps:
            better = sum(gap > 0 for gap in gaps)
            worse = sum(gap < 0 for gap in gaps)
            p_value = exact_paired_p(worse, better)
            comparisons.append(Comparison(name, len(gaps), better, worse, p_value))
    return tuple(comparisons)


def _by_question(cassettes: list[CassetteFinding]) -> dict[_Question, _Marks]:
    marks = {}
    for cassette in cassettes:
        dataset, has_judge = cassette.conditions.get("dataset"), "judge" in cassette.conditions
        for probe in cassette.probes:
            marks[dataset, probe.id] = _marks(probe, has_judge)
    return marks


def _marks(probe: ProbeFinding, has_judge: bool) -> _Marks:
    marks: _Marks = {}
    if probe.recall is not None:
        marks["evidence_recall"] = probe.recall
    if probe.f1 is not None:
        marks["f1"] = probe.f1
    if probe.scored:
        marks["correct"] = probe.correct
    if probe.scored and probe.can_cite:
        marks["grounded"] = probe.grounded
        marks["attributed"] = probe.attributed or probe.grounded
    if probe.scored and has_judge:
        marks["judged"] = bool(probe.judged)  # no ruling counts as wrong, as it does in the totals
    if probe.answerable:
        marks |= {f"{name}_answerable": marks[name] for name in ("f1", "judged") if name in marks}
    return marks
