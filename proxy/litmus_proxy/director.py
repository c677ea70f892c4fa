"""The proxy's part in a script: it counts summary calls, and causes what a step has declared.

A fault replaces the answer to the next summary call. A pressure makes the context seem full, so
that the client compacts by itself: `full-context` and `mid-turn` inflate the token count of an
answer, and `overflow` rejects any request that is much longer than the last.
"""

from typing import NamedTuple

from litmus_conversation.calls import ModelCall
from litmus_conversation.dialects.neutral import Answer, Dialect, Prompt
from litmus_conversation.labels import read_labels
from litmus_conversation.traits import Traits
from litmus_format.wire import Headers
from litmus_proxy.faults import overflow, spoil
from litmus_proxy.replies import HttpReply

#: No turn of a path is long enough to need this many compactions.
_MOST_COMPACTIONS_IN_A_TURN = 4
#: Room for a short turn, and not for a long one or for the request for a summary.
_OVERFLOW_ROOM = 1000
_PRESSURES = ("full-context", "mid-turn", "overflow")


class Intervention(NamedTuple):
    """With a `reply`, the proxy answers. Without one, it may inflate the model's token count."""

    fault: str
    reply: HttpReply | None = None


class Director:
    """A replay sets `only_counts`, since its faults are among the recorded answers."""

    def __init__(self, traits: Traits, *, only_counts: bool = False) -> None:
        #: How many summary calls the client has made.
        self.summaries = 0
        #: Faults are given over HTTP. A client that is refused a WebSocket falls back to it.
        self.needs_http = False
        #: Why no further call of this turn is forwarded.
        self.refusal: str | None = None
        self._traits = traits
        self._only_counts = only_counts
        self._fault: str | None = None
        self._fault_fired = False
        self._pressure: str | None = None
        self._tokens = 0
        self._last_size = 0
        self._most_bytes = 0
        self._compactions = 0
        self._was_summary = False

    def expect_faults(self) -> None:
        self.needs_http = not self._only_counts

    def declare(self, what: str, tokens: int | None = None) -> None:
        if self._only_counts:
            return
        if what in _PRESSURES:
            self._pressure, self._tokens = what, tokens or 0
            self._most_bytes = self._last_size + _OVERFLOW_ROOM
        else:
            self._fault, self._fault_fired = what, False

    def lift(self) -> None:
        """End the pressure, and a fault that has been given."""
        self._pressure = None
        self._lift_fault()

    def begin_turn(self) -> None:
        self._compactions = 0

    def observe(
        self, dialect: Dialect, prompt: Prompt, headers: Headers, size: int
    ) -> Intervention | None:
        labels = read_labels(ModelCall(0, prompt, Answer(), headers), [self._traits])
        if labels.helper or labels.sub_agent:
            return None
        is_summary = labels.summary or labels.marked
        self._count(is_summary)
        if self._pressure == "overflow" and size > self._most_bytes:
            return Intervention("overflow", overflow(dialect, prompt, size, self._most_bytes))
        if is_summary and self._fault:
            self._fault_fired = True
            return Intervention(self._fault, spoil(self._fault, dialect, prompt))
        if is_summary:
            return None
        self._lift_fault()
        self._last_size = size
        if self._pressure in ("full-context", "mid-turn"):
            return Intervention(self._pressure)
        return None

    def inflated_tokens(self, answer: Answer) -> int | None:
        """The input tokens for this answer to report, if it is the one that was waited for."""
        wanted = self._pressure == "full-context" or (self._pressure == "mid-turn" and answer.calls)
        if not wanted or answer.finish != "stop":
            return None
        self._pressure = None
        return self._tokens

    def _count(self, is_summary: bool) -> None:
        if is_summary:
            self.summaries += 1
            if not self._was_summary:  # summary calls in a row are one compaction
                self._compactions += 1
        self._was_summary = is_summary
        if self._compactions > _MOST_COMPACTIONS_IN_A_TURN:
            self.refusal = f"the client compacted {_MOST_COMPACTIONS_IN_A_TURN} times in one turn"

    def _lift_fault(self) -> None:
        """A fault spoils the first summary call and its retries."""
        if self._fault_fired:
            self._fault = None
