"""A gauntlet run's figures as tables, each with a caption that defines its terms.

An arm that the model never answered has no figures, and its row says why. An interval or a p-value
is given only where chance could have made the figure come out otherwise.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from math import inf

from litmus_reports.document import Block, Heading, Paragraph, Point, Scatter, table_of
from litmus_reports.gauntlet.probes import Delivery, delivery, has_failed
from litmus_reports.gauntlet.run import MEASURE_NAMES, GauntletRun, Measure
from litmus_reports.text import figure, interval
from litmus_suites.statistics import FEWEST_FOR_A_TEST, wilson
from litmus_verifier.gauntlet.findings import ArmFinding, Comparison, Cost, Recall, Scores

#: A table's row, by column.
_Row = dict[str, str]

_COMPARED = {"evidence_recall": "recall", "f1": "F1", "judged": "model-judged"}
_COMPARED |= {f"{name}_answerable": f"{_COMPARED[name]}, answerable" for name in ("f1", "judged")}

# Each caption is made of the sentences for the columns that its table has.
_ANSWERS = {
    "correct": "A correct answer is the expected one, word for word.",
    "grounded": "A grounded one also cites each of its source messages, and cites only messages "
    "that the model was shown.",
    "95% interval": "The interval is Wilson's, of the grounded share.",
    "attributed": "Attributed is the same, but takes the arm's word for which messages its "
    "rewritten memories were made from.",
    "F1, all probes": "F1 is the overlap of words with the expected answer, from 0 to 1, "
    "as LoCoMo defines it.",
    "model-judged": "Model-judged means that a judge model found it to say what was expected.",
    "citation precision": "Citation precision is how many of the cited messages were sources.",
    "failed calls": "A probe whose call was rejected or failed counts as wrong.",
}
_RECALL = {
    "arm": "Recall is the share of a probe's source messages that reached the model, from 0 to 1: "
    "word for word or, in a generated history, as a fact in other words.",
    "any source": "Beside it are the shares of the probes for which any did, and all did. "
    "Probes that have no source are left out.",
    "cited recall": "Cited recall also counts the messages that a note cites, whatever it holds.",
    "declared recall": "Declared recall also counts the messages that the arm says its rewritten "
    "memories were made from.",
    "characters shown": "Showing everything has a recall of 1, so read it with the mean characters "
    "shown for a probe.",
}
_COMPARISONS = {
    "p": "On how many probes the arm did better, and worse, than the other. p is from the exact "
    "sign test: below 0.05, chance is an unlikely cause. Arms that differ on fewer than "
    f"{FEWEST_FOR_A_TEST} probes cannot be told apart, and are left out.",
}
_FAILURES = {
    "failed": "Whether the source messages of each had reached the model.",
    Delivery.MISSING.value: "A missing source is one that the arm neither showed nor cited.",
    Delivery.REWRITTEN.value: "A rewrite that cites one may have lost its fact.",
    Delivery.SHOWN.value: "Where all were shown, the model had the facts.",
}


def chart(run: GauntletRun) -> Scatter:
    """Each arm's score against its tokens. The best arm first; of equals, the cheapest."""
    has_intervals = run.has_intervals and run.measure in ("correct", "grounded")

    def rank(name: str) -> tuple[float, float]:
        return -run.share(name), run.arms[name].prompt_tokens or inf

    title = run.title
    points, rows = [], []
    for name in sorted(run.arms, key=rank):
        arm = run.arms[name]
        rows.append(
            {
                "arm": name,
                _COMPARED.get(run.measure, run.measure): run.score(name),
                "abstention": run.abstention(name),
                "recall": "" if run.why_unanswered(name) else _mean(arm.evidence_recall),
                "tokens in": figure(arm.prompt_tokens),
                "ingest s": _seconds(arm.ingest_seconds),
                "recall s": _seconds(arm.recall_seconds),
            }
        )
        if not run.why_unanswered(name):
            right = arm.correct if run.measure == "correct" else arm.grounded
            bounds = wilson(right, arm.scored) if has_intervals else None
            points.append(Point(name, run.share(name), arm.prompt_tokens, bounds))
    title += ", with 95% interval" if has_intervals else ""
    return Scatter(points, title, "Tokens in, with preparation", table_of(rows))


