"""The gauntlet's part of every report: its headline, and a section for each run."""

from collections.abc import Iterator

from litmus_reports.document import Block, Detail, Facts, Heading, Paragraph
from litmus_reports.gauntlet import clients, probes, reproducing, tables
from litmus_reports.gauntlet.conditions import conditions
from litmus_reports.gauntlet.run import BUILT_IN_ARMS, GauntletRun, built_in_name
from litmus_reports.text import count, some_of
from litmus_verifier.findings import Audit, RunFinding

_METHOD = (
    "A model is asked questions, called probes, about a long conversation. Each arm is one memory "
    "system, which chooses what the model is shown of that conversation. A probe's source messages "
    "are those that its answer rests on."
)
_STAND_IN = (
    "The model here is litmus's stand-in, an offline program that follows fixed rules. The figures "
    "say what each arm shows and costs, and nothing about a real model."
)


def headline(audit: Audit, runs: list[RunFinding]) -> str:
    if len(runs) > 1:
        return f"{count(len(runs), 'gauntlet run')} re-scored."
    run = GauntletRun.of(audit, runs[0])
    scores = ", ".join(f"{name} {run.score(name)}" for name in run.arms)
    if run.measure == "evidence_recall":
        return f"Evidence recall: {scores}. The stand-in model's answers were not scored."
    label = " with the stand-in model" if run.stand_in else ""
    declined = [f"{name} {share}" for name in run.arms if (share := run.abstention(name))]
    abstention = f" Abstention: {', '.join(declined)}." if declined else ""
    return f"{run.title}{label}: {scores}.{abstention}"


def section(audit: Audit, found: RunFinding, detail: Detail) -> Iterator[Block]:
    run = GauntletRun.of(audit, found)
    if detail is Detail.BRIEF:
        yield from _brief(run)
        return
    yield Heading("Gauntlet" if found.path == "." else f"Gauntlet, {found.path}")
    yield Paragraph(f"{_METHOD} {_STAND_IN}" if run.stand_in else _METHOD)
    yield from _chart(run)
    names = dict.fromkeys(filter(None, map(built_in_name, run.cassettes)))
    built_in = [(name, BUILT_IN_ARMS[name]) for name in names]
    yield Facts([*clients.descriptions(run), *built_in], "soft")
    yield from map(Paragraph, _notes(run))
    yield from tables.figures(run)
    yield from probes.every_probe(run) if detail is Detail.FULL else probes.examples(run)
    yield Heading("How it was run", is_minor=True)
    yield Facts(list(conditions(run).items()))
    yield from reproducing.commands(run)


def _brief(run: GauntletRun) -> Iterator[Block]:
    yield from _chart(run)
    yield from map(Paragraph, _notes(run))
    yield from probes.best_arms_failure(run)


def _chart(run: GauntletRun) -> Iterator[Block]:
    grounded = "Grounded is correct, and citing its sources. " if run.measure == "grounded" else ""
    estimated = ", and are the stand-in's estimates" if run.stand_in else ""
    yield tables.chart(run)
    yield Paragraph(
        f"{grounded}Recall is the share of source messages that reached the model. Seconds are the "
        f"arm's own. Tokens include its preparation{estimated}.",
        "soft",
    )


def _notes(run: GauntletRun) -> Iterator[str]:
    if sample := run.cassettes[0].conditions.get("sample"):
        yield f"This is a sample: {sample}."
    if "errata" in run.cassettes[0].conditions:
        yield "The answer keys are as an errata file corrected them, and not as published."
    outside = [name for name in run.arms if not built_in_name(run.cassettes_of(name)[0])]
    outside = [name for name in outside if run.arms[name].can_cite]
    if outside and run.cassettes[0].circumstances:
        yield (
            f"Not built in: {some_of(outside)}. litmus records what an arm shows the model, and "
            "cannot see what else it read, such as the answers."
        )
    yield from clients.notes(run)
    asked = [probe for cassette in run.cassettes for probe in cassette.probes]
    if unscored := sum(not (probe.scored or probe.void) for probe in asked):
        yield (
            f"{unscored:,} of {count(len(asked), 'answer')} were not scored, since the stand-in "
            "can read only the questions of litmus's own datasets. If an arm lets it search, it "
            "searches once, for the whole question."
        )
    if run.measure == "f1":
        yield (
            "The expected answers are free text, so a right answer in other words is listed as a "
            "failed probe. Read F1, or have a model mark the answers with --judge-model."
        )
    without_ruling = sum(probe.scored and probe.judged is None for probe in asked)
    if without_ruling and any(arm.judge for arm in run.arms.values()):
        answers = count(without_ruling, "answer")
        yield f"The judge gave no yes or no on {answers}. Those count as wrong."
    for name, arm in run.arms.items():
        if cut := arm.preparation.cut_off:
            flags = " See --summary-output-tokens and --disable-thinking." if arm.can_cite else ""
            yield (
                f"{name}: {cut} of {arm.preparation.calls} preparation replies were cut off.{flags}"
            )
