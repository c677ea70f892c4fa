"""Choosing the recorded answer for a request: strictly, or by its role in the conversation."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Protocol

from litmus_conversation.dialects import dialect_for, reader_for
from litmus_conversation.dialects.neutral import Answer, Dialect, Prompt
from litmus_conversation.recorded import RecordedCall, read_calls
from litmus_conversation.traits import Traits
from litmus_format import events
from litmus_format.cassette import Cassette
from litmus_format.edits import PLACEHOLDER, kind_of
from litmus_format.wire import Url
from litmus_proxy.replay import differences
from litmus_proxy.replay.advice import Advice
from litmus_proxy.replay.masks import Masks, fillings, same
from litmus_proxy.replay.playables import MESSAGE, Playable, ReplayRequest, playables_of
from litmus_proxy.sandboxes import sandbox_failure

_MOST_COMPARED = 200
#: The kinds of redacted value that the default rules would not find again in a request.
_OF_ANY_SHAPE = ("pattern", "private", "secret", "withheld")
#: Personal details have several words, and a request may lack the label by which they were found.
_DETAILS = ("address", "bank", "birth", "card", "identity", "name", "phone")
_NO_VALUE = ("None", "null", "undefined")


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
    def match(self, incoming: ReplayRequest) -> Playable | Restated | Miss: ...

    def handshake(self, incoming: ReplayRequest) -> Playable | Miss: ...

    def divergences(self) -> list[str]:
        """How the replay has departed from the recording, if it were to end now."""


class Strict:
    """A request must equal a recorded one after masking. Each is used once, in any order.

    One that `is_left_out` need not come, and is answered by its method and path, however often.
    `redact` takes the private text out of a request's body.
    """

    def __init__(
        self,
        cassette: Cassette,
        masks: Masks,
        is_left_out: Callable[[ReplayRequest], bool] = lambda _: False,
        advice: Advice | None = None,
        redact: Callable[[bytes], bytes] | None = None,
    ) -> None:
        self._masks = masks
        self._is_left_out = is_left_out
        self._advice = advice or Advice()
        self._redact = redact
        self._masked = cache(lambda playable: masks(playable.request))
        self._handshakes: list[Playable] = []
        self._left_out: dict[str, Playable] = {}
        self._unused: dict[Playable, None] = {}
        for playable in playables_of(cassette):
            call = ReplayRequest(playable.method, playable.url)
            if playable.is_handshake:
                self._handshakes.append(playable)
            elif is_left_out(call):
                self._left_out.setdefault(str(call), playable)
            else:
                self._unused[playable] = None
        self._used: list[Playable] = []
        #: Unused ones that a miss has already been compared with, and are not reported again.
        self._shown: set[Playable] = set()
        self._misses: list[str] = []
        #: What stands now for each value that was masked or redacted. An answer may repeat it.
        self.renamed: dict[str, str] = {}
        #: Why the client's tools could not run, if a request that missed shows that.
        self.tool_failure: str | None = None
        # Most requests are the same to the byte, and a length finds those without parsing.
        self._by_length: defaultdict[int, list[Playable]] = defaultdict(list)
        for playable in self._unused:
            parts = playable.frames[0].parts if playable.frames else playable.exchange.request.body
            self._by_length[sum(len(cassette.parts[part]) for part in parts)].append(playable)

    def match(self, incoming: ReplayRequest) -> Playable | Miss:
        if playable := self.take(incoming):
            return playable
        if self._is_left_out(incoming):
            return Miss(f"The recording has no {incoming}.")
        return self._miss(incoming)

    def take(self, incoming: ReplayRequest) -> Playable | None:
        """The recorded request that is the same, which is then used up."""
        if self._is_left_out(incoming):
            return self._left_out.get(str(incoming))
        playable = self._exact(incoming)
        if playable is None and (playable := self._equivalent(incoming, self._unused)):
            self._learn_names(playable, incoming)
        if playable:
            del self._unused[playable]
            self._used.append(playable)
        return playable

    def handshake(self, incoming: ReplayRequest) -> Playable | Miss:
        if (playable := self._equivalent(incoming, self._handshakes)) is None:
            return self._note(f"{incoming} opens a WebSocket, and the recording has none there.")
        # The last one that fits is kept, since a client may reconnect any number of times.
        others = [other for other in self._handshakes if other is not playable]
        if self._equivalent(incoming, others):
            self._handshakes.remove(playable)
        return playable

    @property
    def misses(self) -> list[str]:
        return list(self._misses)

    def divergences(self) -> list[str]:
        unused = [playable for playable in self._unused if playable not in self._shown]
        if not unused:
            return list(self._misses)
        first = f"request {unused[0].number}, {unused[0].request}"
        said = f"Unused: {len(unused)} of the recorded requests never came ({first})."
        # After a miss, a program usually stops.
        advice = None if self._misses else self._advice.for_request(unused[0].request)
        return [*self._misses, _with(said, advice)]

    def _exact(self, incoming: ReplayRequest) -> Playable | None:
        for playable in self._by_length[len(incoming.body)]:
            if playable in self._unused and _identical(playable.request, incoming):
                return playable
        return None

    def _equivalent(
        self, incoming: ReplayRequest, playables: Iterable[Playable]
    ) -> Playable | None:
        """The first that is equal; else, of those whose placeholders fit, the longest."""
        live, fitting = self._masks(incoming), []
        for playable in playables:
            if _same_origin(playable.url, incoming.url) and same(self._masked(playable), live):
                if self._masked(playable) == live:
                    return playable
                if self._hides_no_edit(playable, incoming):
                    fitting.append(playable)
        return max(fitting, key=lambda playable: len(str(self._masked(playable))), default=None)

    def _hides_no_edit(self, playable: Playable, incoming: ReplayRequest) -> bool:
        """A placeholder would also match a value that has gone, or words added beside it."""
        recorded = self._masked(playable)
        if not (self._redact and _has_odd_filling(recorded, self._masks(incoming))):
            return True
        redacted = self._masks(incoming._replace(body=self._redact(incoming.body)))
        if recorded == redacted:
            return True
        return same(recorded, redacted) and not _has_odd_filling(recorded, redacted)

    def _learn_names(self, playable: Playable, incoming: ReplayRequest) -> None:
        self.renamed |= self._masks.renamed(playable.request.body, incoming.body)
        values = defaultdict(set)
        for placeholder, text in fillings(self._masked(playable), self._masks(incoming)):
            values[placeholder].add(text)
        for placeholder, (text, *others) in values.items():
            # Placeholders of one kind are alike, so which of several an answer meant is not known.
            if others or "<" in text:
                self.renamed.pop(placeholder, None)
            else:
                self.renamed[placeholder] = text

    def _miss(self, incoming: ReplayRequest) -> Miss:
        live, advice = self._masks(incoming), self._advice.for_request(incoming)
        if spent := self._equivalent(incoming, self._used):
            said = f"{incoming} repeats recorded request {spent.number}, which is used up."
            return self._note(_with(said, advice))
        if not self._unused:
            said = f"{incoming} is an extra request: the recording is used up."
            return self._note(_with(said, advice))
        candidates = list(self._unused)[:_MOST_COMPARED]
        nearest = min(
            candidates, key=lambda playable: differences.distance(self._masked(playable), live)
        )
        self._shown.add(nearest)
        if not sandbox_failure(nearest.request.body):
            self.tool_failure = self.tool_failure or sandbox_failure(incoming.body)
        lines = differences.describe(self._masked(nearest), live)
        if not _same_origin(nearest.url, incoming.url):
            lines += ["host:", f"  - {nearest.url.origin}", f"  + {incoming.url.origin}"]
        elif lines:
            advice = self._advice.for_difference(self._masks, nearest.request, incoming)
        else:
            lines = ["Where the recording has a redacted value, it has something of another kind."]
        heading = f"{incoming} differs from the recording. Nearest is request {nearest.number}:"
        return self._note(_with("\n  ".join([heading, *lines]), advice))

    def _note(self, message: str) -> Miss:
        if message not in self._misses:  # SDKs retry
            self._misses.append(message)
        return Miss(message)


def is_no_model_call(request: ReplayRequest) -> bool:
    """A client also asks about its account and its models, whenever its caches run out."""
    return reader_for(request.url.path) is None


def _with(message: str, advice: str | None) -> str:
    return f"{message}\n  {advice}" if advice else message


def _has_odd_filling(recorded: object, live: object) -> bool:
    """Whether anything but one plausible word stands where a default rule took a value out."""
    for placeholder, text in fillings(recorded, live):
        kind = kind_of(placeholder)
        if kind in _OF_ANY_SHAPE or PLACEHOLDER.fullmatch(text):
            continue
        if kind in _DETAILS and _is_one_detail(text):
            continue
        if len(text.split()) != 1 or text in _NO_VALUE or (kind == "email" and "@" not in text):
            return True
    return False


def _is_one_detail(text: str) -> bool:
    """Numbers and capitalised words, with at most a `de` or `van` among them."""
    words = text.split(" ")
    return len(words) > 1 and "\n" not in text and not any(w.islower() and w[3:] for w in words)


class ByRole:
    """Pairs requests by the step of the script that they belong to, whatever they hold.

    It never diverges by itself. Whether the facts still got through is read from the replay's own
    recording afterwards.
    """

    def __init__(self, cassette: Cassette, traits: Traits, step: Callable[[], str]) -> None:
        self._traits = traits
        self._step = step
        self._limits = cassette.limits
        self._playables = {playable.line: playable for playable in playables_of(cassette)}
        self._queues: defaultdict[str, list[RecordedCall]] = defaultdict(list)
        marks = cassette.find(events.Mark)
        for call in read_calls(cassette):
            earlier = [mark.name for line, mark in marks if line < call.line]
            recorded_step = earlier[-1] if earlier else ""
            self._queues[self._role(call.prompt, recorded_step)].append(call)

    def match(self, incoming: ReplayRequest) -> Playable | Restated | Miss:
        dialect = dialect_for(incoming.url.path)
        if dialect is None:
            return self._same_call(incoming, handshake=False)
        prompt = dialect.read_prompt(incoming.body, incoming.url.path, self._limits)
        if prompt is None:
            return self._same_call(incoming, handshake=False)
        role = self._role(prompt, self._step())
        if role == "side":
            return Restated(dialect, prompt, Answer("litmus" if prompt.generate else ""))
        if not (queue := self._queues[role]):
            return Miss(f"The recording has no answer for a request during `{role}`.")
        call = queue.pop(0) if len(queue) > 1 else queue[0]  # the last one answers any retry
        playable = self._playables[call.line]
        same_form = (playable.request.method == MESSAGE) == (incoming.method == MESSAGE)
        if same_form and call.dialect is dialect and call.prompt.stream == prompt.stream:
            return playable
        return Restated(dialect, prompt, call.answer)

    def handshake(self, incoming: ReplayRequest) -> Playable | Miss:
        return self._same_call(incoming, handshake=True)

    def divergences(self) -> list[str]:
        return []

    def _role(self, prompt: Prompt, step: str) -> str:
        if self._traits.is_side_call(prompt):
            return "side"
        return "summary" if self._traits.is_summary(prompt) else step

    def _same_call(self, incoming: ReplayRequest, handshake: bool) -> Playable | Miss:
        for playable in self._playables.values():
            if (str(playable.request), playable.is_handshake) == (str(incoming), handshake):
                return playable
        return Miss(f"The recording has no {incoming}.")


def _identical(recorded: ReplayRequest, live: ReplayRequest) -> bool:
    return (
        (recorded.method, recorded.url.path, recorded.url.query)
        == (live.method, live.url.path, live.url.query)
        and recorded.body == live.body
        and _same_origin(recorded.url, live.url)
    )


def _same_origin(recorded: Url, live: Url) -> bool:
    """A request has an origin only if it came through HTTPS_PROXY."""
    return not live.origin or same(recorded.origin, live.origin)
