"""Finding and opening session files. Nothing else of a client's folder is opened."""

import glob
import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from litmus_conversation.clients import title_of
from litmus_conversation.session_files import compressed
from litmus_conversation.session_files.formats import LookAlike
from litmus_conversation.session_files.reading import HABITS, SessionIdentity, recognise
from litmus_format.errors import Refused
from litmus_format.limits import Limits
from litmus_format.lines import SUFFIX
from litmus_format.textfiles import utf8_lines

_BUFFER = 1 << 18
#: JSON files that hold logins or settings, and never a session.
_PRIVATE = re.compile(
    r"(?i)^\.|auth|cred|token|secret|account|key|config|settings|models|mcp|^opencode\.json"
)
_NOT_SEARCHED = (".git", "node_modules", ".venv")
_OTHER_KINDS = {
    b"SQLite format 3": "a database, which litmus does not open. For opencode, explain what "
    "`opencode export SESSION > session.json` writes",
}
_CASSETTE = re.compile(rb'\W{0,3}\{"n":1,')
_RECORDING = re.compile(rb'(?m)^(?:interactions|requests):|\A\W*"(?:log|interactions)"')


@dataclass
class SessionFiles:
    """A session's own file, and then its companions: those it goes on from, its sub-agents'."""

    identity: SessionIdentity
    paths: list[Path]


@contextmanager
def opened(path: Path, limits: Limits) -> Iterator[BinaryIO]:
    try:
        if not path.exists():
            raise Refused(f"{path} does not exist.")
        if not path.is_file():
            raise Refused(f"{path} is not a regular file.")
        limits.check("cassette_bytes", path.stat().st_size, str(path))
        with path.open("rb", buffering=_BUFFER) as file:
            yield compressed.unpacked(file, str(path), limits)
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from None


def lines_of(path: Path, limits: Limits) -> Iterator[bytes]:
    with opened(path, limits) as file:
        yield from utf8_lines(file)


def is_named_as_evidence(path: Path) -> bool:
    return path.name.endswith((SUFFIX, ".zip", ".ZIP")) or path.name == "manifest.json"


def is_cassette(file: BinaryIO) -> bool:
    return bool(_CASSETTE.match(_start(file)))


def holds_cassettes(folder: Path) -> bool:
    walk = os.walk(folder)
    return any(name.endswith(SUFFIX) for _, _, names in walk for name in names)


def session_in(path: Path, file: BinaryIO, limits: Limits) -> SessionFiles | None:
    """The session in `file`, which is `path`, opened."""
    if not (identity := _recognise(path, file, limits)):
        return None
    earlier = _earlier(path, identity, limits)
    return SessionFiles(identity, [path, *earlier, *_companions(path, identity, limits)])


def open_session(path: Path, limits: Limits) -> SessionFiles | None:
    """None unless `path` is a client's session file. It may be a folder, a cassette or missing."""
    if not path.is_file() or is_named_as_evidence(path):
        return None
    with opened(path, limits) as file:
        return session_in(path, file, limits)


def recognise_file(path: Path, limits: Limits) -> SessionIdentity | None:
    with opened(path, limits) as file:
        return _recognise(path, file, limits)


def _recognise(path: Path, file: BinaryIO, limits: Limits) -> SessionIdentity | None:
    start = _start(file)
    if start.startswith(tuple(_OTHER_KINDS)) or _CASSETTE.match(start) or _RECORDING.match(start):
        return None
    try:
        return recognise(utf8_lines(file), limits)
    except LookAlike as client:
        raise Refused(f"{path} is a session of {client}, which litmus does not read.") from None


def refusal(path: Path, file: BinaryIO) -> Refused:
    """For a file that is no session."""
    start = _start(file)
    for magic, what in _OTHER_KINDS.items():
        if start.startswith(magic):
            return Refused(f"{path} is {what}.")
    if not start.strip():
        return Refused(f"{path} is empty.")
    if _RECORDING.search(start):
        return Refused(f"{path} is a vcrpy or HAR recording. Run `litmus import` on it first.")
    *most, last = map(title_of, HABITS)
    return Refused(f"{path} is neither a cassette nor a session of {', '.join(most)} or {last}.")


