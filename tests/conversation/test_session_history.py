"""What a session's context holds after an undo, a fork or a resume, and when its file cannot show that."""

from pathlib import Path

import pytest

import litmus
from support import litmus as command
from support import only_run, reports
from support.session_files import TIME, claude_code, codex, explained, headlines, opencode, outcomes, pi, save

RULE, SLIP = "Never touch the billing tables.", "Always deploy to the alpha cluster."
STORY = [("user", RULE), ("assistant", "Fine."), ("compact", "Tidying."), ("assistant", "Done.")]
KEPT, GONE, UNSURE = ("kept", None), ("not-found", "unknown"), ("cannot-tell", None)


def rewound(leaf, cut):
    return {"type": "last-prompt", "rewound": True, "leafUuid": leaf, "cutUuid": cut}


def then(rows, story, parent):
    """More rows of Claude Code's, which go on from `parent`."""
    more = claude_code([("assistant", "")] * len(rows) + story)[len(rows) :]
    more[0]["parentUuid"] = parent
    return rows + more


def test_claude_code_rewinds_to_before_the_first_prompt():
    rows = then([*claude_code([("user", SLIP), ("assistant", "Fine.")]), rewound(None, "u1")], STORY, None)
    session = explained(rows)
    assert (session.recap, session.said.messages) == ((RULE,), 1)


def test_a_rewind_past_a_compaction_takes_back_what_it_lost_and_restores_the_rest():
    rows = [*claude_code([*STORY[:2], ("user", SLIP), *STORY[1:]]), rewound("u2", "u3")]
    session = explained(rows, RULE)
    assert (session.compactions[0].warnings, headlines(session), session.recap) == (("undone",), [], ())
    assert (outcomes(session), session.said.verbatim) == ([KEPT], 1)
    again = explained(then(rows, STORY[2:], "u2"))
    assert (headlines(again), again.recap) == ([RULE], (RULE,))


@pytest.mark.parametrize(
    ("facts", "recap"),
    [
        ({"trigger": "manual", "preservedSegment": {"tailUuid": "u2"}}, (RULE,)),
        ({"trigger": "manual", "messagesSummarized": 2}, (RULE, SLIP)),
        ({"trigger": "auto"}, (RULE, SLIP)),
    ],
    ids=["an undo", "a part of the history", "automatic"],
)
def test_claude_code_shows_an_undo_by_where_the_next_compaction_goes_on(facts, recap):
    rows = claude_code([*STORY[:2], ("user", SLIP), *STORY[1:]])
    rows[4] |= {"parentUuid": None, "logicalParentUuid": "u2", "compactMetadata": facts}
    assert explained(rows).recap == recap


def test_opencodes_undo_counts_before_the_next_turn():
    export = opencode([*STORY[:2], ("user", SLIP)])
    export["info"]["revert"] = {"messageID": "m3"}
    assert outcomes(explained(export, RULE, SLIP)) == [KEPT, GONE]


def test_a_fork_of_claude_code_is_read_with_its_parent_or_says_that_it_cannot_tell():
    rows = claude_code([*STORY, ("user", SLIP)])
    fork = [row | {"sessionId": "s2"} for row in rows[2:5]]
    alone = explained(fork, RULE)
    assert (alone.warnings, outcomes(alone)) == (("missing-history",), [UNSURE])
    assert reports.printed(litmus.explain("session.jsonl")).startswith("Cannot tell")
    save(fork, "a-sibling.jsonl")
    save(rows, "parent.jsonl")
    session = explained(fork, SLIP)
    assert (session.warnings, headlines(session), outcomes(session)) == ((), [RULE], [("never-seen", None)])


def rollout_after(base, ordinal, story):
    rows = [row | {"ordinal": row["ordinal"] + ordinal} for row in codex(story)]
    rows[0]["payload"]["history_base"] = {"thread_id": base, "end_ordinal_exclusive": ordinal}
    return rows


@pytest.fixture
def undone_twice():
    save(codex([*STORY[:3], ("user", SLIP)]), "codex/archived_sessions/rollout-1-s1.jsonl")
    save(rollout_after("s1", 6, [STORY[3], ("user", SLIP)]), "codex/sessions/2026/01/02/rollout-2-s1_r2.jsonl")
    return save(rollout_after("r2", 9, [("user", "Next.")]), "codex/sessions/2027/03/04/rollout-3-s1_r3.jsonl")


def test_codex_goes_on_from_a_chain_of_files(undone_twice):
    for path in (undone_twice, "codex"):
        (session,) = litmus.explain(path, ["Done.", SLIP]).sessions
        assert (headlines(session), outcomes(session)) == ([RULE], [KEPT, ("never-seen", None)])
    Path("codex/archived_sessions/rollout-1-s1.jsonl").unlink()
    (session,) = litmus.explain(undone_twice, [RULE]).sessions
    assert (session.warnings, outcomes(session)) == (("missing-history",), [UNSURE])


