"""Planning a continuity run: the paths to record, and those that a client cannot do."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

from msgspec.structs import replace

from litmus.recording.definitions import Definitions
from litmus_adapters.clients.base import Client
from litmus_adapters.clients.installed import load_adapters
from litmus_format.errors import Refused
from litmus_format.events import Slot
from litmus_suites.actions import NEED_NAMES, Boundary, Fault
from litmus_suites.continuity.profile import Profile
from litmus_suites.scenarios.scenario import Scenario


@dataclass(frozen=True)
class Matrix:
    """What the user asked for. Empty means the default."""

    adapters: Sequence[str] = ()
    profiles: Sequence[str] = ()
    boundaries: Sequence[Boundary] = ()
    faults: Sequence[Fault] = ()
    repetitions: int = 2
    seed: int | None = None
    probe: bool = False
    scenarios: Sequence[str] = ()


@dataclass
class PathPlan:
    slots: list[Slot] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)


def plan_paths(matrix: Matrix, definitions: Definitions) -> PathPlan:
    """Each repetition has its own values, a baseline, and a path for each boundary and fault."""
    profiles = [each for each in definitions.values() if isinstance(each, Profile)]
    scenarios = [each for each in definitions.values() if isinstance(each, Scenario)]
    if not profiles and (matrix.boundaries or matrix.faults):
        raise Refused("--boundary and --fault are for profiles. A scenario has them in its steps.")
    if matrix.probe and not any(profile.forbidden for profile in profiles):
        raise Refused("--probe needs a profile that blocks an action: wait-for-user-state.")
    plan = PathPlan()
    seed = secrets.randbits(48) if matrix.seed is None else matrix.seed
    for adapter, driver in load_adapters(matrix.adapters).items():
        groups = _profile_paths(adapter, driver, profiles, matrix, plan.unsupported)
        groups += _scenario_paths(adapter, driver, scenarios, plan.unsupported)
        for paths, repetition in product(groups, range(1, matrix.repetitions + 1)):
            for path in paths:
                drawn = replace(path, repetition=repetition, seed=seed + repetition - 1)
                plan.slots.append(replace(drawn, number=len(plan.slots) + 1))
    if not plan.slots:
        raise Refused(f"Nothing can be recorded. Unsupported: {'; '.join(plan.unsupported)}.")
    return plan


def _profile_paths(
    adapter: str,
    driver: type[Client],
    profiles: list[Profile],
    matrix: Matrix,
    unsupported: list[str],
) -> list[list[Slot]]:
    """For each profile, its baseline and its other paths."""
    if not profiles:
        return []
    pairs = list(_boundaries_and_faults(adapter, driver.boundaries, matrix, unsupported))
    if pairs or set(matrix.boundaries) == {"none"}:
        pairs.insert(0, ("none", None))
    groups = []
    for profile in profiles:
        probe = matrix.probe and bool(profile.forbidden)
        path = Slot(0, "continuity", adapter, profile.name, probe=probe)
        groups.append([replace(path, boundary=each, fault=fault) for each, fault in pairs])
    return groups


def _scenario_paths(
    adapter: str, driver: type[Client], scenarios: list[Scenario], unsupported: list[str]
) -> list[list[Slot]]:
    groups = []
    for scenario in scenarios:
        if lacking := _lacking(driver, scenario):
            unsupported.append(f"{adapter} has no {lacking}, which {scenario.name} needs")
            continue
        name = scenario.name
        boundaries = ["none", "steps"] if scenario.has_baseline else ["steps"]
        path = Slot(0, "continuity", adapter, name, scenario=name)
        groups.append([replace(path, boundary=each) for each in boundaries])
    return groups


def _lacking(driver: type[Client], scenario: Scenario) -> str | None:
    """The first thing that the scenario needs and the client does not have."""
    for step in scenario.steps:
        if step.need and not driver.abilities.has(step.need):
            return NEED_NAMES[step.need]
    by_itself = driver.abilities.full_context or "auto" in driver.boundaries
    for step in scenario.steps:
        if step.do == "restart" and "resume" not in driver.boundaries:
            return "way to resume a session"
        asked = step.how == "manual" and "manual" in driver.boundaries
        if step.how in ("manual", "auto") and not (asked or by_itself):
            return f"`{step.how}` compaction"
    return None


def _boundaries_and_faults(
    adapter: str, supported: Sequence[Boundary], matrix: Matrix, unsupported: list[str]
) -> Iterator[tuple[Boundary, Fault | None]]:
    default: Boundary = "manual" if "manual" in supported else "auto"
    faults: Sequence[Fault | None] = matrix.faults or [None]
    for boundary, fault in dict.fromkeys(product(matrix.boundaries or [default], faults)):
        if boundary not in supported:
            note = f"{adapter} cannot be put through --boundary {boundary}"
            if note not in unsupported:
                unsupported.append(note)
        elif fault and boundary in ("none", "resume"):
            unsupported.append(
                f"{adapter} makes no summary call at `{boundary}` for `{fault}` to spoil"
            )
        elif boundary != "none":
            yield boundary, fault
