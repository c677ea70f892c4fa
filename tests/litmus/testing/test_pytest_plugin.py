"""The `litmus` marker, in test suites that pytest really runs."""

import subprocess
import sys

import pytest

import litmus
from support.upstream import Upstream, speaking

pytestmark = pytest.mark.slow

SUITE = """
import asyncio, anthropic, openai, pytest

MESSAGES = [{"role": "user", "content": "hello"}]
for_openai = pytest.mark.litmus(base_url="URL/v1")
for_anthropic = pytest.mark.litmus(base_url="URL", api="anthropic")

@pytest.fixture
def client():
    return openai.OpenAI()

@for_openai
@pytest.mark.parametrize("name", ["x" * 300, "x" * 301, "a/b"])
def test_openai(client, name):
    stream = client.chat.completions.create(model=name, messages=MESSAGES, stream=True)
    assert "ready" in "".join(chunk.choices[0].delta.content or "" for chunk in stream)

@for_openai
def test_openai_async(litmus_base_url):
    async def ask():
        async with openai.AsyncOpenAI(base_url=litmus_base_url) as client:
            async with client.responses.stream(model="m", input="hello") as stream:
                return (await stream.get_final_response()).output_text
    assert "ready" in asyncio.run(ask())

@for_anthropic
def test_anthropic():
    with anthropic.Anthropic().messages.stream(model="m", max_tokens=9, messages=MESSAGES) as stream:
        assert "ready" in stream.get_final_text()

@for_anthropic
def test_anthropic_async():
    async def ask():
        async with anthropic.AsyncAnthropic() as client:
            async with client.messages.stream(model="m", max_tokens=9, messages=MESSAGES) as stream:
                return await stream.get_final_text()
    assert "ready" in asyncio.run(ask())
"""
KEY = "made-up-key-0123456789"


def test_real_sdks_record_only_when_allowed_and_then_replay(pytester, monkeypatch):
    with Upstream(speaking()) as upstream:
        suite = SUITE.replace("URL", upstream.url)
        pytester.makepyfile(test_sdks=suite)
        result = pytester.runpytest_subprocess()
        result.assert_outcomes(errors=6)
        result.stdout.fnmatch_lines(["*does not exist. Record it with: pytest --litmus-allow-live*"])
        assert upstream.accepted == 0
        with monkeypatch.context() as patch:
            patch.setenv("OPENAI_API_KEY", KEY)
            patch.setenv("ANTHROPIC_API_KEY", KEY)
            pytester.runpytest_subprocess("--litmus-allow-live").assert_outcomes(passed=6)
            stored = {path: path.read_text() for path in pytester.path.rglob("*.jsonl")}
            pytester.makepyfile(test_sdks=suite.replace('"ready"', '"never"'))
            pytester.runpytest_subprocess("--litmus-allow-live", "-k", "async").assert_outcomes(failed=2)
    assert {path: path.read_text() for path in pytester.path.rglob("*.jsonl")} == stored
    assert len(stored) == 6
    assert KEY not in "".join(stored.values())
    assert litmus.verify(pytester.path / "cassettes").ok

    pytester.makepyfile(test_sdks=suite)
    pytester.runpytest_subprocess().assert_outcomes(passed=6)
    pytester.makepyfile(
        test_sdks=suite.replace('input="hello"', 'input="bye"').replace(
            "def test_anthropic():", "def test_anthropic():\n    return"
        )
    )
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=5, failed=1, errors=1)
    result.stdout.fnmatch_lines(["*Unused: 1 of the recorded*", "*differs from the recording*"])


def test_a_client_may_outlive_a_test_and_call_in_teardown_but_not_bypass_litmus(pytester):
    suite = """if True:
        import httpx, os, pytest
        pytestmark = pytest.mark.litmus(base_url="UPSTREAM")

        @pytest.fixture(scope="module")
        def client():
            return httpx.Client(base_url=os.environ["LITMUS_BASE_URL"])

        @pytest.fixture
        def tidy(client):
            yield
            client.post("/tidy", content=os.getcwd()).raise_for_status()

        @pytest.mark.parametrize("number", [1, 2])
        def test_shared(client, tidy, number):
            assert client.post(f"/{number}").text == "ok"

        def test_bypass():
            httpx.post("UPSTREAM/direct")

        def test_idle():
            pass
    """
    with Upstream(lambda call: call.reply(b"ok")) as upstream:
        pytester.makepyfile(test_it=suite.replace("UPSTREAM", upstream.url))
        result = pytester.runpytest_subprocess("--litmus-allow-live")
        result.stdout.fnmatch_lines(["*No call reached litmus*", "*tried to reach*"])
        calls = len(upstream.calls)
        pytester.runpytest_subprocess().assert_outcomes(passed=2, errors=2)
        assert len(upstream.calls) == calls == 4


def test_no_kind_of_failure_and_no_second_test_replaces_a_cassette(pytester):
    suite = """if True:
        import httpx, os, pytest, unittest
        pytestmark = pytest.mark.litmus(base_url="UPSTREAM")

        def ask(text=""):
            httpx.post(os.environ["LITMUS_BASE_URL"] + "/x", content=text)

        @pytest.fixture
        def messy():
            yield
            raise OSError

        def test_teardown(messy):
            ask()

        def test_subtests(subtests):
            ask()
            for fine in (True, False, True):
                with subtests.test():
                    assert fine

        class TestCase(unittest.TestCase):
            def test_it(self):
                self.fail(ask())

        @pytest.mark.litmus("shared.cassette.jsonl")
        @pytest.mark.parametrize("text", ["first", "second"])
        def test_shared(text):
            ask(text)
    """
    with Upstream(lambda call: call.reply(b"ok")) as upstream:
        pytester.makepyfile(test_it=suite.replace("UPSTREAM", upstream.url))
        result = pytester.runpytest_subprocess("--litmus-allow-live", "-W", "error::DeprecationWarning")
    result.stdout.fnmatch_lines(["*Give each test its own*"])
    (kept,) = pytester.path.rglob("*.jsonl")
    assert litmus.open(kept).exchanges[0].request_body == b"first"


def test_the_plugin_loads_nothing_for_a_suite_that_does_not_use_it():
    probe = "import sys, pytest; had = set(sys.modules); import litmus.testing.plugin; print(*set(sys.modules) - had)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert {name for name in loaded if name.lstrip("_") not in ("hashlib", "blake2")} == {
        "litmus",
        "litmus.testing",
        "litmus.testing.plugin",
    }
