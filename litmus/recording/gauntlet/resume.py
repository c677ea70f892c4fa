"""What an interrupted gauntlet hands on: its datasets, its arms, and its finished calls."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial

from litmus.recording.gauntlet.plan import Gauntlet, spelled
from litmus.recording.gauntlet.recipe import Recipe
from litmus.recording.interrupted import Interrupted, require_same_setup
from litmus_adapters.memory.finished import FinishedCalls
from litmus_adapters.memory.parameters import Adaptations
from litmus_format.bundles import StoredFile
from litmus_format.cassette import Cassette
from litmus_format.errors import Refused
from litmus_format.events import Slot
from litmus_format.limits import Limits
from litmus_format.notes import Setup
from litmus_suites.gauntlet.dataset import Dataset
from litmus_suites.gauntlet.generator import generate_at
from litmus_suites.gauntlet.selection import Selection
from litmus_verifier.gauntlet.dataset_files import History


@dataclass
class EarlierAttempts:
    """What the abandoned attempts at one cassette left."""

    calls: FinishedCalls = field(default_factory=FinishedCalls)
    #: Those that the last attempt began with. Beginning the same way makes the same requests.
    adaptations: Adaptations | None = None


def recorded_arms(resuming: Interrupted) -> list[str]:
    """With their options, unless the run is of the first release, which had none."""
    for cassette in resuming.cassettes():
        if recipe := cassette.note("recipe", Recipe):
            return list(recipe.arms)
    return list(dict.fromkeys(slot.arm or "" for slot in resuming.manifest.plan.slots))


def recorded_histories(resuming: Interrupted, arms: int) -> list[History]:
    """A dataset that no cassette has yet is known only if the run's are generated ones."""
    recorded: dict[int, History] = {}
    for entry, cassette in zip(resuming.entries, resuming.cassettes(), strict=True):
        if dataset := cassette.note("dataset", Dataset):
            load = partial(_dataset_in, entry, cassette.limits)
            selection = cassette.note("selection", Selection) or Selection()
            history = replace(History.of(dataset, load), selection=selection)
            recorded[(cassette.opening.slot.number - 1) // arms] = history
    sample = next(iter(recorded.values()), None)
    histories = []
    for position, slot in enumerate(resuming.manifest.plan.slots[::arms]):
        if position in recorded:
            histories.append(recorded[position])
        elif sample and slot.seed is not None and sample.is_generated:
            histories.append(History.of(_generated_like(sample.load(), slot.seed)))
        else:
            raise Refused(
                "That run has datasets that none of its cassettes holds yet. "
                "Resume it with the --dataset or --seed flags that started it."
            )
    return histories


def _generated_like(sample: Dataset, seed: int) -> Dataset:
    filler, tool_output = sample.filler_per_gap or 0, sample.tool_output_chars or 0
    return generate_at(sample.difficulty or None, seed, filler, tool_output)


def _dataset_in(entry: StoredFile, limits: Limits) -> Dataset:
    dataset = entry.cassette(limits).note("dataset", Dataset)
    assert dataset  # it was there a moment ago
    return dataset


def earlier_attempts(
    resuming: Interrupted, gauntlet: Gauntlet, setups: dict[str, Setup], datasets: str
) -> dict[Slot, EarlierAttempts]:
    """What each abandoned attempt left, once the run is seen to be the same one."""
    if tuple(gauntlet.plan) != resuming.manifest.plan.slots:
        raise _different("arms or seeds")
    found: defaultdict[Slot, EarlierAttempts] = defaultdict(EarlierAttempts)
    for cassette in resuming.cassettes():
        slot = cassette.opening.slot
        if cassette.note_parts("setup"):
            require_same_setup(cassette.setup, setups[gauntlet.plan[slot].arm.label])
        if (dataset := cassette.note("dataset", Dataset)) is None:
            continue
        recipe = cassette.note("recipe", Recipe)
        if dataset.digest() != gauntlet.plan[slot].history.digest:
            raise _different("data")
        if recipe and recipe.datasets_digest != datasets:
            raise _different("data, or another --sample or --errata")
        _require_same_settings(cassette, recipe, gauntlet)
        window = (cassette.note("conditions", dict[str, str]) or {}).get("window")
        if window not in (None, str(gauntlet.window(gauntlet.plan[slot].arm))):
            raise _different(f"settings (--context-size {window})")
        if not cassette.seal:
            if not slot.adapter:  # a client's session is gone, so its arm begins again
                found[slot].calls.take_in(cassette)
            found[slot].adaptations = recipe.adaptations if recipe else {}
    return dict(found)


def _require_same_settings(cassette: Cassette, recipe: Recipe | None, gauntlet: Gauntlet) -> None:
    before = (cassette.note("conditions", dict[str, str]) or {}).get("settings", "").split()
    now = spelled(gauntlet.settings).split()
    changed = [word for word in before if word not in now]
    if changed or set(now) - set(before):
        raise _different(f"settings ({', '.join(changed) or 'the defaults'})")
    if recipe and recipe.arms != tuple(arm.choice.spec for arm in gauntlet.planned_arms):
        raise _different(f"arms ({' '.join(recipe.arms)})")
    # Until a cassette is sealed, a misspelt judge can still be put right.
    judge = recipe.judge_model if recipe else None
    if cassette.seal and judge != gauntlet.judge_model:
        raise _different(f"settings (--judge-model {judge or 'not given'})")
    if cassette.seal and recipe and recipe.judge_base_url != gauntlet.judge_base_url:
        raise _different(f"settings (--judge-base-url {recipe.judge_base_url or 'not given'})")


def _different(what: str) -> Refused:
    return Refused(f"That run had other {what}. Resume it with the flags that started it.")
