"""Turning what happens into a cassette. Safe to call from several threads."""

import re
import secrets
import time
from hashlib import sha256
from pathlib import Path
from threading import RLock

import msgspec

from litmus_format import events
from litmus_format.credentials import Credentials
from litmus_format.edits import splice
from litmus_format.errors import CannotWrite, Refused
from litmus_format.events import Channel, Outcome, Part, Sender, Slot, Source, Word
from litmus_format.keys import SigningKey
from litmus_format.limits import DEFAULT_LIMITS, Limits
from litmus_format.seals import Result
from litmus_format.splitting import Splitter
from litmus_format.wire import Headers
from litmus_format.writer import Writer

# A segment closes at the end of its exchange, or at the first safe point past either bound.
_SEGMENT_BYTES = 256 << 10
_SEGMENT_MILLISECONDS = 2000
# A token exchange is small, and searching an upload would hold its call up.
_LONGEST_TOKEN_EXCHANGE = 64 << 10
_EVENT_ENDS = (b"\n\n", b"\r\n\r\n")


class Recorder:
    def __init__(
        self,
        path: Path,
        slot: Slot,
        source: Source,
        *,
        plan: str | None = None,
        stand_in: Word | None = None,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        self.path = path
        self.slot = slot
        self.limits = limits
        self.sealed = False
        #: The name of the last mark.
        self.step = ""
        self.credentials = Credentials()
        self._lock = RLock()
        self._began = time.monotonic()
        self._stored: dict[bytes, Part] = {}
        self._splitter = Splitter()
        self._last_parts: dict[bytes, Part] = {}
        self._held: list[bytes] = []
        self._exchanges = 0
        #: How many calls went unstored since the last gap was marked.
        self._missed = 0
        self._writer = Writer(path)
        identity, now = secrets.token_hex(16), int(time.time())
        try:
            self._writer.event(
                events.Open(events.FORMAT, identity, now, source, slot, plan, stand_in)
            )
        except CannotWrite:
            self.close()
            path.unlink()
            raise

    @property
    def digest(self) -> str:
        return self._writer.digest

    @property
    def failure(self) -> CannotWrite | None:
        """Why nothing more can be recorded, once a write has failed."""
        return self._writer.failure

    def note(self, name: str, value: object) -> None:
        """Store a document as JSON."""
        body = msgspec.json.encode(value)
        self.limits.check("body_bytes", len(body), f"The {name}")
        with self._lock:
            self._writer.event(events.Note(self._now(), name, (self._shared(body),)))

    def mark(self, name: str, number: int | None = None) -> None:
        with self._lock:
            self.flush()
            self._mark_gap()
            self.step = name
            self._writer.event(events.Mark(self._now(), name, number))

    def file(self, name: str, body: bytes) -> None:
        with self._lock:
            label = self._shared(_encode(name))
            self._writer.event(events.File(self._now(), label, self._shared(body)))

    def control(self, channel: Channel, message: bytes) -> None:
        with self._lock:
            if channel != "receive":
                self._control(channel, message, self.credentials.scrub(message))
                return
            self._held.append(message)
            if not self.credentials.may_continue(self._held):
                self.flush()

    def request(
        self, method: str, url: str, headers: Headers, body: bytes, *, to_model: bool = False
    ) -> "OpenExchange":
        """Store a request, with its body decoded. Forward it only after this returns.

        A conversation with a model may speak of a `password`. Any other API that has one means it.
        """
        if not re.match(events.METHOD_PATTERN, method.upper()):
            raise Refused(f"{method[:40]!r} is not an HTTP method.")
        with self._lock:
            self.limits.check("body_bytes", len(body), "A request body")
            self.limits.check("exchanges", self._exchanges + 1, "This recording")
            self.limits.check("cassette_bytes", self._writer.size + len(body), "This recording")
            url, headers = self.credentials.strip_url(url), self.credentials.strip_headers(headers)
            if not to_model:
                self._learn_tokens(body)
            self._mark_gap()
            number = self._exchanges + 1
            parts = self._shared(_encode(url)), self._headers(headers), self._split(body)
            self._writer.event(events.Request(self._now(), number, method.upper(), *parts))
            self._exchanges = number
            return OpenExchange(self, number, may_issue_tokens=not to_model)

    def miss(self) -> None:
        """Carry on after a call that could not be stored. The gap is marked before the next one."""
        with self._lock:
            self._missed += 1
            self._writer.recover()
            written = self._writer.written
            self._stored = {key: part for key, part in self._stored.items() if part <= written}
            self._last_parts = {}

    def restore(self) -> None:
        """Put the file back, if it was deleted while it was being written."""
        with self._lock:
            self._writer.restore()

    def flush(self) -> None:
        """Write the client's messages that were held back because they might start a credential."""
        with self._lock:
            held, self._held = self._held, []
            for raw, clean in zip(held, splice(held, self.credentials.find(held)), strict=True):
                self._control("receive", raw, clean)

    def seal(self, key: SigningKey, result: Result) -> None:
        with self._lock:
            self.flush()
            self._mark_gap()
            self._writer.seal(key, result)
            self.sealed = True

    def close(self) -> None:
        with self._lock:
            self._writer.close()

    def _now(self) -> int:
        return round((time.monotonic() - self._began) * 1000)

    def _mark_gap(self) -> None:
        if self._missed:
            self._writer.event(events.Mark(self._now(), events.GAP, self._missed))
            self._missed = 0

    def _learn_tokens(self, body: bytes) -> None:
        if len(body) <= _LONGEST_TOKEN_EXCHANGE:
            self.credentials.learn_body(body)

    def _control(self, channel: Channel, raw: bytes, clean: bytes) -> None:
        self._writer.event(events.Control(self._now(), channel, self._own(raw, clean)))

    def _own(self, raw: bytes, clean: bytes) -> Part:
        """A part with one use. Stream content is never shared: its redaction depends on context."""
        part = self._writer.part(clean)
        if clean != raw:
            self._writer.event(events.Scrubbed(self._now(), part))
        return part

    def _shared(self, raw: bytes) -> Part:
        digest = sha256(raw).digest()
        if digest not in self._stored:
            self._stored[digest] = self._own(raw, self.credentials.scrub(raw))
        return self._stored[digest]

    def _split(self, body: bytes) -> tuple[Part, ...]:
        # A resent piece is the same object as last time, so looking it up costs no hashing.
        pieces = self._splitter.split(body)
        for piece in pieces:
            if piece not in self._last_parts:
                self.credentials.learn_forwarded(piece)
        parts = tuple([self._last_parts.get(piece) or self._shared(piece) for piece in pieces])
        self._last_parts = dict(zip(pieces, parts, strict=True))
        return parts

    def _headers(self, headers: Headers) -> Part:
        lines = (" ".join(f"{name}: {value}".split("\n")) + "\n" for name, value in headers)
        return self._shared(_encode("".join(lines)))


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


class OpenExchange:
    """One exchange that is being recorded. It is the recorder's other half, and takes its lock."""

    def __init__(self, recorder: Recorder, exchange: int, may_issue_tokens: bool) -> None:
        self.exchange = exchange
        self._may_issue_tokens = may_issue_tokens
        self._recorder = recorder
        self._websocket = False
        self._chunks: list[bytes] = []
        self._delays: list[int] = []
        self._size = 0
        self._opened = self._last = recorder._now()

    def fault(self, kind: Word) -> None:
        with self._recorder._lock:
            self._write(events.Fault(self._recorder._now(), self.exchange, kind))

    def respond(self, status: int, headers: Headers) -> None:
        recorder = self._recorder
        with recorder._lock:
            self._websocket = status == 101
            self._opened = self._last = recorder._now()
            part = recorder._headers(recorder.credentials.strip_headers(headers))
            self._write(events.Response(self._last, self.exchange, status, part))

    def chunk(self, data: bytes, delay: int | None = None) -> None:
        """The next decoded bytes of the response, or one text frame from a WebSocket server.

        One that is copied from another recording keeps its `delay`.
        """
        now = self._recorder._now()
        self._chunks.append(data)
        self._delays.append(now - self._last if delay is None else delay)
        self._last = now
        self._size += len(data)
        due = self._size >= _SEGMENT_BYTES or now - self._opened >= _SEGMENT_MILLISECONDS
        if due and (self._websocket or data.endswith(_EVENT_ENDS)):
            self.checkpoint()

    def checkpoint(self) -> None:
        """Write what has come, unless it may end in the first half of a credential."""
        if not self._recorder.credentials.may_continue(self._messages()):
            self.flush()
        self._size, self._opened = 0, self._recorder._now()

    def frame(self, sender: Sender, data: bytes, binary: bool = False) -> None:
        if sender == "server" and not binary:
            self.chunk(data)
            return
        recorder = self._recorder
        with recorder._lock:
            self.flush()
            recorder._mark_gap()
            self._opened = self._last = recorder._now()
            parts = recorder._split(data)
            self._write(events.Frame(self._last, self.exchange, sender, parts, binary))

    def end(self, outcome: Outcome = "complete", error: str | None = None) -> None:
        recorder = self._recorder
        with recorder._lock:
            self.flush()
            part = None if error is None else recorder._shared(_encode(error))
            self._write(events.End(recorder._now(), self.exchange, outcome, part))

    def flush(self) -> None:
        """Write the chunks so far as one segment."""
        if not self._chunks:
            return
        recorder = self._recorder
        if self._may_issue_tokens:
            recorder._learn_tokens(b"".join(self._chunks))
        clean = splice(self._chunks, recorder.credentials.find(self._messages()))
        table = events.ChunkTable(tuple(map(len, clean)), tuple(self._delays))
        with recorder._lock:
            body = recorder._own(b"".join(self._chunks), b"".join(clean))
            chunks = recorder._writer.part(msgspec.json.encode(table))
            self._chunks, self._delays, self._size = [], [], 0
            self._write(events.Segment(recorder._now(), self.exchange, body, chunks))

    def _messages(self) -> list[bytes]:
        return self._chunks if self._websocket else [b"".join(self._chunks)]

    def _write(self, event: events.Event) -> None:
        self._recorder._writer.event(event)
