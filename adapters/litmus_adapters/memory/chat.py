"""Calling an OpenAI-compatible endpoint through the proxy, with bounded retries."""

import html
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx
import msgspec

from litmus_adapters.errors import Cancelled
from litmus_conversation.dialects import framing, openai_chat
from litmus_format.cassette import Exchange
from litmus_format.errors import Refused
from litmus_format.recorder import Recorder

_ATTEMPTS = 4
_RETRIED = (408, 429, *range(500, 600))
_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 120.0


class CallFailed(Exception):
    """The model gave no answer. The probe counts as wrong, and the run goes on."""


class CutOff(str):
    """A reply that stopped at the output limit."""


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    model: str
    api_key: str | None = None
    timeout: float = 180
    disable_thinking: bool = False


class Chat:
    """The model of one arm. It reaches `endpoint` by way of the URL `proxy`.

    `finished` has the calls of an interrupted attempt by request body: they are not repeated.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        proxy: str,
        recorder: Recorder,
        finished: Mapping[bytes, Exchange],
        cancel: threading.Event,
        on_call: Callable[[int], None],
    ) -> None:
        headers = {"content-type": "application/json"}
        if endpoint.api_key:
            headers["authorization"] = f"Bearer {endpoint.api_key}"
        self._http = httpx.Client(
            base_url=proxy,
            headers=headers,
            timeout=endpoint.timeout,
            trust_env=False,
            verify=False,  # plain HTTP to the proxy, which verifies the upstream
        )
        self._endpoint = endpoint
        self._recorder = recorder
        self._finished = finished
        self._cancel = cancel
        self._on_call = on_call
        self._calls = 0

    def close(self) -> None:
        self._http.close()

    def __call__(self, messages: Sequence[tuple[str, str]], max_tokens: int) -> str:
        request: dict[str, object] = {"model": self._endpoint.model, "temperature": 0}
        if self._endpoint.disable_thinking:
            request["chat_template_kwargs"] = {"enable_thinking": False}
        request["max_tokens"] = max_tokens
        request["messages"] = [{"role": role, "content": text} for role, text in messages]
        body = msgspec.json.encode(request)
        earlier = self._finished.get(body)
        reply = self._reuse(earlier) if earlier else self._post(body)
        self._calls += 1
        self._on_call(self._calls)
        limits = self._recorder.limits
        answer = openai_chat.read_answer(framing.payloads(reply, limits), limits)
        if answer.finish in ("error", "cut"):
            raise CallFailed(answer.error or "the reply is not a chat completion")
        return CutOff(answer.text) if answer.finish == "length" else answer.text

    def _reuse(self, earlier: Exchange) -> bytes:
        assert earlier.end and earlier.status
        self._recorder.mark("reused", earlier.end.at - earlier.request.at)
        call = self._recorder.request(
            earlier.method,
            earlier.url,
            earlier.request_headers,
            earlier.request_body,
            to_model=True,
        )
        call.respond(earlier.status, earlier.response_headers)
        call.chunk(earlier.response_body)
        call.end()
        return earlier.response_body

    def _post(self, body: bytes) -> bytes:
        response = None
        for attempt in range(_ATTEMPTS):
            if self._cancel.wait(_pause(response, attempt) if attempt else 0):
                raise Cancelled
            try:
                response = self._http.post("chat/completions", content=body)
            except httpx.TimeoutException:
                raise CallFailed("no reply within --timeout") from None
            except httpx.HTTPError:
                response = None
                continue
            if response.status_code not in _RETRIED:
                break
        if self._cancel.is_set():
            raise Cancelled
        if response is not None and response.is_success:
            return response.content
        self._stop_if_hopeless(response)
        raise CallFailed(f"HTTP {response.status_code}" if response is not None else "cut short")

    def _stop_if_hopeless(self, response: httpx.Response | None) -> None:
        """A failure that is not the model's stops the attempt unsealed, so that it can resume."""
        if self._recorder.failure:
            raise self._recorder.failure
        if response is None:
            return
        url = f"{self._endpoint.base_url}/chat/completions"
        if response.status_code == 502 and response.headers.get("server", "").startswith(
            "mitmproxy"
        ):
            cause = re.search(r"<p>(.*?)</p>", response.text, re.DOTALL)
            detail = html.unescape(cause[1]).strip() if cause else "no response"
            raise Refused(f"Cannot reach {url}: {detail}.")
        if response.status_code == 403 and (own := re.search(r'"litmus: ([^"]+)', response.text)):
            raise Refused(f"The run stopped: {own[1].rstrip('.')}.")
        if advice := _advice(response):
            raise Refused(f"{url} answered HTTP {response.status_code}. {advice}.")


def _advice(response: httpx.Response) -> str | None:
    """What to do about an answer that every later call would get too."""
    if response.status_code == 401:
        return "Check the API key"
    if response.status_code == 402 or (response.status_code == 429 and "quota" in response.text):
        return "The quota is spent. Finish the run later, with --resume"
    if response.status_code == 404 or response.is_redirect:
        return "Check --base-url and --model"
    return None


def _pause(response: httpx.Response | None, attempt: int) -> float:
    """Retry-After, in seconds or as a date; else a pause that doubles."""
    asked = response.headers.get("retry-after", "") if response is not None else ""
    try:
        if re.fullmatch(r"[0-9.]+", asked):
            seconds = float(asked)
        else:
            seconds = (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        seconds = _FIRST_PAUSE * 2 ** (attempt - 1)
    return min(max(seconds, 0.0), _LONGEST_PAUSE)
