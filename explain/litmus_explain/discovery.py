"""Finding the sessions to explain: those at a path, or the newest of the current folder."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path

from litmus_conversation.habits import Habits
from litmus_conversation.session_files import files
from litmus_conversation.session_files.reading import HABITS
from litmus_explain.results import Explanation, Session
from litmus_explain.sessions import SessionEvidence, explain_session, of_session_files
from litmus_format.errors import Refused
from litmus_format.limits import Limits
from litmus_format.textfiles import utf8_lines

# A client shortens a longer name, and adds a hash.
_LONGEST_NAME = 200


def explain_path(path: Path, find: Sequence[str], limits: Limits) -> Explanation:
    """Of every session file and cassette at `path`."""
    unread: list[str] = []
    sessions = _explain_each(_evidence_at(path, limits, unread), find)
    if not sessions:
        raise Refused(" ".join([f"No session file or cassette was found in {path}.", *unread[:1]]))
    return Explanation(sessions, tuple(unread))


def explain_session_files(path: Path, limits: Limits) -> Explanation | None:
    """None unless `path` is a client's session file, or a folder that has some and no cassette."""
    unread: list[str] = []
    sessions: tuple[Session, ...] = ()
    if path.is_dir() and not files.holds_cassettes(path):
        sessions = _explain_each(_in_folder(path, limits, unread), ())
    elif path.is_file() and not files.is_named_as_evidence(path):
        with files.opened(path, limits) as file:
            if session := files.session_in(path, file, limits):
                sessions = (explain_session(_read(session, utf8_lines(file), limits), ()),)
    return Explanation(sessions, tuple(unread)) if sessions else None


def _explain_each(found: Iterable[SessionEvidence], find: Sequence[str]) -> tuple[Session, ...]:
    """`map` lets go of each before the next is read."""
    return tuple(map(partial(explain_session, texts=find), found))


def _evidence_at(path: Path, limits: Limits, unread: list[str]) -> Iterator[SessionEvidence]:
    if path.is_dir():
        yield from _in_folder(path, limits, unread)
    elif not files.is_named_as_evidence(path):
        with files.opened(path, limits) as file:
            if session := files.session_in(path, file, limits):
                yield _read(session, utf8_lines(file), limits)
                return
            if not files.is_cassette(file):
                raise files.refusal(path, file)
    from litmus_explain import cassettes  # a session file needs none of what this loads

    yield from cassettes.evidence_at(path, limits)


def _in_folder(folder: Path, limits: Limits, unread: list[str]) -> Iterator[SessionEvidence]:
    for session in files.sessions_below(folder, limits, unread):
        yield _read(session, files.lines_of(session.paths[0], limits), limits)


def _read(session: files.SessionFiles, own: Iterable[bytes], limits: Limits) -> SessionEvidence:
    path, *companions = session.paths
    lines = [own, *(files.lines_of(each, limits) for each in companions)]
    return of_session_files(str(path), session.identity, lines, limits)


def newest_session(limits: Limits) -> Path:
    folder = Path.cwd()
    clients = [habits for habits in HABITS.values() if habits.sessions]
    kept = [(path, habits) for habits in clients for path in _kept_by(habits, folder)]
    for path, habits in sorted(kept, key=lambda item: _modified(item[0]), reverse=True):
        if _is_of(folder, path, habits, limits):
            return path
    homes = ", ".join(str(_home(habits)) for habits in clients)
    raise Refused(
        f"No session of {folder} was found in {homes}. Name a session file or a cassette. "
        "For opencode, write one with `opencode export SESSION > session.json`."
    )


def _home(habits: Habits) -> Path:
    variable, _, below = habits.home_variable.partition("/")
    if moved := os.environ.get(variable):
        return Path(moved, below)
    return Path.home() / habits.home


def _kept_by(habits: Habits, folder: Path) -> list[Path]:
    name = _dashed(str(folder), habits)
    pattern = glob.escape(name[:_LONGEST_NAME]) + ("*" if name[_LONGEST_NAME:] else "")
    return list(_home(habits).glob(habits.sessions.format(folder=pattern)))


def _is_of(folder: Path, path: Path, habits: Habits, limits: Limits) -> bool:
    identity = files.recognise_if_readable(path, limits)
    if not identity or identity.heading.delegated:
        return False
    said = identity.heading.folder
    if said in (str(folder), sha256(os.fsencode(folder)).hexdigest()):
        return True
    if "{folder}" not in habits.sessions:
        return False
    # It is filed under this folder's name, and names another folder. It is that one's only if the
    # two are filed under one name, as `a-b` and `a/b` are.
    return _dashed(said, habits) != _dashed(str(folder), habits)


def _dashed(folder: str, habits: Habits) -> str:
    return re.sub(habits.dashed, "-", folder)


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0
