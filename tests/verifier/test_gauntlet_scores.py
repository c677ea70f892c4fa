"""Recall, attribution, benchmarks, the judge and live runs, each from a recording."""

import json
import re
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import httpx
import msgspec
import pytest

import litmus as api
from litmus.recording.options import Share
from litmus.replaying.gauntlet import arms_to_replay, replay_arms
from litmus.replaying.verified import verify_for_replay
from litmus_adapters.memory.base import Arm
from litmus_conversation.dialects.neutral import Answer, Usage
from litmus_format.errors import Refused
from litmus_format.limits import DEFAULT_LIMITS
from litmus_reports import junit
from litmus_suites.gauntlet import locomo, longmemeval
from litmus_suites.gauntlet.dataset import SCHEMA, parse_dataset
from litmus_suites.gauntlet.generator import generate
from litmus_suites.gauntlet.hard import generate_hard
from litmus_suites.sentences import judge
from litmus_suites.sentences.gauntlet import CHECK
from litmus_verifier.gauntlet.findings import Recall
from litmus_verifier.policy import Policy
from support import OLD_EXAMPLES, forge, litmus, reports
from support.gauntlet import Provider, error, locomo_sample, longmemeval_instance, record
from support.upstream import Upstream

pytestmark = pytest.mark.slow

SMALL = generate(1, 2)


class Rewriter(Arm):
    declares = True

    def recall(self, question):
        texts = [message.content.replace(". ", ".  ") for message in self.history]
        kept = [(text, [n] if self.declares else []) for n, text in enumerate(texts) if "TASK-" not in text]
        return "\n".join(self.attribute(*each) for each in kept)


class Bare(Arm):
    def recall(self, question):
        return "\n".join(message.content for message in self.history)


class Embedding(Bare):
    def prepare(self):
        headers = {"authorization": f"Bearer {self.endpoint.api_key}"}
        request = {"model": "e", "input": ["a b"]}
        httpx.post(f"{self.endpoint.base_url}/embeddings", json=request, headers=headers, verify=False)


class Slow(Bare):
    def __init__(self, *arguments):
        time.sleep(0.3)
        super().__init__(*arguments)

    def recall(self, question):
        time.sleep(0.05)
        return ""


@pytest.fixture(autouse=True)
def _importable(monkeypatch):
    monkeypatch.setitem(sys.modules, "own", sys.modules[__name__])


def said(run):
    return " ".join(reports.printed(run.audit).split())


def test_the_controls_bracket_the_hard_history():
    run = record([generate_hard(1), generate_hard(2)], "oracle none random bm25:k=5 bm25:k=40")
    arms = run.arms
    assert (arms["oracle"].grounded, arms["oracle"].evidence_recall) == (48, Recall(1, 1, 1))
    assert (arms["none"].grounded, arms["none"].evidence_recall) == (6, Recall(0, 0, 0))
    assert arms["random"].evidence_recall.mean < 0.1
    assert arms["none"].grounded < arms["bm25:k=5"].grounded < arms["bm25:k=40"].grounded < 48
    assert arms["none"].shown_chars < arms["bm25:k=5"].shown_chars < arms["bm25:k=40"].shown_chars
    assert (arms["oracle"].categories["count"].total, arms["oracle"].categories["count"].grounded) == (6, 6)
    test = next(test for test in arms["oracle"].versus["none"] if test.measure == "grounded")
    assert (test.pairs, test.better, test.worse, test.p_value) == (48, 42, 0, 2**-41)


def test_a_rewrite_is_attributed_and_not_grounded_and_bare_text_has_recall():
    arms = record([SMALL], "own:Rewriter own:Rewriter:declares=no own:Bare").arms
    declared = arms["own:Rewriter"]
    assert (declared.correct, declared.grounded, declared.attributed) == (8, 1, 8)
    assert (declared.evidence_recall.mean, declared.declared_recall.mean) == (1, 1)
    assert (arms["own:Rewriter:declares=no"].attributed, arms["own:Rewriter:declares=no"].declared_recall) == (1, None)
    assert (arms["own:Bare"].grounded, arms["own:Bare"].evidence_recall.mean) == (1, 1)


def test_an_arms_own_time_is_reported_though_it_makes_no_call():
    (arm,) = record([SMALL, generate(2, 2)], "own:Slow").arms.values()
    assert arm.ingest_seconds >= 2 * 0.29
    assert arm.recall_seconds >= 16 * 0.049


def test_the_stand_in_is_not_scored_on_wording_that_it_cannot_read():
    reworded = [msgspec.structs.replace(probe, question=f"Say: {probe.question}") for probe in SMALL.probes[:-1]]
    run = record([msgspec.structs.replace(SMALL, probes=(*reworded, SMALL.probes[-1]))], "full search")
    assert [(arm.scored, arm.grounded, arm.f1) for arm in run.arms.values()] == [(0, 0, None)] * 2
    assert run.arms["search"].evidence_recall.mean > 0.5
    assert said(run).startswith("Evidence recall: full 1.00, search")
    assert "answers were not scored" in said(run)
    assert "/8" not in said(run)
    assert (junit.render(run.audit).count("<skipped"), junit.render(run.audit).count("<failure")) == (16, 0)


