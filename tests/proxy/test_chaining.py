"""Going out through the user's own proxy, and whom the child is told to trust."""

import base64
import select
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager

import httpx
import pytest

from litmus.wrapping.proxying import run_proxy
from litmus_format.errors import Refused
from litmus_proxy.chaining import OuterProxy
from litmus_proxy.command_route import CommandRoute
from litmus_proxy.route import Route
from litmus_proxy.tap import Tap
from support import forge
from support.upstream import Upstream, certificate_for

PASSWORD = "p@ss-of-the-proxy"


@contextmanager
def office_proxy(upstream):
    """Takes every CONNECT that has the password to `upstream`. Gives its URL and what it was asked."""
    asked = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            head = b"".join(iter(self.rfile.readline, b"\r\n"))
            if base64.b64encode(f"me:{PASSWORD}".encode()) not in head:
                self.wfile.write(b"HTTP/1.1 407 Who are you\r\ncontent-length: 0\r\n\r\n")
                return
            asked.append(head.split()[1].decode())
            with socket.create_connection(upstream.server_address) as far:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                other = {far: self.connection, self.connection: far}
                while data := (ready := select.select([*other], [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://me:{PASSWORD.replace('@', '%40')}@127.0.0.1:{server.server_address[1]}", asked
        server.shutdown()


@pytest.mark.parametrize(
    ("route", "recorded"),
    [(Route("https://models.test"), 1), (Route(hosts=frozenset(["models.test"])), 1), (CommandRoute(), 0)],
    ids=["base-url", "decrypted", "tunnelled"],
)
def test_a_call_goes_through_the_users_proxy_with_the_users_roots(route, recorded, tmp_path, monkeypatch):
    context, trusted = certificate_for("models.test", tmp_path)
    with Upstream(lambda call: call.reply(b"hello"), context) as upstream, office_proxy(upstream) as (url, asked):
        monkeypatch.setenv("HTTPS_PROXY", url)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(trusted))
        with forge.recording() as recorder, run_proxy() as proxy, proxy.listen(route, Tap(recorder)) as listener:
            roots = ssl.create_default_context(cafile=listener.proxy_variables()["SSL_CERT_FILE"])
            roots.verify_flags &= ~ssl.VERIFY_X509_STRICT  # the mock's certificate is a bare one
            with httpx.Client(proxy=listener.url, verify=roots, trust_env=False) as http:
                assert http.get(listener.base_url if route.base_url else "https://models.test").text == "hello"
    assert asked == ["models.test:443"]
    assert "proxy-authorization" not in upstream.calls[0].headers
    cassette = next(tmp_path.glob("*.cassette.jsonl")).read_text()
    assert cassette.count('"type":"request"') == recorded
    assert PASSWORD not in cassette


@pytest.mark.parametrize(
    ("no_proxy", "host", "direct"),
    [
        ("", "models.test", False),
        ("", "localhost", True),
        ("", "127.0.0.2", True),
        ("*", "models.test", True),
        ("a.test, .Models.test", "eu.models.test", True),
        ("models.test", "other-models.test", False),
        ("models.test:443", "models.test", True),
        ("models.test:8443", "models.test", False),
        ("192.0.2.0/24", "192.0.2.7", True),
    ],
)
def test_no_proxy_is_honoured(no_proxy, host, direct):
    chain = OuterProxy({"https_proxy": "office.test:3128", "NO_PROXY": no_proxy})
    assert (chain.next_proxy(host, 443) is None) == direct


@pytest.mark.parametrize("url", ["socks5://me:secret@office.test", "http://me:secret@office.test:port"])
def test_a_proxy_that_cannot_be_used_is_not_bypassed_or_repeated(url):
    with pytest.raises(Refused, match="HTTPS_PROXY") as refusal:
        OuterProxy({"HTTPS_PROXY": url}).next_proxy("models.test", 443)
    assert "secret" not in str(refusal.value)
