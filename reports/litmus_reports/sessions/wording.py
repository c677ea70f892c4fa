"""An explanation in words. The terminal, Markdown and HTML each lay the same sentences out."""

from collections import Counter
from collections.abc import Iterable, Sequence

from litmus_conversation.clients import title_of
from litmus_conversation.session_files.reading import HABITS
from litmus_explain.results import Compaction, Finding, Session
from litmus_reports.text import count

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
LOST_AT = {
    "pruned": "It was cleared, with no summary.",
    "before-summary": "The client dropped it before any summariser saw it.",
    "in-summary": "The summariser was given it, and the summary lacks it.",
    "after-summary": "The summary had it, and the client did not pass that on.",
    "unknown": "This evidence cannot tell at which step it went.",
}
_FATES_IN_A_SUMMARY = {
    "kept": "kept word for word",
    "shown": "given to the summariser",
    "cut": "cut short on the way to the summariser",
    "unseen": "never given to the summariser",
    "unknown": "replaced (cannot tell which the summariser saw)",
}
_FATES_WITH_NO_SUMMARY = _FATES_IN_A_SUMMARY | {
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


def title(session: Session) -> str:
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


def source(session: Session) -> list[tuple[str, str]]:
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


def worth_telling(session: Session) -> tuple[list[tuple[int, Compaction]], str]:
    """The compactions by number, and a sentence for the rest: some clients prune at every turn."""
    numbered = list(enumerate(session.compactions, start=1))
    routine = [each for each in session.compactions if _is_routine(each)]
    if len(routine) <= _MOST_ROUTINE:
        return numbered, ""
    lines = _lines([each.line for each in routine])
    rest = f"{count(len(routine), 'compaction')} only cleared or cut old content, at {lines}."
    return [pair for pair in numbered if not _is_routine(pair[1])], f"{rest} {_NOTHING}"


def _has_an_unreadable_summary(compaction: Compaction) -> bool:
    return compaction.kind == "summary" and compaction.summary is None


def _is_routine(compaction: Compaction) -> bool:
    return compaction.kind == "prune" and not compaction.headlines


def heading(session: Session, number: int) -> str:
    compaction = session.compactions[number - 1]
    parts = [f"Compaction {number} of {len(session.compactions)}", f"line {compaction.line}"]
    if compaction.thread != "main":
        own_file = "'s file" if session.evidence == "session-file" else ""
        parts[-1] += f" of {compaction.thread}{own_file}"
    if compaction.time:
        parts.append(f"{compaction.time[:10]} {compaction.time[11:16]} UTC")
    return ", ".join(parts)


def facts(compaction: Compaction) -> list[tuple[str, str]]:
    who = "The server" if compaction.by_server else "The client"
    action = _ACTIONS[compaction.kind]
    if compaction.opaque:
        action = action.replace("a summary", "an encrypted summary")
    if compaction.failed:
        action += ", although the call for it had failed"
    why = _TRIGGERS.get(compaction.trigger or "", compaction.trigger or "Not stated")
    size = f"{_tokens(compaction.tokens_before)} before, {_tokens(compaction.tokens_after)} after"
    fates = [f"{number:,} {what}" for _, number, what in account(compaction)]
    return [
        ("What", f"{who} {action}"),
        ("Why", why),
        ("Size", size),
        ("Messages", with_and(fates) or "None"),
    ]


def account(compaction: Compaction) -> list[tuple[str, int, str]]:
    """The name, the count and the words of each fate that some message had."""
    words = _FATES_IN_A_SUMMARY if compaction.kind == "summary" else _FATES_WITH_NO_SUMMARY
    counts = {name: getattr(compaction.account, name) for name in words}
    return [(name, counts[name], words[name]) for name in words if counts[name]]


def verdict(compaction: Compaction) -> str | None:
    """For a compaction with no headline."""
    if compaction.headlines:
        return None
    if _has_an_unreadable_summary(compaction):
        why = "is encrypted" if compaction.opaque else "is not in the evidence"
        return f"Cannot tell: the summary {why}, and may hold anything that is not in plain view."
    return _NOTHING


def label(finding: Finding) -> str:
    if finding.kind == "cut":
        whose = "a tool's output" if finding.origin == "tool" else "a message"
        size = count(finding.characters or 0, "character")
        return f"Cut from {whose}, line {finding.line} ({size}), such as"
    if finding.kind in _NOUNS:
        what = _NOUNS[finding.kind].capitalize()
    else:
        what = _YOURS[finding.kind] if finding.origin == "user" else "The sub-agent was told"
    return f"{what}, line {finding.line}"


def remarks(finding: Finding) -> list[str]:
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
        sentences.append(LOST_AT[finding.lost_at])
    return sentences


def folded(compaction: Compaction) -> list[tuple[str, str]]:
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


def summary_opening(summary: str) -> str:
    """Without the sentence in which a client announces it."""
    if summary.startswith(_ANNOUNCEMENTS):
        summary = summary.partition("\n")[2]
    words = " ".join(summary[: 4 * _OPENING].split())
    return words if len(words) <= _OPENING else f"{words[:_OPENING]}…"


def limits(session: Session) -> list[str]:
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


def with_and(items: Iterable[str]) -> str:
    *most, last = list(items) or [""]
    return f"{', '.join(most)} and {last}" if most else last


def _was(number: int) -> str:
    return "was" if number == 1 else "were"
