"""Agents that are built on a framework, in an interpreter that does not have litmus."""

import subprocess
from pathlib import Path

import pytest

from litmus_adapters.clients.installed import load_client, locate
from support import FIELDS, litmus, losses, need, verified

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
    assert said.startswith("Nothing was conclusive")
    assert "No module named 'not_installed_anywhere'" in said
