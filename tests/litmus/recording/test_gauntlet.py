"""`litmus gauntlet run` from the command line, with the stand-in and with a loopback model."""

import json
import subprocess
from hashlib import sha256
from pathlib import Path

import pytest

from litmus.recording.gauntlet.plan import Gauntlet
from litmus_adapters.memory.base import Settings
from litmus_conversation.dialects.neutral import Answer
from litmus_standin.model import StandIn
from litmus_suites.gauntlet.generator import generate
from support import LITMUS, ROOT, every_byte, forge, litmus, only_run, verified
from support.upstream import Upstream, speaking

pytestmark = pytest.mark.slow

SHORT = "--seed 1 --filler-per-gap 12"
FIRST = generate(1, 12).probes[0]


def arms(path="cassettes"):
    return verified(path)["runs"][-1]["arms"]


def live(behave, *flags, **options):
    with Upstream(behave) as upstream:
        said = litmus(
            f"gauntlet run --allow-live --model m --base-url {upstream.url}/v1", SHORT, *flags, **options
        ).said
    return upstream, said


def first_probe():
    return verified("cassettes")["cassettes"][0]["probes"][0]


def completion(content, **more):
    return lambda call: call.reply({"choices": [{"message": {"content": content}, **more}]})


@pytest.mark.parametrize(("filler", "seeds"), [(60, range(8)), (400, [11, 12])])
def test_the_faithful_stand_in_is_grounded_wherever_the_facts_reach_it(filler, seeds):
    flags = " ".join(f"--seed {seed}" for seed in seeds)
    litmus(
        f"gauntlet run --stand-in faithful --filler-per-gap {filler} --arms full summary --arms=search,tail --jobs 2",
        flags,
    )
    report = verified("cassettes")
    assert {(c["arm"], c["totals"]["grounded"]) for c in report["cassettes"]} == {
        ("full", 8),
        ("summary", 8),
        ("search", 8),
        ("tail", 1),
    }
    assert max(c["totals"]["input_chars"] for c in report["cassettes"] if c["arm"] == "search") <= 85_000
    summary = report["runs"][0]["arms"]["summary"]
    assert summary["total"] == 8 * len(seeds)
    assert summary["calls"] - summary["preparation"]["calls"] == summary["total"]
    assert summary["grounded_interval"][0] > 0.8


def test_the_other_stand_ins_lose_what_they_should():
    for behaviour, arm, grounded in (("forgetful", "summary", 1), ("careless", "search", 7)):
        litmus(f"gauntlet run --stand-in {behaviour} --arms {arm} --out-dir {behaviour}", SHORT)
        assert arms(behaviour)[arm]["grounded"] == grounded


def test_the_czip_arm_drives_an_engine_with_czips_interface():
    litmus("gauntlet run --stand-in faithful --czip-source", ROOT / "tests/support")
    assert [(name, arm["grounded"]) for name, arm in arms().items()] == [
        ("czip", 8),
        ("search", 8),
        ("summary", 8),
        ("tail", 1),
    ]
    assert "hkp.py, SHA-256" in litmus("verify --verbose cassettes").said


def test_a_right_answer_with_a_citation_that_was_never_shown_is_not_grounded():
    upstream, _ = live(completion(json.dumps({"answer": FIRST.answer, "evidence": FIRST.evidence})), "--arms tail")
    assert (arms()["tail"]["correct"], arms()["tail"]["grounded"]) == (1, 0)
    assert "was not shown" in first_probe()["fault"]
    assert len(upstream.calls) == 8 * 3  # two re-asks each, and no more


def test_a_snippet_is_not_a_read():
    def model(prompt):
        if len(prompt.messages) == 2:
            return Answer(json.dumps({"action": "search", "query": FIRST.answer}))
        return Answer(json.dumps({"answer": FIRST.answer, "evidence": FIRST.evidence}))

    upstream, _ = live(speaking(model), "--arms search")
    assert FIRST.answer.encode() in upstream.calls[1].body.rpartition(b"<snippet")[2]
    assert (first_probe()["correct"], first_probe()["grounded"]) == (True, False)


@pytest.mark.usefixtures("toy")
def test_a_note_that_the_model_did_not_write_exposes_nothing():
    litmus("gauntlet run --stand-in faithful --arms notebook", SHORT)
    assert (arms()["notebook"]["correct"], arms()["notebook"]["grounded"]) == (8, 1)


OWN_ARM = """import litmus
class Bm25(litmus.Arm):
    divisor = 1
    def recall(self, question):
        return self.expose([1 // self.divisor])
"""


