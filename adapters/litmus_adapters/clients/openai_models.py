"""Which of OpenAI's two APIs an agent that speaks both should use."""

import re

_REASONING = re.compile(r"o[0-9]|gpt-([5-9]|[1-9][0-9])")


def needs_responses(model: str | None, own_provider: bool) -> bool:
    """On Chat Completions, reasoning models reject what agents send, such as `max_tokens`.

    Other servers often have only Chat Completions, so that stays the default for other models.
    """
    return own_provider or bool(_REASONING.match(model or ""))
