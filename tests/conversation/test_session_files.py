"""Each client's session file: what it says of a compaction, its traps, and damage."""

import codecs
import gzip
import json

import pytest
import zstandard

import litmus
from fuzz import targets
from support.session_files import (
    WRITERS,
    claude_code,
    codex,
    codex_message,
    explained,
    gemini,
    headlines,
    opencode,
    outcomes,
    pi,
    save,
    spelled,
)

RULE = "Never touch the billing tables."
STORY = [
    ("user", RULE),
    ("tool", "cat notes.txt", "The ticket is OPS-17, in region eu-9."),
    ("assistant", "I have read the notes."),
    ("compact", "Working on OPS-17."),
    ("user", "Go on."),
    ("assistant", "All done."),
]
KEPT, GONE, HIDDEN = ("kept", None), ("not-found", "unknown"), ("cannot-tell", "unknown")

each_client = pytest.mark.parametrize("client", WRITERS)


@each_client
def test_a_file_is_told_by_its_content_and_blames_nobody(client):
    session = explained(WRITERS[client](STORY), "OPS-17", "eu-9", "elsewhere")
    (compaction,) = session.compactions
    assert (session.client, session.evidence, session.skipped) == (client, "session-file", {})
    assert "Working on OPS-17." in compaction.summary
    assert (compaction.account.messages, compaction.account.unknown) == (4, 4)
    assert headlines(session) == [RULE]
    assert {finding.lost_at for finding in compaction.findings} == {"unknown"}
    assert outcomes(session) == [KEPT, GONE, ("never-seen", None)]


@each_client
def test_a_findings_line_is_where_its_message_is(client):
    data = spelled(WRITERS[client](STORY))
    (finding,) = explained(data).compactions[0].headlines
    assert RULE.encode() in b"".join(data.splitlines()[finding.line - 1 :][: 14 if client == "opencode-cli" else 1])


@each_client
@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: codecs.BOM_UTF8 + data,
        lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
        lambda data: data.rstrip(),
        gzip.compress,
        zstandard.compress,
        lambda data: data.replace(b"I have read", rb"I have \ud83d read"),
        lambda data: data.replace(b"I have read", b"I have \xf0\x9f read"),
    ],
    ids=["crlf", "bom", "utf-16", "no last newline", "gzip", "zstd", "half an escaped emoji", "half an emoji"],
)
def test_another_spelling_reads_the_same(client, resave):
    data = spelled(WRITERS[client](STORY))
    assert explained(resave(data)) == explained(data)


@each_client
def test_a_file_that_is_still_being_written_is_read_as_far_as_it_goes(client):
    data = spelled(WRITERS[client](STORY))
    session = explained(data[: data.index(b"All done")])
    assert (headlines(session), session.skipped) == ([RULE], {"unfinished last record": 1})


@pytest.mark.parametrize("client", ["claude-code", "codex-cli", "gemini-cli", "pi"])
def test_damage_is_counted_and_passed_over(client):
    lines = spelled(WRITERS[client](STORY)).splitlines(keepends=True)
    lines[1] = b"\0" * 50 + lines[1]
    lines[3:3] = [b"{not json\n", b'{"type": "novelty"}\n', b"[" * 5000 + b"\n", b"\n"]
    session = explained(b"".join(lines))
    assert (headlines(session), session.skipped) == ([RULE], {"damaged line": 3, "unknown record": 1})
    assert session.warnings == ("damaged-records",)


@pytest.mark.parametrize(("client", "kind"), [("codex-cli", b'"input_text"'), ("opencode-cli", b'"text",')])
def test_a_block_of_an_unknown_type_is_counted(client, kind):
    data = spelled(WRITERS[client](STORY)).replace(kind, kind.replace(b"text", b"novel"), 1)
    assert explained(data).skipped == {"unknown block": 1}


@pytest.mark.parametrize("write", [claude_code, codex, pi])
def test_rows_that_are_written_twice_count_once(write):
    rows = write(STORY)
    session = explained(rows + rows[1:])
    assert (len(session.compactions), headlines(session)) == (1, [RULE])
    assert session.skipped["duplicate row"] >= 6


@pytest.mark.parametrize(("write", "link"), [(claude_code, "parentUuid"), (pi, "parentId")])
def test_broken_parent_links_leave_the_files_order(write, link):
    rows = [row | {link: "nowhere"} if row.get(link) else row for row in write(STORY)]
    assert explained(rows).compactions[0].findings == explained(write(STORY)).compactions[0].findings


@pytest.mark.parametrize(("write", "link", "key"), [(claude_code, "parentUuid", "uuid"), (pi, "parentId", "id")])
def test_what_the_user_took_back_is_no_compactions_loss(write, link, key):
    rows = write([("user", "Go on."), ("assistant", "Hi."), ("user", RULE), ("user", "Go ahead."), STORY[3]])
    again = next(n for n, row in enumerate(rows) if "Go ahead" in str(row))
    rows[again][link] = rows[again - 2][key]
    session = explained(rows, RULE)
    assert (len(session.compactions), headlines(session), outcomes(session)) == (1, [], [GONE])


