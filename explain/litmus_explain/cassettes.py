"""The evidence in cassettes: a recording of the wire, or a session file that was imported."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from math import inf
from operator import itemgetter
from pathlib import Path

from litmus_conversation.dialects.neutral import Message
from litmus_conversation.joining import Recording, by_session, joined
from litmus_conversation.session_files.files import holds_cassettes
from litmus_conversation.session_files.log import seconds
from litmus_conversation.session_files.reading import HABITS, recognise
from litmus_conversation.session_files.stored import imported_client, stored_files
from litmus_conversation.text_lines import CassetteLines
from litmus_conversation.threads import Change, Conversation, Thread
from litmus_explain.authorship import users_words
from litmus_explain.newest import modified
from litmus_explain.results import ContextSize
from litmus_explain.sessions import SessionEvidence, of_session_files
from litmus_explain.text_lines import Locate
from litmus_format.bundles import bundles_below, find, open_cassette
from litmus_format.cassette import Cassette
from litmus_format.errors import LitmusError, Unreadable
from litmus_format.limits import Limits
from litmus_format.lines import SUFFIX

_MOST_RECENT = 20
#: A client may write its file a little after its last call.
_SECONDS_TO_CLOSE = 120


def evidence_at(path: Path, limits: Limits, unread: list[str]) -> Iterator[SessionEvidence]:
    """A changed cassette raises `BadEvidence`. Recordings of one session are joined."""
    commands = []
    for name, cassette in _cassettes_at(path, limits):
        if _is_of_a_command(cassette):
            commands.append(Recording(name, cassette))
        elif cassette.opening.slot.arm:
            unread.append(f"{name} is a gauntlet's arm: `litmus report` says what it lost.")
        else:
            yield of_cassette(name, cassette)
    yield from map(_of_recordings, by_session(commands))


def best_beside(file: SessionEvidence, folder: Path, limits: Limits) -> SessionEvidence:
    """A recording in `folder` that has all that a session's `file` has, since it shows more.

    Or else a later one of another client; or else the file.
    """
    paths = _recent(folder)
    lead = modified(paths[-1]) - modified(Path(file.path)) if paths else -inf
    # The wire does not show what the user took back.
    has_an_undo = any(change.trigger == "undo" for change in file.conversation.main.changes)
    may_cover = lead > -_SECONDS_TO_CLOSE and not has_an_undo
    if not (may_cover or lead > 0):
        return file
    newest = None
    for recording in _newest_first(paths, limits):
        if may_cover and recording.client == file.client and _covers(recording, file):
            return recording
        if newest is None and recording.conversation.main.turns:
            newest = recording
        if newest and not may_cover:
            break
    if lead > 0 and newest and newest.habits and newest.client != file.client:
        return newest
    return file


def newest_recording(folder: Path, limits: Limits) -> SessionEvidence | None:
    """Of a command that called a model."""
    recorded = _newest_first(_recent(folder), limits)
    return next((each for each in recorded if each.conversation.main.turns), None)


def _recent(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"*/*{SUFFIX}"), key=modified)[-_MOST_RECENT:]


def _newest_first(paths: list[Path], limits: Limits) -> Iterator[SessionEvidence]:
    recordings = []
    for path in paths:
        with suppress(LitmusError):
            if _is_of_a_command(cassette := open_cassette(path, limits)):
                recordings.append(Recording(str(path), cassette))
    return map(_of_recordings, reversed(by_session(recordings)))


def _covers(recording: SessionEvidence, file: SessionEvidence) -> bool:
    def landmarks(evidence: SessionEvidence) -> Counter[str]:
        thread, clients = evidence.conversation.main, [file.habits] if file.habits else []
        texts = [spoken.text for spoken in users_words(thread, clients).values()]
        texts += [e.message.text.strip() for e in thread.entries if _is_an_answer(e.message)]
        return Counter(set(texts)) + Counter("" for change in thread.changes if change.summary)

    wanted = landmarks(file)
    return bool(wanted) and wanted <= landmarks(recording)


def _is_an_answer(message: Message) -> bool:
    return message.role == "assistant" and message.kind == "text" and bool(message.text.strip())


def _is_of_a_command(cassette: Cassette) -> bool:
    return cassette.opening.source != "imported" and cassette.opening.slot.suite == "command"


def _cassettes_at(path: Path, limits: Limits) -> Iterator[tuple[str, Cassette]]:
    if not path.exists():  # it may be in a bundle
        yield str(path), open_cassette(path, limits)
        return
    root = path.parent if path.name == "manifest.json" else path
    if not path.is_dir() or holds_cassettes(path):
        for folder in find(root, limits):
            for entry in folder.cassettes:
                yield str(root if folder.alone else root / entry.name), entry.cassette(limits)
    for bundle in bundles_below(path):
        yield from _cassettes_at(bundle.file, limits)


def of_cassette(path: str, cassette: Cassette) -> SessionEvidence:
    if not imported_client(cassette):
        return _of_recordings([Recording(path, cassette)])
    return _with_remarks(_of_import(path, cassette), [cassette])


def _with_remarks(evidence: SessionEvidence, cassettes: list[Cassette]) -> SessionEvidence:
    evidence.imported = cassettes[0].opening.source == "imported"
    if any(cassette.replaced for cassette in cassettes):
        evidence.remarks.append("This copy is redacted. litmus cannot follow what was taken out.")
    evidence.remarks += [cassette.unfinished for cassette in cassettes if cassette.unfinished]
    return evidence


def _of_import(path: str, cassette: Cassette) -> SessionEvidence:
    own = next(iter(stored_files(cassette)), ())
    if not (identity := recognise(own, cassette.limits)):
        raise Unreadable(f"{path} holds a session file that litmus cannot read.")
    return of_session_files(path, identity, stored_files(cassette), cassette.limits)


def _of_recordings(recordings: list[Recording]) -> SessionEvidence:
    """They are of one session, and in their order."""
    conversation, starts = joined(recordings)
    cassettes = [recording.cassette for recording in recordings]
    first, turns = cassettes[0], conversation.main.turns
    sizes = [ContextSize(call.line, call.answer.size.input) for call in turns if call.answer.size]
    client = first.opening.slot.adapter or first.setup.client or _client_of(conversation)
    evidence = SessionEvidence(
        recordings[0].path,
        conversation,
        client,
        HABITS.get(client or ""),
        sizes,
        partial(_time_of, cassettes, starts),
        locator(cassettes, starts),
        is_wire=True,
        stand_in=first.opening.stand_in,
    )
    if not turns:
        evidence.remarks.append("It holds no call to a model API that litmus reads.")
    if conversation.main.ends_in_a_summary:
        evidence.warnings.append("ends-in-a-summary")
    elif line := _unused_summary(conversation.main):
        evidence.remarks.append(
            f"A summary was asked for at line {line}, and no later request is seen to be shorter."
        )
    if conversation.main.doubtful_at:
        evidence.warnings.append("server-may-drop")
    if turns and any(message.kind == "unseen" for message in turns[0].prompt.messages):
        evidence.warnings.append("missing-history")
    for recording, start in zip(recordings[1:], starts[1:], strict=True):
        evidence.remarks.append(f"It goes on in {recording.path}, from line {start + 1} here.")
    return _with_remarks(evidence, cassettes)


def _unused_summary(thread: Thread) -> int | None:
    """The line of the last call for a summary, unless a compaction came after it."""
    asked = max((call.line for call in thread.summary_calls), default=0)
    compacted = max((change.line for change in thread.compactions), default=0)
    return asked if asked > compacted else None


def _client_of(conversation: Conversation) -> str | None:
    if not conversation.main.turns:
        return None
    headers = conversation.main.turns[0].headers
    agents = [value for name, value in headers if name.lower() == "user-agent"]
    for client, habits in HABITS.items():
        if any(re.search(habits.user_agent, agent) for agent in agents):
            return client
    return None


def locator(cassettes: list[Cassette], starts: list[int]) -> Locate:
    """`starts`: how many lines come before each cassette's first."""
    lines = list(map(CassetteLines, cassettes))

    def locate(_: str, line: int, text: str, is_answer: bool) -> int | None:
        number, own_line = _place_of(line, starts)
        part = lines[number].of_text(own_line, text, is_answer)
        return part and starts[number] + part

    return locate


def _place_of(line: int, starts: list[int]) -> tuple[int, int]:
    """Which of the joined cassettes has it, and its line there."""
    number = bisect_left(starts, line) - 1
    return number, line - starts[number]


def _time_of(cassettes: list[Cassette], starts: list[int], change: Change) -> float | None:
    number, line = _place_of(change.line, starts)
    cassette = cassettes[number]
    if cassette.opening.source == "imported":  # its times are those of the import
        return None
    _, event = cassette.events[bisect_right(cassette.events, line, key=itemgetter(0)) - 1]
    return seconds(1000 * cassette.opening.started + getattr(event, "at", 0))
