"""A cassette's calls, to a chat model or any other, sorted by what they were made for.

A call belongs to the last mark before it. litmus's own one-line checks are no arm's calls.
"""

from bisect import bisect_left
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

import msgspec

from litmus_conversation.dialects import dialect_for
from litmus_conversation.dialects.neutral import Answer, Usage, error_text
from litmus_conversation.recorded import RecordedCall
from litmus_format import events, jsonio
from litmus_format.cassette import Cassette, Exchange
from litmus_format.errors import Unreadable
from litmus_suites.sentences import gauntlet as sentences


@dataclass
class ArmCall:
    line: int
    exchange: Exchange
    model: str
    #: The same for a call and its retries, whatever parameters were changed in between.
    content: Hashable
    characters: int
    answer: Answer
    #: None for a call that holds no conversation, such as one for embeddings.
    chat: RecordedCall | None = None

    @property
    def failed(self) -> bool:
        return self.answer.finish in ("error", "cut")


@dataclass
class Phases:
    #: For each probe, the calls that were made to answer it, and to judge that answer.
    asking: list[list[ArmCall]]
    judging: list[list[ArmCall]]
    preparation: list[ArmCall] = field(default_factory=list)
    closing: list[ArmCall] = field(default_factory=list)


class _Request(msgspec.Struct):
    model: str | None = None
    input: object = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None


class _Reply(msgspec.Struct):
    usage: _Usage | None = None
    error: object = None


_REQUEST = msgspec.json.Decoder(_Request)
_REPLY = msgspec.json.Decoder(_Reply, strict=False)


def read_phases(cassette: Cassette, chats: list[RecordedCall], probes: int) -> Phases:
    phases = Phases([[] for _ in range(probes)], [[] for _ in range(probes)])
    starts: list[int] = []  # the line at which each bucket but the first begins
    buckets = [phases.preparation]
    asked = 0
    for line, mark in cassette.find(events.Mark):
        if mark.name == "probe" and mark.number == asked < probes:
            buckets.append(phases.asking[asked])
            asked += 1
        elif mark.name == "judge" and mark.number is not None and 0 <= mark.number < asked:
            buckets.append(phases.judging[mark.number])
        elif mark.name == "close":
            buckets.append(phases.closing)
        elif mark.name in ("probe", "judge"):
            raise Unreadable(f"{cassette.name}: the probes were not asked once each, in order.")
        else:
            continue
        starts.append(line)
    calls = [*_chat_calls(chats), *_other_calls(cassette)]
    for call in sorted(calls, key=lambda call: call.line):
        buckets[bisect_left(starts, call.line)].append(call)
    return phases


def _chat_calls(chats: list[RecordedCall]) -> Iterator[ArmCall]:
    for chat in chats:
        prompt = chat.prompt
        texts = tuple(message.content for message in prompt.messages)
        if texts != (sentences.CHECK,):
            size = sum(map(len, texts))
            yield ArmCall(chat.line, chat.exchange, prompt.model, texts, size, chat.answer, chat)


def _other_calls(cassette: Cassette) -> Iterator[ArmCall]:
    for exchange in cassette.exchanges:
        if exchange.method != "POST" or dialect_for(exchange.url):
            continue
        request = jsonio.decode(exchange.request_body, _REQUEST, cassette.limits) or _Request()
        if request.input == sentences.CHECK:
            continue
        texts = request.input if isinstance(request.input, list) else [request.input]
        size = sum(len(text) for text in texts if isinstance(text, str))
        answer = _other_answer(exchange, cassette)
        model = request.model or "unknown"
        yield ArmCall(exchange.line, exchange, model, exchange.request.body, size, answer)


def _other_answer(exchange: Exchange, cassette: Cassette) -> Answer:
    if exchange.status is None:
        return Answer(finish="error", error=exchange.error or "no response")
    if exchange.status >= 300:
        said = exchange.response_body[:300].decode(errors="replace")
        return Answer(finish="error", error=f"HTTP {exchange.status}: {said}")
    if (reply := jsonio.decode(exchange.response_body, _REPLY, cassette.limits)) is None:
        return Answer(finish="cut")
    if reply.error:  # a gateway that has already sent 200 puts the failure into the body
        return Answer(finish="error", error=error_text(reply.error))
    usage = reply.usage or _Usage()
    read = usage.total_tokens if usage.prompt_tokens is None else usage.prompt_tokens
    if read is None:
        return Answer()
    return Answer(usage=Usage(read, usage.completion_tokens or 0))
