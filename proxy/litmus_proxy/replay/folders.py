"""Folders that were in one place when a cassette was recorded, and are elsewhere now."""

import re
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from litmus_format.cassette import Chunk
from litmus_format.deltas import find_in_stream
from litmus_format.edits import Edit, splice, under_escapes

#: A shorter path, such as `/`, is part of too many others to be masked or rewritten.
SHORTEST_PLACE = 4


def place_pattern(place: str) -> str:
    """What matches a folder's path, and not the start of a longer name."""
    return rf"(?<![\w.-]){re.escape(place)}(?![\w-]|\.\w)"


def moved(recorded: Mapping[str, str], current: Mapping[str, str]) -> dict[str, str]:
    """Each recorded folder that is somewhere else now, and where."""
    pairs = ((old, current.get(name, old)) for name, old in recorded.items())
    return {old: new for old, new in pairs if old != new and len(old) >= SHORTEST_PLACE}


def rewrite(chunks: list[Chunk], moves: Mapping[str, str], websocket: bool) -> list[Chunk]:
    """An answer with each folder of `moves` changed, also where deltas split its path."""

    def find(data: bytes) -> Iterator[Edit]:
        for old, new in moves.items():
            if old.encode() in data:
                for found in re.finditer(place_pattern(old).encode(), data):
                    yield Edit(*found.span(), new.encode())

    pieces = [chunk.data for chunk in chunks]
    messages = pieces if websocket else [b"".join(pieces)]
    if not (edits := find_in_stream(messages, under_escapes(find))):
        return chunks
    edited = zip(chunks, splice(pieces, edits), strict=True)
    return [replace(chunk, data=data) for chunk, data in edited]
