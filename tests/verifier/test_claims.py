"""A seal is the recorder's claim. The result is always today's, whichever rules the seal names."""

import zipfile
from pathlib import Path

import pytest
from msgspec.structs import replace

from litmus_format.bundles import open_cassette
from litmus_format.seals import Result
from litmus_verifier.rules import v1
from support import CORPUS, forge, litmus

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


def test_the_forged_seal_is_what_scoring_1_derives(forged):
    cassette = open_cassette(FIRST)
    assert cassette.seal.claim == v1.result(v1.score(cassette))


@pytest.mark.xfail(strict=True, reason="the seal chooses the rules")
def test_a_sender_cannot_choose_older_rules(forged):
    litmus("verify --require-pass", RUN, code=1)
