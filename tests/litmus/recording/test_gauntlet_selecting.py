"""`--sample` and `--errata`."""

import json
from pathlib import Path

import pytest

from litmus.recording.gauntlet.selecting import sampled, with_errata
from litmus_format.errors import Refused
from litmus_format.limits import DEFAULT_LIMITS
from litmus_suites.errors import SuiteError
from litmus_suites.gauntlet import locomo, longmemeval
from litmus_suites.gauntlet.generator import generate
from litmus_verifier.gauntlet.dataset_files import History
from support import every_byte, litmus, only_run, verified
from support.gauntlet import Provider, locomo_sample, longmemeval_instance
from support.upstream import Upstream

AUDITED = [
    {
        "question_id": "locomo_0_qa1",
        "question": "How many\xa0wheels?",
        "golden_answer": "3",
        "correct_answer": "a trio",
    },
    {"question_id": "conv-1/1", "error_type": "WRONG_CITATION", "correct_answer": "x", "correct_evidence": ["D10:1"]},
]


def corrected(errata, warn=pytest.fail):
    Path("e.json").write_text(json.dumps(errata))
    (history,) = with_errata([History.of(locomo.convert(locomo_sample()))], Path("e.json"), DEFAULT_LIMITS, warn)
    return [(probe.answer, probe.evidence) for probe in history.selection.apply(history.load(), "").probes]


def test_a_sample_is_of_all_histories_and_is_fixed_by_its_seed_whatever_their_order():
    histories = [History.of(longmemeval.convert(longmemeval_instance(f"q{n}"))) for n in range(30)]

    def names(histories, size, seed):
        return {history.origin.name for history in sampled(histories, size, seed)}

    assert [len(names(histories, size, 0)) for size in (1, 5, 99)] == [1, 5, 30]
    assert names(histories, 5, 0) == names(histories[::-1], 5, 0) < names(histories, 9, 0)
    assert names(histories, 5, 0) != names(histories, 5, 1)


def test_errata_change_a_key_or_its_evidence_and_one_that_matches_nothing_is_named():
    warnings = []
    keys = corrected([*AUDITED, {"question_id": "other", "correct_answer": 1}], warnings.append)
    assert keys[:3] == [("1 March 2021", (2,)), ("a trio", (1,)), ("kayak, tent", (0, 2))]
    assert "e.json[2]" in warnings[0]


@pytest.mark.parametrize(
    ("errata", "cause"),
    [
        ({}, "not a JSON array"),
        ([], "No entry"),
        ([AUDITED[0] | {"golden_answer": "4"}], "No entry"),
        ([{"question_id": "conv-1/1", "answer": "x"}], "neither correct_answer"),
        ([{"question_id": "conv-1/1", "correct_evidence": ["D7:7"]}], "D7:7"),
        ([{"question_id": "conv-1/1", "correct_evidence": [3]}], "cites message 3"),
    ],
)
def test_bad_errata_are_refused(errata, cause):
    with pytest.raises((Refused, SuiteError), match=cause):
        corrected(errata)


def test_an_entry_does_not_correct_another_history_s_probe_of_the_same_id():
    datasets = [generate(seed, 1) for seed in (1, 2)]
    Path("e.json").write_text(json.dumps([{"question_id": datasets[0].probes[0].id, "correct_evidence": [1]}]))
    with pytest.raises(Refused, match="several probes"):
        with_errata(list(map(History.of, datasets)), Path("e.json"), DEFAULT_LIMITS, pytest.fail)


@pytest.mark.slow
def test_a_sample_with_errata_resumes_replays_and_is_opened_by_the_published_file():
    Path("d.json").write_text(json.dumps(locomo_sample()))
    Path("e.json").write_text(json.dumps(AUDITED))
    with Upstream(provider := Provider()) as upstream:
        live = f"gauntlet run --allow-live --model m --base-url {upstream.url}/v1"
        litmus(live, "--dataset d.json --arms full none --errata e.json --sample 3 --max-requests 4", code=2)
        first = only_run()
        assert "--sample" in litmus(live, "--dataset d.json --resume", first, code=2).said
        litmus(live, "--resume", first)
    assert provider.calls["m"] == 6
    (run,) = [Path("cassettes", run["path"]) for run in verified("cassettes")["runs"] if run["complete"]]
    litmus("replay", run)
    litmus("redact --withhold dataset --output copy", run)
    assert b"a trio" in every_byte(run)
    assert b"a trio" not in every_byte("copy")
    cassette = verified("copy", "--dataset d.json")["cassettes"][-1]
    assert cassette["conditions"]["sample"] == "3 of 4 probes, seed 0"
    assert "a trio" in [probe["expected"] for probe in cassette["probes"]]
    assert "--sample 3 --sample-seed 0 --errata" in litmus("report --format md", run).said
