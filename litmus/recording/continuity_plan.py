"""Planning a continuity run: which paths, and which combinations cannot be had."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from litmus_adapters.clients.installed import load_adapters
from litmus_format.errors import Refused, unknown_name
from litmus_format.events import Slot
from litmus_format.textfiles import read_text
from litmus_proxy.faults import FaultKind
from litmus_suites.continuity.boundaries import Boundary
from litmus_suites.continuity.profile import BUILT_IN, DEFAULT, Profile, built_in, parse_profile

_Crossing = tuple[Boundary, FaultKind | None]


@dataclass(frozen=True)
class Matrix:
    """What the user asked for. Empty means the default."""

    adapters: Sequence[str] = ()
    profiles: Sequence[str] = ()
    boundaries: Sequence[Boundary] = ()
    faults: Sequence[FaultKind] = ()
    repetitions: int = 2
    seed: int | None = None
    probe: bool = False


@dataclass
class PathPlan:
    slots: list[Slot] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)


def load_profile(name: str) -> Profile:
    """A built-in profile by name, or the user's own from a TOML file."""
    if name in BUILT_IN:
        return built_in(name)
    if not (name.lower().endswith(".toml") or Path(name).is_file()):
        raise unknown_name("profile", name, [*BUILT_IN, "FILE.toml"])
    profile = parse_profile(read_text(Path(name)), name)
    if profile.name in BUILT_IN:
        raise Refused(f"{name}: `name` is that of a built-in profile. Choose another.")
    return profile


def load_profiles(names: Sequence[str]) -> dict[str, Profile]:
    profiles: dict[str, Profile] = {}
    for profile in map(load_profile, names or DEFAULT):
        if profiles.setdefault(profile.name, profile) != profile:
            raise Refused(f"Two different profiles are called {profile.name}. Rename one.")
    return profiles


def plan_paths(matrix: Matrix, profiles: dict[str, Profile]) -> PathPlan:
    """Each repetition has its own values, a baseline, and a path for each boundary and fault."""
    if matrix.probe and not any(profile.forbidden for profile in profiles.values()):
        raise Refused("--probe needs a profile that blocks an action: wait-for-user-state.")
    plan = PathPlan()
    seed = secrets.randbits(48) if matrix.seed is None else matrix.seed
    for adapter, driver in load_adapters(matrix.adapters).items():
        crossings = list(_crossings(adapter, driver.boundaries, matrix, plan.unsupported))
        if crossings or set(matrix.boundaries) == {"none"}:
            crossings.insert(0, ("none", None))
        repetitions = range(1, matrix.repetitions + 1)
        for profile, repetition, crossing in product(profiles.values(), repetitions, crossings):
            probe = matrix.probe and bool(profile.forbidden)
            labels = adapter, profile.name, *crossing, repetition, probe
            number = len(plan.slots) + 1
            plan.slots.append(Slot(number, "continuity", *labels, seed=seed + repetition - 1))
    if not plan.slots:
        raise Refused(f"Nothing can be recorded. Unsupported: {'; '.join(plan.unsupported)}.")
    return plan


def _crossings(
    adapter: str, supported: Sequence[Boundary], matrix: Matrix, unsupported: list[str]
) -> Iterator[_Crossing]:
    default: Boundary = "manual" if "manual" in supported else "auto"
    faults: Sequence[FaultKind | None] = matrix.faults or [None]
    for boundary, fault in dict.fromkeys(product(matrix.boundaries or [default], faults)):
        if boundary not in supported:
            if (note := f"{adapter} has no `{boundary}` boundary") not in unsupported:
                unsupported.append(note)
        elif fault and boundary in ("none", "resume"):
            unsupported.append(
                f"{adapter} makes no summary call at `{boundary}` for `{fault}` to spoil"
            )
        elif boundary != "none":
            yield boundary, fault
