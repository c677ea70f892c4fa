"""Which requests a replay answers, and how it gives the answers back."""

import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from tornado.websocket import websocket_connect

import litmus
from litmus_conversation.dialects import anthropic, render
from litmus_conversation.dialects.neutral import Answer, Prompt, ToolCall
from litmus_format.notes import Setup
from support import forge
from support.upstream import Upstream

MADE = "made.cassette.jsonl"


def chat(*texts, **more):
    return {"messages": [{"role": "user", "content": text} for text in texts], **more}


def record(*requests):
    with forge.recording() as recorder:
        for number, request in enumerate(requests):
            forge.exchange(recorder, request, [b"answer %d" % number])


def post(playing, request):
    return httpx.post(f"{playing.base_url}/chat/completions", json=request)


def test_calls_to_one_url_match_in_any_order_and_repeats_in_theirs():
    record(*(chat(str(n)) for n in range(16)), chat("3"))
    with litmus.replay(MADE) as playing, ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda n: post(playing, chat(str(n))).text, reversed(range(16)))
        assert list(answers) == [f"answer {n}" for n in reversed(range(16))]
        assert post(playing, chat("3")).text == "answer 16"


def test_a_different_request_gets_a_diff_against_the_nearest():
    record(chat("a", "b", model="x"), chat("rules", "the sky is blue", "why?"))
    with pytest.raises(litmus.Diverged) as raised, litmus.replay(MADE) as playing:
        response = post(playing, chat("rules", "the sky is green", "why?"))
    assert (response.status_code, response.headers["x-should-retry"]) == (400, "false")
    assert str(raised.value).splitlines()[1:5] == [
        "POST /v1/chat/completions differs from the recording. Nearest is request 2:",
        "  messages[1](user).content:",
        '    - "the sky is blue"',
        '    + "the sky is green"',
    ]


@pytest.mark.parametrize(
    ("sent", "cause"),
    [("aa", "repeats recorded request 1, which is used up"), ("ab", "the recording is used up"), ("", "Unused: 1")],
)
def test_a_used_up_or_unused_recording_is_told_from_a_different_one(sent, cause):
    record(chat("a"))
    with pytest.raises(litmus.Diverged, match=cause), litmus.replay(MADE) as playing:
        for text in sent:
            post(playing, chat(text))


@pytest.mark.parametrize("ignore", ["trace", "meta.trace", "meta.*", r"re:t-\d"])
def test_ignore_masks_a_field_and_nothing_else(ignore):
    record(chat("a", meta={"trace": "t-1"}))
    with pytest.raises(litmus.Diverged, match="content"), litmus.replay(MADE, ignore=[ignore]) as playing:
        assert post(playing, chat("b", meta={"trace": "t-1"})).status_code == 400
        assert post(playing, chat("a", meta={"trace": "t-2"})).text == "answer 0"


def test_a_placeholder_is_a_wildcard_and_the_text_around_it_is_not():
    record(chat("mail ada@example.org now"))
    litmus.redact(MADE, "copy.zip")
    with pytest.raises(litmus.Diverged), litmus.replay("copy.zip") as playing:
        assert post(playing, chat("phone bob@example.org now")).status_code == 400
        assert post(playing, chat("mail bob@example.org now")).text == "answer 0"


def test_of_two_redacted_requests_that_fit_the_more_specific_answers():
    record(chat("mail hunter22"), chat("mail hunter22 and delete it"))
    litmus.redact(MADE, "copy", secrets=["hunter22"])
    with litmus.replay("copy") as playing:
        assert [post(playing, chat(f"mail x{end}")).text for end in (" and delete it", "")] == ["answer 1", "answer 0"]


def test_a_page_token_is_matched_and_a_key_is_not():
    with forge.recording() as recorder:
        forge.exchange(recorder, b"", [b"page"], "https://models.test/f?page_token=A&key=one")
    with pytest.raises(litmus.Diverged, match="page_token=B"), litmus.replay(MADE) as playing:
        assert httpx.post(f"{playing.base_url}/f?page_token=B&key=one").status_code == 400
        assert httpx.post(f"{playing.base_url}/f?page_token=A&key=two").text == "page"


