"""An audit as a short document, which the terminal and Markdown each print their own way."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from litmus.reports import wording
from litmus.reports.text import count, figure, interval
from litmus_verifier.findings import Audit, CassetteFinding, Pair, Rate, RunFinding, Subject
from litmus_verifier.gauntlet.findings import ArmFinding
from litmus_verifier.pairs import subject_of


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    #: A word to put first and stress: a verdict, or `Problem`.
    lead: str = ""


class Facts(NamedTuple):
    rows: Sequence[tuple[str, str]]


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


Block = Heading | Paragraph | Facts | Table

_MOST_LISTED = 20


def outline(audit: Audit) -> Iterator[Block]:
    """Everything after the finding."""
    yield from _some([Paragraph(problem, "Problem") for problem in audit.problems], "problem")
    yield Facts(list(wording.evidence(audit)))
    yield from _some([Paragraph(caveat) for caveat in wording.caveats(audit)], "note")
    for subject in dict.fromkeys(rate.subject for rate in audit.rates):
        yield from _subject(audit, subject)
    for run in audit.runs:
        if run.arms:
            yield from _gauntlet(audit, run)


def _some(paragraphs: list[Paragraph], noun: str) -> Iterator[Block]:
    yield from paragraphs[:_MOST_LISTED]
    if rest := len(paragraphs[_MOST_LISTED:]):
        yield Paragraph(f"And {count(rest, f'more {noun}')}: `litmus verify --json` has them all.")


def _subject(audit: Audit, subject: Subject) -> Iterator[Block]:
    yield Heading(wording.subject_label(subject))
    columns = ["boundary", "PASS", "FAIL", "INCONCL.", "pairs with loss", "vs baseline"]
    yield Table(columns, [_rate_row(rate) for rate in audit.rates if rate.subject == subject])
    # Paths that went the same way are told once.
    alike: defaultdict[object, list[CassetteFinding]] = defaultdict(list)
    for path in wording.distinct_paths(audit):
        plain_baseline = path.boundary == "none" and path.verdict == "PASS"
        if subject_of(path) == subject and not plain_baseline:
            ways = tuple((field.carried_by, field.lost_at) for field in path.fields)
            alike[path.boundary, path.fault, path.verdict, path.reason, ways].append(path)
    for paths in sorted(alike.values(), key=lambda paths: paths[0].verdict == "PASS"):
        yield from _paths(paths, _pair_of(audit, paths[0]))


def _pair_of(audit: Audit, path: CassetteFinding) -> Pair | None:
    labels = attrgetter("adapter", "profile", "boundary", "fault", "repetition")
    pairs = (pair for run in audit.runs if wording.is_of(path, run) for pair in run.pairs)
    return next((pair for pair in pairs if labels(pair) == labels(path)), None)


def _rate_row(rate: Rate) -> list[str]:
    lossy = f"{rate.lossy}/{rate.pairs} ({interval(rate.interval)})" if rate.pairs else ""
    verdicts = map(str, (rate.passed, rate.failed, rate.inconclusive))
    return [wording.boundary_label(rate), *verdicts, lossy, wording.against_baseline(rate)]


def _paths(paths: list[CassetteFinding], pair: Pair | None) -> Iterator[Block]:
    first = paths[0]
    which = wording.path_label(first) if len(paths) == 1 else count(len(paths), "path")
    text = f"{wording.boundary_label(first)}, {which}"
    if first.verdict == "PASS" and len({field.carried_by for field in first.fields}) == 1:
        carried = f"every field was carried by {' + '.join(first.fields[0].carried_by)}"
        yield Paragraph(f"{text}: {'; '.join(filter(None, [first.reason, carried]))}.", "PASS")
        return
    text += f": {first.reason}." if first.reason else "."
    if first.verdict != "PASS":
        text += f" See {first.path}."
    yield Paragraph(text, first.verdict or "")
    if first.fields and first.verdict != "INCONCLUSIVE":
        baseline = (
            dict.fromkeys(pair.lost, "kept") | dict.fromkeys(pair.shared, "missed") if pair else {}
        )
        rows = [
            [
                field.name,
                " + ".join(field.carried_by) or "nothing",
                field.lost_at or "",
                field.whose or "",
                baseline.get(field.name, ""),
            ]
            for field in first.fields
        ]
        width = 5 if any(field.lost_at for field in first.fields) else 2
        columns = ["field", "carried by", "lost at", "whose", "baseline"]
        yield Table(columns[:width], [row[:width] for row in rows])


def _gauntlet(audit: Audit, run: RunFinding) -> Iterator[Block]:
    cassettes = wording.cassettes_of(audit, run)
    yield Heading("Gauntlet" if run.path == "." else f"Gauntlet, {run.path}")
    yield Facts(list(wording.conditions(cassettes).items()))
    yield from arm_tables(run.arms)
    faults: defaultdict[tuple[str | None, str], list[str]] = defaultdict(list)
    for cassette in cassettes:
        for probe in cassette.probes:
            if probe.fault:
                faults[cassette.arm, probe.fault].append(probe.id)
    notes = [
        f"{arm}, {', '.join(dict.fromkeys(ids))}: {why}." for (arm, why), ids in faults.items()
    ]
    yield from _some([Paragraph(note) for note in [*wording.cut_notes(run), *notes]], "note")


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