def reader(prompt):
    if judge.INSTRUCTIONS in prompt.messages[0].text:
        rulings = {"March 1, 2021": "Yes.", "3": "yes", "kayak": "No, it is partial."}
        return Answer(rulings.get(json.loads(prompt.messages[1].text)["answer"], "Hm"), usage=Usage(7, 1))
    answers = {"When": ("March 1, 2021", [0]), "How": ("3", [1]), "What does": ("kayak", [0])}
    found = (answer for word, answer in answers.items() if prompt.holds(f"Question: {word}"))
    answer, evidence = next(found, ("Not mentioned", []))
    return Answer(json.dumps({"answer": answer, "evidence": evidence}), usage=Usage(100, 9))


def test_a_benchmark_has_dates_f1_and_a_judge_whose_rulings_are_read_again(key):
    with Upstream(Provider(model=reader)) as upstream:
        run = record([locomo.convert(locomo_sample())], "full", upstream, judge="j")
    assert b"2 March, 2021" in upstream.calls[0].body
    assert b"engineering" not in upstream.calls[0].body
    assert [b"1 March 2021" in call.body for call in upstream.calls] == [False] * 4 + [True] + [False] * 3
    arm = run.arms["full"]
    assert (arm.correct, arm.f1, arm.judged) == (2, 0.875, 2)
    assert (arm.calls, arm.prompt_tokens, arm.judge.calls, arm.judge.prompt_tokens) == (4, 400, 4, 28)
    assert {name: own.f1 for name, own in arm.categories.items()} == {
        "temporal": 1, "single-hop": 1, "multi-hop": 0.5, "adversarial": 1
    }  # fmt: skip
    assert (arm.answerable, arm.f1_answerable, arm.judged_answerable, arm.abstention) == (3, 0.8333, 2, 1)
    assert said(run).startswith("Model-judged right answers on categories 1 to 4: full 2/3. Abstention: full 1.00.")
    assert "no yes or no on 1 answer" in said(run)
    assert "evidence ids repaired: 2" in said(run)
    forge.reseal(run.folder / "01.cassette.jsonl", key, lambda data: data.replace(b"Yes.", b"No. "))
    assert "disagree on judged" in api.verify(run.folder / "01.cassette.jsonl").problems[0]


def test_declining_every_question_does_not_lift_locomos_headline():
    with Upstream(Provider(model=lambda prompt: Answer('{"answer": "UNKNOWN"}', usage=Usage(9, 9)))) as upstream:
        run = record([locomo.convert(locomo_sample())], "none", upstream)
    assert (run.arms["none"].f1, run.arms["none"].f1_answerable) == (0.25, 0)
    assert said(run).startswith("Token F1 on categories 1 to 4: none 0.00. Abstention: none 1.00.")


@pytest.mark.parametrize("declared", [{"litmus_answers": "free-text"}, {}])
def test_a_dataset_of_ones_own_with_free_text_answers_leads_with_f1(declared):
    probes = [{"id": "p", "category": "c", "question": "When?", "answer": "1 March 2021", "evidence": [0]}]
    if declared:  # then an answer need not stand in any message
        probes.append({"id": "q", "category": "c", "question": "How many?", "answer": "3", "evidence": []})
    messages = [{"role": "user", "content": "I bought a kayak yesterday.", "dated": "2 March 2021"}]
    text = json.dumps({"schema": SCHEMA, "messages": messages, "probes": probes, **declared})
    with Upstream(Provider(model=reader)) as upstream:
        run = record([parse_dataset(text, "own.json")], "full", upstream)
    assert said(run).startswith("Token F1 on answerable probes: full 1.00.")
    assert (b"engineering" in upstream.calls[0].body) != bool(declared)


def test_longmemevals_question_comes_with_its_date():
    with Upstream(Provider(model=reader)) as upstream:
        run = record([longmemeval.convert(longmemeval_instance(name)) for name in ("q", "r_abs")], "oracle", upstream)
    assert b"asked on 2023/06/01" in upstream.calls[0].body
    assert [(name, own.with_evidence) for name, own in run.arms["oracle"].categories.items()] == [
        ("multi-session", 1), ("abstention", 0)
    ]  # fmt: skip


def test_a_history_is_not_stored_once_for_each_question():
    dataset = generate_hard(1, 0)
    run = record([dataset], "full")
    assert run.arms["full"].grounded == 24
    assert (run.folder / "01.cassette.jsonl").read_text().count(dataset.messages[5].content) <= 3


def test_a_reasoning_model_passes_on_default_settings_and_the_report_says_what_changed():
    provider = Provider(reasons=3000)
    with Upstream(provider) as upstream:
        run = record([generate(1)], "search summary tail", upstream)
    assert [arm.grounded for arm in run.arms.values()] == [8, 8, 1]
    assert provider.rejections == 2
    assert [CHECK in json.loads(call.body)["messages"][0]["content"] for call in upstream.calls[:4]] == [
        *[True] * 3, False
    ]  # fmt: skip
    assert "temperature=default" in said(run)
    assert "m got max_completion_tokens in place of max_tokens" in said(run)
    assert "3 cassettes" in litmus("replay", run.folder).said


