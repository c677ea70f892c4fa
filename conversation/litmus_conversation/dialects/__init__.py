"""Model APIs: bytes in, neutral prompts and answers out, and back again.

Each API has a module here, which is loaded when a call to that API is first seen.
"""

import re
from functools import cache, lru_cache
from importlib import import_module
from typing import cast

import msgspec

from litmus_conversation.dialects.neutral import Answer, Dialect, Payload, Prompt, Reader
from litmus_format.wire import split_url

#: The APIs that litmus can answer in, and those that it only reads.
_SPOKEN = ("openai_chat", "openai_responses", "anthropic", "gemini")
_ONLY_READ = ("anthropic_hosted", "converse", "code_assist")
#: How the path of a call to each API ends. The first that fits counts.
_PATH_ENDINGS = {
    "openai_chat": ("/chat/completions",),
    "openai_responses": ("/responses", "/responses/compact"),
    "anthropic": ("/v1/messages",),
    "code_assist": ("/v1internal:generateContent", "/v1internal:streamGenerateContent"),
    "gemini": (":generateContent", ":streamGenerateContent"),
}
_CLAUDE_ON_VERTEX = r"/publishers/anthropic/models/(?!count-tokens:)[^/:]+:(?:r|streamR)awPredict$"
#: Bedrock invokes every maker's models at the same path, each in its own shape. An application's
#: profile hides the maker: it is taken for Anthropic.
_CLAUDE_ON_BEDROCK = ("anthropic", "claude", "application-inference-profile")

_INPUT_TOKENS = (
    rb'((?<!\\)"(?:(?:input|prompt|total)_tokens|(?:prompt|total)TokenCount)"\s*:\s*)\d+'
)
# Anthropic counts these beside the input, and the others as part of it.
_CACHED_TOKENS = rb'((?<!\\)"cache_(?:read|creation)_input_tokens"\s*:\s*)\d+'


@lru_cache(maxsize=64)  # most calls of a recording go to one address
def path_of(url: str) -> str:
    return split_url(url).path.removesuffix("/")


def reader_for(url: str) -> Reader | None:
    """The API that answers at `url`, or None for a call that is only kept as bytes."""
    api = _api_at(path_of(url))
    return _load(api) if api else None


def dialect_for(url: str) -> Dialect | None:
    """The API at `url`, if litmus can answer in it."""
    api = _api_at(path_of(url))
    return cast(Dialect, _load(api)) if api in _SPOKEN else None


def all_readers() -> list[Reader]:
    return [_load(api) for api in _SPOKEN + _ONLY_READ]


def all_dialects() -> list[Dialect]:
    return [cast(Dialect, _load(api)) for api in _SPOKEN]


def _api_at(path: str) -> str | None:
    for api, endings in _PATH_ENDINGS.items():
        if path.endswith(endings):
            return api
    if re.search(_CLAUDE_ON_VERTEX, path):
        return "anthropic_hosted"
    if "/model/" not in path:  # the rest are Bedrock's
        return None
    if path.endswith(("/converse", "/converse-stream")):
        return "converse"
    is_claude = any(word in path.partition("/model/")[2] for word in _CLAUDE_ON_BEDROCK)
    if is_claude and path.endswith(("/invoke", "/invoke-with-response-stream")):
        return "anthropic_hosted"
    return None


@cache
def _load(api: str) -> Reader:
    return cast(Reader, import_module(f"{__name__}.{api}"))


def render(dialect: Dialect, prompt: Prompt, answer: Answer) -> tuple[str, list[bytes]]:
    """The content type and chunks of the HTTP response that gives `answer` to `prompt`."""
    if not prompt.stream:
        body = msgspec.json.encode(dialect.write_answer(answer, prompt.model))
        return "application/json", [body[: len(body) // 2] if answer.finish == "cut" else body]
    chunks = [as_event(dialect, payload) for payload in dialect.stream_answer(answer, prompt.model)]
    if answer.finish != "cut" and dialect.STREAM_END:
        chunks.append(dialect.STREAM_END)
    return "text/event-stream", chunks


def as_event(dialect: Dialect, payload: Payload) -> bytes:
    name = f"event: {payload['type']}\n".encode() if dialect.NAMED_EVENTS else b""
    return name + b"data: " + msgspec.json.encode(payload) + b"\n\n"


def with_input_tokens(body: bytes, tokens: int) -> bytes:
    """A response in any spoken dialect, changed only in how large it says its prompt was."""
    body = re.sub(_CACHED_TOKENS, rb"\g<1>0", body)
    return re.sub(_INPUT_TOKENS, rb"\g<1>%d" % tokens, body)
