"""A session's files inside a cassette, so that they can be redacted and shared.

Each file is stored as `file` events of whole lines. Its lines keep their numbers.
"""

import io
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec

from litmus_conversation.clients import title_of
from litmus_conversation.session_files.files import SessionFiles, lines_of
from litmus_format import events
from litmus_format.cassette import Cassette
from litmus_format.recorder import Recorder

NOTE = "session"
_PART_BYTES = 256 << 10


class ImportedSession(msgspec.Struct, frozen=True):
    client: str


def store(session: SessionFiles, recorder: Recorder) -> list[str]:
    """Returns sentences on what the cassette lacks, and notes them in it too."""
    client = session.identity.format.habits.client
    recorder.credentials.learn_environment(os.environ)
    recorder.note(NOTE, ImportedSession(client))
    # Files are numbered and not named: their names can tell of a user's folders.
    for number, path in enumerate(session.paths, start=1):
        for batch in _batches(lines_of(path, recorder.limits)):
            recorder.limits.check("body_bytes", len(batch), f"A line of {path}")
            recorder.file(f"session file {number}", batch)
    losses = [
        f"The requests to the model. This is {title_of(client)}'s own session file, and not a "
        "recording. `litmus explain` reads it."
    ]
    recorder.note("losses", losses)
    return losses


def imported_client(cassette: Cassette) -> str | None:
    """None unless the cassette holds a session's files."""
    note = cassette.note(NOTE, ImportedSession) if cassette.opening.source == "imported" else None
    return note.client if note else None


def stored_files(cassette: Cassette) -> list[Iterator[bytes]]:
    """The lines of each file."""
    parts_by_file = defaultdict(list)
    for _, event in cassette.find(events.File):
        parts_by_file[event.name].append(event.body)
    return [
        chain.from_iterable(io.BytesIO(cassette.parts[part]) for part in parts)
        for parts in parts_by_file.values()
    ]


def _batches(lines: Iterable[bytes]) -> Iterator[bytes]:
    batch = bytearray()
    for line in lines:
        if batch and len(batch) + len(line) > _PART_BYTES:
            yield bytes(batch)
            batch.clear()
        batch += line
    if batch:
        yield bytes(batch)
