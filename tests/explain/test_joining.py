"""Recordings of one session are one conversation, and bare `explain` prefers them to the client's file."""

import os
import re
from pathlib import Path

import pytest

import litmus
from litmus_format.notes import Setup
from support import forge
from support import litmus as run
from support.session_files import claude_code, outcomes, save
from support.wire import encoded

RULE, REPLY = ("user", "Never touch the billing tables."), ("assistant", "Understood, I will be careful.")
SUMMARY = "The user and the agent are going through the notes, and nothing is settled yet."
ASK = ("user", "Summarise the conversation. Respond with TEXT ONLY.")
TURNS = [(RULE, REPLY[1]), (RULE, REPLY, ASK, SUMMARY), (("user", f"So far: {SUMMARY}"), ("user", "Next."), "Done.")]


def record(turn, session="s1", client="claude-code"):
    *sent, answer = turn
    request = {"model": "m", "messages": [{"role": role, "content": text} for role, text in sent]}
    choice = {"message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}
    with forge.recording() as recorder:
        recorder.note("setup", Setup(client=client))
        headers = [("x-claude-code-session-id", session)] if session else []
        call = recorder.request("POST", "https://models.test/v1/chat/completions", headers, encoded(request))
        call.respond(200, [])
        call.chunk(encoded({"choices": [choice]}))
        call.end()
    folder = Path("cassettes", str(len(list(Path().glob("cassettes/*")))))
    folder.mkdir(parents=True)
    Path("made.cassette.jsonl").rename(folder / "01.cassette.jsonl")


@pytest.mark.parametrize("session", ["s1", None], ids=["by its id", "by its history"])
def test_recordings_of_one_session_are_joined(session):
    for turn in TURNS:
        record(turn, session)
    record((("user", "Something else."), "Yes."), session and "s2")
    joined, other = litmus.explain("cassettes", [RULE[1]]).sessions
    assert outcomes(joined) + outcomes(other) == [("not-found", "in-summary"), ("never-seen", None)]


def test_a_readers_lines_are_counted_through_the_recordings():
    for turn in TURNS:
        record(turn)
    lines = "".join(path.read_text() for path in sorted(Path().glob("cassettes/*/*"))).split("\n")
    places = re.findall(r"yes, line (\d+)", run("explain cassettes --find billing").said)
    assert len(set(places)) == 2
    assert all(RULE[1] in lines[int(place) - 1] for place in places)


def test_nobody_is_blamed_for_what_happened_between_two_recordings():
    record(TURNS[0])
    record((RULE, REPLY, ("user", "And?"), "Nothing."))
    record((("user", f"So far: {SUMMARY}"), ("user", "And?"), ("assistant", "Nothing."), ("user", "Next."), "Done."))
    (joined,) = litmus.explain("cassettes", [RULE[1]]).sessions
    assert outcomes(joined) == [("cannot-tell", "unknown")]


@pytest.mark.parametrize(("file_time", "client"), [(None, "opencode-cli"), (1, "opencode-cli"), (2**32, "claude-code")])
def test_with_no_path_a_later_recording_of_another_client_is_used(monkeypatch, file_time, client):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    if file_time:
        save(claude_code([("user", "Hello there."), REPLY], str(Path.cwd())), "home/.claude/projects/x/s1.jsonl")
        os.utime("home/.claude/projects/x/s1.jsonl", (file_time, file_time))
    record(TURNS[0], client="opencode-cli")
    assert litmus.explain().sessions[0].client == client


@pytest.mark.parametrize(
    ("last", "warnings", "is_unused"),
    [
        ([], ("ends-in-a-summary",), False),
        ([TURNS[2]], (), False),
        ([(RULE, REPLY, ("user", "And?"), "No.")], (), True),
    ],
)
def test_a_summary_that_is_not_seen_to_shorten_anything_is_mentioned(last, warnings, is_unused):
    for turn in (*TURNS[:2], *last):
        record(turn)
    (session,) = litmus.explain("cassettes").sessions
    assert (session.warnings, "A summary was asked for" in str(session.remarks)) == (warnings, is_unused)


@pytest.mark.parametrize(("unrecorded", "evidence"), [([], "wire"), ([("user", "One more thing.")], "session-file")])
def test_with_no_path_a_recording_is_used_if_it_has_the_whole_session(monkeypatch, unrecorded, evidence):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    story = [RULE, REPLY, ("compact", SUMMARY), ("user", "Next."), ("assistant", "Done."), *unrecorded]
    save(claude_code(story, str(Path.cwd())), "home/.claude/projects/x/s1.jsonl")
    for turn in TURNS:
        record(turn)
    assert litmus.explain().sessions[0].evidence == evidence
