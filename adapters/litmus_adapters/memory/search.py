"""Full-text search over the whole history, with SQLite FTS5."""

import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing

from litmus_adapters.memory.base import Arm, SearchingArm, Settings, Snippet
from litmus_format.errors import Refused

_TABLE = "CREATE VIRTUAL TABLE history USING fts5(content, tokenize='porter unicode61')"
_QUERY = """
    SELECT rowid, snippet(history, 0, '', '', '…', 28) FROM history
    WHERE history MATCH ? ORDER BY rank, rowid DESC LIMIT 6
"""
_MOST_WORDS = 16


class IndexedArm(Arm):
    """An arm with the table `history`, in which a text's `rowid` is its message's index."""

    _index: sqlite3.Connection | None = None

    @classmethod
    def describe(cls, settings: Settings) -> dict[str, str]:
        try:
            with closing(sqlite3.connect(":memory:")) as trial:
                trial.execute(_TABLE)
        except sqlite3.OperationalError:
            arm = cls.__name__.lower()
            raise Refused(f"The {arm} arm needs FTS5, which this Python's SQLite lacks.") from None
        return {"engine": f"SQLite {sqlite3.sqlite_version} FTS5"}

    def close(self) -> None:
        if self._index:
            self._index.close()

    def _build_index(self, texts: Iterable[str]) -> None:
        path = self.scratch / "history.db"
        self._index = index = sqlite3.connect(path)
        with index:
            index.execute(_TABLE)
            index.executemany("INSERT INTO history(rowid, content) VALUES (?, ?)", enumerate(texts))
        self.pack_bytes = path.stat().st_size


class Search(IndexedArm, SearchingArm):
    def prepare(self) -> None:
        self._build_index(message.content for message in self.history)

    def recall(self, question: str) -> str:
        return "No message is shown yet. Begin with a search for the question's keywords."

    def search(self, query: str) -> Sequence[Snippet]:
        """The best messages with every word; failing that, with any."""
        assert self._index
        words = terms(query)[:_MOST_WORDS]
        if not words:
            raise ValueError("the query has no word")
        for operator in (" AND ", " OR "):
            if hits := self._index.execute(_QUERY, [operator.join(words)]).fetchall():
                return sorted(Snippet(*hit) for hit in hits)
        return []


def terms(query: str) -> list[str]:
    """Quoted, a word is never read as FTS5's own syntax."""
    return [f'"{word}"' for word in re.findall(r"\w[\w-]*", query)]
