"""A model, as the harness, an arm and the judge call it."""

from collections.abc import Sequence
from contextlib import ExitStack

from litmus_adapters.memory.base import Endpoint, Settings
from litmus_adapters.memory.caller import CHAT, Caller, CallFailed
from litmus_adapters.memory.parameters import Request
from litmus_adapters.memory.relay import open_relay
from litmus_conversation.dialects import framing, openai_chat
from litmus_conversation.dialects.neutral import Answer
from litmus_format.errors import Refused


class CutOff(str):
    """A reply that stopped at the output limit."""


class ChatModel:
    def __init__(self, caller: Caller, model: str, settings: Settings) -> None:
        self._caller = caller
        self._model = model
        self._settings = settings
        self._relays = ExitStack()

    def __call__(self, messages: Sequence[tuple[str, str]], max_tokens: int) -> str:
        response = self._caller.post(CHAT, self._request(messages, max_tokens))
        if not response.is_success:
            raise CallFailed(f"HTTP {response.status_code}")
        answer = self._read(response.content)
        if answer.finish == "length":
            return CutOff(answer.text)
        if answer.finish != "stop":
            raise CallFailed(answer.error or answer.stop_reason or "it is not a chat completion")
        return answer.text

    def check(self) -> None:
        """One cheap call, which stops the run unless the key, model and parameters work."""
        response = self._caller.check(CHAT, self._request([], self._settings.max_output_tokens))
        if self._read(response.content).finish == "cut":
            raise Refused("The endpoint's reply is not a chat completion. Check --base-url.")

    def endpoint(self) -> Endpoint:
        base_url, key = self._relays.enter_context(open_relay(self._caller))
        return Endpoint(base_url, self._model, key, self._settings.embedding_model)

    def hang_up(self) -> None:
        """Close every endpoint that was given out."""
        self._relays.close()

    def after_failure(self) -> bool:
        """Whether the last call, by whatever way, got no answer. Raises if the run must stop."""
        self._caller.require_running()
        return self._caller.last_failed

    def _request(self, messages: Sequence[tuple[str, str]], max_tokens: int) -> Request:
        request: Request = {"model": self._model, "temperature": 0}
        if self._settings.disable_thinking:
            request["chat_template_kwargs"] = {"enable_thinking": False}
        request["max_tokens"] = max_tokens
        request["messages"] = [{"role": role, "content": text} for role, text in messages]
        return request

    def _read(self, body: bytes) -> Answer:
        limits = self._caller.limits
        return openai_chat.read_answer(framing.payloads(body, limits), limits)
