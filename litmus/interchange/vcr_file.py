"""vcrpy's cassettes, and the variants that pydantic-ai, LangChain and older httpx stubs write."""

import base64
import json
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import yaml

from litmus.interchange.documents import shaped
from litmus.interchange.foreign import ForeignExchange, can_hold
from litmus_format.errors import Unreadable
from litmus_format.wire import Headers


class _Status(msgspec.Struct):
    code: int


class _Message(msgspec.Struct, kw_only=True):
    headers: dict[str, Any] | str | None = None
    body: Any = None
    content: Any = None
    parsed_body: Any = None


class _Request(_Message):
    method: str
    uri: str


class _Response(_Message):
    status: _Status | int | None = None
    status_code: int | None = None


class _Interaction(msgspec.Struct):
    request: _Request
    response: _Response
    incomplete: bool = msgspec.field(default=False, name="_incomplete")


class _File(msgspec.Struct):
    interactions: list[_Interaction] = []
    requests: list[_Request] = []
    responses: list[_Response] = []


def read(document: Any, name: str) -> Iterator[ForeignExchange]:
    file: _File = shaped(document, _File, name, "a vcrpy cassette")
    if len(file.requests) != len(file.responses):
        raise Unreadable(
            f"{name} has {len(file.requests)} requests and {len(file.responses)} responses."
        )
    interactions = file.interactions + list(map(_Interaction, file.requests, file.responses))
    for number, both in enumerate(interactions, start=1):
        request, response, losses = both.request, both.response, list[str]()
        status = response.status.code if isinstance(response.status, _Status) else response.status
        try:
            if (status := status or response.status_code) is None:
                raise ValueError("its response has no status")
            yield ForeignExchange(
                request.method,
                request.uri,
                _headers(request),
                _body(request, "request", losses),
                status,
                _headers(response),
                _body(response, "response", losses),
                losses=losses,
                incomplete=both.incomplete,
            )
        except (ValueError, TypeError) as error:
            raise Unreadable(f"{name}, interaction {number}: {error}.") from None


def _headers(message: _Message) -> Headers:
    if not isinstance(message.headers, dict):
        return []
    headers = []
    for name, values in sorted(message.headers.items()):
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, bytes):
                headers.append((name, value.decode("latin-1")))
            elif value is not None:
                headers.append((name, str(value)))
    return headers


def _body(message: _Message, side: str, losses: list[str]) -> bytes:
    if message.parsed_body is not None:
        losses.append(f"its {side} body was stored parsed, and is rebuilt as JSON")
        rebuilt = json.dumps(
            message.parsed_body, sort_keys=True, separators=(",", ":"), ensure_ascii=False
        )
        return rebuilt.encode()
    return _bytes(message.body if message.body is not None else message.content, side)


def _bytes(body: Any, side: str) -> bytes:
    match body:
        case None:
            return b""
        case bytes():
            return body
        case str():
            return body.encode(errors="surrogatepass")
        case list():
            return b"".join(_bytes(piece, side) for piece in body)
        case {"string": text}:
            return _bytes(text, side)
        case {"base64_string": str(text)}:
            return base64.b64decode(text)
    raise ValueError(f"its {side} body is neither text nor bytes")


def as_request(exchange: ForeignExchange) -> dict[str, Any]:
    return {
        "method": exchange.method,
        "uri": exchange.url,
        "headers": _table(exchange.request_headers),
        "body": exchange.request_body or None,
    }


def as_response(exchange: ForeignExchange) -> dict[str, Any]:
    return {
        "status": {"code": exchange.status, "message": exchange.reason},
        "headers": _table(exchange.response_headers),
        "body": {"string": exchange.response_body},
    }


def write(exchanges: Iterable[ForeignExchange]) -> Iterator[str]:
    """The file's text, an interaction at a time."""
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    yield "# Exported by litmus.\n"
    opening = "interactions:\n"
    for exchange in filter(can_hold, exchanges):
        request, response = as_request(exchange), as_response(exchange)
        request["body"] = _readable(exchange.request_body) or None
        response["body"]["string"] = _readable(exchange.response_body)
        interaction: dict[str, Any] = {"request": request, "response": response}
        if exchange.incomplete:
            interaction["_incomplete"] = True
        yield opening + yaml.dump([interaction], Dumper=dumper)
        opening = ""
    yield "interactions: []\nversion: 1\n" if opening else "version: 1\n"


def _readable(body: bytes) -> str | bytes:
    try:
        return body.decode()
    except UnicodeDecodeError:
        return body


def _table(headers: Headers) -> dict[str, list[str]]:
    table: dict[str, list[str]] = {}
    for name, value in headers:
        table.setdefault(name, []).append(value)
    return table
