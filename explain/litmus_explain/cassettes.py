"""The evidence in cassettes: a recording of the wire, or a session file that was imported."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

from litmus_conversation.session_files.files import holds_cassettes
from litmus_conversation.session_files.log import seconds
from litmus_conversation.session_files.reading import HABITS, recognise
from litmus_conversation.session_files.stored import imported_client, stored_files
from litmus_conversation.threads import Change, Conversation
from litmus_conversation.wire import conversation_of
from litmus_explain.compactions import Clock
from litmus_explain.results import ContextSize
from litmus_explain.sessions import SessionEvidence, of_session_files
from litmus_format.bundles import bundles_below, find, open_cassette
from litmus_format.cassette import Cassette
from litmus_format.errors import Unreadable
from litmus_format.limits import Limits


def evidence_at(path: Path, limits: Limits) -> Iterator[SessionEvidence]:
    """One cassette is in memory at a time. A changed one raises `BadEvidence`."""
    if not path.exists():  # it may be in a bundle
        yield of_cassette(str(path), open_cassette(path, limits))
        return
    root = path.parent if path.name == "manifest.json" else path
    if not path.is_dir() or holds_cassettes(path):
        for folder in find(root, limits):
            for entry in folder.cassettes:
                file = root if folder.alone else root / entry.name
                yield of_cassette(str(file), entry.cassette(limits))
    for bundle in bundles_below(path):
        yield from evidence_at(bundle.file, limits)


def of_cassette(path: str, cassette: Cassette) -> SessionEvidence:
    read = _of_import if imported_client(cassette) else _of_wire
    evidence = read(path, cassette)
    evidence.imported = cassette.opening.source == "imported"
    if cassette.replaced:
        evidence.remarks.append("This copy is redacted. litmus cannot follow what was taken out.")
    if cassette.unfinished:
        evidence.remarks.append(cassette.unfinished)
    return evidence


def _of_import(path: str, cassette: Cassette) -> SessionEvidence:
    own = next(iter(stored_files(cassette)), ())
    if not (identity := recognise(own, cassette.limits)):
        raise Unreadable(f"{path} holds a session file that litmus cannot read.")
    return of_session_files(path, identity, stored_files(cassette), cassette.limits)


def _of_wire(path: str, cassette: Cassette) -> SessionEvidence:
    conversation = conversation_of(cassette)
    remarks = []
    if not conversation.main.turns:
        remarks.append("It holds no call to a model API that litmus reads.")
    turns = conversation.main.turns
    sizes = [ContextSize(call.line, call.answer.usage.input) for call in turns if call.answer.usage]
    client = cassette.opening.slot.adapter or _client_of(conversation)
    return SessionEvidence(
        path,
        conversation,
        client,
        HABITS.get(client or ""),
        sizes,
        _clock(cassette),
        is_wire=True,
        stand_in=cassette.opening.stand_in,
        remarks=remarks,
    )


def _client_of(conversation: Conversation) -> str | None:
    if not conversation.main.turns:
        return None
    headers = conversation.main.turns[0].headers
    agents = [value for name, value in headers if name.lower() == "user-agent"]
    for client, habits in HABITS.items():
        if any(re.search(habits.user_agent, agent) for agent in agents):
            return client
    return None


def _clock(cassette: Cassette) -> Clock:
    lines = [line for line, _ in cassette.events]

    def time_of(change: Change) -> float | None:
        if cassette.opening.source == "imported":  # its times are those of the import
            return None
        _, event = cassette.events[bisect_right(lines, change.line) - 1]
        return seconds(1000 * cassette.opening.started + getattr(event, "at", 0))

    return time_of
