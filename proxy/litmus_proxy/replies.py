"""Responses that litmus makes itself, in the dialect that the client speaks."""

from typing import NamedTuple

import msgspec

from litmus_conversation.dialects import render
from litmus_conversation.dialects.neutral import Answer, Dialect, Prompt


class HttpReply(NamedTuple):
    status: int
    content_type: str
    body: bytes


def answer_reply(dialect: Dialect, prompt: Prompt, answer: Answer) -> HttpReply:
    content_type, chunks = render(dialect, prompt, answer.with_new_id())
    return HttpReply(200, content_type, b"".join(chunks))


def error_reply(dialect: Dialect | None, status: int, message: str) -> HttpReply:
    payload = dialect.write_error(status, message) if dialect else {"error": {"message": message}}
    return HttpReply(status, "application/json", msgspec.json.encode(payload))
