"""The recording proxy, between an HTTP client and a loopback upstream."""

import asyncio
import gzip
import itertools
import json
import ssl
import subprocess
import sys
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from tornado.websocket import websocket_connect

from litmus.wrapping.proxying import run_proxy
from litmus_conversation.recorded import read_calls
from litmus_format.bundles import open_cassette
from litmus_proxy.access import TOKEN
from litmus_proxy.budget import Budget
from litmus_proxy.command_route import CommandRoute
from litmus_proxy.loopback import serve
from litmus_proxy.tap import Tap
from litmus_standin.model import StandIn
from litmus_standin.server import application
from support import forge, wait_until
from support.upstream import Upstream, certificate_for, speaking

MADE = Path("made.cassette.jsonl")


def recorded():
    return open_cassette(MADE).exchanges


def test_the_first_event_arrives_before_the_second_is_sent_and_both_are_stored(through):
    arrived = threading.Event()

    def events():
        yield b"data: one\n\n"
        yield b"data: two\n\n" if arrived.wait(20) else b"data: buffered\n\n"

    with (
        Upstream(lambda call: call.stream(events())) as upstream,
        through(upstream) as url,
        httpx.stream("POST", url, timeout=30) as response,
    ):
        chunks = response.iter_raw()
        assert next(chunks) == b"data: one\n\n"
        arrived.set()
        assert list(chunks) == [b"data: two\n\n"]
    assert [chunk.data for chunk in recorded()[0].chunks()] == [b"data: one\n\n", b"data: two\n\n"]


def test_a_request_is_on_disk_before_it_is_forwarded_and_arrives_unaltered(through):
    def behave(call):
        call.reply({"stored": "1.10" in MADE.read_text()})

    with Upstream(behave) as upstream, through(upstream) as url:
        response = httpx.post(f"{url}/x?key=k", content=b'{"a": 1.10}', headers={"authorization": "Bearer k"})
    (call,) = upstream.calls
    assert response.json() == {"stored": True}
    assert (call.path, call.body, call.headers["authorization"]) == ("/v1/x?key=k", b'{"a": 1.10}', "Bearer k")
    assert call.headers["host"] == upstream.url.removeprefix("http://")


def test_a_cut_stream_is_kept_and_the_client_sees_the_cut(through):
    with (
        Upstream(lambda call: call.stream([b"data: half"], cut=True)) as upstream,
        through(upstream) as url,
        pytest.raises(httpx.RemoteProtocolError),
    ):
        httpx.post(url)
    assert (recorded()[0].response_body, recorded()[0].outcome) == (b"data: half", "cut")


def test_an_endless_stream_is_forwarded_and_ends_cleanly_when_the_client_leaves(through):
    def endless():
        for number in range(3000):
            yield b"data: %d\n\n" % number
            time.sleep(0.01)

    with (
        Upstream(lambda call: call.stream(endless())) as upstream,
        through(upstream) as url,
        httpx.stream("GET", url) as response,
    ):
        assert list(itertools.islice(response.iter_lines(), 3)) == ["data: 0", "", "data: 1"]
    assert recorded()[0].outcome == "aborted"
    assert recorded()[0].response_body.startswith(b"data: 0\n\ndata: 1\n\n")


def test_compressed_bodies_pass_as_they_are_and_are_stored_decoded(through):
    packer = zlib.compressobj(wbits=31)
    chunks = [packer.compress(b"data: %d\n\n" % n) + packer.flush(zlib.Z_SYNC_FLUSH) for n in range(3)]
    chunks.append(packer.flush())
    headers = {"content-encoding": "gzip", "Set-CoOkie": "id=cookie-0123456789; Path=/"}
    with Upstream(lambda call: call.stream(chunks, headers=headers)) as upstream, through(upstream) as url:
        response = httpx.post(url, content=gzip.compress(b"asked"), headers={"content-encoding": "gzip"})
    assert response.headers["content-encoding"] == "gzip"
    assert recorded()[0].request_body == gzip.decompress(upstream.calls[0].body) == b"asked"
    assert recorded()[0].response_body == response.content == b"data: 0\n\ndata: 1\n\ndata: 2\n\n"
    assert "cookie-0123456789" not in MADE.read_text()


def test_a_body_that_cannot_be_decoded_is_not_passed_on_as_whole(through):
    behave = lambda call: call.stream([b"\xff" * 99], headers={"content-encoding": "zstd"})
    with Upstream(behave) as upstream, through(upstream) as url, pytest.raises(httpx.TransportError):
        httpx.post(url)
    assert recorded()[0].outcome == "refused"


