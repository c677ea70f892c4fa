"""The gauntlet's part of every report."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from litmus.reports import terms
from litmus.reports.blocks import Block, Facts, Heading, Paragraph, first_few
from litmus.reports.gauntlet_tables import captioned_tables as captioned_tables
from litmus.reports.gauntlet_tables import main_measure
from litmus.reports.membership import is_of
from litmus.reports.text import count, one_line
from litmus_verifier.findings import Audit, CassetteFinding, RunFinding
from litmus_verifier.gauntlet.findings import ArmFinding, ProbeFinding
from litmus_verifier.gauntlet.totals import arm_label as arm_label

_MOST_NAMED = 5
_REPAIR = "in the file: "
_MEASURES = {
    "judged": "Model-judged right answers",
    "f1": "Token F1",
    "grounded": "Grounded answers",
    "evidence_recall": "Evidence recall",
}


def finding(audit: Audit) -> str | None:
    runs = [run for run in audit.runs if run.arms]
    if len(runs) != 1:
        return f"{count(len(runs), 'gauntlet run')} re-scored." if runs else None
    cassettes = cassettes_of(audit, runs[0])
    measure = main_measure(runs[0].arms, cassettes)
    scores = ", ".join(f"{name} {_score(arm, measure)}" for name, arm in runs[0].arms.items())
    if measure == "evidence_recall":
        return f"Evidence recall: {scores}. The stand-in model's answers were not scored."
    label = " with the stand-in model" if cassettes[0].stand_in else ""
    return f"{_MEASURES[measure]}{label}: {scores}."


def _score(arm: ArmFinding, measure: str) -> str:
    if measure == "evidence_recall":
        score = f"{arm.evidence_recall.mean:.2f}" if arm.evidence_recall else "unknown"
    elif measure == "f1":
        score = f"{arm.f1 or 0:.2f}"
    elif measure == "judged":
        score = f"{arm.judged or 0:,}/{arm.scored:,}"
    else:
        score = f"{arm.grounded:,}/{arm.scored:,}"
        if arm.attributed > arm.grounded:
            score += f" ({arm.attributed:,} attributed)"
    return f"{score} (every call failed)" if arm.failed_calls == arm.total else score


def brief_result(arm: ArmFinding) -> str:
    if arm.scored:
        return f"{arm.grounded}/{arm.scored} grounded"
    return f"recall {arm.evidence_recall.mean:.2f}" if arm.evidence_recall else "not scored"


def outline(audit: Audit, run: RunFinding) -> Iterator[Block]:
    cassettes = cassettes_of(audit, run)
    yield Heading("Gauntlet" if run.path == "." else f"Gauntlet, {run.path}")
    yield Paragraph(terms.GAUNTLET)
    yield Facts(list(conditions(cassettes).items()))
    for caption, table in captioned_tables(run.arms, cassettes):
        yield Paragraph(caption)
        yield table
    said = [*notes(run, cassettes), *_failures(cassettes)]
    yield from first_few([Paragraph(note) for note in said], "note")


def cassettes_of(audit: Audit, run: RunFinding) -> list[CassetteFinding]:
    """The scored gauntlet cassettes of `run`."""
    return [cassette for cassette in audit.cassettes if cassette.totals and is_of(cassette, run)]


def notes(run: RunFinding, cassettes: list[CassetteFinding]) -> Iterator[str]:
    probes = [probe for cassette in cassettes for probe in cassette.probes]
    if unscored := sum(not probe.scored for probe in probes):
        yield (
            f"{unscored:,} of {count(len(probes), 'answer')} were not scored: the stand-in reads "
            "only the generators' wording. Where an arm searches, its recall is that of one search "
            "for the question as it stands."
        )
    if any(arm.judge for arm in run.arms.values()):
        unread = sum(probe.scored and probe.judged is None for probe in probes)
        if unread:
            yield f"The judge gave no yes or no on {count(unread, 'answer')}. Those count as wrong."
    for name, arm in run.arms.items():
        if cut := arm.preparation.cut_off:
            yield (
                f"{name}: {cut} of {arm.preparation.calls} preparation replies were cut off. "
                "See --summary-output-tokens and --disable-thinking."
            )


def whether_shown(probe: ProbeFinding, cassette: CassetteFinding) -> str:
    """Tells a memory's miss from a model's. Empty where the evidence has nothing on that."""
    if probe.recall is None or probe.call_failed:
        return ""
    if probe.noted or probe.declared:
        return "The model got a rewrite of a source message, which may have left the fact out."
    if probe.recall == 1:
        return "Every source message reached the model."
    which = "Only some of the source messages" if probe.recall else "No source message"
    if cassette.totals and cassette.totals.preparation.calls:
        return f"{which} reached the model, unless in a rewrite that does not cite it."
    if probe.retrieval_calls:
        return f"{which} reached the model, search snippets aside."
    return f"{which} reached the model."


def state(probe: ProbeFinding) -> str:
    """The highest tier that a probe's answer attains."""
    if not probe.scored:
        return "not scored"
    tiers = {
        "grounded": probe.grounded,
        "attributed": probe.attributed,
        "ungrounded": probe.correct,
        "judged right": probe.judged,
        "no answer": probe.answer is None,
    }
    return next((tier for tier, holds in tiers.items() if holds), "wrong")


