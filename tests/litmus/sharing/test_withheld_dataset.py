import base64
import json
import re
from pathlib import Path

import pytest

import litmus as api
from litmus_format.limits import DEFAULT_LIMITS
from litmus_verifier.gauntlet.dataset_files import read_histories
from support import EXAMPLES, OLD_EXAMPLES, every_byte, litmus
from support.gauntlet import locomo_sample, record

pytestmark = pytest.mark.slow


def recorded(sample, arms="search summary"):
    Path("d.json").write_text(json.dumps([sample]))
    return record(read_histories(Path("d.json"), DEFAULT_LIMITS), arms, judge="j")


def test_the_copy_holds_none_of_the_text_and_the_file_gives_every_result_back():
    run = recorded(locomo_sample())
    assert "--dataset FILE" in litmus("redact", run.folder, "--withhold dataset --output copy").said
    stored = every_byte("copy")
    stored += b"".join(base64.b64decode(text) for text in re.findall(rb"[0-9a-f]{64} ([\w+/=]+)", stored))
    for word in (b"kayak", b"tricycle", b"wheels", b"March, 2021"):
        assert word in every_byte(run.folder)
        assert word not in stored
    assert "verify --dataset FILE" in api.verify("copy").problems[0]
    Path("resaved.json").write_text(json.dumps([locomo_sample()], indent=4), "utf-16")
    report = json.loads(litmus("verify copy --json --dataset resaved.json").stdout)
    assert [cassette["digest"] for cassette in report["cassettes"]] == [c.digest for c in run.audit.cassettes]
    assert api.verify("copy", datasets=["d.json"]).runs[0].arms == run.arms
    assert litmus("report copy --dataset d.json").stdout.endswith("litmus verify copy --dataset d.json\n")


def test_a_file_with_another_answer_key_opens_nothing_and_vouches_for_nothing():
    run = recorded(sample := locomo_sample(), "bm25")
    api.redact(run.folder, "copy.zip", withhold=["dataset"])
    sample["qa"][1]["answer"] = 4
    Path("other.json").write_text(json.dumps([sample]))
    for path in ("copy.zip", run.folder):
        assert "no --dataset file holds" in api.verify(path, datasets=["other.json"]).problems[0]
        assert api.verify(path, datasets=["other.json", "d.json"]).ok


def test_what_is_redacted_stays_so_for_one_who_has_the_file():
    sample = locomo_sample()
    sample["conversation"]["session_10"][0]["text"] += " Write to ivo@camping.example."
    run = recorded(sample, "full")
    api.redact(run.folder, "copy", withhold=["dataset"])
    (opened,) = api.verify("copy", datasets=["d.json"]).cassettes
    assert (opened.problem, opened.integrity) == (None, "redacted")
    api.redact(run.folder, "plain")
    with pytest.raises(api.Refused, match="redacted already"):
        api.redact("plain", "again", withhold=["dataset"])
    assert not Path("again").exists()


def test_the_first_releases_runs_can_be_withheld_and_a_clients_run_has_nothing_to_withhold():
    litmus("gauntlet generate --seed 1 --filler-per-gap 5 --output d.json")
    api.redact(OLD_EXAMPLES / "smollm2-gauntlet", "copy", withhold=["dataset"])
    assert b"rollback" not in every_byte("copy")
    assert api.verify("copy", datasets=["d.json"], trust=OLD_EXAMPLES / "keys.pub").ok
    with pytest.raises(api.Refused, match="no dataset to withhold"):
        api.redact(EXAMPLES / "codex-pass", "other", withhold=["dataset"])