def figures(run: GauntletRun) -> Iterator[Block]:
    yield from _titled("Answers", _ANSWERS, _answers(run))
    yield from _titled("Evidence recall", _RECALL, _recall(run))
    if run.samples_questions:  # otherwise the failed probes say it all
        measures: list[Measure] = [run.measure, "evidence_recall"]
        for measure in dict.fromkeys(measures):
            title = f"{MEASURE_NAMES[measure]}, by category"
            yield from _titled(title, {}, _categories(run, measure))
    yield from _titled("Arm against arm", _COMPARISONS, _comparisons(run))
    yield from _titled("Cost", {"arm": _cost_caption(run)}, _costs(run))
    yield from _titled("Failed probes", _FAILURES, _failures(run))


def _titled(title: str, sentences: dict[str, str], rows: list[_Row]) -> Iterator[Block]:
    if rows:
        table = table_of(rows)
        caption = " ".join(sentences[column] for column in table.columns if column in sentences)
        yield from (Heading(title, is_minor=True), Paragraph(caption, "soft"), table)


def _out_of(count: int | None, total: int) -> str:
    return f"{count:,}/{total:,}" if total and count is not None else ""


def _unless_zero(count: int) -> str:
    return f"{count:,}" if count else ""


def _share(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"


def _mean(recall: Recall | None) -> str:
    return _share(recall.mean if recall else None)


def _answered(run: GauntletRun) -> dict[str, ArmFinding]:
    return {name: arm for name, arm in run.arms.items() if not run.why_unanswered(name)}


def _answers(run: GauntletRun) -> list[_Row]:
    if run.measure == "evidence_recall":
        return []
    has_rewrites = any(a.attributed > a.grounded or a.declared_recall for a in run.arms.values())
    rows = []
    for name, arm in run.arms.items():
        if why := run.why_unanswered(name):
            rows.append({"arm": name, "correct": why})
            continue
        citing = arm.scored if arm.can_cite else 0
        has_interval = run.has_intervals and arm.can_cite
        rows.append(
            {
                "arm": name,
                "correct": _out_of(arm.correct, arm.scored),
                "grounded": _out_of(arm.grounded, citing),
                "95% interval": interval(arm.grounded_interval) if has_interval else "",
                "attributed": _out_of(arm.attributed, citing) if has_rewrites else "",
                "F1, all probes": _share(arm.f1) if run.is_free_text else "",
                "model-judged": _out_of(arm.judged, arm.scored),
                "citation precision": _out_of(arm.required_citations, arm.citations),
                "failed calls": _unless_zero(arm.failed_calls),
            }
        )
    return rows


def _recall(run: GauntletRun) -> list[_Row]:
    rows = []
    for name, arm in run.arms.items():
        if (recall := arm.evidence_recall) is None:
            continue
        if why := run.why_unanswered(name):
            rows.append({"arm": name, "recall": why})
            continue
        rows.append(
            {
                "arm": name,
                "recall": _share(recall.mean),
                "any source": _share(recall.any),
                "all sources": _share(recall.all),
                "cited recall": _mean(arm.cited_recall),
                "declared recall": _mean(arm.declared_recall),
                "probes": f"{arm.with_evidence:,}",
                "characters shown": figure(arm.shown_chars),
            }
        )
    return rows


def _categories(run: GauntletRun, measure: Measure) -> list[_Row]:
    """A row for each kind of question, and a column for each arm."""
    rows: dict[str, _Row] = {}
    for name, arm in _answered(run).items():
        for category, scores in arm.categories.items():
            probes, score = _category_score(scores, measure)
            if probes:
                row = rows.setdefault(category, {"category": category, "probes": f"{probes:,}"})
                row[name] = score
    return [rows[category] for category in sorted(rows)]


def _category_score(scores: Scores, measure: Measure) -> tuple[int, str]:
    """How many probes the measure applies to, and its figure."""
    match measure:
        case "evidence_recall":
            return scores.with_evidence, _mean(scores.evidence_recall)
        case "f1":
            return scores.scored, _share(scores.f1)
        case "judged":
            return scores.scored, _out_of(scores.judged, scores.scored)
        case "correct":
            return scores.scored, _out_of(scores.correct, scores.scored)
        case "grounded":
            return scores.scored, _out_of(scores.grounded, scores.scored)


def _comparisons(run: GauntletRun) -> list[_Row]:
    rows = []
    for first, second in combinations(_answered(run), 2):
        measures = _worth_comparing(run, run.arms[first], run.arms[second])
        for test in run.arms[first].versus.get(second, ()):
            if test.measure in measures and test.better + test.worse >= FEWEST_FOR_A_TEST:
                rows.append({"arm": first, "against": second} | _comparison(test))
    return rows


def _worth_comparing(run: GauntletRun, first: ArmFinding, second: ArmFinding) -> set[str]:
    if run.stand_in:  # its answers say nothing of a model's, but recall needs no model
        return {"evidence_recall"} if run.samples_questions else set()
    leading = f"{run.measure}_answerable" if run.sets_abstention_apart else run.measure
    measures = {leading, "evidence_recall"}
    if run.measure == "grounded" and (first.declared_recall or second.declared_recall):
        measures.add("attributed")  # the best that a memory which rewrites can attain
    return measures


def _comparison(test: Comparison) -> _Row:
    return {
        "measure": _COMPARED.get(test.measure, test.measure),
        "probes": f"{test.pairs:,}",
        "better": f"{test.better:,}",
        "worse": f"{test.worse:,}",
        "p": "<0.001" if test.p_value < 0.001 else f"{test.p_value:.2g}",
    }


def _failures(run: GauntletRun) -> list[_Row]:
    rows = []
    for name, arm in run.arms.items():
        probes = [probe for cassette in run.cassettes_of(name) for probe in cassette.probes]
        counts = Counter(delivery(probe) for probe in probes if has_failed(probe))
        if counts:
            causes = {cause.value: _unless_zero(counts[cause]) for cause in Delivery}
            rows.append({"arm": name, "failed": _out_of(counts.total(), arm.scored)} | causes)
    return rows


def _cost_caption(run: GauntletRun) -> str:
    arms = run.arms.values()
    sentences = ["An arm's cost includes its preparation: the calls that take the history in."]
    if any(arm.retrieval_calls for arm in arms):
        sentences.append("Look-ups are the searches and reads that the model asked for.")
    if any(arm.judge for arm in arms):
        sentences.append("The judge's calls are not in it.")
    if any(arm.prompt_tokens is None for arm in arms):
        sentences.append("Tokens are unknown unless every call reported them.")
    if run.stand_in:
        sentences.append("The stand-in's tokens are estimates.")
    return " ".join(sentences)


def _costs(run: GauntletRun) -> list[_Row]:
    rows = []
    for name, arm in run.arms.items():
        look_ups = figure(arm.retrieval_calls) if arm.retrieval_calls else ""
        rows.append(_cost(name, arm) | {"look-ups": look_ups})
        if arm.preparation.calls:
            rows.append(_cost(f"{name}: preparation", arm.preparation))
        if len(arm.models) > 1:
            rows += [_cost(f"{name}: {model}", cost) for model, cost in arm.models.items()]
        if arm.pack_bytes is not None:
            rows.append({"arm": f"{name}: storing {arm.pack_bytes / 1000:,.0f} kB"})
        if arm.judge:
            rows.append(_cost(f"judging {name}", arm.judge))
    return rows


def _cost(label: str, cost: Cost) -> _Row:
    return {
        "arm": label,
        "calls": figure(cost.calls),
        "look-ups": "",
        "chars in": figure(cost.input_chars),
        "tokens in": figure(cost.prompt_tokens),
        "tokens out": figure(cost.completion_tokens),
        "seconds in calls": _seconds(cost.milliseconds / 1000),
    }


def _seconds(seconds: float | None) -> str:
    return "unknown" if seconds is None else f"{seconds:,.2f}"
