"""A seal is the recorder's claim. The result is always today's, whichever rules the seal names."""

import shutil
import zipfile
from pathlib import Path

import httpx
import pytest
from msgspec.structs import replace

import litmus as api
from litmus_format.bundles import open_cassette
from litmus_format.keys import SigningKey
from litmus_format.seals import Result
from litmus_verifier.rules import SCORING
from support import CORPUS, EXAMPLES, OLD_EXAMPLES, forge, litmus, verified

RUN = Path("run")
FIRST = RUN / "01.cassette.jsonl"


def unpack(case, bundle="scoring-2/cases.zip"):
    with zipfile.ZipFile(CORPUS / bundle) as cases:
        cases.extractall("all", [name for name in cases.namelist() if name.startswith(f"{case}/")])
    (manifest,) = Path("all", case).rglob("manifest.json")
    return manifest.parent.rename(RUN)


def as_scoring_1_passed_it(sealed):
    fields = tuple(replace(field, whose=None) for field in sealed.fields)
    return Result(1, "PASS", fields)


@pytest.fixture
def forged(key):
    """A FAIL that scoring 1 had no rule for, relabelled as format 1 and sealed as its PASS."""
    unpack("manual-resume-stale")
    for path in RUN.glob("*.cassette.jsonl"):
        forge.reseal(path, key, result=as_scoring_1_passed_it, format=1)
    forge.relist(RUN, key)


@pytest.fixture
def unconfirmed(forged, key):
    forge.redact_freely(FIRST, key, {'"model":"m"': '"model":"[REDACTED:secret]"'})


def only(path=RUN, *flags, code=0):
    (found,) = verified(path, *flags, code=code)["cassettes"]
    return found


def test_a_sender_cannot_choose_older_rules(forged):
    found = only()
    assert (found["verdict"], found["reasons"], found["claim"]) == ("FAIL", ["at-resume"], "superseded")
    assert (found["scoring"], found["sealed_verdict"], found["reproduced"]) == (1, "PASS", False)
    said = litmus("verify --require-pass", RUN, code=1).said
    assert "superseded" in said
    assert "lost no fact" not in said


def test_an_old_accusation_is_superseded():
    unpack("never-established", "scoring-1/cases.zip")
    for found in verified(RUN)["cassettes"]:
        assert (found["claim"], found["sealed_verdict"], found["verdict"]) == ("superseded", "FAIL", "INCONCLUSIVE")
        assert "model" not in {field["whose"] for field in found["fields"]}


def test_an_old_claim_is_held_only_to_the_members_that_it_has():
    cassettes = verified(OLD_EXAMPLES)["cassettes"]
    assert {(found["scoring"], found["claim"]) for found in cassettes} == {(1, "confirmed")}


def test_a_false_claim_has_no_result(key):
    unpack("manual-resume-stale")
    forge.reseal(FIRST, key, result=lambda sealed: replace(sealed, scoring=SCORING, verdict="PASS"))
    forge.relist(RUN, key)
    found = only(code=3)
    assert (found["claim"], found["verdict"], found["fields"]) == ("false", None, [])
    litmus("replay", FIRST, "-- true", code=3)
    litmus("redact run --output copy", code=3)


def test_a_claim_of_todays_rules_cannot_leave_its_reasons_out(key):
    unpack("manual-resume-stale")
    forge.reseal(FIRST, key, result=lambda sealed: replace(sealed, scoring=SCORING, reasons=()))
    assert only(FIRST, code=3)["claim"] == "false"


def test_a_redacted_copy_whose_old_claim_differs_has_no_result(unconfirmed):
    found = only(code=3)
    assert (found["claim"], found["verdict"], found["sealed_verdict"]) == ("unconfirmed", None, None)
    assert (found["fields"], found["reason"]) == ([], None)
    for kind in ("md", "html", "junit"):
        report = litmus("report run --format", kind, code=3).stdout
        assert "Ask for the original" in report
        assert "at-resume" not in report


def test_an_unconfirmed_copy_still_opens_and_replays(unconfirmed):
    litmus("show", FIRST)
    litmus("explain", FIRST)
    with api.replay(RUN) as replay:
        for call in api.open(FIRST).exchanges:
            assert httpx.post(replay.base_url, content=call.request_body).status_code == 200


def test_trust_still_binds_an_unconfirmed_copy(unconfirmed):
    with pytest.raises(api.BadEvidence, match="not a trusted key"), api.replay(RUN, trust=EXAMPLES / "keys.pub"):
        pass


def test_a_replaced_part_that_no_rule_reads_leaves_the_claim_superseded(forged, key):
    forge.redact_freely(FIRST, key, {'"client_version":"1.0.0"': '"client_version":"9"'})
    assert (only()["claim"], only()["verdict"]) == ("superseded", "FAIL")


def test_the_recorder_seals_todays_result_in_a_copy_of_a_superseded_run(forged):
    original = FIRST.read_bytes()
    for copy in ("copy", "copy.zip"):
        litmus("redact run --pattern agent.at.work --output", copy)
        found = only(copy)
        assert (found["claim"], found["scoring"], found["verdict"]) == ("confirmed", SCORING, "FAIL")
        assert (found["integrity"], found["digest"]) == ("redacted", open_cassette(FIRST).digest)
    assert FIRST.read_bytes() == original


def test_nobody_else_can_redact_a_superseded_run(forged):
    forge.reseal(FIRST, stranger := SigningKey())
    forge.relist(RUN, stranger)
    assert "--key" in litmus("redact run --output copy", code=2).said
    assert not Path("copy").exists()


@pytest.mark.usefixtures("clients")
def test_an_unconfirmed_copy_replays_with_its_client(key):
    shutil.copytree(OLD_EXAMPLES / "codex-pass", RUN)
    cassette = RUN / "02.cassette.jsonl"
    forge.reseal(cassette, key, result=lambda sealed: replace(sealed, verdict="FAIL"))
    forge.redact_freely(cassette, key, {"2026-12-25": "2025-03-04"})
    assert only(cassette, code=3)["claim"] == "unconfirmed"
    assert "1 test" in litmus("replay", cassette).stdout
