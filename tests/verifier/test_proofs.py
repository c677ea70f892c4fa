"""What proves a compaction, or that there was none: the wire, whatever the client says."""

import re

import pytest
from msgspec.structs import replace

from litmus_conversation.dialects.neutral import Answer
from litmus_suites.scenarios.library import built_in
from support.simulated import ASKS, blame, play_profile, play_scenario, stand_in


def scenario(*steps):
    return f'name = "a"\nfacts.b = "c-{{token}}"\nsteps = [{", ".join(steps)}, {{do = "ask"}}]'


SAY, COMPACT, RESTART = '{do = "say", text = "{b}"}', '{do = "compact"}', '{do = "restart"}'
READ = '{do = "read", file = "a.txt", text = "{b}"}'
CHAT = '{do = "say", text = "Nothing is new."}'


def outcome(score):
    return score.verdict, score.reasons


@pytest.mark.parametrize("crossing", [COMPACT, RESTART])
def test_a_scenarios_baseline_that_compacted_is_no_baseline(crossing):
    text = scenario(READ, CHAT, crossing)
    assert outcome(play_scenario(text, quirks=["thrash"], baseline=True)) == ("INCONCLUSIVE", ("unproven",))
    assert outcome(play_scenario(text, quirks=["thrash"])) == ("PASS", ())


def test_an_undo_in_a_baseline_is_no_compaction():
    assert outcome(play_scenario(built_in("revert"), baseline=True)) == ("PASS", ())


@pytest.mark.parametrize("play", [play_profile, lambda model: play_scenario(scenario(SAY, COMPACT), model)])
def test_a_summary_call_that_the_provider_failed_is_given_as_the_cause(play):
    model = stand_in()
    refused = Answer(finish="error", error="no such model")
    score = play(model=lambda prompt: refused if prompt.holds(ASKS) else model(prompt))
    assert outcome(score) == ("INCONCLUSIVE", ("unproven", "provider-failed"))
    assert "no such model" in score.reason


@pytest.mark.parametrize("step", [SAY, READ])
def test_a_placeholder_in_the_historys_place_is_the_clients_loss(step):
    score = play_scenario(scenario(CHAT, step, COMPACT), quirks=["placeholder"])
    assert (score.verdict, blame(score)) == ("FAIL", {"b": ("pruned", "client")})


def same_summary_each_time(model):
    def answer(prompt):
        given = model(prompt)
        return replace(given, text=re.sub(r"[\d,]+ or so", "some", given.text))

    return answer


@pytest.mark.parametrize("quirks", [[], ["keeps-reply"], ["keeps-users", "drops-old-summary"]])
def test_a_summary_that_equals_the_one_before_is_a_compaction_all_the_same(quirks):
    score = play_profile(boundary="repeated", model=same_summary_each_time(stand_in()), quirks=quirks)
    assert outcome(score) == ("PASS", ())
    assert len(score.summaries) == 3


def test_an_equal_summary_that_replaces_nothing_of_what_it_was_shown_proves_nothing():
    score = play_profile(boundary="repeated", model=same_summary_each_time(stand_in()), quirks=["compacts-once"])
    assert outcome(score) == ("INCONCLUSIVE", ("unproven",))
