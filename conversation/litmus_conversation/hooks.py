"""Telling what a hook added to a message from the rest of it."""

import re

from litmus_conversation.dialects.neutral import Message

#: How a recap opens. One that comes back in the user's role is litmus's, and holds nothing new.
RECAP_OPENING = "Your context was compacted."

#: The tags of Gemini CLI and Claude Code, and a recap, which the other clients add as it is.
#: A stretch never runs past another opening, or a text of many would take quadratic time.
_HOOKED = re.compile(
    r"^<hook_context>(?:(?!^<hook_context>).)*?</hook_context>"
    r"|<system-reminder>\n[\w:]+ hook (?:additional context|success): "
    r"(?:(?!<system-reminder>\n[\w:]+ hook ).)*?</system-reminder>"
    rf"|^{re.escape(RECAP_OPENING)} These are [^\n]*(?:\n(?:- |  |There was no room)[^\n]*)*",
    re.DOTALL | re.MULTILINE,
)


def from_hooks(text: str) -> list[str]:
    """The stretches that are marked as a hook's. Not every client marks them."""
    return _HOOKED.findall(text) if _may_be_hooked(text) else []


def without_hooks(text: str) -> str:
    return _HOOKED.sub("", text) if _may_be_hooked(text) else text


def is_recap(message: Message) -> bool:
    """In mid-turn, Claude Code adds it to a tool's result."""
    if RECAP_OPENING not in message.text or message.kind != "text" or message.role == "assistant":
        return False
    parts = [part for part in from_hooks(message.text) if RECAP_OPENING in part]
    return any(message.role != "tool" or part.startswith("<system") for part in parts)


def _may_be_hooked(text: str) -> bool:
    return "hook" in text or RECAP_OPENING in text