def test_a_replay_notices_a_changed_arm_and_loads_no_strangers(monkeypatch):
    folder = record([SMALL], "own:Rewriter").folder
    verified = verify_for_replay(folder, DEFAULT_LIMITS)
    entries, progress = arms_to_replay(verified, Policy(), False), SimpleNamespace(working=str, finished=str)
    replay_arms(entries, [], DEFAULT_LIMITS, progress)
    monkeypatch.setattr(Rewriter, "declares", False)
    with pytest.raises(api.Diverged, match="differs from the recording"):
        replay_arms(entries, [], DEFAULT_LIMITS, progress)
    monkeypatch.setenv("LITMUS_CONFIG_DIR", "stranger")
    with pytest.raises(Refused, match="not your key"):
        arms_to_replay(verified, Policy(), False)


def test_a_bad_key_ends_a_long_run_after_one_small_call():
    with (
        Upstream(lambda call: call.reply([error("API key not valid.")], 400)) as upstream,
        pytest.raises(Refused, match="Check the API key"),
    ):
        record([generate(1)], "full summary", upstream, jobs=2)
    assert [len(call.body) < 200 for call in upstream.calls] == [True]
    assert not list(Path().rglob("*.jsonl"))


def test_a_rejected_request_shows_the_model_nothing():
    def behave(call):
        is_first = SMALL.probes[0].question.encode() in call.body
        return call.reply(error("The prompt is too long."), 400) if is_first else Provider()(call)

    with Upstream(behave) as upstream:
        run = record([SMALL], "full", upstream)
    assert [probe.recall for probe in run.audit.cassettes[0].probes] == [0, 1, 1, 1, 1, 1, 1, None]


def test_a_server_that_reports_zero_tokens_has_not_counted_them():
    with Upstream(Provider(model=lambda prompt: Answer('{"answer": "x"}', usage=Usage(0, 0)))) as upstream:
        arm = record([SMALL], "tail", upstream).arms["tail"]
    assert (arm.calls, arm.prompt_tokens, arm.completion_tokens) == (8, None, None)


def test_an_embedding_call_is_counted_once_though_a_gateway_refused_it_with_status_200():
    refusals, provider = [error("Rate limit exceeded", code=429)], Provider()
    with Upstream(
        lambda call: call.reply(refusals.pop(), 200, {"retry-after": 0}) if refusals else provider(call)
    ) as at:
        run = record([SMALL], "own:Embedding", at)
    arm = run.arms["own:Embedding"]
    assert (arm.models["e"].calls, arm.prompt_tokens) == (1, provider.tokens_in.total())
    assert run.audit.cassettes[0].tokens == provider.tokens_in["m"] + provider.tokens_out["m"]


def test_an_answer_that_the_judge_did_not_rule_on_is_wrong_in_a_comparison_too():
    with Upstream(Provider(model=reader)) as upstream:
        arms = record([locomo.convert(locomo_sample())], "full oracle", upstream, judge="j").arms
    assert [test.pairs for test in arms["full"].versus["oracle"] if test.measure == "judged"] == [4]


def test_shards_join_into_the_whole_run_and_only_if_they_are_of_one_plan():
    datasets = [SMALL, generate(2, 2)]
    first, second = (record(datasets, "bm25:k=3 none", shard=Share(number, 2)).folder for number in (1, 2))
    other = record(datasets, "bm25:k=4 none", shard=Share(2, 2)).folder
    (joined,) = api.verify(first, second).runs
    assert (joined.complete, joined.arms["none"].total, joined.arms["none"].grounded) == (True, 16, 2)
    assert not api.verify(first).ok
    assert not api.verify(first, other).ok


def test_a_resumed_run_knows_its_arms_options_and_its_hard_seeds():
    with Upstream(provider := Provider()) as upstream:
        with pytest.raises(Refused, match="budget"):
            record([generate_hard(1, 0), generate_hard(2, 0)], "bm25:k=3", upstream, max_requests=5)
        (stopped,) = Path("cassettes").iterdir()
        flags = f"gauntlet run --allow-live --model m --base-url {upstream.url}/v1 --resume"
        assert "other arms (bm25:k=3)" in litmus(flags, stopped, "--arms bm25:k=4", code=2).said
        litmus(flags, stopped)
    assert provider.calls["m"] == 48


def test_a_run_of_the_first_release_shows_what_reached_the_model_too():
    audit = api.verify(OLD_EXAMPLES / "smollm2-gauntlet")
    text = " ".join(reports.printed(audit).split())
    assert "full not answered (every call was rejected)" in text
    assert re.search(r"No source message reached the model\. It needs message \d", text)
    assert [audit.runs[0].arms[name].evidence_recall.mean for name in ("tail", "full")] == [0.2857, 0]


def test_a_copy_without_its_system_prompts_has_the_same_scores():
    run = record([SMALL], "search summary", judge="j")
    api.redact(run.folder, "copy", withhold=["system"])
    assert api.verify("copy").runs[0].arms == run.arms
