"""The declared faults: what the proxy answers in place of a summary, or of too long a prompt."""

import json

import msgspec
from msgspec.structs import replace

from litmus_conversation.dialects import as_event
from litmus_conversation.dialects.neutral import Answer, Dialect, Message, Prompt, ToolCall, Usage
from litmus_proxy.replies import HttpReply, answer_reply, error_reply

_BYTES_IN_A_TOKEN = 4
_DECLARED = "(a fault declared to litmus)"
_ERRORS = {
    "error": (500, f"The server had an error {_DECLARED}."),
    "rate-limit": (429, f"Too many requests. Please try again later {_DECLARED}."),
}
_FRAGMENT = "Summary of the conversation so far. The user handed over a task and"
_THOUGHT = Message("assistant", "I should sum up what has happened so far.", kind="thinking")
_ANSWERS = {
    "cut": Answer(_FRAGMENT, finish="cut"),
    "length": Answer(_FRAGMENT, finish="length"),
    "empty": Answer(""),
    "refusal": Answer("I'm sorry, but I can't help with summarising this conversation."),
    "notice": Answer("You have reached your usage limit. It resets at 5 pm."),
    "reasoning-only": Answer(extras=(_THOUGHT,)),
}


def spoil(kind: str, dialect: Dialect, prompt: Prompt) -> HttpReply:
    if kind in _ERRORS:
        return error_reply(dialect, *_ERRORS[kind])
    answer = Answer(calls=(_idle_call(prompt),)) if kind == "tool-call" else _ANSWERS[kind]
    opaque = "" if prompt.compact and kind == "empty" else None
    return answer_reply(dialect, prompt, replace(answer, usage=Usage(0, 0), opaque=opaque))


def overflow(dialect: Dialect, prompt: Prompt, size: int, most: int) -> HttpReply:
    """The provider's error for a request of `size` bytes, where `most` would fit."""
    tokens = size // _BYTES_IN_A_TOKEN + 1, most // _BYTES_IN_A_TOKEN
    status, payload = dialect.write_overflow(*tokens, prompt.stream)
    if status == 200:
        return HttpReply(status, "text/event-stream", as_event(dialect, payload))
    return HttpReply(status, "application/json", msgspec.json.encode(payload))


def _idle_call(prompt: Prompt) -> ToolCall:
    """A call that does nothing, should the client run it."""
    shells = (tool.name for tool in prompt.tools if b'"command"' in bytes(tool.schema))
    return ToolCall(next(shells, "shell"), json.dumps({"command": "true"}), "call_litmus")
