"""LoCoMo's and LongMemEval's files, and LoCoMo's F1."""

import json
from collections import Counter
from pathlib import Path
from statistics import fmean

import pytest

from litmus_adapters.memory.base import Settings
from litmus_adapters.memory.controls import Bm25
from litmus_format.errors import Refused
from litmus_format.limits import DEFAULT_LIMITS
from litmus_suites.errors import SuiteError
from litmus_suites.gauntlet import exposure, locomo
from litmus_suites.gauntlet.dataset import Probe
from litmus_suites.gauntlet.f1 import answer_f1
from litmus_suites.gauntlet.porter import stem
from litmus_verifier.gauntlet.dataset_files import read_histories, warnings
from support.gauntlet import locomo_sample, longmemeval_instance


def read(document, encoding="utf-8"):
    text = document if isinstance(document, str) else json.dumps(document, ensure_ascii=False)
    Path("d.json").write_text(text, encoding)
    return [history.load() for history in read_histories(Path("d.json"), DEFAULT_LIMITS)]


@pytest.fixture(scope="module")
def published(shared):
    return read_histories(shared / "locomo" / "locomo10.json", DEFAULT_LIMITS)


def test_all_of_locomo_is_read_and_its_dirt_is_counted(published):
    datasets = [history.load() for history in published]
    assert sum(len(dataset.messages) for dataset in datasets) == 5882
    assert Counter(probe.category for dataset in datasets for probe in dataset.probes) == {
        "multi-hop": 282, "temporal": 321, "open-domain": 96, "single-hop": 841, "adversarial": 446
    }  # fmt: skip
    assert list(warnings(published)) == [
        "Warning: the dataset is not clean. Dates without a session ignored: 16; evidence ids of no turn dropped: 3; "
        "evidence ids repaired: 6; questions without evidence left out of recall: 4; repeated questions kept: 12."
    ]


@pytest.mark.slow
def test_bm25_has_the_recall_on_locomo_that_others_measured(published, tmp_path_factory):
    shares = []
    for dataset in (history.load() for history in published):
        arm = Bm25(dataset.messages, Settings(), None, tmp_path_factory.mktemp("index"))
        arm.prepare()
        for probe in filter(lambda probe: probe.evidence, dataset.probes):
            shown = [arm.recall(probe.question)]
            shares.append(fmean(exposure.shows(shown, dataset.messages, index) for index in probe.evidence))
        arm.close()
    assert (len(shares), fmean(shares)) == (1536, pytest.approx(0.55, abs=0.01))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_locomo_sample_keeps_its_order_dates_and_captions_and_never_the_misleading_answer(encoding):
    (dataset,) = read([locomo_sample()], encoding)
    assert read(locomo_sample()) == [dataset]
    assert [message.id for message in dataset.messages] == ["D2:1", "D2:2", "D10:1"]
    assert exposure.envelope(dataset.messages, 1) == (
        '<message index="1" role="Zoë" date="9:00 am on 2 March, 2021">\n'
        "Mine has 3 wheels. [shares an image: a red tricycle]\n</message>"
    )
    assert [(probe.answer, probe.evidence) for probe in dataset.probes] == [
        ("1 March 2021", (0,)), ("3", (1,)), ("kayak, tent", (0, 2)), ("UNKNOWN", ())
    ]  # fmt: skip


def test_each_longmemeval_instance_is_a_history_with_its_dates():
    asked, unanswerable = read([longmemeval_instance("q1"), longmemeval_instance("q2_abs")])
    assert asked.probes == (
        Probe("q1", "multi-session", "How many hens do I keep?", "4", (2,), (), "2023/06/01 (Thu)"),
    )
    assert [message.dated for message in asked.messages] == ["2023/05/01 (Mon)"] * 2 + ["2023/05/09 (Tue)"]
    assert [(p.category, p.answer, p.evidence) for p in unanswerable.probes] == [("abstention", "UNKNOWN", ())]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([], "holds no history"),
        ("[{", "not a JSON array"),
        ([1], r"d.json\[0\] is neither"),
        ([locomo_sample(), locomo_sample() | {"qa": [{"question": "?", "category": 9}]}], r"\[1\].*qa\[0\].category"),
        ([locomo_sample() | {"qa": []}], "has no questions"),
        ([locomo_sample() | {"conversation": {"session_1": [{}]}}], "in session_1"),
        ([longmemeval_instance("q") | {"haystack_dates": []}], "2 haystack_sessions and 0 haystack_dates"),
    ],
)
def test_a_broken_file_is_refused_with_the_place(document, cause):
    with pytest.raises((Refused, SuiteError), match=cause):
        read(document)


