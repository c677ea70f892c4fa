"""Embeddings without a model: texts are as near as the words that they share."""

import base64
import math
import re
import struct
import zlib
from typing import Annotated, Any, Literal

import msgspec

_Tokens = list[int]


class _Request(msgspec.Struct):
    #: A text, its token ids, or a list of either.
    input: str | list[str | int | _Tokens]
    model: str = ""
    dimensions: Annotated[int, msgspec.Meta(ge=1, le=1 << 14)] | None = None
    encoding_format: Literal["float", "base64"] | None = None


def answer(body: bytes) -> dict[str, Any] | None:
    """The reply of OpenAI's embeddings API, or None if the request is not of its shape."""
    try:
        request = msgspec.json.decode(body, type=_Request)
    except (ValueError, RecursionError):
        return None
    is_one = isinstance(request.input, str) or any(isinstance(i, int) for i in request.input)
    texts = [str(request.input)] if is_one else list(map(str, request.input))
    data = []
    for index, text in enumerate(texts):
        vector = embed(text, request.dimensions or 1536)
        spelled = _packed(vector) if request.encoding_format == "base64" else vector
        data.append({"object": "embedding", "index": index, "embedding": spelled})
    tokens = sum(len(text) // 4 + 1 for text in texts)
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    return {"object": "list", "model": request.model, "data": data, "usage": usage}


def embed(text: str, dimensions: int) -> list[float]:
    counts = [0] * dimensions
    for word in set(re.findall(r"\w+", text.casefold())) or {""}:
        counts[zlib.crc32(word.encode()) % dimensions] += 1
    length = math.hypot(*counts)
    return [round(count / length, 6) if count else 0 for count in counts]


def _packed(vector: list[float]) -> str:
    return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
