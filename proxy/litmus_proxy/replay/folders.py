"""Folders and ids that have changed since a cassette was recorded. Answers must name the new."""

import re
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from litmus_format.cassette import Chunk
from litmus_format.deltas import find_in_stream
from litmus_format.edits import PLACEHOLDER, Edit, splice, under_escapes

#: A shorter path, such as `/`, is part of too many others to be masked or rewritten.
SHORTEST_FOLDER = 4


def folder_pattern(folder: str) -> str:
    """What matches a folder's path, and not the start of a longer name."""
    return rf"(?<![\w.-]){re.escape(folder)}(?![\w-]|\.\w)"


def known(recorded: Mapping[str, str]) -> dict[str, str]:
    """Without the folders that were redacted whole: a bare placeholder matches anybody's."""
    return {name: old for name, old in recorded.items() if not PLACEHOLDER.fullmatch(old)}


def moved(recorded: Mapping[str, str], current: Mapping[str, str]) -> dict[str, str]:
    """Each recorded folder that is somewhere else now, and where."""
    moves = {}
    for name, old in recorded.items():
        new = current.get(name, old)
        if new != old and len(old) >= SHORTEST_FOLDER:
            moves[old] = new
    return moves


def rewrite(chunks: list[Chunk], moves: Mapping[str, str], websocket: bool) -> list[Chunk]:
    """An answer with each folder of `moves` changed, also where deltas split its path."""

    def find(data: bytes) -> Iterator[Edit]:
        for old, new in moves.items():
            if old.encode() in data:
                pattern = re.escape(old) if PLACEHOLDER.fullmatch(old) else folder_pattern(old)
                for found in re.finditer(pattern.encode(), data):
                    yield Edit(*found.span(), new.encode())

    bodies = [chunk.data for chunk in chunks]
    messages = bodies if websocket else [b"".join(bodies)]
    if not (edits := find_in_stream(messages, under_escapes(find))):
        return chunks
    edited = zip(chunks, splice(bodies, edits), strict=True)
    return [replace(chunk, data=data) for chunk, data in edited]
