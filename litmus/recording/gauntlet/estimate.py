"""What a slot would cost, from playing its arm against a model that answers at once."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from litmus.recording.gauntlet.plan import Gauntlet, Job
from litmus_adapters.clients.gauntlet import parts_of, question_of
from litmus_adapters.errors import Cancelled
from litmus_adapters.memory import harness
from litmus_adapters.memory.base import Endpoint, SearchingArm
from litmus_format.events import Slot
from litmus_reports.document import Block, Heading, Paragraph, Table
from litmus_reports.text import figure


class Estimate(NamedTuple):
    """What a slot costs at least, and how many calls it can make at most, retries aside."""

    calls: int
    characters: int
    #: None for an arm with an SDK of its own, whose calls depend on what the model answers.
    most_calls: int | None


class _Tally:
    """A model that answers at once, and notes the size of each request."""

    def __init__(self) -> None:
        self.sizes: list[int] = []
        self.has_own_sdk = False

    def __call__(self, messages: Sequence[tuple[str, str]], max_tokens: int) -> str:
        self.sizes.append(sum(len(text) for _, text in messages))
        return '{"answer":""}'

    def endpoint(self) -> Endpoint:
        self.has_own_sdk = True
        raise Cancelled

    def after_failure(self) -> bool:
        return self.has_own_sdk


def _estimate(job: Job, has_judge: bool) -> Estimate:
    choice, tally = job.arm.choice, _Tally()
    dataset = job.history.selection.apply(job.history.load(), str(job))
    with suppress(Cancelled):
        harness.play(choice, dataset, tally, lambda *_: None)
    probes, calls = len(dataset.probes), len(tally.sizes)
    if tally.has_own_sdk:
        return Estimate(max(calls, probes), sum(tally.sizes), None)
    actions = choice.settings.tool_budget if issubclass(choice.kind, SearchingArm) else 0
    extra = harness.RE_ASKS + actions + has_judge
    return Estimate(calls, sum(tally.sizes), calls + extra * probes)


def _estimate_client(job: Job, window: int) -> Estimate:
    """A summary for each part, and an answer for each probe. The rest is up to the client."""
    dataset = job.history.load()
    calls = len(parts_of(dataset.messages, window)) + len(dataset.probes)
    return Estimate(calls, sum(len(question_of(probe)) for probe in dataset.probes), None)


def estimate_blocks(gauntlet: Gauntlet, slots: Sequence[Slot]) -> list[Block]:
    """What `--dry-run` prints."""
    by_arm: defaultdict[str, list[Estimate]] = defaultdict(list)
    for slot in slots:
        if (job := gauntlet.plan.get(slot)) and slot.adapter:
            by_arm[job.arm.label].append(_estimate_client(job, gauntlet.window(job.arm)))
        elif job:
            by_arm[job.arm.label].append(_estimate(job, bool(gauntlet.judge_model)))
    rows = []
    for arm, estimates in by_arm.items():
        cost = _add(estimates)
        rows.append([arm, f"{len(estimates):,}", _calls(cost), f"{cost.characters:,}"])
    total = _add([_add(estimates) for estimates in by_arm.values()])
    notes = "Notes, search results and re-asks add characters; retries add calls. "
    if total.most_calls is None:
        notes += "What a library or a client calls is unknown: cap it with --max-requests. "
    resuming = "--resume repeats none that had finished."
    if any(slot.adapter for slot in slots):
        notes += (
            "A client sends the history once or more, and with each question all that it kept. "
        )
        resuming = "--resume repeats only the calls of a client's unfinished history."
    return [
        Heading(f"Would make {_calls(total)} calls, of {total.characters:,} characters or more."),
        Table(["arm", "histories", "calls", "characters, at least"], rows),
        Paragraph(notes + resuming),
    ]


def _calls(cost: Estimate) -> str:
    return f"{cost.calls:,} to {figure(cost.most_calls)}"


def _add(estimates: Sequence[Estimate]) -> Estimate:
    bounds = [each.most_calls for each in estimates if each.most_calls is not None]
    return Estimate(
        sum(each.calls for each in estimates),
        sum(each.characters for each in estimates),
        sum(bounds) if len(bounds) == len(estimates) else None,
    )
