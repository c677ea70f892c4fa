"""From what the user names to the explanation of each session in it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from litmus_conversation.search import Needle
from litmus_conversation.session_files import files
from litmus_conversation.threads import Conversation
from litmus_conversation.trace import trace
from litmus_explain.compactions import explain_thread
from litmus_explain.evidence import SessionEvidence, of_session_files
from litmus_explain.results import Explanation, Session, TextTrace, TraceStep
from litmus_format.errors import Refused
from litmus_format.limits import Limits
from litmus_format.textfiles import utf8_lines


def explain_path(path: Path, find: Sequence[str], limits: Limits) -> Explanation:
    """Of every session file and cassette at `path`."""
    if not all(text.strip() for text in find):
        raise Refused("--find needs some text.")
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
    return tuple(map(partial(explain_session, find=find), found))


def explain_session(evidence: SessionEvidence, find: Sequence[str]) -> Session:
    conversation = evidence.conversation
    threads = [thread for thread in conversation.threads if thread.role != "helper"]
    threads.sort(key=lambda thread: thread.role != "main")
    explained = []
    for thread in threads:
        delegated = evidence.delegated or thread.role == "sub-agent"
        explained.append(explain_thread(thread, evidence.habits, delegated, evidence.clock))
    return Session(
        path=evidence.path.encode(errors="replace").decode(),
        client=evidence.client,
        evidence="wire" if evidence.is_wire else "session-file",
        imported=evidence.imported,
        stand_in=evidence.stand_in,
        threads=tuple(thread.name for thread in threads),
        compactions=tuple(c for each in explained for c in each.compactions),
        traces=tuple(_trace(conversation, text) for text in find),
        recap=tuple(explained[0].recap),
        sizes=tuple(evidence.sizes),
        skipped=evidence.skipped,
        remarks=tuple(evidence.remarks),
    )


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
    return of_session_files(str(path), session.recognised, lines, limits)


def _trace(conversation: Conversation, text: str) -> TextTrace:
    needle = Needle(text.encode(errors="replace").decode())
    found = trace(conversation.main, needle)
    steps = found.crossings[-1].steps.values() if found.crossings else ()
    others = []
    for thread in conversation.threads:
        if thread.role != "main" and any(needle.find_in(e.message) for e in thread.entries):
            others.append(thread.name)
    return TextTrace(
        text=needle.text,
        state=found.state,
        lost_at=found.lost_at,
        line=found.source.line if found.source else None,
        compaction_line=found.loss.change.line if found.loss else None,
        steps=tuple(TraceStep(s.stage, s.held, s.line, s.excerpt) for s in steps),
        other_threads=tuple(others),
    )
