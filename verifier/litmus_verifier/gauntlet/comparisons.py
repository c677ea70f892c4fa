"""Two arms, question by question. On a yes-or-no measure the sign test is McNemar's."""

from litmus_suites.statistics import exact_paired_p
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.gauntlet.findings import Comparison, ProbeFinding

_MEASURES = ("evidence_recall", "correct", "grounded", "attributed", "f1", "judged")

#: A dataset's digest, and a probe's id in it.
_Question = tuple[str | None, str]
#: One question's result, by measure. A measure that does not apply to it is left out.
_Marks = dict[str, float]


def compare(ours: list[CassetteFinding], theirs: list[CassetteFinding]) -> tuple[Comparison, ...]:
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
        marks["grounded"] = probe.grounded
        marks["attributed"] = probe.attributed or probe.grounded
    if probe.scored and has_judge:
        marks["judged"] = bool(probe.judged)  # no ruling counts as wrong, as it does in the totals
    return marks
