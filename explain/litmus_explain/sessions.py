"""Explaining one conversation, with what is known of where it came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from litmus_conversation.habits import Habits
from litmus_conversation.hooks import is_recap
from litmus_conversation.session_files.reading import SessionIdentity, read_session
from litmus_conversation.threads import Change, Conversation, Summary
from litmus_explain.authorship import users_words
from litmus_explain.compactions import Clock, explain_thread
from litmus_explain.find import find_text
from litmus_explain.recaps import Recap
from litmus_explain.results import ContextSize, Session
from litmus_explain.text_lines import Locate, locate_findings, locate_trace
from litmus_format.limits import Limits


@dataclass
class SessionEvidence:
    path: str
    conversation: Conversation
    client: str | None
    #: None for a program that litmus does not know.
    habits: Habits | None
    sizes: list[ContextSize]
    clock: Clock
    locate: Locate
    is_wire: bool = False
    imported: bool = False
    #: The main thread is itself a sub-agent's.
    delegated: bool = False
    stand_in: str | None = None
    skipped: dict[str, int] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def of_session_files(
    path: str, identity: SessionIdentity, files: Sequence[Iterable[bytes]], limits: Limits
) -> SessionEvidence:
    session, habits = read_session(identity.format, files, limits), identity.format.habits

    def locate(thread: str, line: int, text: str, _: bool) -> int | None:
        document = session.documents.get(thread)
        return document.line_of_text(line, text) if document else None

    return SessionEvidence(
        path,
        session.conversation,
        habits.client,
        habits,
        [ContextSize(*size) for size in session.sizes],
        lambda change: change.time,
        locate,
        delegated=identity.heading.delegated,
        skipped=dict(session.skipped),
        remarks=session.remarks,
        warnings=session.warnings,
    )


def recap_due(evidence: SessionEvidence, is_compacting: bool) -> Recap:
    """Empty if the agent has had one since its last compaction.

    `is_compacting`: one is under way that the evidence lacks, so nothing is kept for sure.
    """
    thread = evidence.conversation.main
    if is_compacting:
        line = max((entry.line for entry in thread.entries), default=0) + 1
        thread.apply(Change("summary", line, Summary("", line)), thread.context, [])
    last = thread.last_standing_compaction
    if last is None:
        return Recap()
    if any(entry.since > last.number and is_recap(entry.message) for entry in thread.context):
        return Recap()
    return explain_thread(thread, evidence.habits, evidence.delegated, evidence.clock).recap


def explain_to_a_reader(evidence: SessionEvidence, texts: Sequence[str]) -> Session:
    """Its lines are those on which the quoted texts stand."""
    session = explain_session(evidence, texts)
    clients = [evidence.habits] if evidence.habits else []
    for thread in evidence.conversation.threads:
        if own := [each for each in session.compactions if each.thread == thread.name]:
            spoken = users_words(thread, clients)
            said = {entry.line: words.text for entry, words in spoken.items()}
            for compaction in own:
                locate_findings(compaction, evidence.locate, said)
    for found in session.traces:
        locate_trace(found, evidence.locate)
    return session


def explain_session(evidence: SessionEvidence, texts: Sequence[str]) -> Session:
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
        traces=tuple(find_text(text, conversation) for text in texts),
        said=explained[0].said,
        recap=tuple(explained[0].recap.messages),
        recap_left_out=explained[0].recap.left_out,
        sizes=tuple(evidence.sizes),
        skipped=evidence.skipped,
        remarks=tuple(evidence.remarks),
        warnings=tuple(evidence.warnings),
    )
