"""A cassette as text that a line diff can compare: each thing that was said, once.

Ids, times, token counts and hashes are left out, since they differ in every recording.
"""

import json
from collections.abc import Iterable, Iterator
from hashlib import sha256

from litmus_conversation.dialects import path_of
from litmus_conversation.dialects.neutral import Message
from litmus_conversation.recorded import RecordedCall, read_calls
from litmus_format import jsonio
from litmus_format.cassette import Cassette, Exchange

#: The members of a request that are shown as messages or tools, or that only link it to another.
_NOT_SETTINGS = {
    *("contents", "input", "instructions", "messages", "system", "systemInstruction", "tools"),
    *("client_metadata", "metadata", "previous_response_id", "prompt_cache_key"),
}


def lines_of(cassette: Cassette) -> Iterator[str]:
    calls: dict[int, list[RecordedCall]] = {}
    for call in read_calls(cassette):
        calls.setdefault(call.exchange.line, []).append(call)
    shown: set[str] = set()
    for exchange in cassette.exchanges:
        for call in calls.get(exchange.line, ()):
            asked = [*_settings(call, cassette), *map(_message, call.prompt.messages)]
            answered = list(map(_message, call.answer.messages()))
            yield from _heading(exchange)
            # The last message is the reason for the call, even if it was said before.
            yield from _split(text for text in asked[:-1] if text not in shown)
            yield from _split([*asked[-1:], *answered, call.answer.error or ""])
            shown.update(asked, answered)
        if exchange.line not in calls:
            yield from _heading(exchange)
            yield from _split(map(_body, (exchange.request_body, exchange.response_body)))
    if cassette.unfinished:
        yield "The recording is incomplete."


def _heading(exchange: Exchange) -> list[str]:
    status = "" if exchange.status in (101, 200) else f" ({exchange.status or 'no answer'})"
    return [f"## {exchange.method} {path_of(exchange.url)}{status}"]


def _settings(call: RecordedCall, cassette: Cassette) -> Iterator[str]:
    body = jsonio.decode(call.request_body, jsonio.ANY, cassette.limits)
    if not isinstance(body, dict):
        return
    for name in sorted(body.keys() - _NOT_SETTINGS):
        yield f"{name} = {_as_json(body[name])}"
    tools = body.get("tools")
    for tool in tools if isinstance(tools, list) else ():
        yield f"offers {_as_json(tool)}"


def _message(message: Message) -> str:
    if message.call:
        return f"{message.role} calls {message.call.name}: {message.call.arguments}"
    text = message.text or f"[{message.label or message.kind}]"
    return f"{message.role}: " + text.replace("\n", "\n  ")


def _body(data: bytes) -> str:
    if b"\0" in data or len(data) > 20_000:
        return f"[{len(data):,} bytes, {sha256(data).hexdigest()[:12]}]"
    return data.decode(errors="replace")


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _split(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        yield from text.splitlines()
