"""Full-text search over the whole history, with SQLite FTS5."""

import sqlite3
from collections.abc import Sequence

from litmus_adapters.memory import fulltext
from litmus_adapters.memory.base import SearchingArm, Settings, Snippet

_QUERY = """
    SELECT rowid, snippet(history, 0, '', '', '…', 28) FROM history
    WHERE history MATCH ? ORDER BY rank, rowid DESC LIMIT 6
"""
_MOST_WORDS = 16


class Search(SearchingArm):
    _index: sqlite3.Connection | None = None

    @classmethod
    def describe(cls, settings: Settings) -> dict[str, str]:
        return fulltext.engine("search")

    def prepare(self) -> None:
        path = self.scratch / "history.db"
        self._index = fulltext.build(path, (message.content for message in self.history))
        self.pack_bytes = path.stat().st_size

    def recall(self, question: str) -> str:
        return "No message is shown yet. Begin with a search for the question's keywords."

    def search(self, query: str) -> Sequence[Snippet]:
        """The best messages with every word; failing that, with any."""
        assert self._index
        words = fulltext.terms(query)[:_MOST_WORDS]
        if not words:
            raise ValueError("the query has no word")
        for operator in (" AND ", " OR "):
            if hits := self._index.execute(_QUERY, [operator.join(words)]).fetchall():
                return sorted(Snippet(*hit) for hit in hits)
        return []

    def close(self) -> None:
        if self._index:
            self._index.close()