def _failures(cassettes: list[CassetteFinding]) -> Iterator[str]:
    """Probes that failed the same way are told once, with a source of the first."""
    alike: defaultdict[tuple[str, str, str], list[ProbeFinding]] = defaultdict(list)
    for cassette in cassettes:
        for probe in cassette.probes:
            if probe.fault and probe.scored and not (probe.attributed or probe.judged):
                shown = whether_shown(probe, cassette)
                alike[arm_label(cassette), probe.fault, shown].append(probe)
    for (arm, fault, shown), probes in alike.items():
        names = _some_of(list(dict.fromkeys(probe.id for probe in probes)))
        quoted = _a_source(probes[0]) if shown else ""
        yield f"{arm}, {names}: {fault.rstrip('.')}. {shown} {quoted}".strip()


def _a_source(probe: ProbeFinding) -> str:
    missed = [source for source in probe.sources if source.index not in (probe.reached or ())]
    if not (sources := missed or list(probe.sources)):
        return ""
    text = one_line(sources[0].text, 160)
    return f'{probe.id} needs message {sources[0].index}: "{text}"'


def _some_of(values: list[str]) -> str:
    named, rest = values[:_MOST_NAMED], len(values[_MOST_NAMED:])
    return ", ".join(named) + (f" and {rest:,} more" if rest else "")


def conditions(cassettes: list[CassetteFinding]) -> dict[str, str]:
    """How a gauntlet run was made. What nobody supplied is `unknown`."""
    said: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for cassette in cassettes:
        for label, value in _conditions_of(cassette):
            said[label][value] = None
    known = {label: _some_of(list(values)) for label, values in said.items()}
    if len(digests := sorted(said.get("dataset", ()))) > _MOST_NAMED:
        joint = sha256("".join(digests).encode()).hexdigest()
        known["dataset"] = f"{len(digests):,} histories, together {joint}"
    if repairs := _repairs(cassettes):
        known["file's flaws"] = repairs
    return known | {
        k: "unknown" for k in ("endpoint", "hardware", "context size") if k not in known
    }


def _conditions_of(cassette: CassetteFinding) -> Iterator[tuple[str, str]]:
    stand_in = f"the {cassette.stand_in} stand-in" if cassette.stand_in else None
    yield "model", stand_in or cassette.model or "unknown"
    for model in cassette.totals.models if cassette.totals else ():
        if model != cassette.model:
            served = ", played by the stand-in" if stand_in else ""
            yield "other models", f"{model} ({arm_label(cassette)}{served})"
    for label, value in cassette.conditions.items():
        if label == "engine":
            yield "engines", f"{arm_label(cassette)}: {value}"
        elif label == "judge":
            yield label, stand_in or value
        elif label != "label" and not label.startswith(_REPAIR):
            yield label, value


def _repairs(cassettes: list[CassetteFinding]) -> str:
    histories = {cassette.conditions.get("dataset"): cassette.conditions for cassette in cassettes}
    repairs: Counter[str] = Counter()
    for own in histories.values():
        for label, number in own.items():
            if label.startswith(_REPAIR) and number.isdecimal() and len(number) < 10:
                repairs[label.removeprefix(_REPAIR)] += int(number)
    return "; ".join(f"{what}: {number:,}" for what, number in sorted(repairs.items()))


class Bar(NamedTuple):
    """An arm's score and tokens, with how far along their axes they lie, in percent."""

    name: str
    arm: ArmFinding
    score: str
    length: float
    #: None where the tokens are unknown.
    cost: float | None


class Chart(NamedTuple):
    title: str
    has_intervals: bool
    bars: list[Bar]


def chart(arms: dict[str, ArmFinding], cassettes: list[CassetteFinding]) -> Chart:
    measure = main_measure(arms, cassettes)
    most = max((arm.prompt_tokens or 0 for arm in arms.values()), default=0) or 1
    bars = []
    for name, arm in arms.items():
        shares = {
            "judged": (arm.judged or 0) / (arm.scored or 1),
            "f1": arm.f1 or 0,
            "grounded": arm.grounded / (arm.scored or 1),
            "evidence_recall": arm.evidence_recall.mean if arm.evidence_recall else 0,
        }
        cost = None if arm.prompt_tokens is None else 100 * arm.prompt_tokens / most
        bars.append(Bar(name, arm, _score(arm, measure), 100 * shares[measure], cost))
    bars.sort(key=lambda bar: (-bar.length, bar.cost is None, bar.cost))
    return Chart(_MEASURES[measure], measure == "grounded", bars)
