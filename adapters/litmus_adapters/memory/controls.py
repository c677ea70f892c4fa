"""Arms to hold others against: no memory, a perfect one, chance, and plain keyword retrieval."""

from collections.abc import Sequence

from litmus_adapters.memory.base import Arm, Settings
from litmus_adapters.memory.search import IndexedArm, terms
from litmus_adapters.memory.specs import require_positive
from litmus_suites.draws import Draws

_SOME = "Some messages of the conversation."
_BEST = "SELECT rowid FROM history WHERE history MATCH ? ORDER BY rank, rowid DESC LIMIT ?"


class Nothing(Arm):
    """What the model can guess."""

    def recall(self, question: str) -> str:
        return "No message of the conversation is available."


class Oracle(Arm):
    """What the model can read, given just the right messages."""

    #: The harness sets this before each question, for this class and no other.
    sources: Sequence[int] = ()

    @classmethod
    def describe(cls, settings: Settings) -> dict[str, str]:
        return {"engine": "a control, which is told each question's source messages"}

    def recall(self, question: str) -> str:
        return f"{_SOME}\n{self.expose(sorted(self.sources))}"


class Random(Arm):
    """`k` messages, by chance. The same question always draws the same ones."""

    k = 20

    @classmethod
    def describe(cls, settings: Settings) -> dict[str, str]:
        require_positive("random", k=cls.k)
        return {}

    def recall(self, question: str) -> str:
        indices = range(len(self.history))
        drawn = Draws("random arm", question).sample(indices, min(self.k, len(indices)))
        return f"{_SOME}\n{self.expose(sorted(drawn))}"


class Bm25(IndexedArm):
    """The `k` messages that best match any word of the question."""

    k = 10

    @classmethod
    def describe(cls, settings: Settings) -> dict[str, str]:
        require_positive("bm25", k=cls.k)
        return super().describe(settings)

    def prepare(self) -> None:
        self._build_index(f"{message.role}: {message.content}" for message in self.history)

    def recall(self, question: str) -> str:
        assert self._index
        query = " OR ".join(terms(question)) or '""'
        hits = self._index.execute(_BEST, [query, min(self.k, len(self.history))])
        return f"{_SOME}\n{self.expose(sorted(index for (index,) in hits))}"
