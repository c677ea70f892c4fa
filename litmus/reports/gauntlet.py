"""The gauntlet's part of every report."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from litmus.reports.blocks import Block, Facts, Heading, Paragraph, Table, first_few
from litmus.reports.membership import is_of
from litmus.reports.text import count, figure, interval
from litmus_verifier.findings import Audit, CassetteFinding, RunFinding
from litmus_verifier.gauntlet.findings import ArmFinding


def finding(audit: Audit) -> str | None:
    runs = [run for run in audit.runs if run.arms]
    if len(runs) != 1:
        return f"{count(len(runs), 'gauntlet run')} re-scored." if runs else None
    scores = ", ".join(f"{name} {arm.grounded}/{arm.total}" for name, arm in runs[0].arms.items())
    label = " with the stand-in model" if cassettes_of(audit, runs[0])[0].stand_in else ""
    return f"Grounded answers{label}: {scores}."


def outline(audit: Audit, run: RunFinding) -> Iterator[Block]:
    cassettes = cassettes_of(audit, run)
    yield Heading("Gauntlet" if run.path == "." else f"Gauntlet, {run.path}")
    yield Facts(list(conditions(cassettes).items()))
    yield from arm_tables(run.arms)
    faults: defaultdict[tuple[str | None, str], list[str]] = defaultdict(list)
    for cassette in cassettes:
        for probe in cassette.probes:
            if probe.fault:
                faults[cassette.arm, probe.fault].append(probe.id)
    notes = [
        f"{arm}, {', '.join(dict.fromkeys(ids))}: {why}." for (arm, why), ids in faults.items()
    ]
    yield from first_few([Paragraph(note) for note in [*cut_notes(run), *notes]], "note")


def arm_tables(arms: dict[str, ArmFinding]) -> list[Table]:
    scores, costs = [], []
    for name, arm in arms.items():
        precision = f"{arm.required_citations}/{arm.citations}" if arm.citations else ""
        grounded = f"{arm.grounded}/{arm.total} ({interval(arm.grounded_interval)})"
        scores.append(
            [name, f"{arm.correct}/{arm.total}", grounded, precision, str(arm.retrieval_calls)]
        )
        for label, cost in ((name, arm), ("- preparation", arm.preparation)):
            if cost.calls or cost is arm:
                numbers = cost.calls, cost.input_chars, cost.prompt_tokens, cost.completion_tokens
                costs.append([label, *map(figure, numbers), f"{cost.milliseconds / 1000:,.1f}"])
        if arm.pack_bytes is not None:
            seconds = f"{(arm.pack_milliseconds or 0) / 1000:,.1f}"
            costs.append([f"- pack, {arm.pack_bytes / 1000:,.0f} kB", "", "", "", "", seconds])
    return [
        Table(["arm", "correct", "grounded (95%)", "citation precision", "retrievals"], scores),
        Table(["arm", "calls", "input chars", "tokens in", "tokens out", "seconds"], costs),
    ]


def cassettes_of(audit: Audit, run: RunFinding) -> list[CassetteFinding]:
    """The scored gauntlet cassettes of `run`."""
    return [cassette for cassette in audit.cassettes if cassette.totals and is_of(cassette, run)]


def cut_notes(run: RunFinding) -> Iterator[str]:
    for name, arm in run.arms.items():
        if cut := arm.preparation.cut_off:
            yield (
                f"{name}: {cut} of {arm.preparation.calls} preparation replies were cut off. "
                "See --summary-output-tokens and --disable-thinking."
            )


def conditions(cassettes: list[CassetteFinding]) -> dict[str, str]:
    """How a gauntlet run was made. What nobody supplied is `unknown`."""
    said: dict[str, dict[str, None]] = {"model": {}}
    for cassette in cassettes:
        model = f"the {cassette.stand_in} stand-in" if cassette.stand_in else cassette.model
        for label, value in (cassette.conditions | {"model": model or "unknown"}).items():
            said.setdefault(f"{cassette.arm} engine" if label == "engine" else label, {})[value] = (
                None
            )
    known = {label: ", ".join(values) for label, values in said.items()}
    return known | {
        k: "unknown" for k in ("endpoint", "hardware", "context size") if k not in known
    }


class Point(NamedTuple):
    """An arm's bar: how far along the axes its tokens and grounded answers lie, in percent."""

    name: str
    arm: ArmFinding
    cost: float | None


def points(arms: dict[str, ArmFinding]) -> list[Point]:
    most = max((arm.prompt_tokens or 0 for arm in arms.values()), default=0) or 1
    points = [
        Point(name, arm, None if arm.prompt_tokens is None else 100 * arm.prompt_tokens / most)
        for name, arm in arms.items()
    ]
    return sorted(points, key=lambda point: (-point.arm.grounded_interval[0], point.cost or 0))
