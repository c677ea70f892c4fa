"""One plan, recorded in shares and joined again."""

import shutil
from pathlib import Path

import pytest

import litmus as api
from litmus.recording.options import Share, parse_share
from litmus_reports.runs import is_of
from support import TOY_ENVIRONMENT, litmus

TOY = "record --adapter toy --profile opaque-task-contract --repetitions 1 --stand-in forgetful"


@pytest.fixture(scope="module")
def shards(tmp_path_factory, _sealed_off):
    """A baseline in one shard and its path in the other, and that path under another setting."""
    folder = tmp_path_factory.mktemp("shards")
    for name, flags in {"one": "1/2", "two": "2/2", "other": "2/2 --client-config a=b"}.items():
        litmus(TOY, "--shard", flags, "--output", folder / name, env=TOY_ENVIRONMENT)
    return folder


def test_shards_are_joined_into_one_run_with_its_pairs(shards):
    audit = api.verify(shards / "two", shards / "one")
    (run,) = audit.runs
    assert (audit.ok, run.complete, len(run.shards)) == (True, True, 2)
    assert [path.verdict for path in audit.cassettes] == ["PASS", "FAIL"]
    assert [len(pair.lost) for pair in run.pairs] == [6]
    assert all(is_of(path, run) for path in audit.cassettes)


@pytest.mark.parametrize(
    ("names", "problem"),
    [
        (["one"], "shard 2/2 of that plan is missing"),
        (["one", "two", "two"], "Shard 2/2 is here more than once"),
        (["one", "other"], "from another plan"),
        (["one", "two", "other"], "from another plan"),
    ],
)
def test_a_shard_that_is_missing_doubled_or_foreign_is_not_sound(shards, names, problem):
    for number, name in enumerate(names):
        shutil.copytree(shards / name, f"all/{number}")
    audit = api.verify("all")
    assert not audit.ok
    assert problem in audit.problems[0]


def test_a_shard_can_be_redacted_where_it_was_recorded(shards):
    api.redact(shards / "two", "two.zip")
    assert api.verify(shards / "one", Path("two.zip")).ok


@pytest.mark.parametrize("slots", [0, 1, 5, 12])
@pytest.mark.parametrize("of", [1, 2, 5, 7])
def test_the_shares_are_the_plan_in_even_parts(slots, of):
    shares = [Share(number, of).take(range(slots)) for number in range(1, of + 1)]
    assert [slot for share in shares for slot in share] == list(range(slots))
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


@pytest.mark.parametrize("text", ["0/2", "3/2", "1", "1/0", "a/b", "-1/2", "1/99999", ""])
def test_a_share_that_cannot_be_is_refused(text):
    with pytest.raises(api.Refused, match="takes K/N"):
        parse_share(text)
