"""Two arms, question by question. On a yes-or-no measure the sign test is McNemar's."""

from collections.abc import Callable

from litmus_suites.statistics import exact_paired_p
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.gauntlet.findings import Comparison, ProbeFinding

#: None where a measure does not apply to a question.
_Measure = Callable[[ProbeFinding], float | None]


def compare(ours: list[CassetteFinding], theirs: list[CassetteFinding]) -> tuple[Comparison, ...]:
    others = _by_question(theirs)
    pairs = [(probe, others[key]) for key, probe in _by_question(ours).items() if key in others]
    measures: dict[str, _Measure] = {
        "evidence_recall": lambda probe: probe.recall,
        "correct": lambda probe: probe.correct if probe.scored else None,
        "grounded": lambda probe: probe.grounded if probe.scored else None,
        "attributed": lambda probe: probe.attributed or probe.grounded if probe.scored else None,
        "f1": lambda probe: probe.f1,
        "judged": lambda probe: probe.judged,
    }
    comparisons = []
    for name, measure in measures.items():
        values = [(measure(one), measure(other)) for one, other in pairs]
        gaps = [one - other for one, other in values if one is not None and other is not None]
        if gaps:
            better, worse = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
            p_value = exact_paired_p(worse, better)
            comparisons.append(Comparison(name, len(gaps), better, worse, p_value))
    return tuple(comparisons)


def _by_question(cassettes: list[CassetteFinding]) -> dict[tuple[str | None, str], ProbeFinding]:
    return {
        (cassette.conditions.get("dataset"), probe.id): probe
        for cassette in cassettes
        for probe in cassette.probes
    }
