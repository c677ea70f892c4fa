"""Anthropic Messages on Vertex AI and on Bedrock. The URL names the model, and asks to stream."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

import msgspec
from msgspec.structs import replace

from litmus_conversation.dialects import anthropic
from litmus_conversation.dialects.content import decoded_text
from litmus_conversation.dialects.neutral import Answer, Prompt
from litmus_format import jsonio
from litmus_format.limits import Limits

HISTORY = anthropic.HISTORY

_VERTEX = re.compile(r"/publishers/anthropic/models/([^/:]+):(?:rawPredict|(streamRawPredict))$")
_BEDROCK = re.compile(r"/model/(.+)/invoke(-with-response-stream)?$")


class _Chunk(msgspec.Struct):
    encoded: Any = msgspec.field(default=None, name="bytes")


class _Frame(msgspec.Struct):
    chunk: _Chunk | None = None


_FRAME = msgspec.json.Decoder(_Frame)


def read_prompt(body: bytes, path: str, limits: Limits) -> Prompt | None:
    prompt = anthropic.read_prompt(body, path, limits)
    if prompt and (found := _VERTEX.search(path) or _BEDROCK.search(path)):
        return replace(prompt, model=unquote(found[1]), stream=bool(found[2]))
    return prompt


def read_answer(payloads: Sequence[bytes], limits: Limits) -> Answer:
    return anthropic.read_answer([_unwrap(payload, limits) for payload in payloads], limits)


def _unwrap(payload: bytes, limits: Limits) -> bytes:
    """Bedrock streams each of Anthropic's events in base64."""
    if payload.startswith(b'{"chunk":'):
        frame = jsonio.decode(payload, _FRAME, limits)
        if frame and frame.chunk:
            return decoded_text(frame.chunk.encoded).encode()
    return payload
