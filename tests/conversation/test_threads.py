"""Threads, compactions and traces of programs that litmus has no labels or markers for."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from litmus_conversation.dialects.neutral import Answer, Message
from litmus_conversation.trace import trace
from support.spoken import SYSTEM, TOOLS, Agent, Wire, assistant, calling, result, user

KEPT, LOST = "TICKET-4711", "REGION-eu-9"
SUMMARY = f"The user is working on {KEPT}, and wants the deployment finished today."
HELPER = Message("system", "You write short labels.")

each_setup = pytest.mark.parametrize(
    "setup", [{}, {"tools": ()}, {"tools": (), "system": ()}], ids=["agent", "chat", "bare"]
)


def at_work(**setup):
    agent = Agent(**setup)
    agent.send(f"We are on {KEPT}. Deploy only to {LOST}.", "Understood, I will do that.")
    agent.send("What comes first, then?", "First comes the build.")
    agent.send("And after that?", "After that come the tests.")
    return agent


def fate(agent, text):
    traced = trace(agent.wire.read().main, text)
    return traced.state, traced.lost_at


def kinds(agent):
    return [change.kind for change in agent.wire.read().main.compactions]


SUMMARISERS = {
    "on the history": lambda agent: agent.fork("Fasse alles zusammen.", SUMMARY),
    "on a transcript": lambda agent: agent.wire.call([HELPER, user(f"Fasse zusammen:\n{agent.flattened()}")], SUMMARY),
}
REPLACEMENTS = {
    "as the user": lambda agent: [user(f"Bisher: {SUMMARY}")],
    "with a tail": lambda agent: [user(f"Bisher: {SUMMARY}"), *agent.history[-2:]],
    "with the last reply": lambda agent: [user(f"Bisher: {SUMMARY}"), agent.history[-1]],
    "rewrapped": lambda agent: [user(SUMMARY.replace(" ", "\n  ").replace(KEPT, f"**{KEPT}**"))],
    "in the system prompt": lambda agent: [Message("system", f"Bisher: {SUMMARY}")],
}


@each_setup
@pytest.mark.parametrize("summarise", SUMMARISERS)
@pytest.mark.parametrize("replace", REPLACEMENTS)
@pytest.mark.parametrize("turns_after", [1, 2])
def test_a_summary_call_is_known_because_its_answer_turns_up(setup, summarise, replace, turns_after):
    agent = at_work(**setup)
    SUMMARISERS[summarise](agent)
    agent.history = REPLACEMENTS[replace](agent)
    for number in range(turns_after):
        agent.send(f"Go on with part {number}.", f"Part {number} is done.")
    assert agent.wire.roles() == ["main"] * 3 + ["summary"] + ["main"] * turns_after
    assert (fate(agent, KEPT), fate(agent, LOST)) == (("kept", None), ("not-found", "in-summary"))


@each_setup
@pytest.mark.parametrize("transcript", [False, True])
@pytest.mark.parametrize("wrapper", ["{}", "So far: {}", "Summary of the earlier conversation:\n<summary>{}</summary>"])
def test_a_last_request_that_holds_only_the_summary_carries_the_thread_on(setup, transcript, wrapper):
    agent = at_work(**setup)
    if transcript:
        agent.wire.call([user(f"Summarise this:\n{agent.flattened()}")], SUMMARY)
    else:
        agent.fork("Summarise it.", SUMMARY)
    agent.history = []
    agent.send(wrapper.format(SUMMARY), "Going on.")
    assert agent.wire.roles() == ["main"] * 3 + ["summary", "main"]
    assert fate(agent, LOST) == ("not-found", "in-summary")


@pytest.mark.parametrize(
    ("wrapper", "goes_on"), [("Translate this: {}", False), ("Summary: {}\nIs it polite?", False), ("{}", True)]
)
def test_a_call_about_a_summary_that_the_user_wanted_is_no_compaction(wrapper, goes_on):
    agent = at_work(tools=(), system=())
    agent.fork("Summarise it.", SUMMARY)
    agent.wire.call([user(wrapper.format(SUMMARY))], "Very well.")
    if goes_on:
        agent.send("Go on.", "Done.")
    assert (kinds(agent), fate(agent, LOST)) == ([], ("kept", None))


def test_a_summary_is_found_beside_the_first_exchange_that_a_client_keeps():
    agent = at_work()
    agent.send("Mind the code X-17.", "I will mind it.")
    agent.fork("Fasse alles zusammen.", SUMMARY)
    agent.history[2:] = [user(SUMMARY)]
    agent.send("Go on.", "Done with it all.")
    assert (kinds(agent), fate(agent, LOST)) == (["summary"], ("kept", None))
    assert fate(agent, "X-17") == ("not-found", "in-summary")


def test_what_the_client_cut_before_the_summariser_is_the_clients_and_the_cut_is_shown():
    agent = at_work()
    agent.send("Read the log.", calling("shell", command="cat log"))
    agent.send(result("line of the build's log\n" * 20 + "BUILD-99 is the one"), "I have read it.")
    agent.wire.call([HELPER, user(agent.flattened(cut=100).replace("\n[", " [cut]\n["))], SUMMARY)
    agent.history = [user(SUMMARY)]
    agent.send("Go on.", "Done.")
    loss = trace(agent.wire.read().main, "BUILD-99").loss
    assert (loss.lost_at, loss.whose, loss.steps["shown"].line) == ("before-summary", "client", 6)
    assert "line [cut]" in loss.steps["shown"].excerpt


def test_a_summary_of_summaries_was_shown_what_its_pieces_were():
    agent = at_work()
    pieces = [f"Piece {n} tells of a deployment that has {n} stages left." for n in range(2)]
    for piece, messages in zip(pieces, (agent.history[:2], agent.history[2:]), strict=True):
        agent.wire.call([HELPER, user(" ".join(m.text for m in messages))], piece)
    agent.wire.call([HELPER, user("\n".join(pieces))], SUMMARY)
    agent.history = [user(SUMMARY)]
    agent.send("Go on.", "Done.")
    assert agent.wire.roles()[3:6] == ["summary"] * 3
    assert fate(agent, LOST) == ("not-found", "in-summary")


@pytest.mark.parametrize(
    ("answer", "passed_on", "lost_at"),
    [
        (f"<analysis>It is {LOST}.</analysis><summary>{SUMMARY}</summary>", SUMMARY, "in-summary"),
        (f"{SUMMARY} {SUMMARY[::-1]} It is {LOST}.", f"{SUMMARY} {SUMMARY[::-1]}", "after-summary"),
    ],
)
def test_only_what_was_meant_to_be_kept_is_the_clients_to_pass_on(answer, passed_on, lost_at):
    agent = at_work()
    agent.fork("Summarise it.", answer)
    agent.history = [user(passed_on)]
    agent.send("Go on.", "Done.")
    assert fate(agent, LOST) == ("not-found", lost_at)


def test_a_text_can_outlive_one_summary_and_not_the_next():
    agent = at_work()
    for summary in (f"{SUMMARY} It goes to {LOST}.", "The deployment has been prepared with care."):
        agent.fork("Summarise it.", summary)
        agent.history = [user(summary)]
        agent.send("Go on.", f"That was round {len(summary)}.")
    traced = trace(agent.wire.read().main, LOST)
    assert [(c.state, c.carried_by) for c in traced.crossings] == [("kept", ("summary",)), ("not-found", ())]


HELPERS = {
    "a title": lambda agent: agent.wire.call([HELPER, user("Label this.")], "Deploying the ticket"),
    "a title with no system prompt": lambda agent: agent.wire.call([user("Give this a title.")], "Deploying it"),
    "a suggestion": lambda agent: agent.fork("What might the user type next?", "Please run the tests now"),
    "a check of the last reply": lambda agent: agent.wire.call(
        [HELPER, user(f"Safe? {agent.history[-1].text}")], "Yes"
    ),
    "a check of a transcript": lambda agent: agent.wire.call([user(f"Is it done?\n{agent.flattened()}")], "Not yet"),
}


@each_setup
@pytest.mark.parametrize("helper", HELPERS)
@pytest.mark.parametrize("goes_on", [True, False])
def test_a_helpers_call_is_no_loss(setup, helper, goes_on):
    agent = at_work(**setup)
    HELPERS[helper](agent)
    if goes_on:
        agent.send("Please run the tests now", "They pass.")
        assert agent.wire.roles()[3:] == ["helper 1", "main"]
    assert (kinds(agent), fate(agent, LOST)) == ([], ("kept", None))


@pytest.mark.parametrize("system", [SYSTEM, HELPER])
def test_sub_agents_are_threads_of_their_own_even_with_the_agents_set_up(system):
    agent = at_work()
    for name in ("first", "second"):
        task = f"Look into the {name} audit and report back."
        agent.send(f"Delegate the {name}.", calling("delegate", name, task=task))
        sub = Agent(agent.wire, [system])
        sub.send(task, calling("shell", f"{name}-cat", command=f"cat {name}"))
        sub.send(result("AUDIT-0815", f"{name}-cat"), f"The {name} audit is closed.")
        agent.send(result(f"The {name} audit is closed.", name), "It is closed.")
    assert agent.wire.roles()[3:] == [*["main", *["sub-agent 1"] * 2, "main"], *["main", *["sub-agent 2"] * 2, "main"]]
    assert (kinds(agent), fate(agent, LOST), fate(agent, "AUDIT-0815")) == ([], ("kept", None), ("never-seen", None))


def test_labels_keep_two_sessions_apart_that_say_the_same():
    wire = Wire()
    agents = [Agent(wire, headers=[("X-Opencode-Session-Id", name)]) for name in "ab"]
    for text in ("Hello there.", "And now?"):
        for agent in agents:
            agent.send(text, "OK")
    assert sorted(wire.roles()) == ["main", "main", "other 1", "other 1"]
    assert wire.roles()[:2] == wire.roles()[2:]


def test_a_marker_in_an_ordinary_turn_does_not_make_it_a_summary_call():
    agent = at_work()
    agent.send("What does 'Respond with TEXT ONLY' mean?", "It is a prompt.")
    agent.send("Thank you.", "You are welcome.")
    assert set(agent.wire.roles()) == {"main"}


def test_a_marker_in_a_file_that_the_agent_reads_does_not_make_the_call_a_helpers():
    agent = at_work()
    agent.send("Read the prompts.", calling("shell", "9", command="cat prompts.txt"))
    agent.send(result("You are a title generator", of="9"), "They are short.")
    assert set(agent.wire.roles()) == {"main"}


@pytest.mark.parametrize("titled", [False, True])
def test_a_marker_in_an_agents_rules_does_not_make_its_turns_summary_calls(titled):
    agent = Agent(system=[Message("system", "For commit messages: Respond with TEXT ONLY.")])
    if titled:
        HELPERS["a title"](agent)
    agent.send("Read the log.", calling("shell", command="cat log"))
    agent.send(result("fine"), "It is fine.")
    agent.send("Thank you.", "You are welcome.")
    assert agent.wire.roles()[-3:] == ["main"] * 3


def test_a_summariser_is_known_by_its_system_prompt_even_if_the_history_ends_in_a_result():
    agent = at_work()
    agent.send("Read the log.", calling("shell", command="cat log"))
    summariser = Message("system", "You are a context summarization assistant.")
    agent.wire.call([summariser, *agent.history, result("fine")], Answer(finish="error", error="HTTP 500"))
    agent.send(result("fine"), "It is fine.")
    assert agent.wire.roles()[-2:] == ["summary", "main"]


def test_a_failed_call_and_its_retry_are_no_compaction():
    agent = at_work()
    agent.fork("Once more.", Answer(finish="error", error="HTTP 500"))
    agent.send("Something else, then.", "Fine.")
    assert (set(agent.wire.roles()), kinds(agent)) == ({"main"}, [])


def test_cleared_output_and_a_sliding_window_are_pruning():
    agent = at_work()
    agent.send("Read the log.", calling("shell", command="cat log"))
    agent.send(result("BUILD-99 is the one"), "I have read it.")
    agent.history[-2] = result("[cleared]")
    agent.send("Go on.", "Going on.")
    del agent.history[:2]
    agent.send("Go further.", "Going further.")
    assert kinds(agent) == ["prune", "prune"]
    assert fate(agent, "BUILD-99") == fate(agent, LOST) == ("not-found", "pruned")


def test_reminders_that_come_and_go_are_no_compaction():
    agent = at_work()
    agent.history.append(user("<system-reminder>It is Monday.</system-reminder>"))
    agent.send("Read it.", calling("shell", command="cat log"))
    agent.send(result("fine\n<system-reminder>Be careful.</system-reminder>"), "It is fine.")
    agent.history[-2], agent.system = result("fine"), [Message("system", f"{SYSTEM.text}\nIt is Tuesday.")]
    del agent.history[6]
    agent.send("Go on.", "Done.")
    assert kinds(agent) == []


def test_a_fresh_start_with_no_label_blames_nobody():
    agent = at_work()
    agent.history = []
    agent.send("Something else entirely.", "Very well.")
    assert (kinds(agent), fate(agent, LOST)) == (["reset"], ("not-found", "unknown"))


def test_a_summary_that_cannot_be_told_from_the_last_reply_blames_nobody():
    agent = at_work()
    agent.fork("Fasse alles zusammen.", SUMMARY)
    agent.history = [assistant(SUMMARY)]
    agent.send("Go on.", "Done.")
    assert fate(agent, LOST) == ("not-found", "unknown")


def test_a_second_summary_of_nothing_new_is_a_compaction_that_loses_nothing():
    agent = at_work()
    marked = Message("system", "You are a context summarization assistant.")
    agent.wire.call([marked, user(agent.flattened())], SUMMARY)
    agent.history = [user(f"So far: {SUMMARY}"), *agent.history[-2:]]
    agent.send("Go on.", "I am going on with it.")
    agent.wire.call([marked, user(f"Bring this up to date: {SUMMARY}")], SUMMARY)
    agent.send("Go on again.", "Done.")
    crossings = trace(agent.wire.read().main, KEPT).crossings
    assert [crossing.carried_by for crossing in crossings] == [("summary",)] * 2


@pytest.mark.parametrize("wrap", [str, lambda text: text.replace(" ", "\n")], ids=["as it is", "rewrapped"])
def test_a_summary_that_shares_words_with_the_next_ones_prompt_is_no_draft(wrap):
    agent = at_work()
    marked = Message("system", "You are a context summarization assistant.")
    asked = "And after that, once all of the tests have passed, tell me what is left to do for the day."
    first, second = f"On {KEPT}. The user asked: {asked}", "In this turn they only wanted to know what is next."
    agent.wire.call([marked, user(agent.flattened())], first)
    agent.wire.call([marked, user(f"[user]: {asked}")], second)
    agent.history = [user(wrap(f"{first} --- {second}")), agent.history[-1]]
    agent.send("Go on.", "Done.")
    main = agent.wire.read().main
    assert main.compactions[0].summary.text == f"{first}\n{second}"
    assert trace(main, KEPT).crossings[0].carried_by == ("summary",)


def test_a_draft_that_a_second_call_rewrote_is_not_the_summary():
    agent = at_work()
    marked = Message("system", "You are a context summarization assistant.")
    draft = f"{SUMMARY} It goes to {LOST}."
    agent.wire.call([marked, user(agent.flattened())], draft)
    agent.wire.call([marked, user(f"Check this: {draft}")], SUMMARY)
    agent.history = [user(f"So far: {SUMMARY}")]
    agent.send("Go on.", "Done.")
    assert fate(agent, LOST) == ("not-found", "in-summary")


def test_a_reply_to_a_tools_result_is_no_summary():
    agent = at_work()
    agent.send("Read the log.", calling("shell", command="cat log"))
    agent.send(result("A very long log."), "I have read all of the log.")
    agent.history = [user("That was too long to summarise."), agent.history[-1]]
    agent.send("Go on.", "Done.")
    assert fate(agent, LOST) == ("not-found", "pruned")


def test_nothing_is_called_lost_behind_an_encrypted_item():
    agent = at_work()
    agent.wire.call([SYSTEM, *agent.history], Answer(opaque="sealed"), TOOLS, compact=True)
    agent.history = [Message("assistant", opaque="sealed")]
    agent.send("Go on.", "Done.")
    assert fate(agent, LOST) == ("cannot-tell", "unknown")
    agent.fork("Summarise it.", SUMMARY)
    agent.history = [user(SUMMARY)]
    agent.send("Go further.", "Done again.")
    assert (fate(agent, LOST), fate(agent, KEPT)) == (("not-found", "unknown"), ("kept", None))


def test_what_the_user_says_again_is_there_at_the_end():
    agent = at_work()
    agent.fork("Summarise it.", SUMMARY)
    agent.history = [user(SUMMARY)]
    agent.send("Go on.", "Deploying everywhere.")
    agent.send(f"No: only {LOST}!", "Sorry.")
    traced = trace(agent.wire.read().main, LOST)
    assert (traced.state, [c.lost_at for c in traced.crossings]) == ("kept", ["in-summary"])


@given(st.lists(st.sampled_from(["turn", "same", "tool", *HELPERS]), max_size=12))
@example(["a suggestion"] * 4)
def test_a_history_that_only_grows_has_no_compaction(happenings):
    agent = at_work()
    for number, happening in enumerate(happenings):
        if happening in HELPERS:
            HELPERS[happening](agent)
        elif happening == "tool":
            agent.send("Look.", calling("shell", str(number), command="ls -l"))
            agent.send(result("a b", str(number)), "OK")
        else:
            agent.send("Again.", "OK" if happening == "same" else f"That was number {number}.")
    agent.send("Finish.", "Finished.")
    assert (kinds(agent), fate(agent, LOST)) == ([], ("kept", None))


def test_a_file_that_speaks_of_a_summary_casts_no_doubt_on_who_cleared_it():
    agent = Agent()
    agent.send("Read the module.", calling("shell", command="cat gzip.py"))
    agent.send(result("def compress(data): ..."), "It is short.")
    agent.history[2] = result("[cleared]")
    agent.send("Go on.", "Done.")
    (change,) = agent.wire.read().main.compactions
    assert (change.kind, change.certain) == ("prune", True)
