"""A loopback provider that refuses a coding agent's calls for the reasons that hosted ones do."""

import json
import re

from litmus_conversation.dialects import dialect_for
from litmus_conversation.dialects.neutral import Answer
from litmus_format.codings import BodyDecoder
from litmus_format.limits import DEFAULT_LIMITS
from support.upstream import faithful, speaking

_REASONING = re.compile(r"o\d|gpt-[5-9]")


class Hosted:
    """The behaviour of an `Upstream`. Set `busy`, and that many model calls meet a rate limit."""

    def __init__(self, credentials):
        self._model = faithful()
        self._credentials, self.busy = credentials, 0
        self._speak = speaking(lambda prompt: self._answer(prompt).with_new_id())
        self.refusals, self.models = [], []

    def __call__(self, call):
        dialect = dialect_for(call.path)
        if call.path.endswith("/accounts/check"):
            account = {"id": call.headers["chatgpt-account-id"], "workspace_backend_origin": "NO_CONSTRAINT"}
            return call.reply({"accounts": [account | {"account_routing_override": "NO_CONSTRAINT"}]})
        if not dialect or call.command != "POST":
            return self._speak(call)
        if refusal := self._refusal(call):
            self.refusals.append(refusal)
            return call.reply(dialect.write_error(*refusal), refusal[0])
        if self.busy:
            self.busy -= 1
            return call.reply(dialect.write_error(429, "Rate limit reached."), 429, {"retry-after": 0})
        return self._speak(call)

    def _answer(self, prompt):
        if prompt.holds("Task Routing AI"):  # Gemini asks again, for a long time, until it gets JSON
            return Answer(json.dumps({"complexity_reasoning": "It has few steps.", "complexity_score": 20}))
        return self._model(prompt)

    def _refusal(self, call):
        encoding = call.headers.get("content-encoding", "")
        body = json.loads(BodyDecoder(encoding, DEFAULT_LIMITS).decode(call.body))
        model = body.get("model") or re.search(r"models/([^:]+)", call.path)[1]
        self.models.append(model)
        if not any(credential in str(call.headers) for credential in self._credentials):
            return 400 if "x-goog-api-key" in call.headers else 401, "The key is not valid."
        if model == "gemini-2.5-pro":
            return 404, "This model is no longer available to new users."
        if model == "gpt-5.5" and "chatgpt-account-id" in call.headers:
            return 400, "This model is not supported with a ChatGPT account."
        if _REASONING.match(model):
            if "max_tokens" in body:
                return 400, "Unsupported parameter: 'max_tokens'."
            if body.get("temperature", 1) != 1:
                return 400, "Only the default temperature is supported."
            if body.get("tools") and "reasoning_effort" in body:
                return 400, "Function tools with reasoning_effort are not supported. Use /v1/responses."
        return None
