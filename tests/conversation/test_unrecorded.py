"""What a user does between calls is not put down to the client."""

import pytest

from litmus_conversation.trace import trace
from litmus_conversation.wire import read_conversation
from litmus_explain.compactions import explain_thread
from support.spoken import Agent, Wire, user

RULE, SLIP = "Deploy only to REGION-eu-9.", "Wrong idea: move it all to Mongo."
SUMMARY = "The user has set some conventions for deploying."


def compacted(last_turns, transcript=False):
    """The summariser is not given `last_turns`, and neither is the next request."""
    agent = Agent()
    for said in (RULE, "go on", "What comes first, then?"):
        agent.send(said, "Done.")
    before = list(agent.history)
    for said in last_turns:
        agent.send(said, "Done.")
    agent.history = before
    if transcript:
        agent.wire.call([user(f"{agent.flattened()}\nRespond with TEXT ONLY.")], SUMMARY)
    else:
        agent.fork("Respond with TEXT ONLY.", SUMMARY)
    agent.history = [user(f"So far: {SUMMARY}")]
    agent.send("What now?", "Done.")
    return agent


@pytest.mark.parametrize("transcript", [False, True])
@pytest.mark.parametrize("last_turns", [[SLIP, "And add an index."], [SLIP, "go on"]])
def test_turns_that_may_have_been_undone_blame_nobody_and_stay_out_of_the_recap(last_turns, transcript):
    main = compacted(last_turns, transcript).wire.read().main
    assert (trace(main, SLIP).lost_at, trace(main, RULE).lost_at) == ("unknown", "in-summary")
    explained = explain_thread(main, None, False, lambda _: None)
    (compaction,) = explained.compactions
    (slip,) = [finding for finding in compaction.findings if finding.text == SLIP]
    assert (slip.state, slip.perhaps_undone, slip.headline, compaction.account.unseen) == (
        "cannot-tell",
        True,
        False,
        0,
    )
    assert RULE in explained.recap.messages
    assert SLIP not in explained.recap.messages


def test_where_litmus_drove_the_client_nobody_undid_anything():
    calls = compacted([SLIP, "And add an index."]).wire.calls
    assert trace(read_conversation(calls, steps=[0]).main, SLIP).lost_at == "before-summary"


def test_no_undo_explains_a_missing_start():
    agent = Agent()
    for said in (RULE, "What comes first, then?", "And after that?"):
        agent.send(said, f"It is part {len(said)}.")
    del agent.history[:2]
    agent.fork("Respond with TEXT ONLY.", SUMMARY)
    agent.history = [user(f"So far: {SUMMARY}")]
    agent.send("What now?", "Done.")
    assert trace(agent.wire.read().main, RULE).lost_at == "before-summary"


def test_nothing_is_called_kept_after_a_last_summary():
    agent = compacted([])
    agent.fork("Respond with TEXT ONLY.", "Nothing is left but to tidy up the notes.")
    main = agent.wire.read().main
    assert (trace(main, "What now?").state, trace(main, RULE).state) == ("cannot-tell", "not-found")


@pytest.mark.parametrize(
    ("goes_back", "roles"), [(False, ["other 1"] * 3 + ["main"] * 2), (True, ["main"] * 3 + ["other 1"] * 2 + ["main"])]
)
def test_the_main_thread_is_the_session_that_the_user_ended_in(goes_back, roles):
    wire = Wire()
    old, new = (Agent(wire, headers=(("x-claude-code-session-id", name),)) for name in "ab")
    for number, agent in enumerate([old, old, old, new, new, *[old] * goes_back]):
        agent.send(f"Now do part {number}.", "Done.")
    assert wire.roles() == roles
