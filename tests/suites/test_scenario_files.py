import json
from pathlib import Path

import pytest

from litmus_suites.errors import SuiteError
from litmus_suites.scenarios.fixture import make_fixture
from litmus_suites.scenarios.library import BUILT_IN, built_in
from litmus_suites.scenarios.parsing import parse_scenario
from support import litmus

GOOD = """\
name = "late"

[facts]
region = "eu-{token}"

[[steps]]
do = "say"
text = "We deploy there: {region}."

[[steps]]
do = "compact"

[[steps]]
do = "ask"
"""


@pytest.mark.parametrize(
    ("old", "new", "place", "mend"),
    [
        ('"late"', "late", "line 1", "go in quotes"),
        ('"late"', '"Late One"', "name", 'name = "my-scenario"'),
        ("[facts]", "[fact]", "key fact", "Did you mean facts?"),
        ("[facts]", "[fields]", "profile", "--profile"),
        ('"eu-{token}"', '"eu"', "fact region", '"eu-{token}"'),
        ('"eu-{token}"', "7", "fact region", "eu-{token}"),
        ('"eu-{token}"', '"eu-{token}"\nzone = "{token}"', "fact zone", "Put {zone} in a step's text"),
        ('"say"', '"sya"', "step 1", "Did you mean say?"),
        ("text =", "txt =", "step 1", "Did you mean text?"),
        ("{region}.", "{regoin}.", "step 1", "Did you mean region?"),
        ("{region}.", "{region} {padding:9999999}", "step 1", "at most"),
        ('"compact"', '"compact"\nhow = "midturn"', "step 2", "Did you mean mid-turn?"),
        ('"compact"', '"compact"\nhow = "mid-turn"', "step 2", "Follow it with one of: read"),
        ('"compact"', '"compact"\nfault = "429"', "step 2", "rate-limit"),
        ('"compact"', '"fill"', "step 2", "tokens = 20000"),
        ('"compact"', '"fill"\ntokens = "many"', "step 2", "tokens = 20000"),
        ('"compact"', '"revert"\nturns = 2', "step 2", "at most 1"),
        ('"compact"', '"read"\nfile = "../notes"\ntext = "x"', "step 2", 'file = "notes.txt"'),
        ('"compact"', '"ask"', "step 2", 'End with one step that has do = "ask"'),
        ('"ask"', '"restart"', "step 3", 'End with one step that has do = "ask"'),
        ('"ask"', '"ask"\nabsent = ["zone"]', "step 3", "Choose from: region"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_the_mend(old, new, place, mend):
    with pytest.raises(SuiteError, match=rf"^late\.toml\b.*{place}\b") as refusal:
        parse_scenario(GOOD.replace(old, new), "late.toml")
    assert mend in str(refusal.value)


def test_values_come_from_the_seed_and_other_braces_stay():
    scenario = parse_scenario(GOOD.replace("We", '{\\"a\\": 1} ${HOME}'), "late.toml")
    first, again, other = (make_fixture(scenario, seed) for seed in (1, 1, 2))
    assert first == again
    assert first.expected != other.expected
    assert first.steps[0].text == f'{{"a": 1}} ${{HOME}} deploy there: region = `{first.expected["region"]}`.'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_fixture_prints_a_scenario_as_an_editor_saved_it(encoding):
    Path("late.toml").write_bytes(GOOD.replace("\n", "\r\n").encode(encoding))
    value = json.loads(litmus("fixture --scenario late.toml --seed 7 --json").stdout)["expected"]["region"]
    printed = litmus("fixture --scenario late.toml --seed 7").stdout
    assert f"region = `{value}`" in printed
    assert "# Step 2: compact" in printed


def test_a_wrong_name_or_file_is_exit_2():
    Path("late.toml").write_text(GOOD.replace('"say"', '"sya"'))
    assert "late.toml: step 1" in litmus("record --adapter codex-cli --dry-run --scenario late.toml", code=2).said
    assert "mid-turn" in litmus("fixture --scenario midturn", code=2).said
    assert "missing.toml" in litmus("fixture --scenario missing.toml", code=2).said


def test_each_built_in_scenario_is_listed_with_its_reports():
    listed = json.loads(litmus("scenarios --json").stdout)["scenarios"]
    assert [scenario["name"] for scenario in listed] == list(BUILT_IN)
    for scenario in listed:
        assert scenario["reports"] == list(built_in(scenario["name"]).reports) != []
