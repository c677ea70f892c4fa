"""Model APIs: bytes in, neutral prompts and answers out, and back again."""

import re

import msgspec

from litmus_conversation.dialects import (
    anthropic,
    anthropic_hosted,
    code_assist,
    converse,
    gemini,
    openai_chat,
    openai_responses,
)
from litmus_conversation.dialects.neutral import Answer, Dialect, Payload, Prompt, Reader
from litmus_format.wire import split_url

DIALECTS: tuple[Dialect, ...] = (openai_chat, openai_responses, anthropic, gemini)
READERS: tuple[Reader, ...] = (*DIALECTS, anthropic_hosted, converse, code_assist)

_INPUT_TOKENS = re.compile(
    rb'((?<!\\)"(?:(?:input|prompt|total)_tokens|(?:prompt|total)TokenCount)"\s*:\s*)\d+'
)
# Anthropic counts these beside the input, and the others as part of it.
_CACHED_TOKENS = re.compile(rb'((?<!\\)"cache_(?:read|creation)_input_tokens"\s*:\s*)\d+')


def path_of(url: str) -> str:
    return split_url(url).path.removesuffix("/")


def reader_for(url: str) -> Reader | None:
    """The API that answers at `url`, or None for a call that is only kept as bytes."""
    path = path_of(url)
    return next((reader for reader in READERS if reader.serves(path)), None)


def dialect_for(url: str) -> Dialect | None:
    """The API at `url`, if litmus can answer in it."""
    path = path_of(url)
    return next((dialect for dialect in DIALECTS if dialect.serves(path)), None)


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
    body = _CACHED_TOKENS.sub(rb"\g<1>0", body)
    return _INPUT_TOKENS.sub(rb"\g<1>%d" % tokens, body)
