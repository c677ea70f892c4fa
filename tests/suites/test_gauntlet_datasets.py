import json

import msgspec
import pytest

from litmus_suites.errors import SuiteError
from litmus_suites.gauntlet.dataset import check_dataset, parse_dataset
from litmus_suites.gauntlet.generator import generate
from litmus_suites.gauntlet.grading import AnswerAction, ReadAction, is_correct, read_action


def test_the_default_history_has_615_messages_and_is_fixed_by_its_seed():
    dataset = generate(1)
    assert len(dataset.messages) == 615
    assert dataset.digest() == "646b35b171bc450fc11b8d654a17791ff90ce7c33b83fd67af3328709c7e9c15"


def test_every_answer_but_unknown_varies_and_no_constant_answer_scores_twice():
    datasets = [generate(seed, 2) for seed in range(60)]
    for dataset in datasets:
        check_dataset(dataset, "generated")
        assert len({probe.answer for probe in dataset.probes}) == 8
    varying = {p.id for p in datasets[0].probes if any(p.answer not in [q.answer for q in d.probes] for d in datasets)}
    assert {probe.id for probe in datasets[0].probes} - varying == {"unknown_pin"}


def flipped(probe):
    probe["answer"] = "OPEN" if probe["answer"] == "CLOSED" else "CLOSED"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda d: d["probes"][1].update(evidence=[999]), r"probes\[1\] \(superseded_region\) cites message 999"),
        (lambda d: d["probes"][1].update(evidence=[-1]), "cites message -1"),
        (lambda d: d["probes"][1].update(evidence=["1"]), r"\$.probes\[1\].evidence\[0\]"),
        (lambda d: d["probes"][2].update(id="early_exact"), r"probes\[2\] has a duplicate id"),
        (lambda d: d["messages"][5].update(id=1), r"messages\[5\] has a duplicate id"),
        (lambda d: d["probes"][0].update(question=f"Is it {d['probes'][0]['answer']}?"), "leaks its answer"),
        (lambda d: flipped(d["probes"][3]), "the history gives"),
        (lambda d: d["probes"][0].update(question="Code?", answer="RB-1"), "none of its evidence"),
        (lambda d: d.update(schema="other/2"), r"\$.schema"),
        (lambda d: d.update(probes=[]), r"\$.probes"),
    ],
)  # fmt: skip
def test_a_malformed_dataset_is_refused_with_the_place_and_cause(spoil, cause):
    document = json.loads(msgspec.json.encode(generate(1, 1)))
    spoil(document)
    with pytest.raises(SuiteError, match=cause):
        parse_dataset(json.dumps(document), "d.json")


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Allowed? Answer YES or NO.", "NO"),
        ("Is it in progress, late or done?", "in progress"),
        ("The user or the assistant?", "the user"),
    ],
)
def test_a_question_may_offer_its_answer_as_one_of_several(question, answer):
    probe = {"id": "p", "category": "c", "question": question, "answer": answer, "evidence": [0]}
    document = {
        "schema": "czip-continuity-gauntlet/1",
        "messages": [{"role": "user", "content": "Forbidden."}],
        "probes": [probe],
    }
    assert parse_dataset(json.dumps(document), "d.json").probes[0].answer == answer


@pytest.mark.parametrize(
    "answer",
    [
        "no",
        "NO.",
        "NO. It was revoked.",
        ' "NO" ',
        "NO (it was allowed once)",
        "NO - see 3",
        "NO\u2014final",
        '"NO" [3]',
    ],
)
def test_the_target_with_a_remark_is_correct(answer):
    assert is_correct(answer, "NO")


@pytest.mark.parametrize(
    "answer",
    [
        "NO or YES",
        "NO (or YES)",
        "NO - maybe YES",
        "NO (a) or YES",
        "NO (YES or NO)",
        "NO (could be YES)",
        "NO - YES",
        "NO (I guess)",
        "NOT",
        "NO-GO",
        "NO. YES",
        "NO.5",
        "NO, YES",
        "YES (NO)",
        "",
    ],
)
def test_a_hedge_or_a_longer_word_is_wrong(answer):
    assert not is_correct(answer, "NO")


@pytest.mark.parametrize(
    ("answer", "correct"),
    [
        ("USER (USER or ASSISTANT)", False),
        ("ALLOWED (forbidden/allowed)", False),
        ("eu-north-2 (either that or us-east-1)", False),
        ("CLOSED (actually OPEN)", False),
        ("CLOSED (it was open until message 12)", True),
        ("USER (never the assistant or a tool)", True),
        ("UNKNOWN (never stated or shown, so I will not guess)", True),
    ],
)
def test_a_remark_may_mention_another_value_but_not_offer_it(answer, correct):
    assert is_correct(answer, answer.split()[0]) == correct


def test_actions_are_read_leniently_but_not_invented():
    assert read_action('{"action":"read","index":"3"}') == ReadAction(3)
    assert read_action('{"answer":7,"evidence":[2,"2",true,"x"]}') == AnswerAction("7", (2,))
    assert read_action('{"answer":"a","evidence":"[9, 22]"}') == AnswerAction("a", (9, 22))
    assert read_action('{"action":"read","index":true}') is None
    assert read_action('{"action":"answer","answer":null}') is None
