"""A skeleton has a session's shape, and nothing else of it. No test here starts a client."""

import json
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from litmus.reproducing.confirming import Witness
from litmus.reproducing.original import read_original
from litmus.reproducing.outline import outline_of
from litmus.reproducing.shrinking import Shrinker
from litmus_format.limits import DEFAULT_LIMITS
from litmus_suites.actions import MISSING_PARENT
from litmus_suites.errors import SuiteError
from litmus_suites.scenarios.parsing import scenario_from
from litmus_suites.scenarios.skeleton import Record, check, filled, names_in, only
from support import litmus
from support.canaries import CANARY, with_canaries
from support.session_files import WRITERS, claude_code, codex, opencode, pi, save

LOG = "".join(f"line {number} of the build went well\n" for number in range(200)) + "END-LOG"
STORY = [
    ("user", "Never push to main."),
    ("tool", "cat log", LOG),
    ("assistant", "It is read."),
    ("user", "Go on now."),
]
COMPACTED = [*STORY, ("compact", "Some work was done.")]


def original_of(written, compaction=None):
    return read_original(save(written), compaction, DEFAULT_LIMITS)


def skeleton_of(written, *find, compaction=None):
    return outline_of(original_of(written, compaction), find).skeleton


def texts_of(skeleton):
    return [item.text for item in filled(skeleton, dict.fromkeys(names_in(skeleton), "A" * 10))]


