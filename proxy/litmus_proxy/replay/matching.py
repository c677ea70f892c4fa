"""Choosing the recorded answer for a request: strictly, or by its role in the conversation."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Protocol

from litmus_conversation.dialects import dialect_for
from litmus_conversation.dialects.neutral import Answer, Dialect, Prompt
from litmus_conversation.traits import Traits
from litmus_conversation.turns import Turn, read_turns
from litmus_format import events
from litmus_format.cassette import Cassette
from litmus_format.wire import Url
from litmus_proxy.replay import differences
from litmus_proxy.replay.masks import Masks, same
from litmus_proxy.replay.takes import MESSAGE, Asked, Take, takes_of

_MOST_COMPARED = 200


@dataclass(frozen=True)
class Restated:
    """A recorded answer, to be given in the form that the client now asks for."""

    dialect: Dialect
    prompt: Prompt
    answer: Answer


@dataclass(frozen=True)
class Miss:
    message: str


class Matcher(Protocol):
    def match(self, asked: Asked) -> Take | Restated | Miss: ...

    def handshake(self, asked: Asked) -> Take | Miss: ...

    def divergences(self) -> list[str]:
        """How the replay has departed from the recording, if it were to end now."""


class Strict:
    """Each take answers once, in any order, a request that is the same after masking."""

    def __init__(self, cassette: Cassette, masks: Masks) -> None:
        takes = takes_of(cassette)
        self._masks = masks
        self._masked = cache(lambda take: masks(take.asked))
        self._handshakes = [take for take in takes if take.is_handshake]
        self._unused = {take: None for take in takes if not take.is_handshake}
        self._used: list[Take] = []
        self._blamed: set[Take] = set()
        self._misses: list[str] = []
        # Most requests are the same to the byte, and a length finds those without parsing.
        self._by_length: defaultdict[int, list[Take]] = defaultdict(list)
        for take in self._unused:
            parts = take.frames[0].parts if take.frames else take.exchange.request.body
            self._by_length[sum(len(cassette.parts[part]) for part in parts)].append(take)

    def match(self, asked: Asked) -> Take | Miss:
        exact = (take for take in self._by_length[len(asked.body)] if take in self._unused)
        take = next((take for take in exact if _identical(take.asked, asked)), None)
        if take := take or self._equivalent(asked, self._unused):
            del self._unused[take]
            self._used.append(take)
            return take
        return self._miss(asked)

    def handshake(self, asked: Asked) -> Take | Miss:
        if (take := self._equivalent(asked, self._handshakes)) is None:
            return self._note(f"{asked} opens a WebSocket, and the recording has none there.")
        if self._equivalent(asked, (other for other in self._handshakes if other is not take)):
            self._handshakes.remove(take)
        return take

    @property
    def misses(self) -> list[str]:
        return list(self._misses)

    def divergences(self) -> list[str]:
        unused = [take for take in self._unused if take not in self._blamed]
        if not unused:
            return list(self._misses)
        first = f"request {unused[0].number}, {unused[0].asked}"
        return [
            *self._misses,
            f"Unused: {len(unused)} of the recorded requests never came ({first}).",
        ]

    def _equivalent(self, asked: Asked, takes: Iterable[Take]) -> Take | None:
        """The first that is equal; else, of those whose placeholders fit, the longest."""
        live, fitting = self._masks(asked), []
        for take in takes:
            if _same_origin(take.url, asked.url) and same(self._masked(take), live):
                if self._masked(take) == live:
                    return take
                fitting.append(take)
        return max(fitting, key=lambda take: len(str(self._masked(take))), default=None)

    def _miss(self, asked: Asked) -> Miss:
        live = self._masks(asked)
        if spent := self._equivalent(asked, self._used):
            return self._note(f"{asked} repeats recorded request {spent.number}, which is used up.")
        if not self._unused:
            return self._note(f"{asked} is an extra request: the recording is used up.")
        candidates = list(self._unused)[:_MOST_COMPARED]
        nearest = min(candidates, key=lambda take: differences.distance(self._masked(take), live))
        self._blamed.add(nearest)
        lines = differences.describe(self._masked(nearest), live)
        if not _same_origin(nearest.url, asked.url):
            lines += ["host:", f"  - {nearest.url.origin}", f"  + {asked.url.origin}"]
        heading = f"{asked} differs from the recording. Nearest is request {nearest.number}:"
        return self._note("\n  ".join([heading, *lines]))

    def _note(self, message: str) -> Miss:
        if message not in self._misses:  # SDKs retry
            self._misses.append(message)
        return Miss(message)


class ByRole:
    """Pairs requests by the step of the script that they belong to, whatever they hold.

    It never diverges by itself. Whether the facts still got through is read from the replay's own
    recording afterwards.
    """

    def __init__(self, cassette: Cassette, traits: Traits, step: Callable[[], str]) -> None:
        self._traits = traits
        self._step = step
        self._limits = cassette.limits
        self._takes = {take.line: take for take in takes_of(cassette)}
        self._queues: defaultdict[str, list[Turn]] = defaultdict(list)
        marks = cassette.find(events.Mark)
        for turn in read_turns(cassette):
            during = [mark.name for line, mark in marks if line < turn.line]
            self._queues[self._role(turn.prompt, "".join(during[-1:]))].append(turn)

    def match(self, asked: Asked) -> Take | Restated | Miss:
        dialect = dialect_for(asked.url.path)
        prompt = dialect.read_prompt(asked.body, asked.url.path, self._limits) if dialect else None
        if dialect is None or prompt is None:
            return self._same_call(asked, handshake=False)
        role = self._role(prompt, self._step())
        if role == "side":
            return Restated(dialect, prompt, Answer("litmus" if prompt.generate else ""))
        if not (queue := self._queues[role]):
            return Miss(f"The recording has no answer for a request during `{role}`.")
        turn = queue.pop(0) if len(queue) > 1 else queue[0]
        take = self._takes[turn.line]
        same_form = (take.asked.method == MESSAGE) == (asked.method == MESSAGE)
        if same_form and turn.dialect is dialect and turn.prompt.stream == prompt.stream:
            return take
        return Restated(dialect, prompt, turn.answer)

    def handshake(self, asked: Asked) -> Take | Miss:
        return self._same_call(asked, handshake=True)

    def divergences(self) -> list[str]:
        return []

    def _role(self, prompt: Prompt, step: str) -> str:
        if self._traits.is_side_call(prompt):
            return "side"
        return "summary" if self._traits.is_summary(prompt) else step

    def _same_call(self, asked: Asked, handshake: bool) -> Take | Miss:
        for take in self._takes.values():
            if (str(take.asked), take.is_handshake) == (str(asked), handshake):
                return take
        return Miss(f"The recording has no {asked}.")


def _identical(recorded: Asked, live: Asked) -> bool:
    return (
        (recorded.method, recorded.url.path, recorded.url.query)
        == (live.method, live.url.path, live.url.query)
        and recorded.body == live.body
        and _same_origin(recorded.url, live.url)
    )


def _same_origin(recorded: Url, live: Url) -> bool:
    """A request has an origin only if it came through HTTPS_PROXY."""
    return not live.origin or same(recorded.origin, live.origin)