def test_an_outside_arm_is_named_by_its_module_and_its_code():
    Path("mine.py").write_text(OWN_ARM)
    said = litmus("gauntlet run --stand-in faithful --arms mine:Bm25 bm25", SHORT).said
    hashes = {name: arm["code_sha256"] for name, arm in arms().items()}
    assert hashes == {"mine:Bm25": sha256(OWN_ARM.encode()).hexdigest(), "bm25": None}
    assert "Not built in: mine:Bm25." in said


@pytest.mark.parametrize(("code", "line"), [(OWN_ARM, 5), (f"{OWN_ARM}1 // 0", 6)], ids=["running", "loading"])
def test_an_arms_crash_gives_its_traceback(code, line):
    Path("mine.py").write_text(code)
    command = [*LITMUS, "gauntlet", "run", "--stand-in=faithful", "--arms=mine:Bm25:divisor=0"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert (run.returncode, f'mine.py", line {line}' in run.stderr) == (2, True)


RIGHT = json.dumps({"action": "answer", "answer": FIRST.answer, "evidence": FIRST.evidence})


@pytest.mark.parametrize(
    ("behave", "fault"),
    [
        (completion(f'<think>{{"answer": "no"}}</think>\n```json\n{RIGHT}\n```'), None),
        (completion([{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": RIGHT}]), None),
        (completion(None), "the last reply holds no JSON answer"),
        (completion(RIGHT, finish_reason="length"), "the reply was cut off at the output limit"),
        (lambda call: call.reply(b"<html>"), "the call failed: its reply was cut short or malformed"),
        (lambda call: call.reply({"error": {"message": "too long"}}, 400), "the call failed: HTTP 400: too long"),
    ],
)  # fmt: skip
def test_odd_replies_are_read_and_failures_stay_in_the_denominator(behave, fault):
    live(behave, "--arms full")
    assert first_probe()["fault"] == fault
    assert (arms()["full"]["total"], arms()["full"]["prompt_tokens"]) == (8, None)


def test_a_cut_off_reply_is_not_asked_again_and_cut_off_notes_are_named():
    upstream, said = live(completion("<think>hm", finish_reason="length"), "--arms summary")
    assert len(upstream.calls) == 6 + 8
    assert "6 of 6 preparation replies were cut off" in said


def test_a_note_may_cite_several_messages_in_one_bracket():
    hop = generate(1, 12).probes[4]
    note, reply = (f"{hop.answer} {list(hop.evidence)}", json.dumps({"answer": hop.answer, "evidence": hop.evidence}))
    live(speaking(lambda prompt: Answer(reply if prompt.holds("Question:") else note)), "--arms summary")
    assert arms()["summary"]["grounded"] == 1


def test_a_429_is_retried_and_the_key_is_sent_but_not_stored():
    answer, count = speaking(), iter(range(99))
    behave = lambda call: call.reply({}, 429, {"retry-after": 0}) if next(count) < 2 else answer(call)
    upstream, said = live(behave, "--arms full --disable-thinking", env={"CZCG_API_KEY": "czcg-0123456789"})
    assert (len(upstream.calls), arms()["full"]["calls"], arms()["full"]["grounded"]) == (10, 8, 8)
    assert arms()["full"]["input_chars"] == sum(
        len(m["content"]) for c in upstream.calls[2:] for m in json.loads(c.body)["messages"]
    )
    assert json.loads(upstream.calls[0].body)["chat_template_kwargs"] == {"enable_thinking": False}
    assert upstream.calls[0].headers["authorization"] == "Bearer czcg-0123456789"
    assert b"czcg-0123456789" not in every_byte("cassettes") + said.encode()


@pytest.mark.parametrize(("flag", "sent"), [("--judge-api-key-env J", "Bearer judge-0123456789"), ("", None)])
def test_a_judge_at_another_endpoint_gets_its_own_key_and_never_the_models(flag, sent):
    keys = {"LITMUS_API_KEY": "model-0123456789", "J": "judge-0123456789"}
    with Upstream(completion("yes")) as judge:
        flags = f"--arms tail --judge-model j --judge-base-url {judge.url}/other/v1/ {flag}"
        model, _ = live(speaking(), flags, env=keys)
    assert {call.headers["authorization"] for call in model.calls} == {"Bearer model-0123456789"}
    assert {(call.path, call.headers.get("authorization")) for call in judge.calls} == {
        ("/other/v1/chat/completions", sent)
    }
    assert (arms()["tail"]["judged"], arms()["tail"]["calls"]) == (8, 8)
    assert b"-0123456789" not in every_byte("cassettes")
    litmus("replay cassettes")


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--judge-base-url {}", "--judge-model"),
        ("--judge-model j --judge-api-key-env J", "--judge-base-url"),
        ("--judge-model j --judge-base-url nowhere", "--judge-base-url 'nowhere'"),
        ("--judge-model j --judge-base-url {} --judge-api-key-env UNSET", "--judge-api-key-env"),
    ],
)
def test_a_judges_flags_are_checked_before_any_call(flags, named):
    with Upstream(speaking()) as judge:
        upstream, said = live(speaking(), flags.format(judge.url), code=2)
    assert (upstream.calls + judge.calls, named in said) == ([], True)


def test_a_refused_connection_names_the_url():
    with Upstream(speaking()) as gone:
        pass
    said = litmus(f"gauntlet run --allow-live --model m --base-url {gone.url}/v1", SHORT, code=2).said
    assert f"Cannot reach {gone.url}/v1/chat/completions" in said


@pytest.mark.parametrize(("status", "advice"), [(401, "API key"), (404, "--base-url"), (429, "quota is spent")])
def test_an_endpoint_that_will_answer_nothing_stops_the_run_unscored(status, advice):
    error = {"error": {"code": "insufficient_quota"}}
    _, said = live(lambda call: call.reply(error, status, {"retry-after": 0}), code=2)
    assert f"answered HTTP {status}" in said
    assert advice in said
    assert [c["totals"] for c in verified("cassettes", code=3)["cassettes"]] == [None]


def test_a_history_with_an_address_in_it_is_redacted_and_keeps_its_totals():
    litmus("gauntlet generate --output d.json", SHORT)
    Path("d.json").write_text(Path("d.json").read_text().replace("Keep track", "Ask a@b.example, and keep track"))
    litmus("gauntlet run --stand-in faithful --arms full --dataset d.json")
    litmus("redact cassettes --output copy")
    assert b"a@b.example" not in every_byte("copy")
    assert arms("copy") == arms()
    assert "rests on redacted parts" in litmus("verify copy").said


def test_a_resumed_gauntlet_repeats_no_finished_call():
    with Upstream(speaking(StandIn("faithful"))) as upstream:
        flags = f"gauntlet run --allow-live --model m --base-url {upstream.url}/v1"
        litmus(flags, SHORT, "--seed 2 --arms tail summary --max-requests 11", code=2)
        first = only_run()
        assert "other settings (tail_messages=24)" in litmus(flags, "--tail-messages 5 --resume", first, code=2).said
        assert "had --model m" in litmus(flags, "--model n --resume", first, code=2).said
        assert "had --base-url" in litmus(f"{flags}/other --resume", first, code=2).said
        assert "Would make" in litmus("gauntlet run --dry-run --resume", first).said
        litmus(flags, "--resume", first)
    bodies = [call.body for call in upstream.calls]
    assert len(bodies) == len(set(bodies)) == 2 * (8 + 6 + 8)
    (run,) = [run for run in verified("cassettes")["runs"] if run["complete"]]
    assert (run["arms"]["summary"]["grounded"], run["arms"]["summary"]["calls"]) == (16, 28)


def test_a_dry_run_counts_what_a_real_one_sends():
    said = litmus("gauntlet run --dry-run --arms tail full", SHORT).said
    assert not Path("cassettes").exists()
    litmus("gauntlet run --stand-in faithful --arms tail full", SHORT)
    characters = sum(arm["input_chars"] for arm in arms().values())
    assert f"16 to 48 calls, of {characters:,} characters" in said


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_dataset_loads_however_it_was_saved(encoding):
    litmus("gauntlet generate --output d.json", SHORT)
    Path("d.json").write_bytes(Path("d.json").read_text().replace("\n", "\r\n").encode(encoding))
    litmus("gauntlet run --stand-in faithful --arms tail --dataset d.json")
    assert verified("cassettes")["cassettes"][0]["conditions"]["dataset"] == generate(1, 12).digest()


def test_an_answer_key_that_the_history_contradicts_is_not_scored(key):
    litmus("gauntlet run --stand-in careless --arms full", SHORT)
    was, now = (f'"answer":"{answer}"'.encode() for answer in (FIRST.answer, FIRST.answer[:-1]))
    forge.reseal(only_run() / "01.cassette.jsonl", key, lambda data: data.replace(was, now))
    forge.relist(only_run(), key)
    assert "the history gives" in litmus("verify cassettes", code=3).said


@pytest.mark.parametrize(
    ("host", "place"), [("0.0.0.0", "local"), ("llm.localhost", "local"), ("[::1]", "local"), ("llm.example", "remote")]
)
def test_an_endpoint_on_this_machine_is_called_local(host, place):
    gauntlet = Gauntlet([], ["tail"], Settings())
    assert gauntlet.conditions(gauntlet.planned_arms[0], f"http://{host}:8080/v1")["endpoint"] == place
