"""The profiles and scenarios that a run holds: its bundle is enough to record it again."""

from pathlib import Path
from typing import Any

from litmus_format.bundles import cassettes_at, open_cassette
from litmus_format.cassette import Cassette
from litmus_format.errors import Refused
from litmus_format.lines import SUFFIX
from litmus_suites.continuity import profile as profiles
from litmus_suites.continuity.profile import Profile
from litmus_suites.scenarios import library
from litmus_suites.scenarios.parsing import scenario_from
from litmus_suites.scenarios.scenario import Scenario


def is_a_recording(name: str) -> bool:
    return name.lower().endswith((".zip", SUFFIX)) or Path(name).is_dir()


def profiles_in(path: Path) -> list[Profile]:
    found = []
    for name, cassette in _by_name(path, "profile").items():
        if name in profiles.BUILT_IN:
            found.append(profiles.built_in(name))
        else:
            found.append(profiles.profile_from(_document(cassette, name), str(path)))
    return found


def scenarios_in(path: Path) -> list[Scenario]:
    found = []
    for name, cassette in _by_name(path, "scenario").items():
        if name in library.BUILT_IN:
            found.append(library.built_in(name))
        else:
            found.append(scenario_from(_document(cassette, name), str(path)))
    return found


def _by_name(path: Path, wanted: str) -> dict[str, Cassette]:
    """A cassette of each profile, or of each scenario. Reading one checks its hashes and seals."""
    if path.name.endswith(SUFFIX):
        cassettes = iter([open_cassette(path)])
    else:
        cassettes = (entry.cassette() for entry in cassettes_at(path))
    found: dict[str, dict[str, Cassette]] = {"profile": {}, "scenario": {}}
    for cassette in cassettes:
        if name := (slot := cassette.opening.slot).profile:
            found["scenario" if slot.scenario else "profile"].setdefault(name, cassette)
    if not found[wanted]:
        others = [f" Give it with --{kind}." for kind in found if found[kind]]
        raise Refused(f"{path} holds no {wanted}.{''.join(others)}")
    return found[wanted]


def _document(cassette: Cassette, name: str) -> dict[str, Any]:
    """It may be a stranger's, so it gets every check that a file does."""
    document = cassette.note("definition", dict[str, Any])
    if document is None:
        raise Refused(
            f"{cassette.name} was recorded by an earlier litmus, and does not hold {name}. "
            f"Ask its sender for {name}.toml."
        )
    if document.get("name") != name:
        raise Refused(f"{cassette.name} is of {name}, and holds a definition by another name.")
    return document
