"""Finding the sessions to explain: those at a path, or the newest of the current folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, repeat
from pathlib import Path

from litmus_conversation.session_files import files
from litmus_explain.newest import newest_session
from litmus_explain.results import Explanation, Session
from litmus_explain.sessions import SessionEvidence, explain_session, of_session_files
from litmus_format.errors import Refused
from litmus_format.limits import Limits
from litmus_format.textfiles import utf8_lines

#: Where `litmus record` writes by default.
_RECORDINGS = Path("cassettes")

#: `explain_session` or `explain_to_a_reader`.
Explain = Callable[[SessionEvidence, Sequence[str]], Session]


def explain_path(
    path: Path, find: Sequence[str], limits: Limits, explain: Explain = explain_session
) -> Explanation:
    """Of every session file and cassette at `path`."""
    unread: list[str] = []
    sessions = _explain_each(_evidence_at(path, limits, unread), find, explain)
    if not sessions:
        raise Refused(" ".join([f"No session to explain was found in {path}.", *unread[:1]]))
    return Explanation(sessions, tuple(unread))


def explain_session_files(path: Path, limits: Limits, explain: Explain) -> Explanation | None:
    """None unless `path` is a client's session file, or a folder that has some and no cassette."""
    unread: list[str] = []
    sessions: tuple[Session, ...] = ()
    if path.is_dir() and not files.holds_cassettes(path):
        sessions = _explain_each(_in_folder(path, limits, unread), (), explain)
    elif path.is_file() and not files.is_named_as_evidence(path):
        with files.opened(path, limits) as file:
            if session := files.session_in(path, file, limits):
                sessions = (explain(_read(session, utf8_lines(file), limits), ()),)
    return Explanation(sessions, tuple(unread)) if sessions else None


def _explain_each(
    found: Iterable[SessionEvidence], find: Sequence[str], explain: Explain
) -> tuple[Session, ...]:
    """`map` lets go of each before the next is read."""
    return tuple(map(explain, found, repeat(find)))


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

    yield from cassettes.evidence_at(path, limits, unread)


def _in_folder(folder: Path, limits: Limits, unread: list[str]) -> Iterator[SessionEvidence]:
    for session in files.sessions_below(folder, limits, unread):
        yield _read(session, files.lines_of(session.paths[0], limits), limits)


def _read(session: files.SessionFiles, own: Iterable[bytes], limits: Limits) -> SessionEvidence:
    path, *companions = session.paths
    lines = [own, *(files.lines_of(each, limits) for each in companions)]
    return of_session_files(str(path), session.identity, lines, limits)


def explain_newest(
    find: Sequence[str], limits: Limits, explain: Explain = explain_session
) -> Explanation:
    """Of the current folder's newest session: from a recording of it, or else from its file."""
    if _RECORDINGS.is_dir():
        evidence = _newest_with_recordings(limits)
    else:
        (evidence,) = _evidence_at(newest_session(limits), limits, [])
    return Explanation((explain(evidence, find),))


def _newest_with_recordings(limits: Limits) -> SessionEvidence:
    """A recording may be all that there is of a session, as with opencode."""
    from litmus_explain import cassettes

    try:
        path = newest_session(limits)
    except Refused:
        if recording := cassettes.newest_recording(_RECORDINGS, limits):
            return recording
        raise
    (file,) = _evidence_at(path, limits, [])
    return cassettes.best_beside(file, _RECORDINGS, limits)


def evidence_of_one(path: Path, limits: Limits) -> SessionEvidence:
    """Of the one session or recording at `path`."""
    unread: list[str] = []
    found = list(islice(_evidence_at(path, limits, unread), 2))
    if not found:
        raise Refused(" ".join([f"No session was found in {path}.", *unread[:1]]))
    if len(found) > 1:
        raise Refused(f"{path} holds several sessions. Name one, such as {found[0].path}.")
    return found[0]


def evidence_of_session(path: Path, limits: Limits) -> SessionEvidence | None:
    """None unless `path` is a client's session file."""
    if not (session := files.open_session(path, limits)):
        return None
    return _read(session, files.lines_of(path, limits), limits)
