"""The loopback server that plays a recording back, chunk for chunk. It has no way to forward."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import msgspec
from tornado import iostream, web, websocket
from tornado.http1connection import HTTP1Connection

from litmus_conversation.dialects import dialect_for
from litmus_format.cassette import Chunk
from litmus_format.codings import BodyDecoder
from litmus_format.errors import LitmusError
from litmus_format.limits import DEFAULT_LIMITS, Limits
from litmus_format.wire import FRAMING_HEADERS, header, relative, split_url
from litmus_proxy import access, loopback
from litmus_proxy.replay.matching import Matcher, Miss, Restated
from litmus_proxy.replay.playables import MESSAGE, Playable, ReplayRequest
from litmus_proxy.replies import HttpReply, answer_reply, error_reply
from litmus_proxy.route import ORIGIN_HEADER

_CONNECTION_HEADERS = ("alt-svc", "connection", "keep-alive", "upgrade")
_NOT_REPLAYED = (*FRAMING_HEADERS, *_CONNECTION_HEADERS, "date", "set-cookie")
_BODILESS = (204, 304)


@dataclass(frozen=True)
class Playback:
    matcher: Matcher
    #: Recorded folders, and where each is now.
    moves: Mapping[str, str] = field(default_factory=dict)
    paced: bool = False
    #: Whether a request that came through the proxy must be for the recorded host.
    match_origin: bool = True
    limits: Limits = DEFAULT_LIMITS


class _Handler(websocket.WebSocketHandler):
    def initialize(self, playback: Playback) -> None:
        self._playback = playback
        origin = self.request.headers.get(ORIGIN_HEADER, "") if playback.match_origin else ""
        prefixed = access.split_prefix(self.request.uri or "")
        self._is_admitted = prefixed is not None
        self._url = split_url(origin + prefixed[1] if prefixed else "")
        self._is_direct = ORIGIN_HEADER not in self.request.headers

    def prepare(self) -> None:
        if not self._is_admitted:
            self._refuse(Miss(access.NO_TOKEN), 403)
            self.finish()

    def set_default_headers(self) -> None:
        self.clear_header("Server")
        self.clear_header("Content-Type")

    def compute_etag(self) -> None:
        return None

    def check_origin(self, origin: str) -> bool:
        return True

    async def get(self) -> None:
        if "upgrade" not in self.request.headers:
            await self.post()
            return
        found = self._playback.matcher.handshake(ReplayRequest("GET", self._url))
        if isinstance(found, Miss):
            self._refuse(found, 426)
        elif found.exchange.is_websocket:
            self._handshake = found
            await super().get()
        else:
            await self._play(found)

    async def post(self) -> None:
        try:
            found = self._playback.matcher.match(self._incoming())
        except LitmusError as error:
            found = Miss(str(error))
        if isinstance(found, Miss):
            self._refuse(found, 400)
        elif isinstance(found, Playable):
            await self._play(found)
        elif found.answer.finish == "error":
            self._reply(error_reply(found.dialect, 500, found.answer.error or ""))
        else:
            self._reply(answer_reply(found.dialect, found.prompt, found.answer))

    put = patch = delete = head = options = post

    def _incoming(self) -> ReplayRequest:
        headers = self.request.headers
        decoder = BodyDecoder(headers.get("content-encoding", ""), self._playback.limits)
        body = decoder.decode(self.request.body)
        method = self.request.method or ""
        return ReplayRequest(method, self._url, body, headers.get("content-type", ""))

    def select_subprotocol(self, subprotocols: list[str]) -> str | None:
        recorded = header(self._handshake.exchange.response_headers, "sec-websocket-protocol")
        return recorded if recorded in subprotocols else None

    async def open(self, *_: str, **__: str) -> None:
        await self._send(self._handshake)

    async def on_message(self, message: str | bytes) -> None:
        data = message.encode() if isinstance(message, str) else message
        found = self._playback.matcher.match(ReplayRequest(MESSAGE, self._url, data))
        if isinstance(found, Playable):
            await self._send(found)
            return
        if isinstance(found, Restated):
            payloads = found.dialect.stream_answer(found.answer.with_new_id(), found.prompt.model)
        else:
            error = {"type": "invalid_request_error", "message": f"litmus: {found.message}"}
            payloads = [{"type": "error", "status": 400, "error": error}]
        with suppress(websocket.WebSocketClosedError):
            for payload in payloads:
                await self.write_message(msgspec.json.encode(payload))

    async def _send(self, playable: Playable) -> None:
        with suppress(websocket.WebSocketClosedError):
            for frame in playable.chunks(self._playback.moves):
                await self._wait(frame.delay)
                await self.write_message(frame.data, binary=frame.binary)
        if playable.cut:
            self.close(1011)

    async def _play(self, playable: Playable) -> None:
        exchange = playable.exchange
        answered = exchange.response or exchange.end or exchange.request
        await self._wait(answered.at - exchange.request.at)
        if exchange.status is None:
            self._reply(error_reply(None, 502, exchange.error or "no response was recorded"))
            return
        self.set_status(exchange.status)
        # Unless it came through HTTPS_PROXY, a client would follow a redirect to the live host.
        leads_away = 300 <= exchange.status < 400 and self._is_direct
        for name, value in exchange.response_headers:
            if name.lower() in _NOT_REPLAYED:
                continue
            if leads_away and name.lower() == "location" and relative(value).startswith("/"):
                value = access.prefix() + relative(value)
            with suppress(ValueError):  # a redacted or imported header may not be a legal one
                self.add_header(name, value.encode())
        chunks = playable.chunks(self._playback.moves)
        if exchange.status in _BODILESS or self.request.method == "HEAD":
            return
        sized = header(exchange.response_headers, "content-length") and not self._playback.paced
        if self.request.version != "HTTP/1.1" or (sized and not playable.cut):
            self.write(b"".join(chunk.data for chunk in chunks))
            return
        with suppress(iostream.StreamClosedError):
            await self._stream([chunk for chunk in chunks if chunk.data], playable.cut)

    async def _stream(self, chunks: list[Chunk], cut: bool) -> None:
        """Each recorded chunk is one HTTP chunk. Unpaced, they all go out in a single write."""
        connection = self.request.connection
        assert isinstance(connection, HTTP1Connection)
        connection.stream.set_nodelay(True)
        await self.flush()
        framed = [b"%x\r\n%b\r\n" % (len(chunk.data), chunk.data) for chunk in chunks]
        if self._playback.paced:
            for chunk, data in zip(chunks, framed, strict=True):
                await self._wait(chunk.delay)
                await connection.stream.write(data)
        else:
            await connection.stream.write(b"".join(framed))
        if cut:
            connection.stream.close()

    async def _wait(self, milliseconds: int) -> None:
        if self._playback.paced and milliseconds > 0:
            await asyncio.sleep(milliseconds / 1000)

    def _refuse(self, miss: Miss, status: int) -> None:
        self.set_header("x-should-retry", "false")
        self._reply(error_reply(dialect_for(self._url.path), status, f"litmus: {miss.message}"))

    def _reply(self, reply: HttpReply) -> None:
        self.set_status(reply.status)
        self.set_header("content-type", reply.content_type)
        self.write(reply.body)


@contextmanager
def serve(playback: Playback, port: int = 0) -> Iterator[str]:
    """Play on a thread of its own, and give the address to put before a recorded path."""
    application = web.Application([(r".*", _Handler, {"playback": playback})])
    with loopback.serve(application, port, playback.limits) as origin:
        yield origin + access.prefix()
