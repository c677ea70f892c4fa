"""An explanation as a document: each session, with its compactions and what cannot be told."""

import os
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from pathlib import Path

from litmus_conversation.clients import title_of
from litmus_explain.recaps import recap_text
from litmus_explain.results import Explanation, Session, UserCounts
from litmus_reports import find
from litmus_reports.document import (
    Block,
    Chart,
    ChartMark,
    Detail,
    Document,
    Facts,
    Heading,
    Paragraph,
    Quoted,
    Section,
    Span,
    Table,
    Text,
    Title,
    with_code,
)
from litmus_reports.sessions.compactions import has_an_unreadable_summary, headlines_of, sections
from litmus_reports.text import count, with_and

_MOST_ON_A_SCREEN = 8
_CAUTION = (
    "litmus only matches words. What it did not find may have been put another way, or may no "
    "longer matter: harm is possible, not proven."
)
_WARNINGS = {
    "missing-history": "Cannot tell what came first: the session goes on from history that is "
    "not here.",
    "unknown-records": "Cannot tell what the context holds: records that litmus does not know "
    "may have changed it.",
    "damaged-records": "Cannot tell all that happened: some lines of the file are damaged.",
    "ends-in-a-summary": "Cannot tell what the last summary left out: no request after it was "
    "recorded.",
    "server-may-drop": "Cannot tell what the model was shown: the server was allowed to drop the "
    "oldest messages.",
}


def document(explanation: Explanation, detail: Detail) -> Document:
    sessions = explanation.sessions
    blocks: list[Block] = []
    if len(sessions) == 1:
        name = _title(sessions[0]).text
        blocks += _session(sessions[0], "s1", detail)
    else:
        name = count(len(sessions), "session")
        blocks += _folder(sessions, detail)
    blocks += [Paragraph(f"Not read: {why}", "problem") for why in explanation.unread]
    return Document(name, blocks)


def _folder(sessions: Sequence[Session], detail: Detail) -> Iterator[Block]:
    """An overview, and then each session that has more to tell. On a screen, only the worst."""
    compacted = [session for session in sessions if session.compactions or session.warnings]
    compacted.sort(key=lambda session: -session.said.not_found)
    with_compactions = sum(bool(session.compactions) for session in sessions)
    yield Title(f"{count(len(sessions), 'session')}, {with_compactions:,} with a compaction.")
    told = compacted + [each for each in sessions if each.traces and each not in compacted]
    if detail is Detail.BRIEF:
        told = [each for each in told if each.traces] or list(filter(headlines_of, told))[:1]
    anchors = {id(session): f"s{number}" for number, session in enumerate(told, start=1)}
    if compacted:
        folder = os.path.commonpath([Path(session.path).parent for session in sessions])
        rows = [_row(session, folder, anchors.get(id(session), "")) for session in compacted]
        most = _MOST_ON_A_SCREEN if detail is Detail.BRIEF else len(rows)
        yield Table(("session", "compactions", "messages", "not found", "cannot tell"), rows[:most])
        if rows[most:]:
            yield Paragraph(f"And {len(rows) - most:,} more, which --all lists.")
    for session in told:
        anchor = anchors[id(session)]
        yield Paragraph(Span("", anchor=anchor))
        yield from _session(session, anchor, detail)


def _row(session: Session, folder: str, anchor: str) -> list[Text]:
    said = session.said
    name = Span(session.path.removeprefix(folder).lstrip("/\\"), link=anchor)
    figures = (len(session.compactions), said.messages, said.not_found)
    unsure = ", ".join([f"{said.cannot_tell:,}", *session.warnings])
    label: Text = [name, " (stand-in)" if session.stand_in else ""]
    return [label, *(f"{figure:,}" for figure in figures), unsure]


def _session(session: Session, anchor: str, detail: Detail) -> Iterator[Block]:
    yield _title(session)
    yield from map(find.section, session.traces)
    if detail is Detail.BRIEF:
        yield from sections(session, anchor, detail)
        notes = [("Note", sentence) for sentence in _limits(session, detail)]
        yield Facts([*_source(session), *notes, *_what_next(session)])
        return
    yield Facts(_source(session))
    yield from _chart(session, anchor)
    yield from sections(session, anchor, detail)
    if session.recap:
        yield Section(
            "The recap", [Quoted("", recap_text(session).strip())], anchor=f"{anchor}-recap"
        )
    if limits := _limits(session, detail):
        yield Heading("What litmus cannot tell")
        yield from (Paragraph(with_code(sentence), "soft") for sentence in limits)


