"""The declared faults: what the proxy answers in place of a summary."""

import secrets
from typing import NamedTuple

import msgspec

from litmus_format.dialects import render
from litmus_format.dialects.neutral import Answer, Dialect, Prompt, Usage
from litmus_format.events import FaultKind

_ANSWERS: dict[FaultKind, Answer] = {
    "cut": Answer(
        "Summary of the conversation so far. The user handed over a task and", finish="cut"
    ),
    "empty": Answer(""),
    "refusal": Answer("I'm sorry, but I can't help with summarising this conversation."),
}


class Reply(NamedTuple):
    """A response that the proxy makes itself."""

    status: int
    content_type: str
    chunks: list[bytes]


def error_reply(dialect: Dialect | None, status: int, message: str) -> Reply:
    payload = dialect.write_error(status, message) if dialect else {"error": {"message": message}}
    return Reply(status, "application/json", [msgspec.json.encode(payload)])


def spoil(kind: FaultKind, dialect: Dialect, prompt: Prompt) -> Reply:
    if kind == "error":
        return error_reply(dialect, 500, "The server had an error (a fault declared to litmus).")
    answer = msgspec.structs.replace(
        _ANSWERS[kind],
        id=secrets.token_hex(8),
        usage=Usage(0, 0),
        opaque="" if prompt.compact and kind == "empty" else None,
    )
    return Reply(200, *render(dialect, prompt, answer))
