"""What each compaction of a session left out, as a document."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence

from litmus_conversation.clients import title_of
from litmus_conversation.session_files.reading import HABITS
from litmus_explain.results import Compaction, Explanation, Finding, Session
from litmus_reports import find
from litmus_reports.document import (
    Bar,
    Block,
    Chart,
    ChartMark,
    Detail,
    Document,
    Facts,
    Heading,
    Inline,
    Items,
    Paragraph,
    Quoted,
    Section,
    Span,
    Text,
    Title,
    with_code,
)
from litmus_reports.lost_at import LOST_AT
from litmus_reports.text import count, with_and

_NOTHING = "Nothing important found."
_CAUTION = (
    "litmus matches words, and asks no model. What it did not find may have been put another way, "
    "or may no longer matter: harm is possible, not proven."
)

_ANNOUNCEMENTS = tuple(text for habits in HABITS.values() for text in habits.machine_openings)
_OPENING = 180
_MOST_ROUTINE = 2
_MOST_LINES = 6
_TRIGGERS = {
    "auto": "The context was full",
    "manual": "You asked for it",
    "overflow": "The provider refused the context as too long",
}
_ACTIONS = {
    "summary": "replaced history with a summary",
    "prune": "cleared or cut old content, with no summary",
    "reset": "dropped the whole history, with no summary",
}
_OUTCOMES_IN_A_SUMMARY = {
    "kept": "kept word for word",
    "shown": "given to the summariser",
    "cut": "cut short on the way to the summariser",
    "unseen": "never given to the summariser",
    "unknown": "replaced (cannot tell which the summariser saw)",
}
_OUTCOMES_WITH_NO_SUMMARY = _OUTCOMES_IN_A_SUMMARY | {
    "cut": "cut short",
    "unseen": "dropped",
    "unknown": "gone",
}
_YOURS = {
    "rule": "Your rule",
    "correction": "Your correction",
    "value": "A value that you gave",
    "request": "You said",
}
_NOUNS = {
    "cut": "cut or cleared message",
    "instruction": "rule-like line of tool output",
    "file": "file",
    "command": "command",
    "identifier": "identifier",
}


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
    yield from _compactions(session, anchor, detail)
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
    if hidden := sum(map(_has_an_unreadable_summary, session.compactions)):
        summaries = "1 summary" if hidden == 1 else f"{hidden} summaries"
        parts.append(f"{summaries} cannot be read, so litmus cannot tell what was kept.")
    elif not headlines:
        parts.append(_NOTHING)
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


def _compactions(session: Session, anchor: str, detail: Detail) -> Iterator[Block]:
    """Some clients prune at every turn. Short of full detail, one sentence tells of those."""
    routine = [each.line for each in session.compactions if _is_routine(each)]
    is_summed_up = len(routine) > _MOST_ROUTINE and detail is not Detail.FULL
    for number, compaction in enumerate(session.compactions, start=1):
        if not (is_summed_up and _is_routine(compaction)):
            blocks = list(_compaction(compaction, detail))
            yield Section(_heading(session, number), blocks, anchor=f"{anchor}-{number}")
    if is_summed_up:
        how_many = count(len(routine), "compaction")
        yield Paragraph(
            f"{how_many} only cleared or cut old content, at {_lines(routine)}. {_NOTHING}"
        )


def _compaction(compaction: Compaction, detail: Detail) -> Iterator[Block]:
    yield Facts(_facts(compaction))
    if not compaction.headlines:
        yield Paragraph(Span(_verdict(compaction), "strong"))
    elif detail is Detail.FULL:
        yield Heading("Not found after this compaction", is_minor=True)
    yield from map(_headline, compaction.headlines)
    rest = _counts(compaction)
    if compaction.summary and detail is Detail.BRIEF:
        rest.append(("Summary", _summary_opening(compaction.summary)))
    if detail is not Detail.FULL:
        yield Facts(rest, "soft")
    elif rest:
        title = " ".join(f"{label}: {text}." for label, text in rest)
        items = [_item(finding) for finding in compaction.findings if not finding.headline]
        yield Section(title, [Items(items)], "folded")
    if compaction.summary and detail is not Detail.BRIEF:
        yield Section("The summary", [Quoted("", compaction.summary.strip())], "folded")


def _headline(finding: Finding) -> Section:
    blocks = [Paragraph(f"“{finding.text}”", "quote"), Paragraph(_remarks(finding))]
    if finding.said_again_as:
        blocks.append(Paragraph(Span(f"“{finding.said_again_as}”", "soft"), "quote"))
    return Section(Span(f"{_label(finding)}:", "strong"), blocks, "card")


def _item(finding: Finding) -> Text:
    return [
        Span(f"{_label(finding)}:", "soft"),
        f" “{finding.text}” ",
        Span(_remarks(finding), "soft"),
    ]


def _has_an_unreadable_summary(compaction: Compaction) -> bool:
    return compaction.kind == "summary" and compaction.summary is None


def _is_routine(compaction: Compaction) -> bool:
    return compaction.kind == "prune" and not compaction.headlines


def _heading(session: Session, number: int) -> str:
    compaction = session.compactions[number - 1]
    parts = [f"Compaction {number} of {len(session.compactions)}", f"line {compaction.line}"]
    if compaction.thread != "main":
        own_file = "'s file" if session.evidence == "session-file" else ""
        parts[-1] += f" of {compaction.thread}{own_file}"
    if compaction.time:
        parts.append(f"{compaction.time[:10]} {compaction.time[11:16]} UTC")
    return ", ".join(parts)


def _facts(compaction: Compaction) -> list[tuple[str, Text]]:
    who = "The server" if compaction.by_server else "The client"
    action = _ACTIONS[compaction.kind]
    if compaction.opaque:
        action = action.replace("a summary", "an encrypted summary")
    if compaction.failed:
        action += ", although the call for it had failed"
    why = _TRIGGERS.get(compaction.trigger or "", compaction.trigger or "Not stated")
    size = f"{_tokens(compaction.tokens_before)} before, {_tokens(compaction.tokens_after)} after"
    return [
        ("What", f"{who} {action}"),
        ("Why", why),
        ("Size", size),
        ("Messages", _messages(compaction)),
    ]


def _messages(compaction: Compaction) -> Text:
    """How many had each outcome."""
    words = _OUTCOMES_IN_A_SUMMARY if compaction.kind == "summary" else _OUTCOMES_WITH_NO_SUMMARY
    shares = []
    keys: list[Inline] = []
    for outcome, what in words.items():
        if number := getattr(compaction.account, outcome):
            shares.append((outcome, number / compaction.account.messages))
            keys += [", ", Span(f"{number:,} {what}", f"key key-{outcome}")]
    return [Bar(shares), *keys[1:]] if shares else "None"


def _verdict(compaction: Compaction) -> str:
    """For a compaction with no headline."""
    if _has_an_unreadable_summary(compaction):
        why = "is encrypted" if compaction.opaque else "is not in the evidence"
        return f"Cannot tell: the summary {why}, and may hold anything that is not in plain view."
    return _NOTHING


def _label(finding: Finding) -> str:
    if finding.kind == "cut":
        whose = "a tool's output" if finding.origin == "tool" else "a message"
        size = count(finding.characters or 0, "character")
        return f"Cut from {whose}, line {finding.line} ({size}), such as"
    if finding.kind in _NOUNS:
        what = _NOUNS[finding.kind].capitalize()
    else:
        what = _YOURS[finding.kind] if finding.origin == "user" else "The sub-agent was told"
    return f"{what}, line {finding.line}"


def _remarks(finding: Finding) -> str:
    sentences = []
    if finding.said_before:
        sentences.append(f"You had said it before, at {_lines(finding.said_before)}.")
    if finding.said_again:
        sentences.append(f"You said it again at {_lines(finding.said_again)}.")
    if finding.overruled_at:
        sentences.append(f"You seem to overrule it at line {finding.overruled_at}.")
    if finding.nearest:
        sentences.append(f"Cannot tell: it may be kept as “{finding.nearest[:240]}”")
    elif finding.state == "cannot-tell":
        sentences.append("Cannot tell whether it was kept.")
    elif finding.lost_at != "unknown":
        sentences.append(LOST_AT[finding.lost_at].of_a_text)
    return " ".join(sentences)


def _counts(compaction: Compaction) -> list[tuple[str, str]]:
    """The findings that are no headline, as counts."""
    rows = []
    for state, name in (("not-found", "Dropped"), ("cannot-tell", "Maybe dropped")):
        rest = [f for f in compaction.findings if f.state == state and not f.headline]
        nouns = Counter(map(_noun, rest))
        if nouns:
            rows.append(
                (name, with_and([_counted(number, noun) for noun, number in nouns.items()]))
            )
    return rows


def _summary_opening(summary: str) -> str:
    """Without the sentence in which a client announces it."""
    if summary.startswith(_ANNOUNCEMENTS):
        summary = summary.partition("\n")[2]
    words = " ".join(summary[: 4 * _OPENING].split())
    return words if len(words) <= _OPENING else f"{words[:_OPENING]}…"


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


def _noun(finding: Finding) -> str:
    if finding.kind in _NOUNS:
        return _NOUNS[finding.kind]
    return "sentence of yours" if finding.origin == "user" else "sentence of its task"


def _counted(number: int, noun: str) -> str:
    first, of, rest = noun.partition(" of ")
    return count(number, first) + of + rest


def _tokens(number: int | None) -> str:
    return "unknown" if number is None else count(number, "token")


def _lines(lines: Sequence[int]) -> str:
    shown = [str(line) for line in lines[:_MOST_LINES]]
    if len(lines) > _MOST_LINES:
        shown.append("later")
    noun = "line" if len(lines) == 1 else "lines"
    return f"{noun} {with_and(shown)}"


def _was(number: int) -> str:
    return "was" if number == 1 else "were"
