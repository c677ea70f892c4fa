"""What the gauntlet needs from a memory system. An arm never sees a probe's answer."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import msgspec

from litmus_suites.gauntlet.dataset import Message
from litmus_suites.gauntlet.exposure import envelope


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


class Model(Protocol):
    """The run's model. Its calls are recorded, and count towards the arm's cost."""

    def __call__(self, messages: Sequence[tuple[str, str]], max_tokens: int) -> str:
        """The reply to a conversation of (role, text) pairs."""


class Snippet(NamedTuple):
    message: int
    text: str


class Arm(ABC):
    """One instance serves one history, on one thread. `scratch` is a folder of its own."""

    #: The size of what `prepare` stored, if it stores anything.
    pack_bytes: int | None = None

    def __init__(
        self, history: Sequence[Message], settings: Settings, model: Model, scratch: Path
    ) -> None:
        self.history = history
        self.settings = settings
        self.model = model
        self.scratch = scratch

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


class SearchingArm(Arm):
    """An arm whose model may search and read. A `ValueError` from either is shown to the model."""

    @abstractmethod
    def search(self, query: str) -> Sequence[Snippet]: ...

    def read(self, index: int) -> str:
        if not 0 <= index < len(self.history):
            raise ValueError(f"the indices run from 0 to {len(self.history) - 1}")
        return self.expose([index])
