"""The model APIs and the clients, as scoring 1 reads them."""

from litmus_format.wire import split_url
from litmus_verifier.rules.v1.wire import anthropic, gemini, openai_chat, openai_responses
from litmus_verifier.rules.v1.wire.neutral import Dialect

_DIALECTS: tuple[Dialect, ...] = (openai_chat, openai_responses, anthropic, gemini)


def path_of(url: str) -> str:
    return split_url(url).path.removesuffix("/")


def dialect_for(url: str) -> Dialect | None:
    path = path_of(url)
    return next((dialect for dialect in _DIALECTS if dialect.serves(path)), None)
