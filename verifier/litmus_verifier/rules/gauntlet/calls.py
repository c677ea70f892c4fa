"""A cassette's calls, to a chat model or any other: what each was made for, and what they cost.

A call belongs to the last mark before it. litmus's own one-line checks are no arm's calls.
"""

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import msgspec

from litmus_conversation.dialects import dialect_for
from litmus_conversation.dialects.neutral import Answer, Usage, error_text
from litmus_conversation.recorded import RecordedCall
from litmus_format import events, jsonio
from litmus_format.cassette import Cassette, Exchange
from litmus_format.errors import Unreadable
from litmus_suites.sentences import gauntlet as sentences
from litmus_verifier.gauntlet.findings import Cost
from litmus_verifier.gauntlet.totals import add_by_model, add_costs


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


class Costs:
    """A retry stands for the failures before it."""

    def __init__(self, cassette: Cassette) -> None:
        self._reused_times = _reused_times(cassette)

    def by_model(self, phases: Iterable[list[ArmCall]]) -> dict[str, Cost]:
        return add_by_model(each for phase in phases for each in self._of_each_call(phase))

    def total(self, phases: Iterable[list[ArmCall]]) -> Cost:
        return add_costs(list(self.by_model(phases).values()))

    def reused_milliseconds(self, calls: Iterable[ArmCall]) -> int:
        """What a resumed attempt saved by taking these calls over."""
        return sum(self._reused_times.get(call.exchange.request.exchange, 0) for call in calls)

    def _of_each_call(self, phase: list[ArmCall]) -> Iterator[tuple[str, Cost]]:
        last_tries = {call.content: call for call in phase}
        for call in phase:
            is_last = last_tries[call.content] is call
            if call.failed and not is_last:
                continue
            exchange, usage = call.exchange, call.answer.usage
            if usage and not usage.input:  # a server that does not count tokens may report zeros
                usage = None
            cost = Cost(
                calls=1,
                input_chars=call.characters,
                prompt_tokens=usage.input if usage else None,
                completion_tokens=usage.output if usage else None,
                milliseconds=self._reused_times.get(
                    exchange.request.exchange, exchange.milliseconds
                ),
                cut_off=int(is_last and call.answer.finish == "length"),
            )
            yield call.model, cost


def _reused_times(cassette: Cassette) -> dict[int, int]:
    """How long each exchange that was taken over from an interrupted attempt took there."""
    relevant = [
        event for _, event in cassette.events if type(event) in (events.Mark, events.Request)
    ]
    times = {}
    for mark, request in pairwise(relevant):
        if not (isinstance(mark, events.Mark) and isinstance(request, events.Request)):
            continue
        if mark.name == "reused":
            times[request.exchange] = mark.number or 0
    return times
