"""The agent workload: its texts, a mock provider, and a client. Each runs as its own process.

python -m benchmarks.workload serve
python -m benchmarks.workload agent|crowd COUNT [URL]
"""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TURNS = 200
EVENTS = 200
STREAMS = 64
_HEADERS = {"authorization": "Bearer benchmark-key-0123456789", "content-type": "application/json"}


@cache
def _corpus() -> str:
    """Python's own documentation and source: varied text that every installation has."""
    library = Path(json.__file__).parents[1]
    names = ("pydoc_data/topics.py", "argparse.py", "inspect.py", "typing.py", "tarfile.py")
    return " ".join("".join((library / name).read_text("utf-8") for name in names).split(" " * 4))


def _text(start: int, length: int) -> str:
    start %= len(_corpus()) - length
    return _corpus()[start : start + length]


def _reply(turn: int) -> str:
    return _text(40_000 + 2000 * turn + 1100, 4 * EVENTS)


def requests(turns: int) -> Iterator[bytes]:
    """Each resends 40 KB of system prompt and tools, and a history that grows by about 2 KB."""
    tools = [
        {
            "type": "function",
            "function": {"name": f"tool_{n}", "description": _text(20_000 + 950 * n, 900)},
        }
        for n in range(20)
    ]
    head = json.dumps({"model": "bench", "stream": True, "tools": tools})[:-1]
    history = [json.dumps({"role": "system", "content": _text(0, 19_000)})]
    for turn in range(turns):
        history.append(json.dumps({"role": "user", "content": _text(40_000 + 2000 * turn, 1050)}))
        yield f'{head}, "user": "{turn}", "messages": [{", ".join(history)}]}}'.encode()
        history.append(json.dumps({"role": "assistant", "content": _reply(turn)}))


@cache
def events(turn: int, count: int) -> list[bytes]:
    def event(delta: dict[str, str], reason: str | None = None) -> bytes:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": reason}
        chunk = {
            "id": f"chatcmpl-{turn:024}",
            "object": "chat.completion.chunk",
            "created": 1_780_000_000 + turn,
            "model": "bench",
            "system_fingerprint": "fp_0123456789",
            "choices": [choice],
        }
        return b"data: %b\n\n" % json.dumps(chunk, separators=(",", ":")).encode()

    text = _reply(turn)
    deltas = [event({"content": text[4 * n : 4 * n + 4]}) for n in range(count - 2)]
    return [*deltas, event({}, "stop"), b"data: [DONE]\n\n"]


class _Provider(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        turn = int(body.partition(b'"user": "')[2].partition(b'"')[0])
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for event in events(turn, EVENTS if b'"tools"' in body[:80] else 10):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(event), event))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_: object) -> None:
        pass


def serve() -> None:
    ThreadingHTTPServer.request_queue_size = 2 * STREAMS
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Provider)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()


def agent(turns: int, url: str) -> float:
    """Play the turns. Returns the median milliseconds to an answer's first byte."""
    import httpx

    waits = []
    with httpx.Client(base_url=url, headers=_HEADERS, trust_env=False, timeout=60) as http:
        for body in requests(turns):
            began = time.perf_counter()
            with http.stream("POST", "/chat/completions", content=body) as response:
                chunks = response.raise_for_status().iter_bytes()
                first = next(chunks)
                waits.append(time.perf_counter() - began)
                assert (first + b"".join(chunks)).count(b"\n\n") == EVENTS
    return 1000 * statistics.median(waits)


def crowd(exchanges: int, url: str) -> float:
    """Many short exchanges at once, each resending 20 KB and checking that its answer is its own.

    Returns the megabytes that the parent process, the recorder, holds at the end.
    """
    import http.client
    from urllib.parse import urlsplit

    target, system = urlsplit(url), {"role": "system", "content": _text(0, 20_000)}

    def stream(first: int) -> None:
        connection = http.client.HTTPConnection(target.netloc, timeout=120)
        for turn in range(first, exchanges, STREAMS):
            body = json.dumps({"user": str(turn), "messages": [system]})
            connection.request("POST", f"{target.path}/chat/completions", body, _HEADERS)
            assert connection.getresponse().read() == b"".join(events(turn, 10))

    with ThreadPoolExecutor(STREAMS) as pool:
        list(pool.map(stream, range(STREAMS)))
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(os.getppid())])) / 1e3


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve()
    endpoint = sys.argv[3] if sys.argv[3:] else os.environ["LITMUS_BASE_URL"]
    print({"agent": agent, "crowd": crowd}[sys.argv[1]](int(sys.argv[2]), endpoint))
