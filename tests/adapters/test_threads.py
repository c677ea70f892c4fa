"""Each real client as a wrapped command: it delegates and compacts, and only the summary loses."""

import json
from pathlib import Path

import pytest

from support import litmus
from support.sessions import CLIENTS, DELEGATED, KEPT, LOST, SUMMARY, record_session

pytestmark = pytest.mark.usefixtures("clients")

CLIENTS_OWN_WORDS = ["client_metadata", "TEXT ONLY", "CHECKPOINT", "summarization agent", "title generator", "XML"]


def assert_only_the_summary_loses(run):
    shown = json.loads(litmus("show --json", run, f"--find {KEPT} --find {DELEGATED} --find {LOST}").stdout)
    kept, delegated, lost = shown["finds"]
    calls = {call["number"]: call for call in shown["exchanges"]}
    assert [thread["role"] for thread in shown["threads"] if thread["role"] != "helper"] == ["main", "sub-agent"]
    (compaction,) = shown["compactions"]
    assert (compaction["thread"], compaction["kind"]) == ("main", "summary")
    assert SUMMARY in compaction["summary"]
    assert {calls[number]["kind"] for number in compaction["summary_calls"]} == {"summary"}
    assert (kept["state"], kept["vanished_at"]) == ("kept", [])
    assert (delegated["state"], delegated["vanished_at"]) == ("never-seen", [])
    assert {calls[number]["thread"] for number in delegated["requests"]} == {"sub-agent 1"}
    assert (lost["lost_at"], lost["vanished_at"]) == ("in-summary", [compaction["request"]])


@pytest.mark.parametrize("client", CLIENTS)
def test_a_sub_agents_call_is_no_loss_and_the_summarys_is(client):
    run, _ = record_session(client)
    assert_only_the_summary_loses(run)
    litmus("export --format har --output session.har", run)
    litmus("import session.har --output imported")
    assert_only_the_summary_loses(Path("imported"))

    # The same traffic, as from a program that litmus has never heard of.
    har = json.loads(Path("session.har").read_text())
    for entry in har["log"]["entries"]:
        entry["request"]["headers"] = []
        if posted := entry["request"].get("postData"):
            for label in CLIENTS_OWN_WORDS:
                posted["text"] = posted["text"].replace(label, "other")
    Path("unknown.har").write_text(json.dumps(har))
    litmus("import unknown.har --output unknown")
    assert_only_the_summary_loses(Path("unknown"))
