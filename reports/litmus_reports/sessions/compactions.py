"""Each compaction of a session: what it did, and what was not found after it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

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
    plain,
)
from litmus_reports.lost_at import LOST_AT
from litmus_reports.text import count, with_and

_MOST_ON_A_SCREEN = 5
_LONGEST_ON_A_SCREEN = 130
_MOST_COMPACTIONS = 3
_MOST_QUIET = 2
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
    """A quiet compaction is one line. Where there are many, one line tells of them all."""
    findings = _first_findings(session) if detail is Detail.BRIEF else headlines_of(session)
    shown = set(map(id, findings))
    quiet = [each for each in session.compactions if _is_quiet(each, shown)]
    summed = [each for each in quiet if each.kind == "prune" or detail is Detail.BRIEF]
    if len(summed) <= _MOST_QUIET or detail is Detail.FULL:
        summed = []
    quiet_ones, summed_ones = set(map(id, quiet)), set(map(id, summed))
    for number, compaction in enumerate(session.compactions, start=1):
        heading, own = _heading(session, number), f"{anchor}-{number}"
        if id(compaction) in summed_ones:
            continue
        if id(compaction) in quiet_ones:
            heading += f". {_verdict(compaction)}"
        if detail is Detail.FULL:
            blocks = list(_in_full(compaction))
            yield Section(heading, blocks, "folded" if id(compaction) in quiet_ones else "", own)
        elif id(compaction) in quiet_ones:
            yield Paragraph(heading)
        else:
            yield Section(heading, list(_in_short(compaction, shown, detail)), "card")
    if summed:
        yield Paragraph(_summed_up(summed))
    if detail is Detail.BRIEF:
        reworded = [each for compaction in session.compactions for each in compaction.reworded]
        room = min(_MOST_ON_A_SCREEN - len(shown), _MOST_REWORDED)
        yield Items([_reworded(each, _LONGEST_ON_A_SCREEN) for each in reworded[:room]])


def headlines_of(session: Session) -> list[Finding]:
    return [finding for each in session.compactions for finding in each.headlines]


def _first_findings(session: Session) -> list[Finding]:
    """Of a few compactions, in turn: where something had to be said again, and else the newest."""
    lists = [each.headlines for each in reversed(session.compactions) if each.headlines]
    lists.sort(key=lambda findings: not findings[0].said_again)
    in_turn = chain.from_iterable(zip_longest(*lists[:_MOST_COMPACTIONS]))
    return list(filter(None, in_turn))[:_MOST_ON_A_SCREEN]


def _summed_up(compactions: list[Compaction]) -> str:
    how_many = count(len(compactions), "compaction")
    where = _lines([compaction.line for compaction in compactions])
    if all(compaction.kind == "prune" for compaction in compactions):
        return f"{how_many} only cleared or cut old content, at {where}."
    yours = [each for one in compactions for each in one.findings if each.origin == "user"]
    return f"{how_many} at {where}. {_counted_line(yours)}"


def _in_short(compaction: Compaction, shown: set[int], detail: Detail) -> Iterator[Block]:
    facts = {name: plain(text) for name, text in _facts(compaction)}
    why = f"{facts['Why']}. " if compaction.trigger else ""
    yield Paragraph(f"{why}{facts['What']}: {facts['Size']}.")
    yield from (Paragraph(_WARNINGS[warning], "problem") for warning in compaction.warnings)
    longest = _LONGEST_ON_A_SCREEN if detail is Detail.BRIEF else _LONGEST_QUOTATION
    yield Items([_item(each, longest) for each in compaction.headlines if id(each) in shown])
    rest = [each for each in compaction.findings if id(each) not in shown]
    yield Paragraph(_counted_line(rest), "soft")
    if detail is not Detail.BRIEF:
        yield from _folded(compaction, _MOST_REWORDED)


def _in_full(compaction: Compaction) -> Iterator[Block]:
    yield Facts(_facts(compaction))
    yield from (Paragraph(_WARNINGS[warning], "problem") for warning in compaction.warnings)
    yield from map(_card, compaction.headlines)
    rest = [finding for finding in compaction.findings if not finding.headline]
    if said := [finding for finding in rest if finding.kind in ("message", "paste")]:
        yield Section(_counted_line(said), [_card(finding) for finding in said], "folded")
    if others := [finding for finding in rest if finding.kind not in ("message", "paste")]:
        items = Items([_item(each, len(each.text)) for each in others])
        yield Section(_counted_line(others), [items], "folded")
    yield from _folded(compaction, None)


def _folded(compaction: Compaction, most: int | None) -> Iterator[Section]:
    if compaction.reworded:
        title = f"Kept in other words: {count(len(compaction.reworded), 'message')}"
        items = [_reworded(each, _LONGEST_QUOTATION) for each in compaction.reworded[:most]]
        yield Section(title, [Items(items)], "folded")
    if compaction.summary:
        yield Section("The summary", [Quoted("", compaction.summary.strip())], "folded")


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


def _reworded(kept: Reworded, longest: int) -> Text:
    theirs = Span(f" is kept as {_quotation(kept.kept_as, longest)}", "soft")
    return [Span(f"Line {kept.line}: ", "soft"), _quotation(kept.text, longest), theirs]


def _item(finding: Finding, longest: int) -> Text:
    """Of a message that was partly found, only the part that was not."""
    words, part = finding.text, ""
    if finding.state == "not-found" and _is_partly_found(finding):
        words, part = " … ".join(finding.missing), "That is part of a message. "
    label, remarks = f"{_label(finding)}: ", f" {part}{_remarks(finding, longest)}"
    return [Span(label, "soft"), _quotation(words, longest), Span(remarks, "soft")]


def _quotation(text: str, longest: int = _LONGEST_QUOTATION) -> str:
    words = " ".join(text.split())
    return f"“{words}”" if len(words) <= longest else f"“{words[:longest]}…”"


def has_an_unreadable_summary(compaction: Compaction) -> bool:
    return compaction.kind == "summary" and compaction.summary is None


def _is_quiet(compaction: Compaction, shown: set[int]) -> bool:
    is_quoted = any(id(finding) in shown for finding in compaction.headlines)
    return not (is_quoted or compaction.warnings or compaction.failed)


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
        return f"Cannot tell, since the summary {why}."
    if yours := [finding for finding in compaction.findings if finding.origin == "user"]:
        return _counted_line(yours)
    if compaction.kind == "prune":
        return "It only cleared or cut old content."
    return "It dropped no message of yours."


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


def _remarks(finding: Finding, longest: int = _LONGEST_QUOTATION) -> str:
    sentences = []
    if finding.said_before:
        sentences.append(f"You had said it before, at {_lines(finding.said_before)}.")
    if finding.said_again:
        again = _quotation(finding.said_again_as or "", longest)
        sentences.append(f"You said it again at {_lines(finding.said_again)}: {again}")
    if finding.last_kept_at:
        sentences.append(f"The summary at line {finding.last_kept_at} still had it.")
    if finding.overruled_at:
        sentences.append(f"You overruled it at line {finding.overruled_at}.")
    if finding.perhaps_undone:
        sentences.append("Cannot tell: you may have taken it back, or asked it on the side.")
    elif finding.state == "cannot-tell" and finding.nearest:
        sentences.append(f"Cannot tell: it may be kept as {_quotation(finding.nearest, longest)}")
    elif finding.state == "cannot-tell" and finding.headline:
        sentences.append("Cannot tell: it may be kept in another language.")
    elif finding.state == "cannot-tell":
        sentences.append("Cannot tell whether it was kept.")
    elif finding.lost_at != "unknown":
        sentences.append(LOST_AT[finding.lost_at].of_a_text)
    return " ".join(sentences)


def _counted_line(findings: list[Finding]) -> str:
    sentences = []
    for state, name in (("not-found", "Dropped"), ("cannot-tell", "Maybe dropped")):
        if nouns := Counter(_noun(finding) for finding in findings if finding.state == state):
            sentences.append(f"{name}: {with_and(map(_counted, nouns.values(), nouns))}.")
    return " ".join(sentences)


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
