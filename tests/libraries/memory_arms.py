"""The real mem0 and LangChain as arms. Only `make libraries`, which installs them, runs this file."""

from pathlib import Path

import pytest

from litmus_format.errors import Refused
from litmus_suites.gauntlet.generator import generate
from support import litmus
from support.gauntlet import Provider, record
from support.upstream import Upstream

EMBEDDER = "text-embedding-3-small"


def accounts(arm):
    return {name: (cost.calls, cost.prompt_tokens, cost.completion_tokens) for name, cost in arm.models.items()}


def own_accounts(provider):
    return {name: (n, provider.tokens_in[name], provider.tokens_out[name]) for name, n in provider.calls.items()}


@pytest.mark.parametrize("reasons", [0, 2500])
def test_mem0s_calls_and_tokens_are_the_servers_own_count(reasons, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "not-for-this-run")
    with Upstream(provider := Provider(reasons)) as upstream:
        arm = record([generate(1, 1)], "mem0:k=20", upstream).arms["mem0"]
    assert accounts(arm) == own_accounts(provider)
    assert arm.models.keys() == {"m", EMBEDDER}
    assert (arm.calls, arm.prompt_tokens) == (provider.calls.total(), provider.tokens_in.total())
    assert arm.attributed == arm.correct >= 7
    assert arm.grounded == 1
    assert not Path.home().joinpath(".mem0").exists()
    from mem0.memory import telemetry

    assert telemetry.MEM0_TELEMETRY is False


def test_a_resumed_mem0_repeats_no_call_and_replays():
    with Upstream(provider := Provider()) as upstream:
        with pytest.raises(Refused, match="budget"):
            record([generate(1, 1)], "mem0", upstream, max_requests=40)
        (stopped,) = Path("cassettes").iterdir()
        run = record([generate(1, 1)], "mem0", upstream, resume=stopped)
    assert accounts(run.arms["mem0"]) == own_accounts(provider)
    assert "matched" in litmus("replay", run.folder).said


def test_mem0_runs_on_the_stand_in_which_is_named_for_both_models():
    said = litmus("gauntlet run --stand-in faithful --filler-per-gap 0 --arms mem0:infer=false,k=15").said
    assert "mem0 1/8 (8 attributed)" in said
    assert f"{EMBEDDER} (mem0, played by the stand-in)" in litmus("verify --verbose cassettes").said
    assert "8 to unknown calls" in litmus("gauntlet run --dry-run --arms mem0").said


def test_mem0_leaves_no_folder_behind():
    Path("temp").mkdir()
    flags = "--stand-in faithful --filler-per-gap 0 --seed 1 --seed 2 --arms mem0"
    litmus("gauntlet run", flags, env={"TMPDIR": str(Path("temp").absolute())})
    assert list(Path("temp").iterdir()) == []


def test_langchains_summary_keeps_what_its_trimming_lets_the_model_see():
    with Upstream(provider := Provider()) as upstream:
        arms = record([generate(1, 8)], "langchain-summary:trim=0 langchain-summary:trim=300", upstream).arms
    whole, trimmed = arms.values()
    assert whole.preparation.calls > 0
    assert (whole.grounded, whole.evidence_recall.mean) == (8, 1)
    assert trimmed.grounded < 8
    assert whole.calls + trimmed.calls == provider.calls.total()
