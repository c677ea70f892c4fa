"""An SQLite FTS5 index of a history, for the arms that search by keyword."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from litmus_format.errors import Refused

_TABLE = "CREATE VIRTUAL TABLE history USING fts5(content, tokenize='porter unicode61')"


def engine(arm: str) -> dict[str, str]:
    """SQLite's version, for the report. Refuses if it lacks FTS5."""
    try:
        with closing(sqlite3.connect(":memory:")) as trial:
            trial.execute(_TABLE)
    except sqlite3.OperationalError:
        raise Refused(f"The {arm} arm needs FTS5, which this Python's SQLite lacks.") from None
    return {"engine": f"SQLite {sqlite3.sqlite_version} FTS5"}


def build(path: Path, texts: Iterable[str]) -> sqlite3.Connection:
    """The table `history`, in which a text's `rowid` is its index."""
    index = sqlite3.connect(path)
    with index:
        index.execute(_TABLE)
        index.executemany("INSERT INTO history(rowid, content) VALUES (?, ?)", enumerate(texts))
    return index


def terms(query: str) -> list[str]:
    """Quoted, a word is never read as FTS5's own syntax."""
    return [f'"{word}"' for word in re.findall(r"\w[\w-]*", query)]
