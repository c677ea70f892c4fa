"""A recording stays private, outlives what the agent does, and never stops the agent's work."""

import asyncio
import json
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from tornado.websocket import websocket_connect

import litmus as api
from litmus.wrapping.proxying import run_proxy
from litmus_conversation.recorded import read_calls
from litmus_format.bundles import open_cassette
from litmus_format.limits import Limits
from litmus_proxy.command_route import CommandRoute
from litmus_proxy.loopback import serve
from litmus_proxy.tap import Tap
from litmus_standin.server import application
from support import LITMUS, every_byte, forge, litmus, need, only_run, script, verified, wait_until
from support.upstream import Upstream, faithful, speaking

pytestmark = pytest.mark.slow

#: `ask` sends a history, of the user's and the model's turns in alternation.
AGENT = """
import os, resource, subprocess, httpx
def ask(*history):
    messages = [{"role": ["user", "assistant"][n % 2], "content": text} for n, text in enumerate(history)]
    answer = httpx.post(os.environ["LITMUS_BASE_URL"] + "/chat/completions", json={"messages": messages})
    print(answer.status_code, flush=True)
    return answer.json()["choices"][0]["message"]["content"]
def disk(size):
    resource.prlimit(os.getppid(), resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
"""
RULE = "Never edit a merged migration. Ask ada@example.org first."


def record(program, *flags, **options):
    with Upstream(speaking()) as upstream:
        flags = f"record --allow-live --base-url {upstream.url}/v1", *flags, "--"
        return litmus(*flags, *script(AGENT + program), **options)


def is_incomplete(path):
    found = verified(path, code=3)
    return found["cassettes"][0]["integrity"] == "incomplete" and not found["runs"][0]["complete"]


def can_be_used_and_stays_incomplete():
    for command in ("show cassettes", "explain cassettes"):
        assert "cassette.jsonl" in litmus(command).said
    assert "is incomplete, and so is its copy" in litmus("redact cassettes --output copy").said
    assert b"ada@example.org" not in every_byte("copy")
    assert is_incomplete("cassettes")
    assert is_incomplete("copy")
    for form in ("har", "vcr"):
        litmus(f"export copy --format {form} --output exported.{form}")
        litmus(f"import exported.{form} --output {form}")
        assert is_incomplete(form)
    litmus("replay copy -- true", code=3)


@pytest.mark.parametrize("cleaning", ["-fd", "-fdx"])
def test_a_raw_run_is_private_and_outlives_git_clean(cleaning):
    subprocess.run(["git", "init", "-q"], check=True)
    record(f"ask('one'); subprocess.run(['git', 'clean', '-q', '{cleaning}']); ask('two')")
    assert len(open_cassette(only_run()).exchanges) == 2
    assert {path.stat().st_mode & 0o077 for path in [only_run(), *only_run().iterdir()]} == {0}
    litmus("redact cassettes --output copy")
    staged = subprocess.check_output(["git", "add", "--all", "--dry-run"], text=True)
    assert "cassettes/" not in staged
    assert "01.cassette.jsonl" in staged
    assert verified("cassettes")["ok"]


@pytest.mark.usefixtures("toy")
def test_a_scripted_run_is_private_only_if_it_was_live():
    flags = "record --adapter toy --profile opaque-task-contract --repetitions 1 --output"
    litmus(flags, "offline --stand-in faithful")
    with Upstream(speaking()) as upstream:
        litmus(flags, f"live --allow-live --base-url {upstream.url}/v1")  # on loopback, with no key
    assert [(only_run(name) / ".gitignore").exists() for name in ("offline", "live")] == [False, True]


def test_a_full_disk_leaves_a_gap_across_which_nothing_is_called_lost():
    program = f"""
first = [{RULE!r}, ask({RULE!r}), "Go on."]
history = [*first, ask(*first)]
disk(0)
summary = ask(*history, "Summarise it all.")
disk(resource.RLIM_INFINITY)
ask("What came before: work goes on.", history[1], "Go on.", history[3], "And then?")
"""
    done = record(program, code=3, stdin=subprocess.DEVNULL)
    assert done.stdout.split() == ["200"] * 4
    assert "1 call went through unrecorded" in done.stderr
    cassette = open_cassette(only_run())
    assert (len(cassette.exchanges), len(cassette.gaps), bool(cassette.seal)) == (3, 1, True)
    (session,) = api.explain("cassettes", find=["merged migration"]).sessions
    assert [trace.state for trace in session.traces] == ["cannot-tell"]
    assert {finding.state for each in session.compactions for finding in each.findings} <= {"cannot-tell"}
    can_be_used_and_stays_incomplete()


