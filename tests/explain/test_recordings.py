"""From the wire, each message has an outcome. A client's own file agrees, or says that it cannot tell."""

import os
import re
import subprocess
from pathlib import Path

import pytest

import litmus
from support import EXAMPLES, every_byte, forge, sessions
from support.session_files import headlines, outcomes
from support.wire import encoded

RULE = "Never touch the billing tables without asking me."
FAR_DOWN = "Never deploy on a Friday, whatever the ticket says."
SUMMARY = "The user and the agent are going through the notes, and nothing is settled yet."
LOG = "".join(f"step {number} went well\n" for number in range(40))


def chat(*turns, agent="some-program"):
    """Each turn is the messages that were sent, as (role, text), and then the answer."""
    exchanges = []
    for *sent, answer in turns:
        request = {"model": "m", "messages": [{"role": role, "content": text} for role, text in sent]}
        choice = {"message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}
        exchanges.append((request, {"choices": [choice]}))
    with forge.recording() as recorder:
        for request, response in exchanges:
            url, headers = "https://models.test/v1/chat/completions", [("user-agent", agent)]
            call = recorder.request("POST", url, headers, encoded(request))
            call.respond(200, [])
            call.chunk(encoded(response))
            call.end()
    (session,) = litmus.explain("made.cassette.jsonl").sessions
    return session


def test_an_unknown_programs_messages_each_have_a_outcome():
    old = [("user", RULE), ("assistant", "Understood, I will be careful."), ("user", "Always write British English.")]
    old += [("assistant", "Reading the log now."), ("tool", LOG + FAR_DOWN), ("assistant", "The log looks fine to me.")]
    last = ("user", "Thank you, and what comes next?")
    flattened = "\n".join(f"[{role}]: {text[:200]}" for role, text in old[1:])
    session = chat(
        (*old, last, "The release notes."),
        (("user", f"Summarise this:\n{flattened}"), SUMMARY),
        (("user", f"So far: {SUMMARY}"), last, ("assistant", "The release notes."), ("user", "Go on."), "Yes."),
    )
    (compaction,) = session.compactions
    account = compaction.account
    assert (session.client, session.evidence) == (None, "wire")
    assert (account.messages, account.kept, account.shown, account.cut, account.unseen) == (8, 2, 4, 1, 1)
    assert [(finding.text, finding.origin, finding.lost_at) for finding in compaction.headlines] == [
        (RULE, "user", "before-summary"),
        ("Always write British English.", "user", "in-summary"),
        (FAR_DOWN, "tool", "before-summary"),
    ]


def test_the_message_that_follows_a_compaction_may_be_the_repeat_and_a_summary_is_not_the_users():
    first, again = "Never touch the billing tables.", "I said not to touch those billing tables!"
    summary = f"{SUMMARY} Always keep going."
    opening = [("user", first), ("assistant", "Understood, I will be careful.")]
    after = [("user", f"So far: {summary}"), ("user", again)]
    later = "A different text now stands for all that went before, and it holds very little."
    session = chat(
        (opening[0], opening[1][1]),
        (*opening, ("user", "Summarise the conversation."), summary),
        (*after, "Sorry about that."),
        (*after, ("assistant", "Sorry about that."), ("user", "Summarise the conversation."), later),
        (("user", f"So far: {later}"), "Fine."),
        (("user", f"So far: {later}"), ("assistant", "Fine."), ("user", "Go on."), "Done."),
    )
    assert headlines(session) == [first, again]
    assert session.compactions[0].findings[0].said_again_as == again
    assert session.recap == (first, again)


@pytest.mark.parametrize(("agent", "lost"), [("claude-cli/2", [RULE]), ("some-program", [])])
def test_the_very_words_in_the_next_message_are_a_repeat_only_from_a_known_client(agent, lost):
    opening = [("user", f"Tidy the reports. {RULE}"), ("assistant", "Understood, I will be careful.")]
    command = "<command-name>/compact</command-name>\n<command-message>compact</command-message>"
    after = [("user", f"So far: {SUMMARY}"), ("user", command), ("user", f"Go on. {RULE}")]
    session = chat(
        (opening[0], opening[1][1]),
        (*opening, ("user", "Summarise the conversation."), SUMMARY),
        (*after, "Yes."),
        (*after, ("assistant", "Yes."), ("user", "And now?"), "Done."),
        agent=agent,
    )
    assert [finding.said_again_as for finding in session.compactions[0].headlines] == lost


def test_a_run_gives_each_cassette_and_names_the_clients_cut():
    baseline, path = litmus.explain(EXAMPLES / "opencode-loss").sessions
    assert (baseline.compactions, path.client, path.stand_in) == ((), "opencode-cli", "faithful")
    (compaction,) = path.compactions
    assert compaction.account.cut == 1
    assert ("cut", "before-summary") in [(finding.kind, finding.lost_at) for finding in compaction.headlines]


def test_a_recording_with_no_model_call_says_so():
    with forge.recording() as recorder:
        forge.exchange(recorder, {"words": RULE}, [b"{}"], "https://models.test/unknown")
    (session,) = litmus.explain("made.cassette.jsonl").sessions
    assert "no call to a model API" in session.remarks[0]


def own_file(client, home, run):
    if client != "opencode-cli":
        return home
    session = re.search(r"x-opencode-session-id: (\w+)", every_byte(run).decode(), re.IGNORECASE)[1]
    command = [Path(os.environ["LITMUS_CLIENTS"], "opencode"), "export", session, "--pure"]
    env = sessions._opencode(home)[2] | {"HOME": str(home), "PATH": os.environ["PATH"]}
    with Path("export.json").open("wb") as export:
        subprocess.run(command, cwd="workspace", env=env, stdout=export, check=True)
    return "export.json"


@pytest.mark.parametrize("client", sessions.CLIENTS)
def test_a_real_clients_file_and_its_wire_agree(client, clients, monkeypatch):
    monkeypatch.setitem(sessions.FILES, "notes.txt", sessions.FILES["notes.txt"] + f"{FAR_DOWN}\n")
    run, home = sessions.record_session(client, request=f"{sessions.REQUEST} {RULE}")
    wanted = (sessions.KEPT, sessions.LOST, FAR_DOWN)
    (wire,) = litmus.explain(run, wanted).sessions
    (file,) = litmus.explain(own_file(client, home, run), wanted).sessions

    for session in (wire, file):
        (compaction,) = session.compactions
        assert (session.client, compaction.thread, compaction.kind) == (client, "main", "summary")
        assert sessions.SUMMARY in compaction.summary
        assert (compaction.tokens_before > 100_000, compaction.tokens_after) == (True, 900)
        # Codex keeps the user's messages word for word.
        assert [RULE in f.missing for f in compaction.headlines if f.origin == "user"] == [True] * (
            client != "codex-cli"
        )
        assert FAR_DOWN in [finding.text for finding in compaction.findings]
    assert file.skipped == {}

    cut = "before-summary" if client == "opencode-cli" else "in-summary"
    assert outcomes(wire) == [("kept", None), ("not-found", "in-summary"), ("not-found", cut)]
    # Only Claude Code logs what its summariser was given.
    lost_at = "in-summary" if client == "claude-code" else "unknown"
    assert outcomes(file) == [("kept", None), ("not-found", lost_at), ("not-found", lost_at)]
    assert {finding.lost_at for finding in file.compactions[0].findings} == {lost_at}

    if client != "opencode-cli":
        monkeypatch.setenv("HOME", str(home))
        monkeypatch.chdir("workspace")
        (newest,) = litmus.explain().sessions
        assert (newest.threads, newest.compactions) == (("main", "sub-agent 1"), file.compactions)