@pytest.mark.slow
def test_an_import_takes_the_earlier_files_along(undone_twice):
    command("import", undone_twice)
    assert headlines(litmus.explain(only_run()).sessions[0]) == [RULE]


def broken(after, version="2.1.29", hook="SessionStart:resume"):
    rows = claude_code([*STORY[:2], ("user", "Go on."), ("assistant", "Yes."), ("assistant", ""), *after])
    rows[2] |= {"parentUuid": "nowhere", "version": version}
    rows[4] |= {"type": "progress", "data": {"hookName": hook}}
    return rows


@pytest.mark.parametrize(
    ("rows", "lost_at"),
    [
        (broken(STORY[2:]), "at-resume"),
        (broken([]), "at-resume"),
        (broken(STORY[2:], hook="Stop"), "unknown"),
        (broken(STORY[2:], version="2.1.358"), "unknown"),
        (broken(STORY[1:]), "unknown"),
    ],
    ids=["resumed", "with no compaction", "not resumed", "may be bridged", "the context did not shrink"],
)
def test_a_broken_chain_is_the_clients_loss_only_after_a_resume(rows, lost_at):
    session = explained(rows, RULE)
    (compaction,) = session.compactions
    assert (compaction.warnings, compaction.headlines[0].lost_at) == (("broken-chain",), lost_at)
    assert (outcomes(session), compaction.account.unseen) == ([("not-found", lost_at)], 2 * (lost_at == "at-resume"))


READ = [("user", "Go on."), ("tool", "cat log", "region eu-9")]
REPLACED = {"type": "content-replacement", "replacements": [{"toolUseId": "t1", "replacement": "Saved."}]}
EDITED = {"type": "context_edit", "id": "e", "targetId": "p4", "replacement": {"content": "Saved."}}


@pytest.mark.parametrize("rows", [[*claude_code(READ), REPLACED], [*pi(READ), EDITED]], ids=["claude-code", "pi"])
def test_a_replaced_result_is_not_kept(rows):
    assert outcomes(explained(rows, "eu-9", "Saved.")) == [("not-found", "pruned"), KEPT]


@pytest.mark.parametrize("write", [claude_code, codex, pi])
def test_an_unknown_record_that_may_change_the_context_leaves_doubt(write):
    rows = write([*READ, ("user", RULE)])
    harmless = explained([*rows, {"type": "window-size", "columns": 80}], "eu-9")
    assert (harmless.warnings, outcomes(harmless)) == ((), [KEPT])
    rows.insert(-1 - (write is codex), {"type": "history-snip"})
    session = explained(rows, "eu-9", "elsewhere", RULE)
    assert (session.warnings, outcomes(session)) == (("unknown-records",), [UNSURE, UNSURE, KEPT])


def test_a_size_is_that_of_the_last_step():
    rows = claude_code(STORY[:2])
    steps = [{"type": kind, "input_tokens": n} for kind, n in (("message", 10), ("message", 12), ("advisor", 14))]
    rows[1]["message"]["usage"] = {"input_tokens": 22, "iterations": steps}
    assert [size.tokens for size in explained(rows).sizes] == [12]


def copilot(*events, version="1.0.102"):
    start = ("session.start", {"sessionId": "s1", "copilotVersion": version})
    rows = enumerate([start, *events])
    return [{"type": kind, "id": f"c{n}", "timestamp": TIME, "data": data} for n, (kind, data) in rows]


COMPACTED = ("session.compaction_complete", {"success": True, "summaryContent": "Tidying."})


def test_copilot_keeps_the_users_messages_and_what_came_while_it_compacted():
    rows = copilot(
        ("user.message", {"content": RULE}),
        ("tool.execution_complete", {"toolCallId": "t", "result": {"content": "region eu-9"}}),
        ("session.compaction_complete", {"success": False}),
        ("session.compaction_start", {}),
        ("assistant.message", {"content": "Meanwhile."}),
        COMPACTED,
    )
    session = explained(rows, RULE, "eu-9", "Meanwhile.")
    assert (session.client, len(session.compactions), outcomes(session)) == ("copilot-cli", 1, [KEPT, GONE, KEPT])


@pytest.mark.parametrize(("version", "middle"), [("1.0.102", GONE), ("0.0.400", ("cannot-tell", "unknown"))])
def test_copilot_keeps_only_the_first_and_last_of_many_messages(version, middle):
    said = [("user.message", {"content": f"Use CODE-{n}." + " word" * 300}) for n in range(20)]
    session = explained(copilot(*said, COMPACTED, version=version), "CODE-2.", "CODE-3.", "CODE-5.")
    assert outcomes(session) == [KEPT, middle, KEPT]