@pytest.mark.parametrize(
    ("wire", "cause"),
    [
        (b"HTTP/1.1 103 Early Hints\r\n\r\n", "interim response 103"),
        (b"HTTP/1.1 200 OK\r\ntrailer: x\r\ntransfer-encoding: chunked\r\n\r\n", "trailers"),
    ],
)
def test_what_mitmproxy_cannot_forward_ends_the_call_with_its_cause(through, wire, cause):
    with (
        Upstream(lambda call: call.wfile.write(wire)) as upstream,
        through(upstream) as url,
        pytest.raises(httpx.TransportError) as raised,
    ):
        httpx.post(url, timeout=60)
    assert not isinstance(raised.value, httpx.TimeoutException)
    assert cause in recorded()[0].error


def test_concurrent_streams_are_not_mixed_up(through):
    def behave(call):
        call.stream(b"data: %b-%d\n\n" % (call.body, n) for n in range(5))

    def expected(name):
        return b"".join(b"data: %b-%d\n\n" % (name, n) for n in range(5))

    names = [b"%d" % number for number in range(192)]
    with (
        Upstream(behave) as upstream,
        through(upstream) as url,
        httpx.Client(timeout=60) as http,
        ThreadPoolExecutor(64) as pool,
    ):
        assert list(pool.map(lambda name: http.post(url, content=name).content, names)) == list(map(expected, names))
    assert {e.request_body: e.response_body for e in recorded()} == {name: expected(name) for name in names}


def test_only_the_configured_upstream_can_be_reached(through):
    with Upstream(speaking()) as upstream, Upstream(speaking()) as other, through(upstream) as url:
        proxy = f"http://litmus:{TOKEN}@{httpx.URL(url).netloc.decode()}"
        assert "--allow-host" in httpx.get(other.url, proxy=proxy).text
        with pytest.raises(httpx.ProxyError, match="403"):
            httpx.get(other.url.replace("http:", "https:"), proxy=proxy)
        assert httpx.get(url, headers={"host": other.url.removeprefix("http://")}).status_code == 407
    assert other.accepted == upstream.accepted == 0


def test_a_refused_connection_is_recorded_with_its_url(through):
    with Upstream(speaking()) as upstream:
        pass
    with through(upstream) as url:
        assert httpx.post(f"{url}/chat/completions").status_code == 502
    assert recorded()[0].outcome == "error"
    assert f"{upstream.url}/v1/chat/completions" in recorded()[0].error


@pytest.mark.parametrize("budget", [Budget(max_requests=2), Budget(max_tokens=150)], ids=["requests", "tokens"])
def test_the_proxy_enforces_a_budget(through, budget):
    request = json.dumps({"messages": [{"content": "four" * 100}]})
    with Upstream(speaking()) as upstream, through(upstream, budget) as url:
        statuses = [httpx.post(f"{url}/chat/completions", content=request).status_code for _ in range(4)]
    assert statuses == [200, 200, 403, 403]
    assert len(upstream.calls) == 2
    assert [exchange.outcome for exchange in recorded()] == ["complete"] * 2 + ["refused"] * 2


@pytest.mark.parametrize(("path", "second"), [("other", 403), ("embeddings", 200)])
def test_a_token_budget_covers_an_unknown_api_and_takes_no_vector_for_text(through, path, second):
    with Upstream(lambda call: call.reply(b"x" * 400)) as upstream, through(upstream, Budget(max_tokens=50)) as url:
        assert [httpx.post(f"{url}/{path}").status_code for _ in range(2)] == [200, second]


def test_a_websockets_answer_reaches_the_disk_while_the_socket_stays_open(through):
    async def talk(url):
        socket = await websocket_connect(f"{url.replace('http', 'ws')}/responses")
        await socket.write_message('{"input": "hello"}')
        while "response.completed" not in await socket.read_message():
            pass
        wait_until(lambda: "response.completed" in MADE.read_text())
        assert read_calls(open_cassette(MADE))[0].answer.text.startswith("I am ready")
        socket.close()

    with serve(application(StandIn("faithful"))) as origin, through(SimpleNamespace(url=origin)) as url:
        asyncio.run(talk(url))


def test_any_other_host_is_tunnelled_and_neither_decrypted_nor_recorded(tmp_path):
    context, trusted = certificate_for("localhost", tmp_path)
    only_the_mock = ssl.create_default_context(cafile=trusted)
    only_the_mock.verify_flags &= ~ssl.VERIFY_X509_STRICT
    route = CommandRoute()
    with (
        Upstream(lambda call: call.reply(b"token"), context) as upstream,
        forge.recording() as recorder,
        run_proxy() as proxy,
        proxy.listen(route, Tap(recorder)) as listener,
    ):
        url = f"https://localhost:{upstream.server_port}/token"
        assert httpx.post(url, proxy=listener.url, verify=only_the_mock).text == "token"
    assert recorded() == []


@pytest.mark.slow
def test_the_proxy_loads_few_addons_and_leaves_the_rest_to_whoever_wants_them():
    program = (
        "import sys, litmus_proxy.engine; assert 'flask' not in sys.modules\n"
        "from mitmproxy import addons; assert addons.default_addons()"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
