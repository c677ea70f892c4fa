"""The declared faults: what the proxy answers in place of a summary."""

from typing import Literal

from msgspec.structs import replace

from litmus_conversation.dialects.neutral import Answer, Dialect, Prompt, Usage
from litmus_proxy.replies import HttpReply, answer_reply, error_reply

FaultKind = Literal["error", "cut", "empty", "refusal"]

_ANSWERS: dict[str, Answer] = {
    "cut": Answer(
        "Summary of the conversation so far. The user handed over a task and", finish="cut"
    ),
    "empty": Answer(""),
    "refusal": Answer("I'm sorry, but I can't help with summarising this conversation."),
}


def spoil(kind: str, dialect: Dialect, prompt: Prompt) -> HttpReply:
    if kind == "error":
        return error_reply(dialect, 500, "The server had an error (a fault declared to litmus).")
    opaque = "" if prompt.compact and kind == "empty" else None
    return answer_reply(dialect, prompt, replace(_ANSWERS[kind], usage=Usage(0, 0), opaque=opaque))
