"""A day-long coding session on the Anthropic API, written straight to a cassette.

python -m benchmarks.long_session FILE [TURNS]

Each turn reads 8 kB of source code. Every hundred turns hold a 300 kB image and a 5 MB tool result,
and end in a compaction. The client clears that result from its history after one turn.
"""

import base64
import json
import random
import sys
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from pathlib import Path

from litmus.recording.runs import seal
from litmus_conversation.dialects import anthropic, render
from litmus_conversation.dialects.neutral import Answer, Prompt, ToolCall, Usage
from litmus_format.events import Slot
from litmus_format.keys import SigningKey
from litmus_format.recorder import Recorder

TURNS = 1000
#: The user says both at the start. Every summary repeats the first, and none the second.
KEPT = "release-train-7f3a91c2"
LOST = "ticket-OPS-48151623"

_TURNS_PER_COMPACTION = 100
_IMAGE_TURN = 30
_LARGE_RESULT_TURN = 60
_SOURCE_CHARACTERS = 8000
_IMAGE_BYTES = 225_000  # 300 kB in base64
_LARGE_RESULT_CHARACTERS = 5_000_000
_URL = "https://models.test/v1/messages"
HEADERS = [("content-type", "application/json"), ("x-api-key", "benchmark-key-0123456789")]

#: Takes a request's body, and the chunks of the answer that it gets.
Send = Callable[[bytes, list[bytes]], None]


@cache
def _corpus() -> str:
    """Python's standard library: real code that every installation has."""
    library = Path(json.__file__).parents[1]
    packages = ("asyncio", "email", "http", "logging", "unittest", "urllib", "xml")
    files = sorted(library.glob("*.py"))
    for package in packages:
        files += sorted((library / package).glob("*.py"))
    return "".join(file.read_text("utf-8") for file in files)


def _source(draw: random.Random, length: int) -> str:
    """Code from a random place. Its first line makes it unlike any other."""
    start = draw.randrange(len(_corpus()))
    text = f"# revision {draw.randrange(10**9)}\n{_corpus()[start : start + length]}"
    while len(text) < length:
        text += _corpus()[:length]
    return text[:length]


def _message(role: str, *blocks: object) -> bytes:
    return json.dumps({"role": role, "content": blocks}).encode()


def _text(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}


def _result(call: ToolCall, content: object) -> bytes:
    return _message("user", {"type": "tool_result", "tool_use_id": call.id, "content": content})


class _Session:
    def __init__(self, send: Send) -> None:
        self._send = send
        self._draw = random.Random(17)
        self._calls = 0
        tools = [{"name": "Read", "description": "Read a file.", "input_schema": {}}]
        head = {"model": "bench", "max_tokens": 8192, "stream": True, "tools": tools}
        self._head = json.dumps(head | {"system": "You are a coding agent."})[:-1].encode()
        task = f"Review the library. We ship on {KEPT}, and the work is tracked in {LOST}."
        self._history = [_message("user", _text(task))]
        #: The message that takes the large result's place once that has been sent.
        self._cleared: bytes | None = None

    def turn(self, number: int) -> None:
        arguments = {"file_path": f"src/module_{number}.py"}
        call = ToolCall("Read", json.dumps(arguments), f"toolu_{number:024}")
        said = f"Module {number - 1} looks sound. I will read module {number} next."
        self._ask(said, (call,))
        use = {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments}
        self._history.append(_message("assistant", _text(said), use))
        self._history.append(_result(call, self._content(number)))
        if number % _TURNS_PER_COMPACTION == _LARGE_RESULT_TURN:
            self._cleared = _result(call, "[Old tool result content cleared]")

    def compact(self, number: int) -> None:
        self._history.append(_message("user", _text("Summarise the conversation so far.")))
        summary = f"We are reviewing the library, to ship on {KEPT}. Modules up to {number} are "
        summary += f"read. The last one held:\n{_source(self._draw, 2000)}"
        self._ask(summary, ())
        self._history = [_message("user", _text(f"This session is continued.\n\n{summary}"))]

    def finish(self) -> None:
        self._ask("The review is done.", ())

    def _content(self, number: int) -> object:
        place = number % _TURNS_PER_COMPACTION
        if place == _LARGE_RESULT_TURN:
            return _source(self._draw, _LARGE_RESULT_CHARACTERS)
        code = _source(self._draw, _SOURCE_CHARACTERS)
        if place != _IMAGE_TURN:
            return code
        data = base64.b64encode(self._draw.randbytes(_IMAGE_BYTES)).decode()
        source = {"type": "base64", "media_type": "image/png", "data": data}
        return [_text(code), {"type": "image", "source": source}]

    def _ask(self, text: str, calls: tuple[ToolCall, ...]) -> None:
        self._calls += 1
        body = b'%b, "messages": [%b]}' % (self._head, b", ".join(self._history))
        usage = Usage(len(body) // 4, len(text) // 4)
        answer = Answer(text, calls, usage=usage, id=f"{self._calls:024}")
        _, chunks = render(anthropic, Prompt("bench", (), stream=True), answer)
        self._send(body, chunks)
        if self._cleared:
            self._history[-1], self._cleared = self._cleared, None


def play(turns: int, send: Send) -> None:
    session = _Session(send)
    for number in range(1, turns + 1):
        session.turn(number)
        if number % _TURNS_PER_COMPACTION == 0:
            session.compact(number)
    session.finish()


def _store(recorder: Recorder, body: bytes, chunks: list[bytes]) -> None:
    exchange = recorder.request("POST", _URL, HEADERS, body, to_model=True)
    exchange.respond(200, [("content-type", "text/event-stream")])
    for chunk in chunks:
        exchange.chunk(chunk)
    exchange.end()


def write(path: Path, turns: int = TURNS) -> None:
    """Record the session into the new file `path`, and seal it with a key of its own."""
    with closing(Recorder(path, Slot(1, "command"), "stand-in")) as recorder:
        play(turns, partial(_store, recorder))
        seal(recorder, SigningKey())


if __name__ == "__main__":
    write(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else TURNS)
