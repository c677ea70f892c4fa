"""The day-long session over HTTP, for `litmus record` to stand in the middle of.

python -m benchmarks.long_wire TURNS MOCK

The client hands each answer to the mock directly, and then asks for it through litmus.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import SimpleQueue
from threading import Thread
from urllib.parse import urlsplit

from benchmarks import long_session


class _Mock(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    answers: SimpleQueue[bytes] = SimpleQueue()

    def do_PUT(self) -> None:
        self.answers.put(self._body())
        self._reply(b"")

    def do_POST(self) -> None:
        self._body()
        self._reply(self.answers.get())

    def log_message(self, *_: object) -> None:
        pass

    def _body(self) -> bytes:
        return self.rfile.read(int(self.headers["content-length"]))

    def _reply(self, body: bytes) -> None:
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def mock() -> Iterator[str]:
    """Gives its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Mock) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def client(turns: int, mock_url: str, base_url: str) -> None:
    base = urlsplit(base_url)
    direct, proxied = HTTPConnection(urlsplit(mock_url).netloc), HTTPConnection(base.netloc)

    def send(body: bytes, chunks: list[bytes]) -> None:
        answer = b"".join(chunks)
        direct.request("PUT", "/", answer)
        direct.getresponse().read()
        proxied.request("POST", f"{base.path}/messages", body, dict(long_session.HEADERS))
        assert proxied.getresponse().read() == answer

    long_session.play(turns, send)


if __name__ == "__main__":
    client(int(sys.argv[1]), sys.argv[2], os.environ["LITMUS_BASE_URL"])