def _what_next(session: Session) -> Iterator[tuple[str, str]]:
    steps = ["--recap prints what to paste back."] if session.recap else []
    if session.compactions:
        steps.append("--all lists everything.")
    if _hides_the_summariser(session):
        steps.append("`litmus reproduce` tells the client's losses from the model's.")
    if steps:
        yield "Next", " ".join(steps)


def _title(session: Session) -> Title:
    sentences = [_WARNINGS[warning] for warning in session.warnings]
    if session.said.messages:
        sentences.insert(0, _counts(session.said))
    if session.compactions:
        sentences.append(f"{count(len(session.compactions), 'compaction')}.")
    elif not sentences:
        sentences.append("No compaction was found.")
    if assents := session.said.assents:
        sentences.append(f"{count(assents, 'more message')} only said yes, go on or the like.")
    if any(finding.kind == "cut" for finding in headlines_of(session)):
        sentences.append("The client cut content before the summariser saw it.")
    if hidden := sum(map(has_an_unreadable_summary, session.compactions)):
        summaries = "1 summary" if hidden == 1 else f"{hidden} summaries"
        sentences.append(f"{summaries} cannot be read, so litmus cannot tell what was kept.")
    return Title(sentences[0], " ".join(sentences[1:]))


def _counts(said: UserCounts) -> str:
    parts = []
    if said.verbatim:
        parts.append(f"{said.verbatim:,} {_is(said.verbatim)} kept word for word")
    if said.reworded:
        kept = "" if said.verbatim else f" {_is(said.reworded)} kept"
        parts.append(f"{said.reworded:,}{kept} in other words")
    if said.not_found:
        parts.append(f"{said.not_found:,} {'was' if said.not_found == 1 else 'were'} not found")
    if said.cannot_tell:
        parts.append(f"for {said.cannot_tell:,} litmus cannot tell")
    if len(parts) > 1:
        parts[-1] = f"and {parts[-1]}"
    return f"Of your {count(said.messages, 'message')}, {', '.join(parts)}."


def _hides_the_summariser(session: Session) -> bool:
    is_a_file = session.evidence == "session-file"
    return is_a_file and any(compaction.account.unknown for compaction in session.compactions)


def _source(session: Session) -> list[tuple[str, str]]:
    client = title_of(session.client or "a program")
    if session.evidence == "wire":
        evidence = f"A recording of what {client} sent to the model"
    else:
        imported = ", imported into a cassette" if session.imported else ""
        evidence = f"{client}'s own session file{imported}. It is not a recording"
    rows = [("Session", session.path), ("Evidence", evidence)]
    if session.imported and session.evidence == "session-file":
        rows.append(("Lines", "Those of that file, by which `litmus show` lists its messages"))
    if session.stand_in:
        rows.append(("Model", f"litmus's {session.stand_in} stand-in, and not a real model"))
    if others := len(session.threads) - 1:
        rows.append(("Threads", f"The main one and {count(others, 'other')}"))
    if session.skipped:
        rows.append(("Skipped", with_and([count(n, why) for why, n in session.skipped.items()])))
    return rows


def _chart(session: Session, anchor: str) -> Iterator[Chart]:
    """The size of the main thread's context over its requests, with each compaction marked."""
    tokens = [size.tokens for size in session.sizes]
    if len(tokens) < 2 or not max(tokens):
        return
    lines = [size.line for size in session.sizes]
    marks = []
    for number, compaction in enumerate(session.compactions, start=1):
        if compaction.thread == "main":
            label = Span(str(number), link=f"{anchor}-{number}")
            at = bisect_left(lines, compaction.line) / len(lines)
            marks.append(ChartMark(at, None if compaction.kind == "prune" else label))
    peak = count(max(tokens), "token")
    caption = f"The size of the context at each of {len(tokens):,} requests, up to {peak}."
    if marks:
        caption += " An upright line is a compaction: there the history was shortened to make room."
    if any(mark.label is None for mark in marks):
        caption += " Some only cleared or cut old content, and have no number."
    yield Chart(tokens, peak, marks, caption)


def _limits(session: Session, detail: Detail) -> list[str]:
    sentences = list(session.remarks)
    if _hides_the_summariser(session) and detail is not Detail.BRIEF:
        sentences.append(
            "A session file does not show what was given to the summariser, the model that wrote "
            "the summary. So litmus cannot tell whether the client or the model left a thing out. "
            "`litmus reproduce` on this file shows what the client loses, and needs no key. "
            "To see it all, record next time: "
            "`litmus record --allow-live -- COMMAND`, with the command that starts your client."
        )
    if headlines_of(session):
        sentences.append(_CAUTION)
    return sentences


def _is(number: int) -> str:
    return "is" if number == 1 else "are"
