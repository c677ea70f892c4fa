"""Every call of an arm, the harness or the judge goes through here to the proxy and the provider.

A failure is one of three kinds (docs/gauntlet.md). A temporary one is waited out. One that is
the prompt's own fault is handed back, and counts as wrong. Any other stops the recording with no
seal, so that a bad key, model or parameter never gets a score.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

import httpx
import msgspec

from litmus_adapters.errors import Cancelled
from litmus_adapters.memory import failures, parameters
from litmus_adapters.memory.failures import Failure
from litmus_adapters.memory.finished import FinishedCalls
from litmus_adapters.memory.parameters import Adaptations, Request
from litmus_format.errors import LitmusError, Refused
from litmus_format.recorder import Recorder
from litmus_suites.sentences.gauntlet import CHECK

CHAT = "chat/completions"

# When the server fails. Pauses are in seconds.
_ATTEMPTS = 4
_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 120.0
# When it limits the rate.
_LONGEST_BACKOFF = 30.0
_LONGEST_WAIT_IN_ALL = 300.0
_MOST_WAITS = 100


class CallFailed(Exception):
    """The model gave no answer. The probe counts as wrong, and the run goes on."""


@dataclass(frozen=True)
class Provider:
    base_url: str
    api_key: str | None = None
    timeout: float = 180
    reasoning_tokens: int = 0


@dataclass
class Watch:
    """How a caller tells of its progress, and learns that the run is stopping."""

    cancel: threading.Event = field(default_factory=threading.Event)
    on_call: Callable[[int], None] = lambda _: None
    on_wait: Callable[[str], None] = lambda _: None
    #: False in a replay, where nothing is gained by a pause.
    pauses: bool = True


class Caller:
    """Safe to use from several threads, as libraries do."""

    def __init__(
        self,
        provider: Provider,
        proxy: str,
        recorder: Recorder,
        watch: Watch,
        adaptations: Adaptations,
        finished: FinishedCalls | None = None,
    ) -> None:
        headers = {"content-type": "application/json"}
        if provider.api_key:
            headers["authorization"] = f"Bearer {provider.api_key}"
        self._http = httpx.Client(
            base_url=proxy,
            headers=headers,
            timeout=provider.timeout,
            trust_env=False,
            verify=False,  # plain HTTP to the proxy, which verifies the upstream
        )
        self.limits = recorder.limits
        self.adaptations = dict(adaptations)
        #: Whether the last call got no answer.
        self.last_failed = False
        self._provider = provider
        self._recorder = recorder
        self._watch = watch
        self._finished = finished or FinishedCalls()
        self._calls = 0
        self._stopped: LitmusError | Cancelled | None = None

    def close(self) -> None:
        self._http.close()

    def require_running(self) -> None:
        """A library may swallow the error that stopped the run. The run stops all the same."""
        if self._stopped:
            raise self._stopped

    def post(self, path: str, request: Request) -> httpx.Response:
        """The answer, or a rejection that belongs to this prompt."""
        self.require_running()
        self.last_failed = True
        try:
            response = self._adapting(path, request)
            failure = failures.classify(response)
            is_unclear = failure in (Failure.UNCLEAR, Failure.TEMPORARY)
            if is_unclear or (failure and parameters.may_fill_context(request, response)):
                self.check(path, request)
        except (LitmusError, Cancelled) as error:
            self._stopped = error
            raise
        self.last_failed = failure is not None
        self._calls += 1
        self._watch.on_call(self._calls)
        return response

    def check(self, path: str, request: Request) -> httpx.Response:
        """Stop the run unless the request is answered when its prompt is a single line."""
        small = dict(request)
        if "messages" in small:
            small["messages"] = [{"role": "user", "content": CHECK}]
        elif "input" in small:
            small["input"] = CHECK
        try:
            response = self._adapting(path, small)
        except CallFailed as error:
            raise Refused(f"{self._url(path)} failed on a one-line prompt: {error}.") from None
        if failures.classify(response):
            advice = "It does so for a one-line prompt too. Check the model and its settings"
            if response.status_code >= 500:
                advice = "The server is failing. Finish the run later, with --resume"
            raise self._refusal(path, request, response, advice)
        return response

    def _adapting(self, path: str, request: Request) -> httpx.Response:
        """Send the request, and again with each change that the model turns out to need."""
        if path != CHAT:
            return self._patiently(path, request)
        model, room = str(request.get("model")), self._provider.reasoning_tokens
        while True:
            changes = self.adaptations.get(model, ())
            sent = parameters.adapt(request, changes, room)
            response = self._patiently(path, sent)
            wanted = parameters.wanted_changes(sent, response)
            if not room:
                wanted = [change for change in wanted if change != parameters.REASONING]
            if new := [change for change in wanted if change not in changes]:
                self.adaptations[model] = (*changes, *new)
            elif room and parameters.REASONING in changes and parameters.blames_limit(response):
                room = 0  # a prompt that fits must not fail for the room that litmus added
            else:
                return response

    def _patiently(self, path: str, request: Request) -> httpx.Response:
        """Raises if the failure is one that every later call would meet too."""
        body = msgspec.json.encode(request)
        if (reused := self._finished.reuse(body, self._recorder)) is not None:
            return reused
        response = self._retrying(path, body)
        if response is None:
            raise CallFailed("the reply was cut short")
        if own := failures.proxy_refusal(response, self._url(path)):
            raise Refused(own)
        if (failure := failures.classify(response)) in failures.ADVICE:
            raise self._refusal(path, request, response, failures.ADVICE[failure])
        return response

    def _retrying(self, path: str, body: bytes) -> httpx.Response | None:
        """The first response that is not worth waiting out, or the last one."""
        tries, waits, waited = 1, 0, 0.0
        while True:
            response = self._send(path, body)
            failure = Failure.TEMPORARY if response is None else failures.classify(response)
            if failure is Failure.RATE_LIMIT:
                pause = failures.pause_after(response, default=min(2.0**waits, _LONGEST_BACKOFF))
                waits += 1
                waited += pause
                if waits > _MOST_WAITS or waited > _LONGEST_WAIT_IN_ALL:
                    return response
                self._pause(pause, "Rate limited")
            elif failure is Failure.TEMPORARY and tries < _ATTEMPTS:
                pause = failures.pause_after(response, default=_FIRST_PAUSE * 2 ** (tries - 1))
                tries += 1
                self._pause(min(pause, _LONGEST_PAUSE), "The server failed")
            else:
                return response

    def _send(self, path: str, body: bytes) -> httpx.Response | None:
        """None if the connection was lost."""
        self._require_recording()
        try:
            return self._http.post(path, content=body)
        except httpx.TimeoutException:
            raise CallFailed("no reply within --timeout") from None
        except httpx.HTTPError:
            return None
        finally:
            self._require_recording()

    def _require_recording(self) -> None:
        if self._watch.cancel.is_set():
            raise Cancelled
        if self._recorder.failure:
            raise self._recorder.failure

    def _pause(self, seconds: float, why: str) -> None:
        if not self._watch.pauses:
            return
        if seconds >= 1:
            self._watch.on_wait(f"{why}; waiting {seconds:.0f} s")
        self._watch.cancel.wait(seconds)

    def _refusal(self, path: str, sent: Request, response: httpx.Response, advice: str) -> Refused:
        said = failures.said(response)
        if key := self._provider.api_key:
            said = said.replace(key, "[the key]")
        answered = f"answered HTTP {response.status_code} for the model {sent.get('model')}"
        return Refused(f"{self._url(path)} {answered}: {said}. {advice}. It was not scored.")

    def _url(self, path: str) -> str:
        return f"{self._provider.base_url}/{path}"
