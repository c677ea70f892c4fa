"""Fitting a chat request to a model's parameters, going by what the model itself has answered."""

import re
from collections.abc import Collection
from typing import Any

import httpx

from litmus_adapters.memory.failures import Failure, classify, said
from litmus_format import jsonio

Request = dict[str, Any]
#: The changes that each model needs, by its name.
Adaptations = dict[str, tuple[str, ...]]

RENAMED_LIMIT = "max_completion_tokens"
REASONING = "reasoning"
#: A change may also be the name of one of these, and then means that it is left out.
_SAMPLING = ("top_p", "temperature", "presence_penalty", "frequency_penalty")
_SMALLEST_CONTEXT = 2048
_UNSUPPORTED = re.compile(r"unsupported|not supported|max_completion_tokens", re.IGNORECASE)


def adapt(request: Request, changes: Collection[str], reasoning_tokens: int) -> Request:
    adapted = {}
    for name, value in request.items():
        if name in ("max_tokens", RENAMED_LIMIT):
            if REASONING in changes and isinstance(value, int):
                value += reasoning_tokens
            adapted[RENAMED_LIMIT if RENAMED_LIMIT in changes else name] = value
        elif not (name in _SAMPLING and name in changes):
            adapted[name] = value
    return adapted


def wanted_changes(sent: Request, response: httpx.Response) -> list[str]:
    """What the response shows that `sent` should have had."""
    if response.is_success:
        has_limit = "max_tokens" in sent or RENAMED_LIMIT in sent
        return [REASONING] if has_limit and _cut_by_reasoning(response) else []
    if response.status_code not in (400, 422) or classify(response) is Failure.TOO_LONG:
        return []
    message = said(response)
    if "max_tokens" in sent and "max_tokens" in message and _UNSUPPORTED.search(message):
        return [RENAMED_LIMIT, REASONING]  # it is the reasoning models that ask for this
    if "output limit was reached" in message:
        return [REASONING]
    return [name for name in _SAMPLING if name in sent and name in message.lower()][:1]


def blames_limit(response: httpx.Response) -> bool:
    """Whether a rejection may be down to the size of the output limit."""
    is_rejection = response.status_code in (400, 422)
    return is_rejection and bool(re.search("max_?tokens|completion|output", said(response)))


def may_fill_context(request: Request, response: httpx.Response) -> bool:
    """Whether a prompt that is called too long may be so only for the output limit beside it."""
    limit = request.get("max_tokens") or request.get(RENAMED_LIMIT)
    return isinstance(limit, int) and limit >= _SMALLEST_CONTEXT and blames_limit(response)


def describe(adaptations: Adaptations, reasoning_tokens: int) -> str:
    phrases = {
        RENAMED_LIMIT: "max_completion_tokens in place of max_tokens",
        REASONING: f"up to {reasoning_tokens:,} more output tokens, for reasoning",
    }
    sentences = []
    for model, changes in adaptations.items():
        words = [phrases.get(change, f"its own default {change}") for change in changes]
        sentences.append(f"{model} got {'; '.join(words)}")
    return ". ".join(sentences)


def _cut_by_reasoning(response: httpx.Response) -> bool:
    if b'"length"' not in response.content:
        return False
    body = jsonio.value_of(response.content)
    try:
        choice = body["choices"][0]
        is_cut = choice["finish_reason"] == "length"
        return is_cut and _has_reasoned(choice, body.get("usage") or {})
    except (LookupError, TypeError, AttributeError):
        return False


def _has_reasoned(choice: dict[str, Any], usage: dict[str, Any]) -> bool:
    message = choice.get("message") or {}
    if message.get("reasoning") or message.get("reasoning_content") or not message.get("content"):
        return True
    if (usage.get("completion_tokens_details") or {}).get("reasoning_tokens"):
        return True
    # Google counts its thinking in the total alone.
    visible = usage.get("prompt_tokens", 0) + usage.get("completion_tokens", 0)
    return bool(usage.get("total_tokens", 0) > visible)
