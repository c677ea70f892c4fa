"""What an interrupted gauntlet hands on: its datasets, its arms, and its finished calls."""

from litmus.recording.interrupted import Interrupted
from litmus_conversation.recorded import read_calls
from litmus_format.cassette import Exchange
from litmus_format.errors import Refused
from litmus_format.events import Slot
from litmus_format.notes import Setup
from litmus_suites.gauntlet.dataset import Dataset
from litmus_suites.gauntlet.generator import generate


def recorded_plan(resuming: Interrupted) -> tuple[list[Dataset], list[str]]:
    """The run's datasets and arms, so that they need not be named again.

    A dataset that no cassette has yet is known only if the run's are generated ones.
    """
    slots = resuming.manifest.plan.slots
    arms = list(dict.fromkeys(slot.arm or "" for slot in slots))
    notes = ((c.opening.slot.number, c.note("dataset", Dataset)) for c in resuming.cassettes())
    recorded = {(number - 1) // len(arms): dataset for number, dataset in notes if dataset}
    first = next(iter(recorded.values()), None)
    datasets = []
    for position, slot in enumerate(slots[:: len(arms)]):
        if position in recorded:
            datasets.append(recorded[position])
        elif first and first == generate(first.seed or 0, first.filler_per_gap or 0):
            datasets.append(generate(slot.seed or 0, first.filler_per_gap or 0))
        else:
            return [], arms
    return datasets, arms


def finished_calls(
    resuming: Interrupted, plan: dict[Slot, Dataset], setup: Setup, settings: str
) -> dict[Slot, dict[bytes, Exchange]]:
    """The answered calls of each abandoned attempt, once the run is seen to be the same one."""
    if tuple(plan) != resuming.manifest.plan.slots:
        raise _different("arms or seeds")
    resuming.require_setup(setup)
    finished: dict[Slot, dict[bytes, Exchange]] = {}
    for cassette in resuming.cassettes():
        slot = cassette.opening.slot
        if (dataset := cassette.note("dataset", Dataset)) is None:
            continue
        if dataset != plan[slot]:
            raise _different("data")
        before = (cassette.note("conditions", dict[str, str]) or {}).get("settings", "")
        if changed := [word for word in before.split() if word not in settings.split()]:
            raise _different(f"settings ({', '.join(changed)})")
        for turn in [] if cassette.seal else read_calls(cassette):
            if turn.exchange.end and turn.answer.finish in ("stop", "length"):
                finished.setdefault(slot, {})[turn.request_body] = turn.exchange
    return finished


def _different(what: str) -> Refused:
    return Refused(f"That run had other {what}. Resume it with the flags that started it.")