@pytest.mark.slow
@each_client
def test_no_member_of_the_wrong_type_is_a_crash(client):
    def mutants(value):
        members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        for name, member in members:
            for other in (None, 10**30, [[]], {"a": {}}, *mutants(member)):
                yield {**value, name: other} if isinstance(value, dict) else [*value[:name], other, *value[name + 1 :]]

    written = json.loads(json.dumps(WRITERS[client]([STORY[0], STORY[3]])))
    for mutant in mutants(written):
        targets.sessions(spelled(mutant))


@pytest.mark.parametrize(
    "named",
    [{"preservedMessages": {"uuids": ["u2", "u3"]}}, {"preservedSegment": {"headUuid": "u2", "tailUuid": "u3"}}],
)
def test_claude_code_names_its_kept_tail(named):
    rows = claude_code(STORY)
    rows[4]["compactMetadata"] |= named
    session = explained(rows, "eu-9", RULE)
    assert (outcomes(session), session.compactions[0].account.kept) == ([KEPT, GONE], 2)


def test_claude_code_clears_results_without_a_summary():
    rows = claude_code(STORY[:3])
    cleared = {"trigger": "auto", "compactedToolIds": ["t1"]}
    rows.append(
        rows[0] | {"type": "system", "uuid": "m", "subtype": "microcompact_boundary", "microcompactMetadata": cleared}
    )
    session = explained(rows, "eu-9", RULE)
    assert (session.compactions[0].kind, outcomes(session)) == ("prune", [("not-found", "pruned"), KEPT])
    assert headlines(session) == []


def test_an_old_claude_code_file_does_not_say_which_files_came_back():
    rows = claude_code(STORY)
    rows[1]["message"]["content"][0]["name"] = "Read"
    assert outcomes(explained(rows, "eu-9", RULE)) == [HIDDEN, GONE]


def test_a_boundary_whose_summary_is_not_written_yet_loses_nothing():
    session = explained(claude_code(STORY)[:5], RULE)
    assert (outcomes(session), headlines(session)) == ([HIDDEN], [])


def test_an_old_claude_code_file_has_a_message_slipped_into_a_turn_only_in_its_queue():
    rows = claude_code([("user", "Go on."), *STORY[1:]])
    queue = {"type": "queue-operation", "operation": "enqueue"}
    rows[2:2] = [queue | {"content": "<task-notification>"}, queue | {"content": RULE}, queue | {"operation": "remove"}]
    (finding,) = explained(rows).compactions[0].headlines
    assert (finding.text, finding.line) == (RULE, 4)


@pytest.mark.parametrize(
    ("last", "edited", "lost_at"), [("u4", [], "in-summary"), ("u3", [], "unknown"), ("u4", ["u3"], "unknown")]
)
def test_claude_codes_own_log_may_show_what_the_summariser_was_given(last, edited, lost_at):
    sent = {"from": {"runs": [{"first": "u1", "last": last}], "edited": edited}}
    call = {
        "type": "attachment",
        "isSidechain": True,
        "agentId": "model-calls",
        "attachment": {"source": "compact", "sent": sent},
    }
    save([claude_code(STORY)[0] | call], "session/subagents/model-calls/calls.jsonl.record")
    assert outcomes(explained(claude_code(STORY), "eu-9")) == [("not-found", lost_at)]


def test_a_sub_agents_file_is_its_own_thread_and_its_task_is_not_the_users():
    delegated = [row | {"isSidechain": True, "agentId": "a1"} for row in claude_code(STORY)]
    own = save(delegated, "session/subagents/agent-a1.jsonl")
    save([row | {"sessionId": "other"} for row in delegated], "agent-b2.jsonl")
    session = explained(claude_code([("user", "Hello.")]), RULE)
    assert session.threads == ("main", "sub-agent 1")
    assert (session.traces[0].state, session.traces[0].other_threads) == ("never-seen", ("sub-agent 1",))
    for each in (session, *litmus.explain(own).sessions):
        assert (each.compactions[0].findings[0].origin, headlines(each), each.recap) == ("assistant", [], ())


def test_codex_finds_a_sub_agent_that_began_the_next_day():
    child = codex(STORY)
    child[0]["payload"] |= {"id": "s2", "parent_thread_id": "s1"}
    save(child, "2026/01/03/rollout-b.jsonl")
    path = save(codex(STORY[:1]), "2026/01/02/rollout-a.jsonl")
    for named in (path, "2026"):
        assert [session.threads for session in litmus.explain(named).sessions] == [("main", "sub-agent 1")]


@pytest.mark.parametrize("item", [[{"type": "compaction", "encrypted_content": "gAAAA"}], [{"type": "compaction"}], []])
def test_behind_an_encrypted_summary_nothing_is_called_lost(item):
    rows = codex([*STORY, ("user", RULE.replace("touch", "change"))])
    record = next(row["payload"] for row in rows if row["type"] == "compacted")
    record |= {"message": "", "replacement_history": [codex_message("user", "Hello."), *item]}
    session = explained(rows, "eu-9", RULE)
    (compaction,) = session.compactions
    assert (compaction.opaque, compaction.summary, headlines(session)) == (True, None, [])
    assert {finding.state for finding in compaction.findings} == {"cannot-tell"}
    assert outcomes(session) == [HIDDEN, HIDDEN]


