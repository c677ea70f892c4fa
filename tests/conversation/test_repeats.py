"""People say "go on" again and again, and models "Done." That must not change what is found."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from litmus_conversation.dialects.neutral import Message
from litmus_conversation.trace import trace
from support.spoken import Agent, user

TITLER = Message("system", "You write short labels.")
SUMMARISER = Message("system", "You are a context summarization assistant.")

SUMMARISERS = {
    "marked": lambda agent, text: agent.fork("Respond with TEXT ONLY.", text),
    "unmarked": lambda agent, text: agent.fork("Summarise it.", text),
    "on a transcript": lambda agent, text: agent.wire.call(
        [SUMMARISER, user(agent.flattened())], text, headers=agent.headers
    ),
}
#: None is a reply that was never given before.
replies = st.sampled_from(["OK.", "I am ready for your next instruction.", None])
turns = st.tuples(st.sampled_from(["go on", None]), replies, st.sampled_from(["", "before", "after"]))
stretches = st.lists(turns, min_size=1, max_size=4)


@pytest.mark.parametrize("summariser", SUMMARISERS)
@pytest.mark.parametrize("tail", [0, 1, 2])
@settings(max_examples=30)
@given(stretches=st.lists(stretches, min_size=2, max_size=3), is_labelled=st.booleans())
def test_each_compaction_is_found_with_what_it_lost(summariser, tail, stretches, is_labelled):
    agent = Agent(headers=(("x-claude-code-session-id", "s"),) if is_labelled else ())
    roles = []

    def take(said, reply, title):
        number = len(roles)
        said, reply = said or f"Now do part {number}.", reply or f"Part {number} is done."
        for role in {"": ["main"], "before": ["helper", "main"], "after": ["main", "helper"]}[title]:
            roles.append(role)
            if role == "main":
                agent.send(said, reply)
            else:
                agent.wire.call([TITLER, user(f"Label {number}: {said}")], reply, headers=agent.headers)

    for number, stretch in enumerate(stretches[:-1]):
        take(f"Deploy only to REGION-{number}.", *stretch[0][1:])
        for turn in stretch:
            take(*turn)
        summary = ["The user has set some conventions for deploying.", "Nothing is left but to tidy up the notes."][
            number
        ]
        SUMMARISERS[summariser](agent, summary)
        roles.append("summary")
        agent.history = [user(f"So far: {summary}"), *agent.history[len(agent.history) - tail :]]
    for turn in stretches[-1]:
        take(*turn)

    assert [role.split()[0] for role in agent.wire.roles()] == roles
    main = agent.wire.read().main
    assert [change.kind for change in main.compactions] == ["summary"] * (len(stretches) - 1)
    for number in range(len(stretches) - 1):
        assert trace(main, f"REGION-{number}").lost_at == "in-summary"
