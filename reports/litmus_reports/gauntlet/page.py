"""What only the HTML report shows of a gauntlet: its chart, and a card for every probe."""

from collections.abc import Iterator
from typing import NamedTuple

from litmus_reports.gauntlet.probes import ProbeOutcome, fate, outcome, whether_shown
from litmus_reports.gauntlet.run import MEASURE_NAMES, GauntletRun, brief_result
from litmus_reports.text import count
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.gauntlet.findings import ProbeFinding
from litmus_verifier.gauntlet.totals import arm_label


class Bar(NamedTuple):
    """An arm's score and tokens. Lengths are in percent of their axes."""

    name: str
    score: str
    #: None if the model answered nothing.
    length: float | None
    interval: tuple[float, float] | None
    tokens: int | None
    tokens_length: float


class BarChart(NamedTuple):
    title: str
    bars: list[Bar]


def chart(run: GauntletRun) -> BarChart:
    """The best arm first; of equals, the cheapest."""
    has_intervals = run.has_intervals and run.measure == "grounded"
    most_tokens = max(arm.prompt_tokens or 0 for arm in run.arms.values()) or 1
    bars = []
    for name, arm in run.arms.items():
        low, high = arm.grounded_interval
        bars.append(
            Bar(
                name,
                run.score(name),
                length=None if run.why_unanswered(name) else 100 * run.share(name),
                interval=(100 * low, 100 * high) if has_intervals else None,
                tokens=arm.prompt_tokens,
                tokens_length=100 * (arm.prompt_tokens or 0) / most_tokens,
            )
        )
    bars.sort(key=lambda bar: (-(bar.length or 0), bar.tokens is None, bar.tokens))
    title = MEASURE_NAMES[run.measure]
    return BarChart(f"{title}, with 95% interval" if has_intervals else title, bars)


def cassette_title(cassette: CassetteFinding) -> str:
    words = [arm_label(cassette), cassette.conditions.get("history")]
    if cassette.seed is not None:
        words.append(f"seed {cassette.seed}")
    if cassette.totals:
        words.append(brief_result(cassette.totals))
    return " · ".join(filter(None, words))


class ProbeCard(NamedTuple):
    probe: ProbeFinding
    outcome: ProbeOutcome
    facts: list[tuple[str, str]]


def probe_cards(cassette: CassetteFinding) -> Iterator[ProbeCard]:
    for probe in cassette.probes:
        yield ProbeCard(probe, outcome(probe, cassette), list(_probe_facts(probe, cassette)))


def _probe_facts(probe: ProbeFinding, cassette: CassetteFinding) -> Iterator[tuple[str, str]]:
    yield "expected", f"{probe.expected} (from {_messages(probe.required)})"
    if probe.answer is not None:
        yield "answer", f"{probe.answer} (citing {_messages(probe.cited)})"
    if probe.fault:
        yield "fault" if probe.scored else "result", probe.fault
    if probe.judged is not None and probe.answer is not None:
        yield "judged", "right" if probe.judged else "wrong"
    if shown := whether_shown(probe, cassette):
        yield "sources", f"{shown} It was shown {count(probe.shown_chars or 0, 'character')}."
    for source in probe.sources:
        yield f"message {source.index}, {fate(source, probe)}", source.text


def _messages(indices: tuple[int, ...]) -> str:
    if not indices:
        return "no message"
    noun = "message" if len(indices) == 1 else "messages"
    return f"{noun} {', '.join(map(str, indices))}"
