"""A gauntlet run's figures as tables, each with a caption that defines its terms."""

from collections.abc import Iterator
from itertools import combinations

from litmus.reports.blocks import Table
from litmus.reports.text import figure, interval
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.gauntlet.findings import ArmFinding, Cost, Recall

Arms = dict[str, ArmFinding]
#: A table's row, by column. A column that is empty in every row is left out.
Row = dict[str, str]

_TERMS = {
    "grounded (95%)": "Grounded: correct, and citing every source, each of them shown.",
    "attributed": "Attributed: the same, on the arm's word for what its rewrites were made from.",
    "F1": "Correct is an exact match; F1 is the overlap of words, as LoCoMo defines it.",
    "model-judged": "Model-judged: the judge model said that the answer agrees with the key.",
}
_COMPARED = {"evidence_recall": "recall", "f1": "F1", "judged": "model-judged"}


def main_measure(arms: Arms, cassettes: list[CassetteFinding]) -> str:
    """The one that a report leads with."""
    if not any(arm.scored for arm in arms.values()):
        return "evidence_recall"
    if any(arm.judged is not None for arm in arms.values()):
        return "judged"
    return "f1" if _is_benchmark(cassettes) else "grounded"


def captioned_tables(arms: Arms, cassettes: list[CassetteFinding]) -> Iterator[tuple[str, Table]]:
    has_f1 = _is_benchmark(cassettes)
    if any(arm.scored for arm in arms.values()):
        table = _table(_answers(arms, has_f1))
        terms = (term for column, term in _TERMS.items() if column in table.columns)
        yield f"Answers. {' '.join(terms)}", table
    if rows := _evidence(arms):
        yield (
            "Evidence recall: the share of a question's source messages that the answering request "
            "held, and the questions for which it held any, or all.",
            _table(rows),
        )
    # With one question of each kind in a history, the list of failures says it all.
    repeats = any(len({p.category for p in c.probes}) < len(c.probes) for c in cassettes)
    if (has_f1 or repeats) and (rows := _categories(arms, has_f1)):
        yield "By category.", _table(rows)
    if rows := _comparisons(arms, main_measure(arms, cassettes)):
        yield (
            "Arm against arm, on the same questions. p is the exact sign test's; below 0.05, "
            "chance is an unlikely cause.",
            _table(rows),
        )
    yield "Cost. Preparation is included, and a judge is not.", _table(_costs(arms))


def _is_benchmark(cassettes: list[CassetteFinding]) -> bool:
    return any("benchmark" in cassette.conditions for cassette in cassettes)


def _table(rows: list[Row]) -> Table:
    columns = [column for column in rows[0] if any(row[column] for row in rows)]
    return Table(columns, [[row[column] for column in columns] for row in rows])


def _out_of(count: int | None, total: int) -> str:
    return f"{count:,}/{total:,}" if total and count is not None else ""


def _share(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"


def _mean(recall: Recall | None) -> str:
    return _share(recall.mean if recall else None)


def _answers(arms: Arms, has_f1: bool) -> list[Row]:
    attributes = any(arm.attributed > arm.grounded or arm.declared_recall for arm in arms.values())
    rows = []
    for name, arm in arms.items():
        grounded = f"{_out_of(arm.grounded, arm.scored)} ({interval(arm.grounded_interval)})"
        failed = f"{arm.failed_calls:,}" if arm.failed_calls else ""
        if arm.failed_calls == arm.total:
            failed = f"all {failed}: nothing was answered"
        rows.append(
            {
                "arm": name,
                "correct": _out_of(arm.correct, arm.scored),
                "grounded (95%)": grounded,
                "attributed": _out_of(arm.attributed, arm.scored) if attributes else "",
                "F1": _share(arm.f1) if has_f1 else "",
                "model-judged": _out_of(arm.judged, arm.scored),
                "citation precision": _out_of(arm.required_citations, arm.citations),
                "calls rejected or failed": failed,
            }
        )
    return rows


def _evidence(arms: Arms) -> list[Row]:
    return [
        {
            "arm": name,
            "recall": _share(recall.mean),
            "any": _share(recall.any),
            "all": _share(recall.all),
            "as declared": _mean(arm.declared_recall),
            "questions": f"{arm.with_evidence:,}",
            "mean characters shown": figure(arm.shown_chars),
        }
        for name, arm in arms.items()
        if (recall := arm.evidence_recall)
    ]


def _categories(arms: Arms, has_f1: bool) -> list[Row]:
    rows = []
    for category in sorted({category for arm in arms.values() for category in arm.categories}):
        for name, arm in arms.items():
            if (own := arm.categories.get(category)) is None:
                continue
            recall = _mean(own.evidence_recall)
            rows.append(
                {
                    "category": category,
                    "arm": name,
                    "questions": f"{own.total:,}",
                    "recall": f"{recall} of {own.with_evidence:,}" if recall else "",
                    "grounded": "" if has_f1 else _out_of(own.grounded, own.scored),
                    "F1": _share(own.f1) if has_f1 else "",
                    "model-judged": _out_of(own.judged, own.scored),
                }
            )
    return rows


def _comparisons(arms: Arms, measure: str) -> list[Row]:
    rows = []
    for first, second in combinations(arms, 2):
        shown = {measure, "evidence_recall"}
        if measure == "grounded" and (arms[first].declared_recall or arms[second].declared_recall):
            shown.add("attributed")  # the best that a memory which rewrites can attain
        for test in arms[first].versus.get(second, ()):
            if test.measure in shown and test.better + test.worse:
                rows.append(
                    {
                        "arm": first,
                        "against": second,
                        "on": _COMPARED.get(test.measure, test.measure),
                        "questions": f"{test.pairs:,}",
                        "better": f"{test.better:,}",
                        "worse": f"{test.worse:,}",
                        "p": "<0.001" if test.p_value < 0.001 else f"{test.p_value:.2g}",
                    }
                )
    return rows


def _costs(arms: Arms) -> list[Row]:
    rows = []
    for name, arm in arms.items():
        rows.append(_cost(name, arm) | {"retrievals": f"{arm.retrieval_calls or ''}"})
        if arm.preparation.calls:
            rows.append(_cost("- preparation", arm.preparation))
        if len(arm.models) > 1:
            rows += [_cost(f"- {model}", cost) for model, cost in arm.models.items()]
        if arm.pack_bytes is not None:
            pack = {"arm": f"- pack, {arm.pack_bytes / 1000:,.0f} kB"}
            seconds = {"seconds": f"{(arm.pack_milliseconds or 0) / 1000:,.1f}"}
            rows.append(dict.fromkeys(rows[0], "") | pack | seconds)
        if arm.judge:
            rows.append(_cost("+ judge", arm.judge))
    return rows


def _cost(label: str, cost: Cost) -> Row:
    return {
        "arm": label,
        "calls": figure(cost.calls),
        "retrievals": "",
        "input chars": figure(cost.input_chars),
        "tokens in": figure(cost.prompt_tokens),
        "tokens out": figure(cost.completion_tokens),
        "seconds": f"{cost.milliseconds / 1000:,.1f}",
    }
