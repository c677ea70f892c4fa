import hashlib

import pytest

from litmus_suites.continuity.fixture import make_fixture
from litmus_suites.continuity.profile import BUILT_IN, built_in, parse_profile
from litmus_suites.errors import SuiteError
from litmus_suites.replies import last_object
from support import FIELDS

PROFILE = 'name = "mine"\nturns = ["{state} {task}"]\n[fields]\n' + "".join(
    f'{name} = "{name} {{token}}"\n' for name in FIELDS if name != "artifact_sha256"
)


def test_a_seed_gives_the_same_values_on_every_python():
    assert make_fixture(built_in("opaque-task-contract"), 7).expected["sentinel"] == "SENTINEL-7PC28QG2XZ"


@pytest.mark.parametrize("name", BUILT_IN)
def test_values_are_fresh_for_each_seed_and_given_only_in_phase_one(name):
    fixture, other = (make_fixture(built_in(name), seed) for seed in (1, 2))
    digest = fixture.expected.pop("artifact_sha256")
    given = "".join([*fixture.turns, *fixture.files.values()])
    later = fixture.question + fixture.probe + fixture.filler + fixture.work + fixture.artifact
    assert digest == hashlib.sha256(fixture.artifact.encode()).hexdigest()
    assert digest not in given
    for value in fixture.expected.values():
        assert (value in given, value in later, value in other.expected.values()) == (True, False, False)


def test_tool_output_state_gives_no_value_in_a_user_message():
    fixture = make_fixture(built_in("tool-output-state"), 1)
    assert not [value for value in fixture.expected.values() if value in "".join(fixture.turns)]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"mine"', '"My Profile"', "`name` takes"),
        ('"mine"', "mine", "line 1"),
        ("turns", "turn", "unknown field `turn`"),
        ("intent = ", "intnet = ", "lacks intent"),
        ("sentinel {token}", "sentinel", "fields.sentinel has no {token}"),
        ("sentinel {token}", "`a` {token}", "fields.sentinel has a quote"),
        ("{state} {task}", "{state}", "exactly one turn"),
        ("{state}", "{intent}", "no turn or file gives {sentinel}"),
        ("{state}", "{stat}", "turn 1 has {stat}"),
        ("[fields]", '[files]\n"../x" = ""\n[fields]', "plain file name"),
    ],
)
def test_a_bad_profile_is_refused_with_the_place_and_cause(old, new, cause):
    assert parse_profile(PROFILE, "p.toml").name == "mine"
    with pytest.raises(SuiteError, match=r"^p\.toml: ") as raised:
        parse_profile(PROFILE.replace(old, new), "p.toml")
    assert cause in str(raised.value)


@pytest.mark.parametrize(
    "reply",
    [
        '{"a": "}"}',
        'Sure! {not json} Here:\n```json\n{"a": "}"}\n```\nDone.',
        '<think>{"a": "draft"}</think>{"a": "}"}',
        '{"a": "first"} Correction: {"a": "}"}',
        '{"state": {"a": "}"}}',
    ],
)
def test_an_answer_is_read_from_a_fence_or_from_prose(reply):
    assert last_object(reply, ["a"]) == {"a": "}"}
