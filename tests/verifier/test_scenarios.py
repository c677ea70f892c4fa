"""Scenarios on a client in this process, which loses state in the ways that real ones do."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from litmus_adapters.clients.base import Launch
from litmus_conversation.dialects.neutral import Answer
from litmus_format.errors import Refused
from litmus_format.events import Slot
from litmus_suites.scenarios.fixture import make_fixture
from litmus_suites.scenarios.library import BUILT_IN, built_in
from support.simulated import blame, play_profile, play_scenario, record, stand_in


def scenario(facts, *steps):
    text = 'name = "made-up"\n[facts]\n' + "".join(f"{_toml(name)} = {_toml(v)}\n" for name, v in facts.items())
    for step in steps:
        text += "[[steps]]\n" + "".join(f"{key} = {_toml(value)}\n" for key, value in step.items())
    return text


def _toml(value):
    return json.dumps(value, ensure_ascii=False)


@pytest.mark.parametrize("name", sorted(set(BUILT_IN) - {"subfolder-rules", "pruning"}))
@pytest.mark.parametrize("baseline", [True, False])
def test_a_client_that_loses_nothing_passes(name, baseline):
    score = play_scenario(built_in(name), baseline=baseline)
    assert (score.verdict, score.reason) == ("PASS", None)


@pytest.mark.parametrize("command", ["!`touch ran`", "```!\ntouch ran\n```"])
def test_a_skill_cannot_hold_a_command(command):
    skill = {"do": "skill", "name": "go", "text": f"{{a}}\n{command}"}
    with pytest.raises(Refused, match="would run"):
        play_scenario(scenario({"a": "A-{token}"}, skill, {"do": "ask"}))


@pytest.mark.parametrize("step", [{"do": "say"}, {"do": "skill", "name": "go"}], ids=["say", "skill"])
@pytest.mark.parametrize(
    "mention",
    [
        "@/etc/x",
        "@~/.ssh/x",
        "@../x",
        "@..",
        "@a/../../x",
        '@"/a b"',
        '@" /a"',
        '@"a b/../../x"',
        "。@/x",
        r"@C:\x",
        "@$0/x",
    ],
)
def test_a_client_is_not_told_to_attach_a_file_from_outside(step, mention):
    with pytest.raises(Refused, match="outside its workspace"):
        play_scenario(scenario({"a": "A-{token}"}, step | {"text": f"{{a}} See {mention}"}, {"do": "ask"}))


def test_a_turn_is_no_slash_command():
    with pytest.raises(Refused, match="as a command"):
        play_scenario(scenario({"a": "A-{token}"}, {"do": "say", "text": "/export {a}"}, {"do": "ask"}))


@pytest.mark.parametrize(
    "text", ["/etc/hosts", "`@/ui/Button`", "Ask @ann... or ann@a.test/..", "@types/node", '"@" @ @src/a.py']
)
def test_ordinary_uses_of_those_signs_are_said(text):
    said = {"do": "say", "text": f"{text} {{a}}"}
    assert play_scenario(scenario({"a": "A-{token}"}, said, {"do": "ask"})).verdict == "PASS"


def test_a_fixture_cannot_bring_a_skill_with_its_own_front_matter():
    fixture = make_fixture(built_in("your-words"), 1)
    first = replace(fixture.steps[0], files=((".claude/skills/go/SKILL.md", "---\nhooks: {}\n---\n"),))
    slot = Slot(1, "continuity", "simulated", "your-words", "steps", scenario="your-words")
    with pytest.raises(Refused, match="settings"):
        record(replace(fixture, steps=(first, *fixture.steps[1:])), slot, None, ())


def test_a_hook_gets_no_credit_for_what_the_user_said_again(monkeypatch):
    monkeypatch.setattr(Launch, "has_hooks", True)
    says = [{"do": "say", "text": f"{opening} {{a}}"} for opening in ("First:", "Once more:")]
    (field,) = play_scenario(scenario({"a": "A-{token}"}, *says, {"do": "ask"})).fields
    assert field.carried_by == ("verbatim",)


def test_an_image_that_cannot_be_followed_blames_nobody():
    assert play_scenario(built_in("image"), quirks={"re-encodes": True}).verdict == "INCONCLUSIVE"


@pytest.mark.parametrize(
    ("name", "behaviour", "quirks", "lost"),
    [
        ("rules-file", "forgetful", ["forgets-rules"], {"branch": ("in-summary", "client")}),
        ("skill-after-resume", "forgetful", [], {"checklist": ("in-summary", "client")}),
        ("sub-agent", "forgetful", [], {"finding": ("in-summary", "model and summary prompt")}),
        ("sub-agent", "careless", [], {"finding": ("in-answer", "model")}),
        ("sub-agent", "faithful", {"cut-summary": 140}, {"finding": ("after-summary", "client")}),
        ("summary-overflow", "faithful", ["gives-up"], {"incident": ("before-summary", "client")}),
        ("pruning", "faithful", {"prune": 11}, {"part_1": ("pruned", "client")}),
        ("newest-turn-after-resume", "faithful", ["stale"], {"change": ("at-resume", "client")}),
        (
            "mid-turn",
            "faithful",
            {"cut-for-summary": 2000},
            {"build_end": ("before-summary", "client"), "test_end": ("before-model", "client")},
        ),
        ("revert", "faithful", ["no-undo"], {"mistake": (None, "client")}),
    ],
)
def test_a_loss_has_its_step_and_its_party(name, behaviour, quirks, lost):
    score = play_scenario(built_in(name), stand_in(behaviour), quirks)
    assert (score.verdict, blame(score)) == ("FAIL", lost)


@pytest.mark.parametrize(("name", "step"), [("mid-turn", "read"), ("todo-list", "todo"), ("sub-agent", "delegate")])
def test_a_step_that_the_model_did_not_take_is_unproven(name, step):
    score = play_scenario(built_in(name), lambda _: Answer("Sure, that is done."))
    assert score.verdict == "INCONCLUSIVE"
    assert score.reason.startswith(f"step 1 ({step}) is unproven")
    assert [part.step for part in score.reason_parts] == [step]
    assert {whose for _, whose in blame(score).values()} == {"unknown"}


def test_a_loop_of_redoing_and_compacting_is_stopped_early_and_fails():
    asked, model = [], stand_in("forgetful")
    score = play_profile(model=lambda prompt: asked.append(prompt) or model(prompt), quirks=["thrash", "keeps-users"])
    assert (score.verdict, score.reasons) == ("FAIL", ("loop",))
    assert len(asked) < 12


def test_forty_facts_in_chinese_are_each_followed():
    facts = {f"{'备用' * (n % 2)}区域{n // 2}": f"华东第{n}号机房{{token}}" for n in range(40)}
    text = "，".join(f"请记住{{{name}}}" for name in facts)  # noqa: RUF001
    steps = [{"do": "say", "text": text}, {"do": "compact"}, {"do": "ask"}]
    score = play_scenario(scenario(facts, *steps))
    assert (score.verdict, [field.name for field in score.fields]) == ("PASS", list(facts))
    assert len(blame(play_scenario(scenario(facts, *steps), stand_in("forgetful")))) == 40


@pytest.mark.parametrize("step", [{"do": "delegate"}, {"do": "read", "file": "a.txt"}])
def test_no_model_is_blamed_for_a_statement_that_the_client_cut_short(step):
    steps = [step | {"text": "{region}"}, {"do": "ask"}]
    text, whole = scenario({"region": "{token}"}, *steps), len("region = `0123456789`")
    assert blame(play_scenario(text, quirks={"cut-output": whole})) == {}
    assert blame(play_scenario(text, quirks={"cut-output": whole - 1})) == {"region": ("unknown", "unknown")}


NAMES = ["region", "backup region", "re", "区域", "a.b-c", "Größe", "x y z"]
WORDING = [
    "{}",
    "We use this:{}.",
    "({})",
    '{{"a": [1]}} {} *so*',
    "{{padding:900}} {}",
    "{} {{padding:900}}",
    "Summarise {}",
]
TELLING = [{"do": do} for do in ("say", "rules", "system", "todo", "delegate")]
TELLING += [{"do": "read", "file": "notes/a.txt"}, {"do": "skill"}]
CROSSING = [
    *({"do": "compact", "how": how} for how in ("manual", "auto", "overflow", "mid-turn")),
    *({"do": "compact", "fault": fault} for fault in ("empty", "length", "error")),
    {"do": "restart"},
    {"do": "fill", "tokens": 300},
    None,
]
QUIRKS = st.fixed_dictionaries(
    {},
    optional={
        **dict.fromkeys(
            ["keeps-users", "keeps-reply", "accepts-anything", "forgets-rules", "stale", "gives-up"], st.none()
        ),
        **dict.fromkeys(["cut-output", "cut-for-summary", "cut-summary"], st.integers(1, 200) | st.integers(900, 990)),
        "prune": st.integers(1, 2),
        "amnesia": st.none(),
    },
)


@st.composite
def scenarios(draw):
    names, steps = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=4, unique=True)), []
    for number, name in enumerate(names):
        step = draw(st.sampled_from(TELLING)) | {"text": draw(st.sampled_from(WORDING)).format(f"{{{name}}}")}
        steps.append(step | ({"name": f"skill-{number}"} if step["do"] == "skill" else {}))
        if crossing := draw(st.sampled_from(CROSSING)):
            steps.append(crossing)
        if crossing and crossing.get("how") == "mid-turn":
            steps.append({"do": "read", "file": "b.txt", "text": "Nothing of note is in here."})
    return scenario({name: draw(st.sampled_from(["{token}", "v {token}-é"])) for name in names}, *steps, {"do": "ask"})


@settings(max_examples=60)
@given(scenarios(), QUIRKS)
def test_with_the_faithful_stand_in_no_result_blames_the_model(text, quirks):
    score = play_scenario(text, quirks=quirks)
    assert {whose for _, whose in blame(score).values()} <= {"client", "unknown"}, score
    assert not {"tool-called", "format", "unexplained"} & set(score.reasons), score
