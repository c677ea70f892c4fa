"""The answered calls of an interrupted attempt, which a resumed one takes over."""

import threading
import time
from collections import deque

import httpx

from litmus_adapters.memory.failures import classify
from litmus_conversation.dialects import dialect_for
from litmus_format.cassette import Cassette, Exchange
from litmus_format.recorder import Recorder
from litmus_format.wire import header


class FinishedCalls:
    """Each call is reused once, so a request that was made twice is still counted twice."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls: dict[bytes, deque[Exchange]] = {}

    def take_in(self, cassette: Cassette) -> None:
        """A later attempt holds copies of an earlier one's calls, so the two are not added up."""
        calls: dict[bytes, deque[Exchange]] = {}
        for exchange in cassette.exchanges:
            is_whole = exchange.outcome == "complete" and exchange.status is not None
            if is_whole and exchange.request.body and classify(_response(exchange)) is None:
                calls.setdefault(exchange.request_body, deque()).append(exchange)
        # Libraries write the day's date into their prompts, and quotas come back the next day.
        then, today = _day(cassette.opening.started), _day(time.time())
        redated = {body.replace(then, today): same for body, same in calls.items()}
        for body, same in (redated | calls).items():
            if len(same) >= len(self._calls.get(body, ())):
                self._calls[body] = same

    def reuse(self, body: bytes, recorder: Recorder) -> httpx.Response | None:
        """Copy the earlier call into the new cassette, marked with the time that it took."""
        with self._lock:
            if not self._calls.get(body):
                return None
            earlier = self._calls[body].popleft()
            assert earlier.status
            recorder.mark("reused", earlier.milliseconds)
            call = recorder.request(
                earlier.method,
                earlier.url,
                earlier.request_headers,
                earlier.request_body,
                to_model=dialect_for(earlier.url) is not None,
            )
        call.respond(earlier.status, earlier.response_headers)
        call.chunk(earlier.response_body)
        call.end()
        return _response(earlier)


def _response(exchange: Exchange) -> httpx.Response:
    kind = {"content-type": header(exchange.response_headers, "content-type")}
    return httpx.Response(exchange.status or 0, headers=kind, content=exchange.response_body)


def _day(seconds: float) -> bytes:
    return time.strftime("%Y-%m-%d", time.gmtime(seconds)).encode()