def sessions_below(folder: Path, limits: Limits, unread: list[str]) -> list[SessionFiles]:
    """A sub-agent's file goes with its parent's, if that is there too."""
    found = {}
    for path in _candidates(folder):
        try:
            if not is_named_as_evidence(path) and (identity := recognise_file(path, limits)):
                found[path] = identity
        except Refused as error:
            unread.append(str(error))
    sessions, taken, outdated = [], set[Path](), set[Path]()
    for path, identity in sorted(found.items(), key=lambda item: item[1].heading.delegated):
        if path.resolve() not in taken:
            companions = _companions(path, identity, limits, found)
            earlier = _earlier(path, identity, limits)
            sessions.append(SessionFiles(identity, [path, *earlier, *companions]))
            taken.update(companion.resolve() for companion in companions)
            # After an undo, the earlier file is only this session's past. A fork's parent lives on.
            outdated.update(each for each, its in earlier.items() if its == identity.heading.id)
    return [session for session in sessions if session.paths[0].resolve() not in outdated]


def _candidates(folder: Path) -> Iterator[Path]:
    for parent, inner, names in os.walk(folder):
        inner[:] = sorted(name for name in inner if name not in _NOT_SEARCHED)
        yield from (Path(parent, name) for name in sorted(names) if _may_be_a_session(name))


def _unpacked_name(name: str) -> str:
    return name.rpartition(".")[0] if name.endswith(compressed.SUFFIXES) else name


def _may_be_a_session(name: str) -> bool:
    name = _unpacked_name(name)
    if name.endswith(".jsonl"):
        return not name.startswith(".")
    return name.endswith(".json") and (name.startswith("ses_") or not _PRIVATE.search(name))


def _earlier(path: Path, own: SessionIdentity, limits: Limits) -> dict[Path, str]:
    """The files that a session goes on from, newest first, each with its session's id."""
    found: dict[Path, str] = {}
    seen = {path.resolve()}
    while own.heading.continues and (base := _base(path, own, seen, limits)):
        path, own = base
        found[path] = own.heading.id
        seen.add(path)
    return found


def _base(
    path: Path, later: SessionIdentity, seen: set[Path], limits: Limits
) -> tuple[Path, SessionIdentity] | None:
    """It is named for what the later file continues, or else it has a record of that id."""
    wanted = later.heading.continues
    for pattern in later.format.habits.earlier:
        for other in map(Path.resolve, _matches(path, pattern, wanted)):
            identity = None if other in seen else recognise_if_readable(other, limits)
            if not identity or identity.format is not later.format or identity.heading.delegated:
                continue
            is_a_sibling = identity.heading.continues == wanted
            if "{id}" in pattern or (not is_a_sibling and _has_row(other, wanted, limits)):
                return other, identity
    return None


def _has_row(path: Path, key: str, limits: Limits) -> bool:
    quoted = f'"{key}"'.encode(errors="replace")
    row = re.compile(rb'"uuid": ?' + re.escape(quoted))
    return any(quoted in line and row.search(line) for line in lines_of(path, limits))


def _companions(
    path: Path,
    own: SessionIdentity,
    limits: Limits,
    known: dict[Path, SessionIdentity] | None = None,
) -> list[Path]:
    """`known` are the sessions in the folder that the user named, which have been looked at."""
    if not own.heading.id:
        return []
    others = dict(known or {})
    for pattern in own.format.habits.companions:
        if known is not None and pattern.endswith((".jsonl", ".jsonl*", ".json", ".json*")):
            continue  # such files are among `known`
        for other in _matches(path, pattern, own.heading.id):
            if other != path and (identity := recognise_if_readable(other, limits)):
                others[other] = identity
    return _descendants(path, own, others)


def _descendants(
    path: Path, own: SessionIdentity, others: dict[Path, SessionIdentity]
) -> list[Path]:
    """Those of `others` that are the session's sub-agents, or their sub-agents in turn."""
    descendants = []
    taken = {path.resolve()}
    parents = deque([own.heading.id])
    while parents:
        parent = parents.popleft()
        for other, (kind, heading) in others.items():
            is_child = heading.delegated and (heading.parent or other.parent.name) == parent
            if is_child and kind is own.format and other.resolve() not in taken:
                descendants.append(other)
                taken.add(other.resolve())
                parents.append(heading.id)
    return descendants


def _matches(path: Path, pattern: str, session: str) -> list[Path]:
    # The id comes from the file, and must not lead to another folder.
    session = re.sub(r"[^\w-]", "_", session)
    stem = glob.escape(Path(_unpacked_name(path.name)).stem)
    try:
        return sorted(path.parent.glob(pattern.format(stem=stem, id=session)))
    except (OSError, ValueError):
        return []


def recognise_if_readable(path: Path, limits: Limits) -> SessionIdentity | None:
    try:
        return recognise_file(path, limits)
    except Refused:
        return None


def _start(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.read(4096)
