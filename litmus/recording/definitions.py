"""The profiles and scenarios of a run: built in, or from the user's files or recordings."""

from collections.abc import Sequence
from pathlib import Path

from litmus.recording.stored_definitions import is_a_recording, profiles_in, scenarios_in
from litmus_format.errors import Refused, unknown_name
from litmus_format.events import Slot
from litmus_format.textfiles import read_text
from litmus_suites.continuity import fixture as profile_fixtures
from litmus_suites.continuity import profile as profiles
from litmus_suites.continuity.fixture import Fixture
from litmus_suites.continuity.profile import Profile
from litmus_suites.scenarios import fixture as scenario_fixtures
from litmus_suites.scenarios import library
from litmus_suites.scenarios.fixture import ScenarioFixture
from litmus_suites.scenarios.parsing import parse_scenario
from litmus_suites.scenarios.scenario import Scenario

#: By name. A profile and a scenario never share one.
Definitions = dict[str, Profile | Scenario]


def load_definitions(
    profile_names: Sequence[str], scenario_names: Sequence[str] = ()
) -> Definitions:
    if not (profile_names or scenario_names):
        profile_names = profiles.DEFAULT
    loaded: list[Profile | Scenario] = []
    for name in profile_names:
        is_stored = name not in profiles.BUILT_IN and is_a_recording(name)
        loaded += profiles_in(Path(name)) if is_stored else [load_profile(name)]
    for name in scenario_names:
        is_stored = name not in library.BUILT_IN and is_a_recording(name)
        loaded += scenarios_in(Path(name)) if is_stored else [load_scenario(name)]
    definitions: Definitions = {}
    for definition in loaded:
        if definitions.setdefault(definition.name, definition) != definition:
            raise Refused(
                f"Two different profiles or scenarios are called {definition.name}. Rename one."
            )
    return definitions


def load_profile(name: str) -> Profile:
    if name in profiles.BUILT_IN:
        return profiles.built_in(name)
    if not _is_a_file(name):
        raise unknown_name("profile", name, [*profiles.BUILT_IN, "FILE.toml"])
    profile = profiles.parse_profile(read_text(Path(name)), name)
    if profile.name in profiles.BUILT_IN:
        raise Refused(f"{name}: `name` is that of a built-in profile. Choose another.")
    return profile


def load_scenario(name: str) -> Scenario:
    if name in library.BUILT_IN:
        return library.built_in(name)
    if not _is_a_file(name):
        raise unknown_name("scenario", name, [*library.BUILT_IN, "FILE.toml"])
    scenario = parse_scenario(read_text(Path(name)), name)
    if scenario.name in (*library.BUILT_IN, *profiles.BUILT_IN):
        raise Refused(f"{name}: `name` is that of a built-in scenario or profile. Choose another.")
    return scenario


def fixture_for(slot: Slot, definitions: Definitions) -> Fixture | ScenarioFixture:
    name, seed = slot.profile or "", slot.seed or 0
    definition = definitions.get(name)
    if slot.scenario:
        if definition is None and name in library.BUILT_IN:
            definition = library.built_in(name)
        if isinstance(definition, Scenario):
            return scenario_fixtures.make_fixture(definition, seed)
        raise Refused(f"That run has the scenario {name}. Give its file again with --scenario.")
    if definition is None and name in profiles.BUILT_IN:
        definition = profiles.built_in(name)
    if isinstance(definition, Profile):
        return profile_fixtures.make_fixture(definition, seed)
    raise Refused(f"That run has the profile {name}. Give its file again with --profile.")


def own_definition(slot: Slot, definitions: Definitions) -> Profile | Scenario | None:
    """What a cassette has to hold, since its reader's litmus does not."""
    name = slot.profile or ""
    return None if name in (*profiles.BUILT_IN, *library.BUILT_IN) else definitions.get(name)


def _is_a_file(name: str) -> bool:
    return name.lower().endswith(".toml") or Path(name).is_file()
