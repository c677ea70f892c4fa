"""Other releases of a client: recording them, and finding the first that differs."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from litmus.recording.bisecting import Trial, bisect
from litmus_format.errors import Refused
from support import ROOT, litmus

#: A registry of the toy client. Before 1.3.0 it loses its session, and 1.2.0 cannot be installed.
NPM = f"""#!{sys.executable}
import json, pathlib, sys

if sys.argv[1] == "view":
    print(json.dumps(["0.9.0", "1.0.0", "1.2.0", "1.3.0-rc.1", "1.3.0", "1.4.0"]))
elif sys.argv[1] == "install":
    version = sys.argv[-1].partition("@")[2]
    if version == "1.2.0":
        sys.exit("npm error code E404\\nnpm error 404 That tarball is gone")
    source = pathlib.Path({str(ROOT / "tests/support/plugin/toy")!r}).read_text().replace("1.0.0", version)
    if version < "1.3":
        source = source.replace("history = json", "resumed and sys.exit('No sessions found')\\nhistory = json")
    toy = pathlib.Path(sys.argv[2].partition("=")[2], "node_modules/.bin/toy")
    toy.parent.mkdir(parents=True)
    toy.write_text(source)
    toy.chmod(0o755)
"""
RESUME = "--adapter toy --profile opaque-task-contract --boundary resume --repetitions 1 --stand-in faithful"


@pytest.fixture
def registry(toy, monkeypatch):
    npm = Path("bin/npm").absolute()
    npm.parent.mkdir()
    npm.write_text(NPM)
    npm.chmod(0o755)
    monkeypatch.setenv("PATH", f"{npm.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("LITMUS_CACHE_DIR", "cache")


def test_bisect_names_the_release_that_finds_its_session_again(registry):
    planned = json.loads(litmus("bisect --from 1.0.0 --to 1.4.0 --json --dry-run", RESUME).stdout)
    assert planned == {"paths": 2, "tries": 4, "releases": ["1.0.0", "1.2.0", "1.3.0", "1.4.0"]}
    found = json.loads(litmus("bisect --from 1.0.0 --to 1.4.0 --json", RESUME).stdout)
    assert (found["last_unchanged"], found["first"], found["skipped"]) == ("1.0.0", "1.3.0", ["1.2.0"])
    assert found["changes"] == {"toy opaque-task-contract resume": ["FAIL", "PASS"]}
    assert "That tarball is gone" in found["trials"][-1]["trouble"]
    assert sorted(os.listdir("cache/clients")) == ["toy-1.0.0", "toy-1.3.0", "toy-1.4.0"]


def test_several_releases_are_reported_side_by_side(registry):
    assert "tarball is gone" in litmus("record --client-version 1.0.0,1.2.0", RESUME, code=2).said
    assert not Path("cassettes").exists()
    said = litmus("record --client-version 1.3.0 --client-version 1.0.0", RESUME).said
    assert sorted(re.findall(r"run-\S+ (PASS|FAIL) [^,]*? (1\.\d\.0),", said)) == [("FAIL", "1.0.0"), ("PASS", "1.3.0")]
    assert "could not find the session that it had just written" in said


def releases(verdicts):
    """A letter for each release: Pass, Fail, Inconclusive, or not installable."""
    words = {"P": "PASS", "F": "FAIL", "I": "INCONCLUSIVE"}

    def record(version):
        letter = verdicts[int(version)]
        return Trial(version, {"baseline": "PASS", "path": words[letter]} if letter in words else {})

    return bisect([str(number) for number in range(len(verdicts))], record)


@pytest.mark.parametrize(
    ("verdicts", "first", "skipped"),
    [
        ("FP", "1", []),
        ("PFFFFFFF", "1", []),
        ("PPPPPPPF", "7", []),
        ("FF-IFPPP", "5", []),
        ("FFF-I-PP", "6", ["3", "4", "5"]),
        ("F---P", "4", ["1", "2", "3"]),
        ("PFP", None, []),
    ],
)
def test_releases_without_an_answer_are_skipped_and_owned_up_to(verdicts, first, skipped):
    found = releases(verdicts)
    assert (found.first, found.skipped) == (first, skipped)


def test_few_releases_are_tried():
    assert len(releases("P" * 700 + "F" * 326).trials) <= 13


@pytest.mark.parametrize("verdicts", ["-PF", "PF-", "IPF"])
def test_an_end_without_a_verdict_is_refused(verdicts):
    with pytest.raises(Refused, match="cannot be --from or --to"):
        releases(verdicts)
