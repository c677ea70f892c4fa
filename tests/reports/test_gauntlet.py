"""What a gauntlet's report tells a stranger, in the terminal, Markdown and HTML."""

import html as entities
import json
import re
import shlex
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

import litmus as api
from litmus.cli import make_app
from litmus_adapters.memory.base import Settings
from litmus_reports.gauntlet.probes import whether_shown
from litmus_suites.gauntlet import locomo
from litmus_suites.gauntlet.generator import generate
from litmus_suites.gauntlet.hard import generate_hard
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.gauntlet.findings import ProbeFinding
from support import OLD_EXAMPLES, litmus, reports
from support.gauntlet import locomo_sample, record

pytestmark = pytest.mark.slow

SMALL = generate(1, 2)
REAL_MODEL = OLD_EXAMPLES / "smollm2-gauntlet"


def each_format(path):
    audit = api.verify(path)
    texts = (
        reports.printed(audit, path).replace("\\\n", ""),
        reports.posted(audit, path).replace("\\", "").replace("|", ""),
        entities.unescape(re.sub("<[^>]*>", " ", reports.page(audit, path))),
    )
    return [" ".join(text.split()) for text in texts]


def commands(path):
    text = reports.posted(api.verify(path), path)
    return re.findall(r"(?m)^    litmus (gauntlet .*)", text)


def results(path):
    """All but the times."""
    audit = api.verify(path)
    found = audit.runs[0].arms, sorted(json.dumps(cassette.conditions) for cassette in audit.cassettes)
    return re.sub(rb'seconds":[\d.]+', b"", msgspec.json.encode(found, order="sorted"))


def assert_reproduces(folder):
    for command in commands(folder):
        make_app()(shlex.split(command), standalone_mode=False)
    (again,) = set(Path("cassettes").iterdir()) - {folder}
    assert results(again) == results(folder)


def test_the_printed_command_gives_the_same_result():
    settings = Settings(tail_messages=5, max_output_tokens=99, disable_thinking=True)
    run = record([generate(3, 1), generate(4, 1)], "bm25:k=2 tail", settings=settings, judge="j", stand_in="careless")
    assert_reproduces(run.folder)


def test_datasets_of_several_kinds_are_generated_or_asked_for():
    edited = replace(SMALL, probes=SMALL.probes[:2])  # it still gives its seed
    run = record([edited, generate(2, 0), generate(2, 1)], "oracle")
    name = f"dataset-{edited.digest()[:12]}.json"
    assert f"Ask whoever recorded it for {name}" in each_format(run.folder)[0]
    Path(name).write_bytes(msgspec.json.encode(edited))
    assert_reproduces(run.folder)


def test_a_run_of_the_first_release_has_its_commands_date_and_version():
    for text in each_format(REAL_MODEL):
        assert "litmus gauntlet generate --seed 1 --difficulty easy --filler-per-gap 5 --output" in text
        assert "--arms tail summary search full --tail-messages 24" in text
        assert "--summary-output-tokens 400 --model SmolLM2-1.7B-Instruct-Q4_0 --base-url" in text
        assert "Recorded on 2026-12-25 with litmus 0.1.0 on Linux x86_64." in text
        assert "ask the sender" in text


def test_a_benchmarks_file_is_named_even_if_it_is_withheld():
    api.redact(record([locomo.convert(locomo_sample())], "oracle").folder, "copy", withhold=["dataset"])
    Path("d.json").write_text(json.dumps(locomo_sample()))
    text = reports.posted(api.verify("copy", datasets=["d.json"]))
    assert "litmus gauntlet run --dataset locomo10.json --arms oracle" in text
    assert "| multi-hop | 1 | 1.00 |" in text


def test_an_arm_whose_every_call_was_rejected_has_no_figures():
    for text in each_format(REAL_MODEL):
        assert "search 1/8 1/8 2-47% 1/4 full every call was rejected" in text
        assert re.search(r"search 0.14 0.14 0.14 7 425 full every call", text)
        assert "full 8 168,456 unknown unknown" in text
        assert "Arm against arm" not in text  # only that arm differed enough from the others
    assert reports.page(api.verify(REAL_MODEL)).count("<circle") == 3


def test_the_stand_in_has_no_interval_and_is_compared_only_on_the_recall_of_drawn_questions():
    hard = generate_hard(1, 0)
    default = each_format(record([SMALL], "oracle none").folder)
    drawn = each_format(record([replace(hard, probes=hard.probes[:6])], "oracle none").folder)
    for text in default:
        assert "Arm against arm" not in text
    for text in drawn:
        assert "oracle none recall 6 6 0 0.031" in text
        assert "oracle none grounded" not in text
        assert "95%" not in text


def test_a_failed_probe_says_whether_its_source_reached_the_model():
    printed, marked_down, page = each_format(record([SMALL], "full none", stand_in="careless").folder)
    answer, source = SMALL.probes[0].answer, SMALL.messages[1].content
    for text in (printed, marked_down):
        wrong = f'full, early_exact: the answer is wrong. It is "{answer[:-1]}", not "{answer}".'
        assert f'{wrong} Every source message reached the model. It needs message 1: "{source}"' in text
        assert f'No source message reached the model. It needs message 1: "{source}"' in text
    assert f"message 1, shown {source}" in page
    assert f"message 1, not shown {source}" in page


@pytest.mark.parametrize(
    ("arm", "found", "sentence"),
    [
        ("bm25:k=3", {"reached": (1,)}, "Only some of the source messages reached the model."),
        ("search", {"retrieval_calls": 1}, "No source message reached the model, unless as a search snippet."),
        ("mine", {}, "No source message reached the model, unless in a rewrite"),
        ("tail:Mine", {}, "No source message reached the model, unless in a rewrite"),
        ("mem0", {"declared": (1,)}, "Only some of the source messages"),
        ("mem0", {"declared": (1, 2)}, "The model got a rewrite"),
    ],
)
def test_no_arm_is_said_to_have_withheld_what_it_may_have_shown(arm, found, sentence):
    probe = ProbeFinding("p", "?", "a", "b", (1, 2), (), False, False, "the answer is wrong", reached=())
    cassette = CassetteFinding("c", "intact", conditions={"arm": arm})
    assert whether_shown(replace(probe, **found), cassette).startswith(sentence)


def test_the_terminal_leads_with_the_result_and_eight_arms_fit_a_screen():
    run = record([SMALL], "oracle none random bm25:k=1 bm25:k=5 tail search summary")
    lines = litmus("verify", run.folder).stdout.splitlines()
    assert lines[0].startswith("Grounded answers with the stand-in model: oracle 8/8")
    assert len(lines) <= 30
    assert sum("█" in line for line in lines) == 8
