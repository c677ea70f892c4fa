"""HAR 1.2, with Polly.js's chunked bodies and Chrome's WebSocket messages."""

import base64
import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import parse_qsl, urlencode

import msgspec

from litmus.interchange.documents import shaped
from litmus.interchange.foreign import ForeignExchange, exchanges_of
from litmus_format.cassette import Cassette
from litmus_format.errors import Unreadable
from litmus_format.events import Sender
from litmus_format.wire import Headers, header

_TEXT, _BINARY = 1, 2
_ENTRY_LINE = "\n      "
_EPOCH = datetime.fromtimestamp(0, UTC)
# A cassette may claim any time, and `datetime` ends with the year 9999.
_MOST_SECONDS, _MOST_MILLISECONDS = 1 << 34, 1 << 40


class _Pair(msgspec.Struct):
    name: str
    value: str | int | list[str] | None = None


class _Body(msgspec.Struct):
    text: str | None = None
    encoding: str | None = None
    size: float = 0
    params: list[_Pair] = []
    hexadecimal: bool = msgspec.field(default=False, name="_isBinary")


class _Request(msgspec.Struct, rename="camel"):
    method: str
    url: str
    headers: list[_Pair] = []
    post_data: _Body | None = None


class _Response(msgspec.Struct):
    status: int
    headers: list[_Pair] = []
    content: _Body | None = None


class _Frame(msgspec.Struct):
    type: str
    data: str
    opcode: int = _TEXT


class _Entry(msgspec.Struct):
    request: _Request
    response: _Response
    frames: list[_Frame] = msgspec.field(default_factory=list, name="_webSocketMessages")
    incomplete: bool = msgspec.field(default=False, name="_incomplete")


class _Log(msgspec.Struct):
    entries: list[_Entry]


def read(document: Any, name: str) -> Iterator[ForeignExchange]:
    log: _Log = shaped(document["log"], _Log, name, "HAR")
    for number, entry in enumerate(log.entries, start=1):
        request, response, losses = entry.request, entry.response, list[str]()
        try:
            yield ForeignExchange(
                request.method,
                request.url,
                _headers(request.headers),
                _body(request.post_data, "request", losses),
                response.status if response.status > 0 else None,
                _headers(response.headers),
                _body(response.content, "response", losses),
                list(map(_frame, entry.frames)) if response.status == 101 else [],
                losses,
                entry.incomplete,
            )
        except (ValueError, TypeError, RecursionError) as error:
            raise Unreadable(
                f"{name}, entry {number}: a body cannot be decoded ({error})."
            ) from None


def _headers(pairs: list[_Pair]) -> Headers:
    """HTTP/2's pseudo-headers, such as `:path`, are left out."""
    headers = []
    for pair in pairs:
        values = pair.value if isinstance(pair.value, list) else [pair.value]
        if not pair.name.startswith(":"):
            headers += [(pair.name, str(value)) for value in values if value is not None]
    return headers


def _body(body: _Body | None, side: str, losses: list[str]) -> bytes:
    if body is None:
        return b""
    if not body.text:
        if body.params:
            losses.append(f"its {side} body was stored as fields")
        elif body.text is None and body.size > 0:
            losses.append(f"its {side} body was not kept")
        return urlencode(_headers(body.params)).encode()
    if body.encoding != "base64" and not body.hexadecimal:
        return body.text.encode()
    chunks = json.loads(body.text) if body.text.startswith("[") else [body.text]
    decode = bytes.fromhex if body.hexadecimal else base64.b64decode
    return b"".join(map(decode, chunks))


def _frame(frame: _Frame) -> tuple[Sender, bytes, bool]:
    binary = frame.opcode == _BINARY
    data = base64.b64decode(frame.data) if binary else frame.data.encode()
    return "client" if frame.type == "send" else "server", data, binary


def write(cassette: Cassette, version: str) -> Iterator[str]:
    """The file's text, an entry at a time."""
    log = {"version": "1.2", "creator": {"name": "litmus", "version": version}, "entries": []}
    opening, _, closing = json.dumps({"log": log}, indent=2).rpartition("[]")
    yield f"{opening}["
    for number, entry in enumerate(_entries(cassette)):
        text = "\n" + json.dumps(entry, indent=2)
        yield ("," if number else "") + text.replace("\n", _ENTRY_LINE)
    yield ("\n    ]" if cassette.exchanges else "]") + f"{closing}\n"


def _entries(cassette: Cassette) -> Iterator[dict[str, Any]]:
    started = _EPOCH + timedelta(seconds=cassette.opening.started % _MOST_SECONDS)
    for recorded, exchange in zip(cassette.exchanges, exchanges_of(cassette), strict=True):
        sent = recorded.request.at
        answered = (recorded.response or recorded.request).at
        ended = (recorded.end or recorded.response or recorded.request).at
        when = started + timedelta(milliseconds=sent % _MOST_MILLISECONDS)
        entry = {
            "startedDateTime": when.isoformat(timespec="milliseconds"),
            "time": ended - sent,
            "timings": {"send": 0, "wait": answered - sent, "receive": ended - answered},
            "cache": {},
            "request": _write_request(exchange),
            "response": _write_response(exchange),
        }
        if exchange.frames:
            entry["_webSocketMessages"] = [_write_frame(when, *frame) for frame in exchange.frames]
        if exchange.incomplete:
            entry["_incomplete"] = True
        yield entry


def _write_request(exchange: ForeignExchange) -> dict[str, Any]:
    request = _write_message(exchange.request_headers, exchange.request_body)
    query = parse_qsl(exchange.url.partition("?")[2], keep_blank_values=True)
    request |= {"method": exchange.method, "url": exchange.url, "queryString": _write_pairs(query)}
    if exchange.request_body:
        request["postData"] = _write_body(exchange.request_headers, exchange.request_body)
    return request


def _write_response(exchange: ForeignExchange) -> dict[str, Any]:
    headers, body = exchange.response_headers, exchange.response_body
    return _write_message(headers, body) | {
        "status": exchange.status or 0,
        "statusText": exchange.reason,
        "redirectURL": header(headers, "location"),
        "content": _write_body(headers, body) | {"size": len(body)},
    }


def _write_message(headers: Headers, body: bytes) -> dict[str, Any]:
    sizes = {"headersSize": -1, "bodySize": len(body)}
    return {"httpVersion": "HTTP/1.1", "cookies": [], "headers": _write_pairs(headers), **sizes}


def _write_body(headers: Headers, body: bytes) -> dict[str, Any]:
    kind = {"mimeType": header(headers, "content-type")}
    try:
        return kind | {"text": body.decode()}
    except UnicodeDecodeError:
        return kind | {"text": base64.b64encode(body).decode(), "encoding": "base64"}


def _write_frame(when: datetime, sender: Sender, data: bytes, binary: bool) -> dict[str, Any]:
    return {
        "type": "send" if sender == "client" else "receive",
        "time": when.timestamp(),
        "opcode": _BINARY if binary else _TEXT,
        "data": (base64.b64encode(data) if binary else data).decode(errors="replace"),
    }


def _write_pairs(pairs: Headers) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in pairs]