def test_an_upload_matches_under_a_new_multipart_boundary(through):
    with Upstream(lambda call: call.reply(b"stored")) as upstream, through(upstream) as url:
        httpx.post(f"{url}/files", files={"file": b"\xff\x00 data"})
    with litmus.replay(MADE) as playing:
        assert httpx.post(playing.base_url + "/v1/files", files={"file": b"\xff\x00 data"}).text == "stored"


def test_chunks_and_a_cut_come_back_as_recorded_with_no_upstream_connection(through):
    chunks = [b"data: one\n\n", b"data: t", b"wo\n\n"]
    with Upstream(lambda call: call.stream(chunks, cut=True)) as upstream:
        with through(upstream) as url, pytest.raises(httpx.RemoteProtocolError):
            httpx.post(url)
        before, heard = upstream.accepted, []
        with (
            litmus.replay(MADE) as playing,
            pytest.raises(httpx.RemoteProtocolError),
            httpx.stream("POST", playing.base_url + "/v1") as response,
        ):
            heard.extend(response.iter_raw())
        assert (heard, upstream.accepted) == (chunks, before)


def test_a_redirect_leads_neither_a_recording_nor_a_replay_past_litmus(through):
    def behave(call):
        if "new" in call.path:
            call.reply(b"moved here")
        else:
            call.reply(b"", 307, {"location": f"{upstream.url}/new?a=1"})

    with Upstream(behave) as upstream:
        with through(upstream) as url:
            assert httpx.post(url, follow_redirects=True).text == "moved here"
        assert [call.status for call in litmus.open(MADE).exchanges] == [307, 200]
        with litmus.replay(MADE) as playing:
            assert httpx.post(f"{playing.base_url}/v1", follow_redirects=True).text == "moved here"
        assert len(upstream.calls) == 2


def test_a_paced_replay_waits_out_the_recorded_gaps(monkeypatch):
    with forge.recording() as recorder:
        call = recorder.request("POST", forge.CHAT, [], b"")
        call.respond(200, [])
        call.chunk(b"one")
        time.sleep(0.3)
        call.chunk(b"two")
        call.end()
    sleep, waits = asyncio.sleep, []
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    for pace, waited in (("instant", False), ("recorded", True)):
        with litmus.replay(MADE, pace=pace) as playing:
            assert httpx.post(f"{playing.base_url}/chat/completions").text == "onetwo"
        assert (max(waits, default=0) >= 0.299) == waited


def test_the_recorded_folder_is_rewritten_in_answers_across_deltas():
    old = "/srv/the/recorded/workspace/of/old"
    call = ToolCall("write", json.dumps({"path": f"{old}/a.txt", "other": f"{old}er"}), "1")
    with forge.recording() as recorder:
        recorder.note("setup", Setup(places={"workspace": old}))
        _, chunks = render(anthropic, Prompt("m", (), stream=True), Answer(calls=(call,)))
        forge.exchange(recorder, chat(f"cwd: {old}"), chunks)
    with litmus.replay(MADE) as playing:
        lines = post(playing, chat(f"cwd: {Path.cwd()}")).text.splitlines()
    deltas = [json.loads(line[6:])["delta"]["partial_json"] for line in lines if "partial_json" in line]
    assert json.loads("".join(deltas)) == {"path": f"{Path.cwd()}/a.txt", "other": f"{old}er"}


def test_a_websocket_replays_its_greeting_and_each_round():
    with forge.recording() as recorder:
        call = recorder.request("GET", "https://models.test/live", [("Upgrade", "websocket")], b"")
        call.respond(101, [])
        for frame in [("server", b"hello"), ("client", b"ping"), ("server", b"pong"), ("server", b"\xff", True)]:
            call.frame(*frame)
        call.end()

    async def talk(url):
        socket = await websocket_connect(url.replace("http", "ws") + "/live")
        greeting = await socket.read_message()
        await socket.write_message("ping")
        heard = [greeting, await socket.read_message(), await socket.read_message()]
        socket.close()
        return heard

    with litmus.replay(MADE) as playing:
        assert asyncio.run(talk(playing.base_url)) == ["hello", "pong", b"\xff"]


def test_a_changed_cassette_is_not_replayed():
    record(chat("a"))
    Path(MADE).write_text(Path(MADE).read_text().replace("answer 0", "answer 1"))
    with pytest.raises(litmus.BadEvidence, match="does not match its commitment"), litmus.replay(MADE):
        pytest.fail("it was served")
