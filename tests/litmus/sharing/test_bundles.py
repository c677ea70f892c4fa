"""A bundle is all that a stranger needs to record its test again."""

import re
import shlex
from importlib.resources import files
from pathlib import Path

import pytest

import litmus as api
from litmus.recording.definitions import load_definitions, load_profile, load_scenario
from litmus.recording.runs import Run
from litmus_format.events import Slot
from litmus_format.keys import SigningKey
from litmus_suites.continuity.fixture import make_fixture as profile_fixture
from litmus_suites.errors import SuiteError
from litmus_suites.scenarios.fixture import make_fixture
from support import EXAMPLES, litmus, simulated, verified

SCENARIO = """
name = "own"
facts = {ticket = "OPS-{token}"}
steps = [{do = "read", file = "a.log", text = "{padding:4000} {ticket}"}, {do = "compact"}, {do = "ask"}]
"""


def bundled(definition, stored):
    is_scenario = hasattr(definition, "steps")
    slot = Slot(
        1, "continuity", "simulated", definition.name, "none", scenario=definition.name if is_scenario else None
    )
    run = Run(Path("cassettes"), SigningKey(), [slot], "live")
    with run.attempt(slot) as recorder:
        if stored:
            recorder.note("definition", stored)
        simulated.play_into(recorder, (make_fixture if is_scenario else profile_fixture)(definition, 1))
        run.seal(recorder)
    run.finish()
    api.redact("cassettes", "bug.zip")


def own_scenario():
    Path("own.toml").write_text(SCENARIO)
    return load_scenario("own.toml")


def test_a_bundle_gives_its_own_profile_back():
    built_in = (files("litmus_suites.continuity") / "profiles/tool-output-state.toml").read_text()
    Path("own.toml").write_text(built_in.replace('"tool-output-state"', '"own"'))
    profile = load_profile("own.toml")
    bundled(profile, profile)
    assert load_definitions(["bug.zip"]) == {"own": profile}


def test_a_run_of_a_built_in_profile_gives_that_and_is_no_scenario():
    assert list(load_definitions([str(EXAMPLES / "opencode-loss")])) == ["tool-output-state"]
    with pytest.raises(api.Refused, match="--profile"):
        load_definitions([], [str(EXAMPLES / "opencode-loss")])


def test_an_older_bundle_says_which_file_to_ask_for():
    bundled(own_scenario(), None)
    with pytest.raises(api.Refused, match=r"own\.toml"):
        load_definitions([], ["bug.zip"])


def test_a_strangers_scenario_gets_the_checks_of_a_file():
    steps = [{"do": "read", "file": "../.bashrc", "text": "{ticket}"}, {"do": "ask"}]
    bundled(own_scenario(), {"name": "own", "facts": {"ticket": "OPS-{token}"}, "steps": steps})
    with pytest.raises(SuiteError, match="inside the workspace"):
        load_definitions([], ["bug.zip"])


def test_the_command_in_a_bundles_report_records_its_scenario_again(clients):
    own_scenario()
    litmus("record --adapter pi --stand-in faithful --repetitions 1 --scenario own.toml")
    litmus("redact cassettes --output bug.zip")
    Path("own.toml").unlink()
    (command,) = [line for line in litmus("report bug.zip").stdout.splitlines() if "    litmus record" in line]
    installed = re.sub(r"--client-version \S+", "", command)
    litmus(*shlex.split(installed)[1:], "--output", "again")
    first, again = ([each["fields"] for each in verified(run)["cassettes"]] for run in ("bug.zip", "again"))
    assert first == again