@pytest.mark.parametrize(
    ("category", "key", "answer", "f1"),
    [
        ("single-hop", "Painting and running", "the painted runs!", 1),
        ("temporal", "7 May 2023", "May, 2023", 0.8),
        ("single-hop", "red car", "", 0),
        ("multi-hop", "kayak, blue tent", "tent, stove, kayak", (1 + 2 / 3) / 2),
        ("open-domain", "Likely no; she moved", "likely no", 1),
        ("adversarial", "UNKNOWN", "That is not mentioned.", 1),
        ("adversarial", "UNKNOWN", "UNKNOWN", 1),
        ("adversarial", "No", "No", 0),
    ],
)
def test_f1_follows_locomos_rule_for_each_category(category, key, answer, f1):
    dataset = locomo.convert(locomo_sample())
    assert answer_f1(answer, Probe("p", category, "?", key, ()), dataset) == pytest.approx(f1)


def test_stems_are_nltks():
    words = "ponies ties agreed hopping filing happy enjoy dying relational radically geology adoption controlling ate"
    assert " ".join(map(stem, words.split())) == (
        "poni tie agre hop file happi enjoy die relat radic geolog adopt control ate"
    )


def write_beam(folder, chat_name="chat.json", in_plans=False):
    """Made up, in the layout of BEAM's repository."""
    first = [{"role": "user", "id": 4, "time_anchor": "May-01-2024", "content": "It is due in June. ->-> 1,1"}]
    second = [{"role": "assistant", "id": 5, "content": "Noted."}, {"role": "user", "id": 6, "content": "Now July."}]
    batches = [{"batch_number": 1, "turns": [first, second], "time_anchor": None}]
    sources = {"original_info": [4], "updated_info": [6]}
    questions = {
        "abstention": [{"question": "Who pays?", "ideal_response": "The chat does not say."}],
        "knowledge_update": [{"question": "When is it due?", "answer": "In July", "source_chat_ids": sources}],
        "summarization": [{"question": "Sum it up.", "ideal_summary": "It slipped.", "source_chat_ids": [[4], [6, 9]]}],
    }
    Path(folder, "probing_questions").mkdir(parents=True, exist_ok=True)
    Path(folder, "probing_questions/probing_questions.json").write_text(json.dumps(questions))
    Path(folder, chat_name).write_text(json.dumps([{"plan-1": batches}] if in_plans else batches))


def test_beam_is_read_from_its_folders_with_each_kinds_key_and_evidence():
    write_beam("chats/2", "chat_trunecated.json")
    Path("chats/2/chat.json").write_text("[]")
    write_beam("chats/10", in_plans=True)
    datasets = [history.load() for history in read_histories(Path("chats"), DEFAULT_LIMITS)]
    assert [dataset.origin.name for dataset in datasets] == ["2", "10"]
    for dataset in datasets:
        assert [message.dated for message in dataset.messages] == ["May-01-2024"] * 3
        keys = [(probe.answer, probe.evidence) for probe in dataset.probes]
        assert keys == [("UNKNOWN", ()), ("In July", (2,)), ("It slipped.", (0, 2))]
        assert dataset.origin.repairs == {"evidence ids of no turn dropped": 1}
    for path in ("chats/10", "chats/10/chat.json", "chats/10/probing_questions/probing_questions.json"):
        assert [history.digest for history in read_histories(Path(path), DEFAULT_LIMITS)] == [datasets[1].digest()]


@pytest.mark.parametrize(("text", "cause"), [("[", "is not JSON"), ('[{"turns": 1}]', "turns"), ("[]", "no messages")])
def test_a_damaged_chat_of_beam_is_refused(text, cause):
    write_beam("1")
    Path("1/chat.json").write_text(text)
    with pytest.raises((Refused, SuiteError), match=cause):
        read_histories(Path("1"), DEFAULT_LIMITS)
