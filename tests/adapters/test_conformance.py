"""What every adapter must do. It runs for each one that is registered, a third party's too."""

import os
import re
from pathlib import Path

import pytest

from litmus_adapters.clients.installed import client_names, load_client, locate
from support import litmus, losses, need, verified
from support.processes import working_in

pytestmark = [pytest.mark.usefixtures("clients"), pytest.mark.parametrize("adapter", client_names())]

CANARY = "a-value-from-the-users-environment"
#: Settings without which a client loses the facts, whatever its adapter does.
MENDS = {"langchain": "--client-config trim_tokens_to_summarize=None"}


@pytest.fixture(autouse=True)
def _installed(adapter):
    need(locate(load_client(adapter)), f"{adapter} is not installed: run `make clients frameworks`")


def hardest(boundaries):
    """One path that compacts, and if it can restarts. Without a manual one, each by itself."""
    if "manual" in boundaries:
        return ["none", "manual+resume" if "manual+resume" in boundaries else "manual"]
    return [boundary for boundary in boundaries if boundary != "repeated"]


@pytest.mark.parametrize("choose", [hardest, pytest.param(list, id="all", marks=pytest.mark.wide)])
def test_boundaries_are_proven_and_a_path_replays_strictly(adapter, choose):
    Path("temp").mkdir()
    boundaries = choose(load_client(adapter).boundaries)
    env = {"TMPDIR": str(Path("temp").absolute()), "UNRELATED": CANARY}
    flags = f"--profile superseded-decision --repetitions 1 --boundary {','.join(boundaries)}"
    litmus(f"record --adapter {adapter} --stand-in faithful", flags, MENDS.get(adapter, ""), env=env)
    found = verified("cassettes")["cassettes"]
    assert [(path["boundary"], path["verdict"]) for path in found] == [(b, "PASS") for b in boundaries]
    assert found[0]["client_version"] in load_client(adapter).validated
    assert os.listdir("temp") == []
    assert not working_in(env["TMPDIR"])
    assert not re.search(CANARY, "".join(path.read_text() for path in Path("cassettes").rglob("*.jsonl")))
    for path in found[1:] if choose is list else found[1:2]:
        litmus("replay", Path("cassettes", path["path"]))


@pytest.mark.wide
def test_a_forgetful_summary_loses_what_only_a_tool_said(adapter):
    flags = "--stand-in forgetful --profile tool-output-state --repetitions 1"
    litmus(f"record --adapter {adapter}", flags, MENDS.get(adapter, ""))
    baseline, path = verified("cassettes")["cassettes"]
    assert (baseline["verdict"], path["verdict"]) == ("PASS", "FAIL")
    is_encrypted = adapter == "openai-agents"  # so nobody can tell what its summary held
    assert losses(path)["sentinel"] == ("unknown" if is_encrypted else "in-summary")
