"""An explanation as Markdown, sized for a GitHub issue."""

from collections.abc import Iterator, Sequence

from litmus_explain.results import Compaction, Explanation, Finding, Session
from litmus_reports.forms.markdown import escape
from litmus_reports.sessions import wording
from litmus_reports.sessions.audited import Audited
from litmus_reports.sessions.chart import chart_of
from litmus_reports.text import count, inert
from litmus_reports.verification import INSTALLING

# GitHub refuses an issue of more than 65,536 characters.
_MOST_CHARACTERS = 60_000
_LONGEST_SUMMARY = 8_000


def render(explanation: Explanation, audited: Audited | None = None) -> str:
    blocks = [block for session in explanation.sessions for block in _session(session)]
    blocks += [escape(f"Not read: {why}") for why in explanation.unread]
    kept, room = [], _MOST_CHARACTERS
    for block in filter(None, blocks):
        room -= len(block) + 2
        if room < 0:
            kept.append("The rest is left out here. `litmus report --format html` has it all.")
            break
        kept.append(block)
    if audited:
        kept += _evidence(audited)
    return "\n\n".join(["## litmus report", *kept]) + "\n"


def _evidence(audited: Audited) -> Iterator[str]:
    yield "### Verified offline"
    yield _rows(audited.rows)
    yield f"{INSTALLING} Then check the recording, offline and without quota:"
    yield f"    {' '.join(audited.check.quoted())}"


def _session(session: Session) -> Iterator[str]:
    yield f"**{escape(wording.title(session))}**"
    yield _rows(wording.source(session))
    if chart := chart_of(session):
        scale = f"{count(chart.requests, 'request')}, up to {count(chart.peak, 'token')}"
        legend = " Each `│` is a compaction." if chart.marks else ""
        yield f"The context's size over {scale}.{legend}\n\n    {chart.text}"
    told, untold = wording.worth_telling(session)
    for number, compaction in told:
        yield f"### {escape(wording.heading(session, number))}"
        yield from _compaction(compaction)
    yield from map(escape, [untold, *wording.limits(session)])
    if recap := wording.recap(session):
        yield f"To paste back into the session:\n\n{_verbatim(recap)}"


def _compaction(compaction: Compaction) -> Iterator[str]:
    yield _rows([*wording.facts(compaction), *wording.folded(compaction)])
    yield escape(wording.verdict(compaction) or "")
    yield from map(_finding, compaction.headlines)
    if summary := compaction.summary:
        if len(summary) > _LONGEST_SUMMARY:
            summary = f"{summary[:_LONGEST_SUMMARY]}…"
        yield f"<details><summary>The summary</summary>\n\n{_verbatim(summary)}\n\n</details>"


def _finding(finding: Finding) -> str:
    parts = [f"**{escape(wording.label(finding))}:**", f"> {escape(finding.text)}"]
    parts.append(escape(" ".join(wording.remarks(finding))))
    if finding.said_again_as:
        parts.append(f"> {escape(finding.said_again_as)}")
    return "\n\n".join(filter(None, parts))


def _rows(rows: Sequence[tuple[str, str]]) -> str:
    return "\n".join(f"- **{escape(label)}** {escape(text)}" for label, text in rows)


def _verbatim(text: str) -> str:
    """Indented, because a summary may hold fences of its own."""
    return "\n".join(f"    {line}".rstrip() for line in inert(text).strip().split("\n"))
