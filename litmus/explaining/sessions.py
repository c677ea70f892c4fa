"""From what the user names to the explanation of each session in it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from litmus.explaining import files
from litmus.explaining.compactions import explain_thread
from litmus.explaining.evidence import SessionEvidence, of_session_files
from litmus.explaining.results import Explanation, Session, TextTrace, TraceStep
from litmus_conversation.search import Needle
from litmus_conversation.threads import Conversation
from litmus_conversation.trace import trace
from litmus_format.errors import Refused
from litmus_format.limits import Limits


def explain_path(path: Path, find: Sequence[str], limits: Limits) -> Explanation:
    if not all(text.strip() for text in find):
        raise Refused("--find needs some text.")
    unread: list[str] = []
    sessions = []
    for evidence in _evidence_at(path, limits, unread):
        sessions.append(explain_session(evidence, find))
        del evidence  # before the next is read
    if not sessions:
        raise Refused(" ".join([f"No session file or cassette was found in {path}.", *unread[:1]]))
    return Explanation(tuple(sessions), tuple(unread))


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
        sessions = files.sessions_below(path, limits, unread)
        has_cassettes = files.holds_cassettes(path)
    elif files.is_cassette(path):
        sessions, has_cassettes = [], True
    elif session := files.open_session(path, limits):
        sessions, has_cassettes = [session], False
    else:
        raise files.refusal(path)
    for session in sessions:
        lines = [files.lines_of(each, limits) for each in session.paths]
        yield of_session_files(str(session.paths[0]), session.recognised, lines, limits)
    if has_cassettes or path.is_dir():
        from litmus.explaining import cassettes  # a session file needs none of what this loads

        if has_cassettes:
            yield from cassettes.evidence_at(path, limits)
        for bundle in cassettes.bundles_in(path):
            yield from cassettes.evidence_at(bundle, limits)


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
