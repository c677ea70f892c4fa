"""An explanation as a document: each session, with its compactions and what cannot be told."""

from bisect import bisect_left
from collections.abc import Iterator

from litmus_conversation.clients import title_of
from litmus_explain.results import Explanation, Session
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
    Title,
    with_code,
)
from litmus_reports.sessions.compactions import NOTHING, has_an_unreadable_summary, sections
from litmus_reports.text import count, with_and

_CAUTION = (
    "litmus matches words, and asks no model. What it did not find may have been put another way, "
    "or may no longer matter: harm is possible, not proven."
)


def document(explanation: Explanation, detail: Detail) -> Document:
    sessions = shown = explanation.sessions
    # In a folder, the sessions that never compacted would bury the others.
    if len(sessions) > 1 and detail is Detail.BRIEF:
        shown = tuple(session for session in sessions if session.compactions or session.traces)
    blocks: list[Block] = []
    for number, session in enumerate(shown, start=1):
        blocks += _session(session, f"s{number}", detail)
    if quiet := len(sessions) - len(shown):
        noun = "other session" if shown else "session"
        blocks.append(Paragraph(f"No compaction in {count(quiet, noun)}."))
    blocks += [Paragraph(f"Not read: {why}", "problem") for why in explanation.unread]
    name = _title(sessions[0]) if len(sessions) == 1 else count(len(sessions), "session")
    return Document(name, blocks)


def _session(session: Session, anchor: str, detail: Detail) -> Iterator[Block]:
    is_brief = detail is Detail.BRIEF
    yield Title(_title(session))
    yield Facts(_source(session))
    yield from map(find.section, session.traces)
    if not is_brief:
        yield from _chart(session, anchor)
    yield from sections(session, anchor, detail)
    if session.recap and not is_brief:
        yield Section("To paste back into the session", [Quoted("", recap(session).strip())])
    if (limits := _limits(session)) and not is_brief:
        yield Heading("What litmus cannot tell")
    yield from (Paragraph(with_code(sentence), "soft") for sentence in limits)
    if session.compactions and is_brief:
        hint = "--recap prints what to paste back into the session. " if session.recap else ""
        yield Paragraph(f"{hint}--all lists everything, and --find TEXT follows one text.", "soft")


def _title(session: Session) -> str:
    if not session.compactions:
        return "No compaction was found."
    headlines = [finding for each in session.compactions for finding in each.headlines]
    said = sum(finding.origin == "user" for finding in headlines)
    parts = [count(len(session.compactions), "compaction") + "."]
    if said:
        parts.append(f"{count(said, 'thing')} that you said {_was(said)} not found afterwards.")
    if again := sum(bool(finding.said_again) for finding in headlines):
        which = "it" if said == 1 else f"{again} of them"
        parts.append(f"You said {which} again.")
    if len(headlines) > said:
        parts.append("The client cut content before the summariser saw it.")
    if hidden := sum(map(has_an_unreadable_summary, session.compactions)):
        summaries = "1 summary" if hidden == 1 else f"{hidden} summaries"
        parts.append(f"{summaries} cannot be read, so litmus cannot tell what was kept.")
    elif not headlines:
        parts.append(NOTHING)
    return " ".join(parts)


def _source(session: Session) -> list[tuple[str, str]]:
    client = title_of(session.client or "a program")
    if session.evidence == "wire":
        evidence = f"A recording of what {client} sent to the model"
    else:
        imported = ", imported into a cassette" if session.imported else ""
        evidence = f"{client}'s own session file{imported}. It is not a recording"
    rows = [("Session", session.path), ("Evidence", evidence)]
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


def _limits(session: Session) -> list[str]:
    sentences = list(session.remarks)
    if session.evidence == "session-file" and any(c.account.unknown for c in session.compactions):
        sentences.append(
            "A session file does not show what was given to the summariser, the model that wrote "
            "the summary. So litmus cannot tell whether the client or the model left a thing out. "
            "To see that, record next time: "
            "`litmus record --allow-live -- COMMAND`, with the command that starts your client."
        )
    if any(compaction.headlines for compaction in session.compactions):
        sentences.append(_CAUTION)
    return sentences


def recap(session: Session) -> str:
    """To paste into the session. Empty if there is nothing to say again."""
    if not session.recap:
        return ""
    opening = (
        "Your context was compacted. I said these things earlier; follow those that still apply:"
    )
    return "\n".join([opening, *(f"- {text}" for text in session.recap)]) + "\n"


def _was(number: int) -> str:
    return "was" if number == 1 else "were"