def test_an_old_codex_keeps_the_users_messages_without_listing_them():
    rows = codex(STORY)
    del next(row["payload"] for row in rows if row["type"] == "compacted")["replacement_history"]
    assert outcomes(explained(rows, RULE, "eu-9")) == [KEPT, GONE]


def test_opencode_keeps_a_tail_clears_results_and_ignores_a_failed_summary():
    tailed = opencode(STORY)
    tailed["messages"][3]["parts"][0]["tail_start_id"] = "m2"
    assert outcomes(explained(tailed, "eu-9", RULE)) == [KEPT, GONE]

    tailed["messages"][1]["parts"][0]["state"]["time"] = {"compacted": 6500}
    session = explained(tailed, "eu-9")
    assert ([each.kind for each in session.compactions], outcomes(session)) == (
        ["summary", "prune"],
        [("not-found", "pruned")],
    )

    failed = opencode(STORY)
    failed["messages"][4]["info"]["error"] = {"name": "APIError"}
    assert explained(failed).compactions == ()


def test_an_export_may_be_on_one_line_reordered_or_follow_opencodes_notice():
    export = opencode([*STORY, ("user", "I said never to touch billing tables.")])
    reordered = dict(reversed(export.items()))
    for data in (json.dumps(export).encode(), b"Exporting session: ses_1\n" + spelled(export), reordered):
        (finding,) = explained(data).compactions[0].headlines
        assert (finding.text, len(finding.said_again)) == (RULE, 1)


def test_gemini_rewinds_masks_and_rewrites_its_whole_list():
    rows = gemini(STORY[:3])
    rewound = explained([*rows, {"$rewindTo": "g3"}], "eu-9", RULE)
    assert (rewound.compactions, outcomes(rewound)) == ((), [GONE, KEPT])

    masked = {"functionResponse": {"id": "t3", "name": "run_shell_command", "response": {"output": "masked"}}}
    pruned = explained([*rows, {"$patch": {"updates": [{"id": "g4", "content": [masked]}]}}], "eu-9")
    assert outcomes(pruned) == [("not-found", "pruned")]

    new = [row for row in gemini(STORY)[8:] if "id" in row]
    listed = explained([*rows, {"$set": {"messages": new}}, {"$set": {"messages": new}}], "OPS-17")
    assert (len(listed.compactions), headlines(listed), outcomes(listed)) == (1, [RULE], [KEPT])


def test_an_old_gemini_file_is_one_document_with_results_beside_their_calls():
    result = [{"functionResponse": {"id": "t", "name": "read", "response": {"output": "region eu-9"}}}]
    answer = {"id": "b", "type": "gemini", "content": "", "toolCalls": [{"id": "t", "name": "read", "result": result}]}
    messages = [{"id": "a", "type": "user", "content": RULE}, answer]
    session = explained({"sessionId": "s", "projectHash": "h", "messages": messages}, "eu-9", RULE)
    assert (session.client, outcomes(session)) == ("gemini-cli", [KEPT, KEPT])
    assert "may leave its compactions out" in session.remarks[0]


@pytest.mark.parametrize("tail", ["firstKeptEntryId", "firstKeptEntryIndex", "retainedTail"])
def test_pi_names_its_kept_tail_in_three_ways(tail):
    rows = pi(STORY)
    rows[5][tail] = {"firstKeptEntryId": "p3", "firstKeptEntryIndex": 2, "retainedTail": [rows[3]["message"]]}[tail]
    if tail == "firstKeptEntryIndex":
        rows[1:] = [{name: row[name] for name in row.keys() - {"id", "parentId"}} for row in rows[1:]]
    assert outcomes(explained(rows, "eu-9", RULE)) == [KEPT, GONE]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "lines"), [("claude-code-a", [1256]), ("claude-code-b", [1584]), ("pi", [360, 629])])
def test_real_sessions_give_their_compactions(shared, name, lines):
    (session,) = litmus.explain(shared / "sessions" / f"{name}.jsonl").sessions
    assert ([each.line for each in session.compactions], session.skipped) == (lines, {})
    assert all(each.tokens_before > 160_000 > 40_000 > each.tokens_after for each in session.compactions)
    assert 0 < session.said.verbatim <= session.said.messages
    if name == "pi":
        assert session.compactions[0].account.kept == 66
        assert 2 in [finding.line for finding in session.compactions[0].headlines]


@pytest.mark.parametrize("time", ["2026-01-02T03:04:05Z", 1767323045, 1767323045.25, 1767323045000])
@pytest.mark.parametrize("write", [claude_code, codex, pi])
def test_a_time_may_be_a_date_or_seconds_or_milliseconds(write, time):
    rows = [row | {"timestamp": time} for row in write([("user", RULE), ("compact", "Tidying.")])]
    assert [each.time for each in explained(rows).compactions] == ["2026-01-02T03:04:05Z"]
