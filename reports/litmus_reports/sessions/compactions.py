"""Each compaction of a session: what it did, and what was not found after it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from litmus_conversation.session_files.reading import HABITS
from litmus_explain.results import Compaction, Finding, Reworded, Session
from litmus_reports.document import (
    Bar,
    Block,
    Detail,
    Facts,
    Inline,
    Items,
    Paragraph,
    Quoted,
    Section,
    Span,
    Text,
)
from litmus_reports.lost_at import LOST_AT
from litmus_reports.text import count, with_and

_ANNOUNCEMENTS = tuple(text for habits in HABITS.values() for text in habits.machine_openings)
_OPENING = 180
_MOST_ROUTINE = 2
_MOST_LINES = 6
_MOST_REWORDED = 3
_LONGEST_QUOTATION = 600
_TRIGGERS = {
    "auto": "The context was full",
    "manual": "You asked for it",
    "overflow": "The provider refused the context as too long",
    "routine": "The client clears old tool output as it goes",
    "threshold": "The context was full",
    "resume": "The session was resumed",
}
_WARNINGS = {
    "broken-chain": "The file's chain of messages is broken before this compaction. When Claude "
    "Code resumes such a session, it may load only what follows the break.",
    "undone": "You went back to before this compaction, so it no longer counts.",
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
_NOUNS = {
    "paste": "paste of yours",
    "attachment": "attachment of yours",
    "cut": "cut or cleared message",
    "instruction": "rule-like line of tool output",
    "file": "file",
    "command": "command",
    "identifier": "identifier",
}


def sections(session: Session, anchor: str, detail: Detail) -> Iterator[Block]:
    """A quiet compaction is one line. Some clients prune at every turn: one line tells of those."""
    routine = [each.line for each in session.compactions if _is_routine(each)]
    is_summed_up = len(routine) > _MOST_ROUTINE and detail is not Detail.FULL
    for number, compaction in enumerate(session.compactions, start=1):
        heading, own = _heading(session, number), f"{anchor}-{number}"
        if not _is_quiet(compaction):
            yield Section(heading, list(_compaction(compaction, detail)), anchor=own)
            continue
        line = f"{heading}: {_verdict(compaction)}"
        if detail is Detail.FULL:
            yield Section(line, list(_compaction(compaction, detail)), "folded", own)
        elif not (is_summed_up and _is_routine(compaction)):
            yield Paragraph(Span(line, anchor=own))
    if is_summed_up:
        how_many = count(len(routine), "compaction")
        yield Paragraph(f"{how_many} only cleared or cut old content, at {_lines(routine)}.")


def _compaction(compaction: Compaction, detail: Detail) -> Iterator[Block]:
    yield Facts(_facts(compaction))
    yield from (Paragraph(_WARNINGS[warning], "problem") for warning in compaction.warnings)
    for finding in compaction.headlines:
        yield _headline(finding, detail)
    if compaction.reworded:
        shown = compaction.reworded[: None if detail is Detail.FULL else _MOST_REWORDED]
        title = f"Kept in other words: {count(len(compaction.reworded), 'message')}"
        yield Section(title, [Items([_reworded(each) for each in shown])], "folded")
    rest = [finding for finding in compaction.findings if not finding.headline]
    if detail is Detail.FULL:
        said = [finding for finding in rest if finding.kind in ("message", "paste")]
        if said:
            yield Section(_counted_line(said), [_card(finding) for finding in said], "folded")
        if others := [finding for finding in rest if finding.kind not in ("message", "paste")]:
            yield Section(_counted_line(others), [Items(list(map(_item, others)))], "folded")
    else:
        rows = _counts(rest)
        if compaction.summary and detail is Detail.BRIEF:
            rows.append(("Summary", _summary_opening(compaction.summary)))
        yield Facts(rows, "soft")
    if compaction.summary and detail is not Detail.BRIEF:
        yield Section("The summary", [Quoted("", compaction.summary.strip())], "folded")


def _headline(finding: Finding, detail: Detail) -> Section:
    if finding.kind == "message" and detail is Detail.FULL:
        return _card(finding)
    # Most of a message, and then all of it, would say the same twice.
    is_short = 2 * sum(map(len, finding.missing)) < len(finding.text)
    is_part = finding.state == "not-found" and _is_partly_found(finding) and is_short
    words = " … ".join(finding.missing) if is_part else finding.text
    blocks: list[Block] = [Paragraph(_quotation(words), "quote")]
    if is_part:
        blocks.append(Paragraph(f"That is part of {_quotation(finding.text)}", "soft"))
    blocks.append(Paragraph(_remarks(finding)))
    return Section(Span(f"{_label(finding)}:", "strong"), blocks, "card")


def _card(finding: Finding) -> Section:
    """The message whole, after the turn before it."""
    blocks: list[Block] = []
    if finding.context:
        blocks.append(Paragraph(f"The agent: {_quotation(finding.context)}", "soft"))
    if _is_partly_found(finding):
        blocks.append(Quoted("", _marked(finding.text, finding.missing)))
        blocks.append(Paragraph(f"Not found: {_quotation(' … '.join(finding.missing))}"))
    else:
        blocks.append(Quoted("", finding.text))
    blocks.append(Paragraph(_remarks(finding)))
    return Section(Span(f"{_label(finding)}:", "strong"), blocks, "card")


def _is_partly_found(finding: Finding) -> bool:
    return bool(finding.missing and finding.nearest)


def _marked(text: str, parts: Sequence[str]) -> Text:
    inlines: list[Inline] = []
    for part in parts:
        before, found, after = text.partition(part)
        if found:
            inlines += [before, Span(found, "mark")]
            text = after
    return [*inlines, text]


def _reworded(kept: Reworded) -> Text:
    theirs = f" is kept as {_quotation(kept.kept_as)}"
    return [Span(f"Line {kept.line}: ", "soft"), _quotation(kept.text), Span(theirs, "soft")]


def _item(finding: Finding) -> Text:
    return [
        Span(f"{_label(finding)}:", "soft"),
        f" “{finding.text}” ",
        Span(_remarks(finding), "soft"),
    ]


def _quotation(text: str, longest: int = _LONGEST_QUOTATION) -> str:
    words = " ".join(text.split())
    return f"“{words}”" if len(words) <= longest else f"“{words[:longest]}…”"


def has_an_unreadable_summary(compaction: Compaction) -> bool:
    return compaction.kind == "summary" and compaction.summary is None


def _is_quiet(compaction: Compaction) -> bool:
    return not (compaction.headlines or compaction.warnings or compaction.failed)


def _is_routine(compaction: Compaction) -> bool:
    return compaction.kind == "prune" and _is_quiet(compaction)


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
    """For a quiet compaction."""
    if has_an_unreadable_summary(compaction):
        why = "is encrypted" if compaction.opaque else "is not in the evidence"
        return f"cannot tell, since the summary {why}."
    yours = [finding for finding in compaction.findings if finding.origin == "user"]
    if yours:
        return " ".join(f"{label.lower()} {text}." for label, text in _counts(yours))
    if compaction.kind == "prune":
        return "it only cleared or cut old content."
    return "it dropped no message of yours."


def _label(finding: Finding) -> str:
    if finding.kind == "cut":
        whose = "a tool's output" if finding.origin == "tool" else "a message"
        size = count(finding.characters or 0, "character")
        return f"Cut from {whose}, line {finding.line} ({size}), such as"
    if finding.kind in _NOUNS:
        what = _NOUNS[finding.kind].capitalize()
    else:
        what = "You said" if finding.origin == "user" else "The sub-agent was told"
    return f"{what}, line {finding.line}"


def _remarks(finding: Finding) -> str:
    sentences = []
    if finding.said_before:
        sentences.append(f"You had said it before, at {_lines(finding.said_before)}.")
    if finding.said_again:
        again = _quotation(finding.said_again_as or "")
        sentences.append(f"You said it again at {_lines(finding.said_again)}: {again}")
    if finding.last_kept_at:
        sentences.append(f"The summary at line {finding.last_kept_at} still had it.")
    if finding.overruled_at:
        sentences.append(f"You overruled it at line {finding.overruled_at}.")
    if finding.state == "cannot-tell" and finding.nearest:
        sentences.append(f"Cannot tell: it may be kept as {_quotation(finding.nearest, 240)}")
    elif finding.state == "cannot-tell" and finding.headline:
        sentences.append("Cannot tell whether it was kept: the summary is in another language.")
    elif finding.state == "cannot-tell":
        sentences.append("Cannot tell whether it was kept.")
    elif finding.lost_at != "unknown":
        sentences.append(LOST_AT[finding.lost_at].of_a_text)
    return " ".join(sentences)


def _counted_line(findings: list[Finding]) -> str:
    return " ".join(f"{label}: {text}." for label, text in _counts(findings))


def _counts(findings: list[Finding]) -> list[tuple[str, str]]:
    rows = []
    for state, name in (("not-found", "Dropped"), ("cannot-tell", "Maybe dropped")):
        nouns = Counter(_noun(finding) for finding in findings if finding.state == state)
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


def _noun(finding: Finding) -> str:
    if finding.kind in _NOUNS:
        return _NOUNS[finding.kind]
    return "message of yours" if finding.origin == "user" else "message of its task"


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
