"""What the gauntlet needs from a memory system. An arm is handed no probe's answer."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

import msgspec

from litmus_suites.gauntlet.dataset import HistoryMessage
from litmus_suites.gauntlet.exposure import envelope
from litmus_suites.sentences import gauntlet as sentences


class Settings(msgspec.Struct, frozen=True):
    """The flags of `litmus gauntlet run` that shape an arm or a call."""

    tail_messages: int = 24
    summary_chunk_messages: int = 24
    summary_budget_chars: int = 4000
    tool_budget: int = 6
    max_output_tokens: int = 180
    summary_output_tokens: int = 1200
    disable_thinking: bool = False
    czip_source: str | None = None
    reasoning_tokens: int = 16_000
    embedding_model: str = "text-embedding-3-small"


class Endpoint(NamedTuple):
    """An OpenAI-compatible API for an arm's own SDK. Its calls are recorded and counted."""

    base_url: str
    model: str
    #: Opens `base_url` while the arm runs, and nothing else. It is not the user's key.
    api_key: str
    embedding_model: str


class Model(Protocol):
    """The run's model. Its calls are recorded, and count towards the arm's cost."""

    def __call__(self, messages: Sequence[tuple[str, str]], max_tokens: int) -> str:
        """The reply to a conversation of (role, text) pairs."""

    def endpoint(self) -> Endpoint:
        """The address of the same model, for an SDK."""


class Snippet(NamedTuple):
    message: int
    text: str


class Arm(ABC):
    """One instance serves one history, on one thread. `scratch` is a folder of its own.

    A public class attribute that is a number, a string or a boolean is an option, which
    `--arms NAME:key=value` sets.
    """

    #: The size of what `prepare` stored, if it stores anything.
    pack_bytes: int | None = None

    def __init__(
        self, history: Sequence[HistoryMessage], settings: Settings, model: Model, scratch: Path
    ) -> None:
        self.history = history
        self.settings = settings
        self.model = model
        self.scratch = scratch

    @cached_property
    def endpoint(self) -> Endpoint:
        return self.model.endpoint()

    @classmethod
    def describe(cls, settings: Settings) -> dict[str, str]:
        """What the report should say of this arm. Called before any model call; may refuse."""
        return {}

    def prepare(self) -> None:  # noqa: B027  (an arm need not prepare)
        """Take the history in, before any question is known."""

    @abstractmethod
    def recall(self, question: str) -> str:
        """The memory that the model gets with `question`."""

    def close(self) -> None:  # noqa: B027
        """Release what `prepare` opened."""

    def expose(self, indices: Iterable[int]) -> str:
        """Messages in the one envelope in which they count as shown to the model."""
        return "\n".join(envelope(self.history, index) for index in indices)

    def attribute(self, text: str, sources: Iterable[int]) -> str:
        """A rewritten memory, with the messages that it was made from and the last one's date."""
        indices = sorted(set(sources))
        if not indices:
            return text
        if indices[0] < 0 or indices[-1] >= len(self.history):
            raise ValueError(f"a memory's sources must be from 0 to {len(self.history) - 1}")
        return sentences.memory(text, indices, self.history[indices[-1]].dated)


class SearchingArm(Arm):
    """An arm whose model may search and read. A `ValueError` from either is shown to the model."""

    @abstractmethod
    def search(self, query: str) -> Sequence[Snippet]: ...

    def read(self, index: int) -> str:
        if not 0 <= index < len(self.history):
            raise ValueError(f"the indices run from 0 to {len(self.history) - 1}")
        return self.expose([index])