@pytest.mark.parametrize("client", WRITERS)
def test_it_has_the_lengths_and_a_fact_at_each_end_and_the_middle_of_a_long_text(client):
    skeleton = skeleton_of(WRITERS[client]([*COMPACTED, ("user", "Later.")]))
    assert [record.kind for record in skeleton] == ["user", "call", "result", "assistant", "user"]
    size = len(texts_of(skeleton)[2])
    assert size == pytest.approx(len(LOG), rel=0.05 if client == "gemini-cli" else 0)
    assert [start for _, start in skeleton[2].facts] == [0, size // 2, size - 30]


@settings(max_examples=60)
@given(client=st.sampled_from(sorted(WRITERS)), draws=st.randoms(use_true_random=False))
def test_no_string_or_key_of_a_session_is_in_its_skeleton(client, draws, tmp_path_factory):
    file = save(with_canaries(WRITERS[client](COMPACTED), draws), tmp_path_factory.mktemp("s") / "s.jsonl")
    original = read_original(file, None, DEFAULT_LIMITS)
    skeleton = outline_of(original, [CANARY]).skeleton
    assert len(skeleton) >= len(STORY)
    assert CANARY not in f"{msgspec.json.encode(skeleton)} {texts_of(skeleton)} {original.model}"


@pytest.mark.parametrize("model, kept", [("gpt-5.4", True), ("gpt-5.3-codex-spark", True), ("gpt-5-acme", False)])
def test_only_a_public_model_is_named(model, kept):
    rows = [*codex(STORY), {"type": "turn_context", "payload": {"model": model}}]
    assert original_of(rows).model == (model if kept else None)


def test_an_earlier_summary_comes_first_and_a_compaction_can_be_chosen():
    rows = pi([*COMPACTED, ("user", "And the tests?"), ("compact", "More was done.")])
    assert [record.kind for record in skeleton_of(rows)] == ["client", "user"]
    assert len(skeleton_of(rows, compaction=1)) == 5


def test_an_unfinished_call_is_only_text():
    assert [record.kind for record in skeleton_of(claude_code(STORY)[:2])] == ["user", "assistant"]


def test_a_broken_link_stays_and_no_other_is_made():
    rows = claude_code(COMPACTED)
    assert {record.parent for record in skeleton_of(rows)} == {None}
    rows[3]["parentUuid"] = "gone"
    skeleton = skeleton_of(rows)
    assert [record.parent for record in skeleton] == [None, None, None, MISSING_PARENT, None]
    assert [record.parent for record in only(skeleton, {0, 4})] == [None, MISSING_PARENT]
    assert [(record.kind, record.parent) for record in only(skeleton, {0, 2})] == [("user", None), ("output", None)]


def test_a_queued_message_is_not_put_on_a_side_branch():
    rows = claude_code(STORY)
    queued = [{"type": "queue-operation", "operation": how, "content": "Use tabs."} for how in ("enqueue", "remove")]
    rows[3]["parentUuid"] = rows[1]["uuid"]
    skeleton = skeleton_of([*rows[:3], *queued, *rows[3:]])
    assert [(record.kind, record.parent) for record in skeleton[3:5]] == [("user", 1), ("assistant", None)]


@pytest.mark.parametrize(
    "history",
    [
        [],
        [{"kind": "user", "size": 40, "facts": [[1, 0]], "text": "rm -rf"}],
        [{"kind": "hook_deferred_tool"}],
        [{"kind": "user", "size": "/etc/passwd"}],
        [{"kind": "user", "size": 10**9}],
        [{"kind": "user", "size": 40, "facts": [[1, 20]]}],
        [{"kind": "user", "size": 40, "facts": [[1, 0]], "parent": 0}],
        [{"kind": "user", "size": 40, "facts": [[1, 0]]}, {"kind": "call", "call": 1}],
        [{"kind": "user", "size": 40, "facts": [[2, 0]]}],
    ],
)
def test_a_history_that_is_no_skeleton_is_refused(history):
    def scenario(history):
        steps = [{"do": "load", "history": history}, {"do": "ask"}]
        return scenario_from({"name": "s", "facts": {"user1": "{token}"}, "steps": steps}, "bug.zip")

    assert scenario([{"kind": "user", "size": 40, "facts": [[1, 0]]}]).steps[0].history
    with pytest.raises(SuiteError, match="step 1"):
        scenario(history)


def test_a_value_cannot_bring_a_text_in():
    with pytest.raises(SuiteError, match="user1"):
        list(filled([Record("user", 40, ((1, 0),))], {"user1": "@/etc/passwd"}))


def doubt(written, lost_at, client, version, text="END-LOG"):
    return Witness(original_of(written), client, version).doubt_of_a_text(text, lost_at)


def pi_compacted(summary="Some work was done.", **members):
    rows = pi([*STORY, ("compact", summary)])
    rows[-1] |= {"timestamp": "2026-06-01T00:00:00Z"} | members
    return rows


@pytest.mark.parametrize(
    "rows, client, version, expected",
    [
        (pi_compacted(), "pi", "0.73.1", None),
        (pi_compacted(), "opencode-cli", "1.19.5", "other-client"),
        (pi_compacted(), "pi", "0.50.0", "may-differ"),
        (pi_compacted(timestamp="2025-12-08T00:00:00Z"), "pi", "0.73.1", "may-differ"),
        (pi_compacted(fromHook=True), "pi", "0.73.1", "may-differ"),
        (pi_compacted(firstKeptEntryId="p3"), "pi", "0.73.1", "may-differ"),
        (pi_compacted("The log ends in `END-LOG`."), "pi", "0.73.1", "words-remain"),
        (codex(COMPACTED), "codex-cli", "0.177.3", "may-differ"),
    ],
)
def test_a_loss_in_the_compaction_is_confirmed_only_if_the_original_was_alike(rows, client, version, expected):
    assert doubt(rows, "before-summary", client, version) == expected


@pytest.mark.parametrize("version, expected", [("1.19.5", None), ("1.18.21", None), ("1.4.3", "may-differ")])
def test_the_version_in_the_file_counts(version, expected):
    export = opencode(COMPACTED)
    export["info"]["version"] = version
    assert doubt(export, "before-summary", "opencode-cli", "1.19.5") == expected


@pytest.mark.parametrize(
    "hook, summary, expected",
    [
        ("SessionStart:resume", "Some work was done.", None),
        ("Stop", "Some work was done.", "no-resume"),
        ("SessionStart:resume", "The user said: never push to main.", "words-remain"),
    ],
)
def test_a_loss_on_loading_needs_a_resume_and_a_summary_without_it(hook, summary, expected):
    rows = claude_code([*STORY, ("compact", summary)])
    rows[3] |= {"parentUuid": "gone", "version": "2.1.29"}
    rows.insert(5, {"type": "progress", "uuid": "h", "parentUuid": rows[4]["uuid"], "data": {"hookName": hook}})
    assert doubt(rows, "at-resume", "claude-code", "2.1.358", "Never push to main") == expected


def chain(length, **parents):
    return tuple(Record("user", 40, ((at, 0),), parent=parents.get(f"at{at}")) for at in range(length))


def loads_from_the_last_break(skeleton):
    check(skeleton)
    start = max((at for at, record in enumerate(skeleton) if record.parent == MISSING_PARENT), default=0)
    return dict.fromkeys(names_in(skeleton[:start]), "at-resume")


def test_shrinking_keeps_the_break_and_little_else():
    whole = chain(300, at200=MISSING_PARENT)
    smallest = Shrinker(whole, 17, loads_from_the_last_break(whole), loads_from_the_last_break).shrink()
    assert (names_in(smallest.skeleton), smallest.is_minimal) == (["user17", "user299"], True)


def test_shrinking_keeps_as_many_records_as_the_loss_needs():
    def keeps_a_tail(skeleton):
        return dict.fromkeys(names_in(skeleton[:-6]), "before-summary")

    assert len(Shrinker(chain(300), 17, keeps_a_tail(chain(300)), keeps_a_tail).shrink().skeleton) == 7


def test_a_small_history_with_another_cause_is_dropped():
    def also_drops_old_ones(skeleton):
        return loads_from_the_last_break(skeleton) | dict.fromkeys(names_in(skeleton[:-100]), "at-resume")

    whole = chain(300, at200=MISSING_PARENT)
    assert Shrinker(whole, 17, also_drops_old_ones(whole), also_drops_old_ones).shrink() is None


@pytest.mark.parametrize(
    "flags, named",
    [
        ("", "not installed"),
        ("--compaction 2", "no compaction 2"),
        ("--find nowhere", "'nowhere'"),
        ("--adapter langchain", "langchain"),
        ("--adapter pie", "pie"),
        ("--client-version latest", "exact version"),
        ("--client-version 0.1.0 --adapter pi --adapter codex-cli", "one --adapter"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(flags, named):
    done = litmus("reproduce", save(pi(COMPACTED)), flags, code=2, env={"LITMUS_CLIENTS": str(Path.cwd())})
    assert named in done.said and "--client-bin" not in done.said
    assert not Path("cassettes").exists()


def test_a_session_with_no_message_is_refused():
    assert "no message" in litmus("reproduce", save(pi([])), code=2).said


def test_a_client_that_does_not_start_is_never_a_failure():
    Path("pi").write_text("#!/bin/sh\necho 'Error: no such session' >&2\nexit 1\n")
    Path("pi").chmod(0o755)
    done = litmus("reproduce", save(pi(COMPACTED)), code=2, env={"LITMUS_CLIENTS": str(Path.cwd())})
    assert "no such session" in done.said
    (path,) = json.loads(litmus("verify --json cassettes").stdout)["cassettes"]
    assert path["verdict"] == "INCONCLUSIVE"


def test_explain_offers_it_where_it_cannot_tell():
    assert "litmus reproduce" in litmus("explain", save(pi(COMPACTED))).said
