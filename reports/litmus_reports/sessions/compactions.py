"""Each compaction of a session: what it did, and what was not found after it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from litmus_conversation.session_files.reading import HABITS
from litmus_explain.results import Compaction, Finding, Session
from litmus_reports.document import (
    Bar,
    Block,
    Detail,
    Facts,
    Heading,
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

NOTHING = "Nothing important found."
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


def sections(session: Session, anchor: str, detail: Detail) -> Iterator[Block]:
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
            f"{how_many} only cleared or cut old content, at {_lines(routine)}. {NOTHING}"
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


def has_an_unreadable_summary(compaction: Compaction) -> bool:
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
    if has_an_unreadable_summary(compaction):
        why = "is encrypted" if compaction.opaque else "is not in the evidence"
        return f"Cannot tell: the summary {why}, and may hold anything that is not in plain view."
    return NOTHING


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
