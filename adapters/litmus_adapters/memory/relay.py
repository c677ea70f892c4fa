"""A loopback address for an arm's own SDK.

It hands each call to the `Caller`, so a library's calls are adapted, waited for, resumed and
recorded as the harness's are, and the library never holds the user's key.
"""

import os
import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from litmus_adapters.errors import Cancelled
from litmus_adapters.memory.caller import Caller, CallFailed
from litmus_format import jsonio
from litmus_format.errors import LitmusError

_PATH = re.compile(r"/v1/(\w[\w-]*(?:/\w[\w-]*)*)/?")


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, caller: Caller) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.caller = caller
        self.key = f"litmus-{secrets.token_hex(16)}"
        self.is_open = True


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def do_POST(self) -> None:
        self._reply(self._forward())

    def do_GET(self) -> None:
        self._reply(_error(405, "only POST requests are passed on"))

    def log_message(self, format: str, *args: object) -> None:
        pass

    def _forward(self) -> httpx.Response:
        caller = self.server.caller
        length = self.headers.get("content-length", "")
        if not length.isdecimal() or int(length) > caller.limits.body_bytes:
            self.close_connection = True
            return _error(411, "a request needs a Content-Length within the body-bytes limit")
        body = self.rfile.read(int(length))
        given = self.headers.get("authorization", "").encode()
        if not secrets.compare_digest(given, f"Bearer {self.server.key}".encode()):
            return _error(401, "give the arm's endpoint.api_key")
        if not (self.server.is_open and (path := _PATH.fullmatch(self.path))):
            return _error(404, "there is no such path")
        try:
            request = jsonio.decode(body, jsonio.ANY, caller.limits)
            if not isinstance(request, dict):
                return _error(400, "a request must be a JSON object")
            return caller.post(path[1], request)
        except (CallFailed, Cancelled, LitmusError) as error:
            return _error(400, str(error) or "the run is stopping")

    def _reply(self, response: httpx.Response) -> None:
        with suppress(OSError):  # the SDK gave up waiting
            self.send_response(response.status_code)
            self.send_header("content-type", response.headers.get("content-type", "text/plain"))
            self.send_header("content-length", str(len(response.content)))
            self.send_header("x-should-retry", "false")  # the caller has done that
            self.end_headers()
            self.wfile.write(response.content)


def _error(status: int, message: str) -> httpx.Response:
    return httpx.Response(status, json={"error": {"message": f"litmus: {message}"}})


@contextmanager
def open_relay(caller: Caller) -> Iterator[tuple[str, str]]:
    """The base URL, and the key that opens it."""
    _exempt_loopback()
    with _Server(caller) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", server.key
        finally:
            server.is_open = False  # connections that are kept alive outlast the listener
            server.shutdown()


def _exempt_loopback() -> None:
    """Or an SDK would send its calls to the user's own HTTP proxy."""
    hosts = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if hosts != "*" and "127.0.0.1" not in hosts.split(","):
        os.environ["no_proxy"] = f"{hosts},127.0.0.1".lstrip(",")