def test_a_disk_that_stays_full_keeps_what_came_before():
    done = record(f"ask({RULE!r}); disk(0); ask('two')", code=3, stdin=subprocess.DEVNULL)
    assert done.stdout.split() == ["200"] * 2
    assert len(open_cassette(only_run()).exchanges) == 1
    can_be_used_and_stays_incomplete()


def test_a_call_past_a_limit_goes_through_too():
    done = record("ask('x' * 9000); ask('small')", "--limit body-bytes=8000", code=3)
    assert done.stdout.split() == ["200"] * 2
    assert "body-bytes" in done.stderr


def test_a_websocket_is_recorded_again_after_a_gap():
    async def talk(url):
        socket = await websocket_connect(f"{url.replace('http', 'ws')}/responses")
        for text in ("one", "x" * 9000, "three"):
            await socket.write_message(json.dumps({"input": text}))
            while "response.completed" not in await socket.read_message():
                pass
        socket.close()

    with serve(application(faithful())) as origin, forge.recording() as recorder, run_proxy() as proxy:
        recorder.limits = Limits(body_bytes=8000)
        with proxy.listen(CommandRoute(f"{origin}/v1"), Tap(recorder, gaps=True)) as listener:
            asyncio.run(talk(listener.base_url))
    calls = read_calls(open_cassette(Path("made.cassette.jsonl")))
    assert [(call.prompt.messages[-1].text, call.gaps) for call in calls] == [("one", 0), ("three", 1)]
    assert calls[1].answer.finish == "stop"


def test_after_kill_9_every_finished_exchange_can_be_used():
    answer = speaking()

    def behave(call):
        if len(upstream.calls) < 3:
            return answer(call)
        wait_until(lambda: every_byte("cassettes").count(b'"type":"end"') == 2)
        return process.send_signal(signal.SIGKILL)

    with Upstream(behave) as upstream:
        agent = script(f"{AGENT}ask({RULE!r}); ask('two'); ask('three')")
        command = [*LITMUS, "record", "--allow-live", "--base-url", upstream.url, "--", *agent]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        assert process.wait(120) == -signal.SIGKILL
    shown = json.loads(litmus("show cassettes --json").stdout)["exchanges"]
    assert [(e["status"], bool(e["text"])) for e in shown] == [(200, True), (200, True), (None, False)]
    can_be_used_and_stays_incomplete()


def test_a_full_disk_stops_a_scripted_test_and_lets_no_call_through_unrecorded():
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    with Upstream(speaking()) as upstream:
        Path("one-root.pem").write_text("")
        flags = f"gauntlet run --allow-live --base-url {upstream.url}/v1 --model m --arms full --output cassettes"
        done = litmus(flags, env={"SSL_CERT_FILE": "one-root.pem"}, preexec_fn=small_disk, code=2)
    assert "Cannot write" in done.stderr
    stored = [exchange.request_body for exchange in open_cassette(only_run()).exchanges]
    assert [call.body for call in upstream.calls][1:] == stored  # the first checks the model


def test_the_recorder_lets_go_of_finished_calls():
    need(Path("/proc/self/status").exists(), "it reads the recorder's memory from /proc")
    program = """
def peak():
    return int(open(f"/proc/{os.getppid()}/status").read().split("VmHWM:")[1].split()[0]) // 1000
with httpx.Client(base_url=os.environ["LITMUS_BASE_URL"]) as client:
    for number in range(300):
        client.post("/chat/completions", json={"messages": [{"role": "user", "content": "a " * 250_000}]})
        if number == 10:
            before = peak()
print("grew by", peak() - before)
"""
    with Upstream(lambda call: call.server.calls.clear() or call.reply({})) as upstream:
        done = litmus(f"record --allow-live --base-url {upstream.url}/v1 --", *script(AGENT + program))
    megabytes = int(done.stdout.partition("grew by")[2].split()[0])
    assert megabytes < 75  # half of what was sent
