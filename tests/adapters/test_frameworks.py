"""Agents that are built on a framework, in an interpreter that does not have litmus."""

import subprocess
from pathlib import Path

import pytest

from litmus_adapters.clients.installed import load_client, locate
from support import FIELDS, litmus, losses, need, verified
from support.upstream import Upstream, speaking

pytestmark = pytest.mark.slow

ONE = "record --stand-in faithful --profile opaque-task-contract --repetitions 1 --adapter"

OWN_LANGCHAIN = """
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

def build(tools, limit):
    print("This must not disturb the protocol.")
    model = ChatOpenAI(model="my-own")
    summaries = SummarizationMiddleware(model, trigger=("tokens", limit or 99_000), keep=("messages", 2))
    return create_agent(model, tools, middleware=[summaries], checkpointer=InMemorySaver())
"""


@pytest.fixture(scope="module", autouse=True)
def python(_sealed_off):
    found = locate(load_client("langchain"))
    need(found, "the frameworks are not installed: run `make frameworks`")
    return found


def test_the_users_own_langchain_agent_loses_early_facts_by_the_middlewares_default(python):
    assert subprocess.run([python, "-c", "import litmus"], capture_output=True).returncode
    Path("mine.py").write_text(OWN_LANGCHAIN)
    litmus(ONE, "langchain --client-config agent=mine:build")
    baseline, path = verified("cassettes")["cassettes"]
    assert (baseline["verdict"], path["boundary"]) == ("PASS", "auto")
    assert losses(path) == dict.fromkeys(FIELDS, "before-summary")
    assert b"my-own" in Path("cassettes", path["path"]).read_bytes()


def test_a_limit_that_is_no_number_is_not_ignored():
    assert "limit=12k is not a number" in litmus(ONE, "langchain --boundary none --client-config limit=12k").said


def test_a_factory_that_cannot_be_loaded_is_quoted():
    Path("mine.py").write_text("import not_installed_anywhere")
    said = litmus(ONE, "openai-agents --boundary none --client-config agent=mine.py:build").said
    assert said.startswith("1 INCONCLUSIVE")
    assert "No module named 'not_installed_anywhere'" in said


def test_a_provider_that_has_no_compact_endpoint_is_named_as_the_cause():
    def behave(call):
        return call.reply({"error": "Not Found"}, 404) if call.path.endswith("/compact") else speaking()(call)

    with Upstream(behave) as upstream:
        live = f"record --allow-live --base-url {upstream.url}/v1 --profile opaque-task-contract --repetitions 1"
        litmus(live, "--adapter openai-agents", env={"OPENAI_API_KEY": "made-up-key-0123456789"})
    _, path = verified("cassettes")["cassettes"]
    assert (path["verdict"], path["reasons"]) == ("INCONCLUSIVE", ["unproven", "provider-failed"])
    assert "/responses/compact" in path["reason"]
    assert "404" in path["reason"]


def test_langchains_placeholder_after_a_long_tool_result_is_its_own_loss():
    steps = '{do = "read", file = "a.log", text = "{b} {padding:60000}"}, {do = "compact"}, {do = "ask"}'
    Path("long.toml").write_text(f'name = "long"\nfacts.b = "c-{{token}}"\nsteps = [{steps}]')
    litmus("record --adapter langchain --stand-in faithful --scenario long.toml --repetitions 1")
    _, path = verified("cassettes")["cassettes"]
    assert (path["verdict"], losses(path), path["fields"][0]["whose"]) == ("FAIL", {"b": "pruned"}, "client")
