"""The gauntlet's part of every report: its headline, and a section for each run."""

from collections.abc import Iterator
from typing import NamedTuple

from litmus_reports.document import Block, Facts, Heading, Paragraph, Table
from litmus_reports.gauntlet.conditions import conditions
from litmus_reports.gauntlet.probes import examples
from litmus_reports.gauntlet.reproducing import Reproduction, reproduction
from litmus_reports.gauntlet.run import BUILT_IN_ARMS, MEASURE_NAMES, GauntletRun, built_in_name
from litmus_reports.gauntlet.tables import TitledTable, titled_tables
from litmus_reports.text import count
from litmus_reports.verification import Verification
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


def finding(audit: Audit) -> str | None:
    runs = [run for run in audit.runs if run.arms]
    if not runs:
        return None
    if len(runs) > 1:
        return f"{count(len(runs), 'gauntlet run')} re-scored."
    run = GauntletRun.of(audit, runs[0])
    scores = ", ".join(f"{name} {run.score(name)}" for name in run.arms)
    if run.measure == "evidence_recall":
        return f"Evidence recall: {scores}. The stand-in model's answers were not scored."
    label = " with the stand-in model" if run.stand_in else ""
    return f"{MEASURE_NAMES[run.measure]}{label}: {scores}."


class Section(NamedTuple):
    """What every format says of one run."""

    run: GauntletRun
    title: str
    introduction: str
    #: What each built-in arm does.
    arms: dict[str, str]
    notes: list[str]
    tables: list[TitledTable]
    conditions: dict[str, str]
    reproduction: Reproduction | None


def section(audit: Audit, found: RunFinding, verification: Verification) -> Section:
    run = GauntletRun.of(audit, found)
    names = filter(None, map(built_in_name, run.cassettes))
    return Section(
        run,
        "Gauntlet" if found.path == "." else f"Gauntlet, {found.path}",
        f"{_METHOD} {_STAND_IN}" if run.stand_in else _METHOD,
        {name: BUILT_IN_ARMS[name] for name in names},
        list(_notes(run)),
        list(titled_tables(run)),
        conditions(run),
        reproduction(run, verification),
    )


def outline(audit: Audit, found: RunFinding, verification: Verification) -> Iterator[Block]:
    told = section(audit, found, verification)
    yield Heading(told.title)
    yield Paragraph(told.introduction)
    if told.arms:
        yield Table(["arm", "what it shows the model"], list(told.arms.items()))
    yield from map(Paragraph, told.notes)
    for title, caption, table in told.tables:
        yield Paragraph(caption, f"{title}.")
        yield table
    yield from examples(told.run)
    yield Heading("How it was run")
    yield Facts(list(told.conditions.items()))
    if told.reproduction:
        yield Paragraph("To reproduce it:")
        yield from told.reproduction.commands
        yield Paragraph(told.reproduction.note)


def _notes(run: GauntletRun) -> Iterator[str]:
    probes = [probe for cassette in run.cassettes for probe in cassette.probes]
    if unscored := sum(not probe.scored for probe in probes):
        yield (
            f"{unscored:,} of {count(len(probes), 'answer')} were not scored, since the stand-in "
            "can read only the questions of litmus's own datasets. If an arm lets it search, it "
            "searches once, for the whole question."
        )
    if run.measure == "f1":
        yield (
            "The expected answers are free text, so a right answer in other words is listed as a "
            "failed probe. Read F1, or have a model mark the answers with --judge-model."
        )
    without_ruling = sum(probe.scored and probe.judged is None for probe in probes)
    if without_ruling and any(arm.judge for arm in run.arms.values()):
        answers = count(without_ruling, "answer")
        yield f"The judge gave no yes or no on {answers}. Those count as wrong."
    for name, arm in run.arms.items():
        if cut := arm.preparation.cut_off:
            yield (
                f"{name}: {cut} of {arm.preparation.calls} preparation replies were cut off. "
                "See --summary-output-tokens and --disable-thinking."
            )
