"""What keeps a suite of replay tests safe, and cheap to change."""

import re

import pytest

import litmus
from litmus_conversation.dialects.neutral import Answer
from litmus_format import events
from litmus_format.bundles import open_cassette
from support.internet import Internet
from support.upstream import Upstream, speaking

pytestmark = pytest.mark.slow

TOP = """
import os, socket, subprocess, contextlib, httpx, pytest
pytestmark = pytest.mark.litmus(base_url="URL/v1")
def ask(text, http=httpx):
    body = {"model": "m", "messages": [{"role": "user", "content": text}]}
    answer = http.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=body)
    return answer.json()["choices"][0]["message"]["content"]
"""
NEW = ("--litmus-allow-live", "--litmus-record=new")


@pytest.fixture
def model():
    with Upstream(speaking(lambda prompt: Answer(f"You said: {prompt.messages[-1].text}"))) as upstream:
        yield upstream


@pytest.fixture
def suite(pytester, model):
    def run(tests, *flags):
        pytester.makepyfile(test_it=TOP.replace("URL/", f"{model.url}/") + tests)
        return pytester.runpytest_subprocess("-p", "no:cacheprovider", *flags)

    return run


def test_no_way_out_is_open_but_the_tests_own_server_and_an_allowed_host(suite, model, monkeypatch):
    tests = """
AT_IMPORT = httpx.Client()
AT_IMPORT.get("POOLED")
WAYS = {
    "own": lambda: httpx.get("OWN").raise_for_status(),
    "allowed": lambda: httpx.get("MODEL/allowed"),
    "lookup": lambda: socket.create_connection(("elsewhere.test", 443)),
    "proxy": lambda: AT_IMPORT.get("https://api.openai.com/v1/models"),
    "pooled": lambda: AT_IMPORT.get("POOLED"),
    "child": lambda: subprocess.run(["curl", "-s", "https://child.test"]),
    "local": lambda: httpx.get("MODEL/v1/models"),
}
ALLOWED = pytest.param("allowed", marks=pytest.mark.litmus(allow_host="127.0.0.1"))
@pytest.mark.litmus("one.cassette.jsonl")
@pytest.mark.parametrize("way", [ALLOWED if way == "allowed" else way for way in WAYS])
def test_way(way):
    ask("one")
    with contextlib.suppress(OSError, httpx.TransportError):
        WAYS[way]()
"""
    suite('@pytest.mark.litmus("one.cassette.jsonl")\ndef test_it(): ask("one")', "--litmus-allow-live")
    with Internet() as internet, Upstream(lambda call: call.reply({})) as own:
        for name, value in (internet.environment | {"NO_PROXY": "127.0.0.1"}).items():
            monkeypatch.setenv(name, value)
        result = suite(tests.replace("OWN", own.url).replace("MODEL", model.url).replace("POOLED", "https://a.test"))
    result.assert_outcomes(passed=2, failed=5)
    reached = set(re.findall(r"tried to reach (\S+), past", result.stdout.str()))
    assert reached >= {"elsewhere.test", "api.openai.com", "child.test", model.url.removeprefix("http://")}
    assert (len(internet.calls), len(own.calls)) == (1, 1)
    assert [call.path for call in model.calls] == ["/v1/chat/completions", "/allowed"]


def test_only_what_is_new_goes_live_and_only_a_changed_cassette_is_written(suite, model, pytester):
    tests = "def test_one(): [ask(text) for text in TEXTS]\ndef test_other(): ask('same')\n"

    def record(texts, *flags):
        before, calls = {p: p.read_bytes() for p in pytester.path.rglob("*.jsonl")}, len(model.calls)
        suite(tests.replace("TEXTS", repr(texts)), *flags).assert_outcomes(passed=2)
        changed = [p for p in pytester.path.rglob("*.jsonl") if p.read_bytes() != before.get(p)]
        return len(model.calls) - calls, len(changed)

    assert record(["a"], *NEW) == (2, 2)
    assert record(["a", "b"], *NEW) == (1, 1)
    cassette = open_cassette(pytester.path / "cassettes/test_it/test_one.cassette.jsonl")
    assert [mark.name for _, mark in cassette.find(events.Mark)] == ["reused"]
    assert record(["b"], *NEW) == (0, 1)
    assert record(["b"], "--litmus-allow-live") == (2, 0)
    assert suite(tests, "--litmus-record=new").ret == pytest.ExitCode.USAGE_ERROR


def test_a_cassette_is_redacted_and_replays_with_the_value_but_hides_no_edit(suite, pytester):
    tests = """
def test_it():
    assert ask("Write to ada@example.org") == "You said: Write to ada@example.org"
"""
    suite(tests, "--litmus-allow-live").assert_outcomes(passed=1)
    (path,) = pytester.path.rglob("*.jsonl")
    assert "ada@" not in path.read_text()
    assert litmus.verify(pytester.path / "cassettes").ok
    suite(tests).assert_outcomes(passed=1)
    edits = """
@pytest.mark.litmus("cassettes/test_it/test_it.cassette.jsonl")
@pytest.mark.parametrize("whom", ["ada@example.org and be brief", "", "None", "grace@example.org"])
def test_it(whom):
    assert ask(f"Write to {whom}").endswith(whom)
"""
    suite(edits).assert_outcomes(failed=3, passed=1)


def test_a_marked_test_leaves_a_wider_fixture_as_it_was(suite, model):
    suite("def test_marked(): ask('a')", "--litmus-allow-live")
    tests = """
@pytest.fixture(scope="session")
def client():
    os.environ["OPENAI_API_KEY"] = "the-suites-own"
    return httpx.Client()

@pytestmark
def test_marked(client): ask("a")

def test_plain(client):
    assert os.environ["OPENAI_API_KEY"] == "the-suites-own"
    assert not client._mounts
del pytestmark
"""
    suite(tests).assert_outcomes(passed=2)


def test_the_summary_names_unused_cassettes_only_after_the_whole_suite(suite, pytester):
    suite("def test_old(): ask('a')\ndef test_skipped(): ask('b')", "--litmus-allow-live")
    tests = "@pytest.mark.skip\ndef test_skipped(): pass"

    def named(*flags):
        return re.findall(r"(?m)^cassettes/test_it/(\w+)", suite(tests, *flags).stdout.str())

    assert named() == named("-n1") == ["test_old"]
    assert named("-k", "skipped") == named("test_it.py") == []
