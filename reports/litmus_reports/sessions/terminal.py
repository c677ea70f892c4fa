"""An explanation for a terminal or a pipe, within 80 columns."""

import textwrap
from collections.abc import Iterator, Sequence

from litmus_explain.results import Compaction, Explanation, Finding, Session
from litmus_reports.sessions import wording
from litmus_reports.sessions.trace_wording import step_row, trace_sentence
from litmus_reports.text import count, inert

_WIDTH = 80
_BOLD, _DIM, _QUOTE = "1", "2", "33"


def render(explanation: Explanation, everything: bool, colour: bool) -> str:
    page = _Page(everything, colour)
    sessions = explanation.sessions
    # In a folder, the sessions that never compacted would bury the others.
    shown = list(sessions)
    if len(sessions) > 1 and not everything:
        shown = [session for session in sessions if session.compactions or session.traces]
    blocks = [block for session in shown for block in page.session(session)]
    if quiet := len(sessions) - len(shown):
        noun = "other session" if shown else "session"
        blocks.append([f"No compaction in {count(quiet, noun)}."])
    blocks += [_wrap(f"Not read: {why}") for why in explanation.unread]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


class _Page:
    def __init__(self, everything: bool, colour: bool) -> None:
        self._everything = everything
        self._colour = colour

    def session(self, session: Session) -> Iterator[list[str]]:
        yield self._paint(_wrap(wording.title(session)), _BOLD)
        yield _rows(wording.source(session))
        for found in session.traces:
            lines = self._paint(_wrap(f"“{found.text}”"), _BOLD)
            lines += _wrap(trace_sentence(found), "  ")
            yield lines + _rows([step_row(step) for step in found.steps], "  ")
        told, untold = wording.worth_telling(session)
        if self._everything:
            told, untold = list(enumerate(session.compactions, start=1)), ""
        for number, compaction in told:
            heading = self._paint(_wrap(wording.heading(session, number)), _BOLD)
            yield heading + _rows(wording.facts(compaction), "  ")
            yield from self._compaction(compaction)
        yield _wrap(untold)
        for sentence in wording.limits(session):
            yield self._paint(_wrap(sentence), _DIM)
        yield self._paint(_wrap(self._hints(session)), _DIM)

    def _compaction(self, compaction: Compaction) -> Iterator[list[str]]:
        if verdict := wording.verdict(compaction):
            yield _wrap(verdict, "  ")
        yield from map(self._finding, compaction.headlines)
        if self._everything:
            rest = [finding for finding in compaction.findings if not finding.headline]
            yield [line for finding in rest for line in self._brief(finding)]
            if compaction.summary:
                yield ["  The summary:", *_quoted(compaction.summary)]
            return
        rows = wording.folded(compaction)
        if compaction.summary:
            rows.append(("Summary", wording.summary_opening(compaction.summary)))
        yield self._paint(_rows(rows, "  "), _DIM)

    def _finding(self, finding: Finding) -> list[str]:
        lines = _wrap(f"{wording.label(finding)}:", "  ")
        lines += self._paint(_wrap(f"“{finding.text}”", "    "), _QUOTE)
        lines += _wrap(" ".join(wording.remarks(finding)), "  ")
        if finding.said_again_as:
            lines += self._paint(_wrap(f"“{finding.said_again_as}”", "    "), _DIM)
        return lines

    def _brief(self, finding: Finding) -> list[str]:
        text = " ".join([f"{wording.label(finding)}: “{finding.text}”", *wording.remarks(finding)])
        return _wrap(text, "  ", "      ")

    def _hints(self, session: Session) -> str:
        hints = []
        if session.recap:
            hints.append("--recap prints what to paste back into the session.")
        if session.compactions and not self._everything:
            hints.append("--all lists everything, and --find TEXT follows one text.")
        return " ".join(hints)

    def _paint(self, lines: list[str], style: str) -> list[str]:
        return [f"\x1b[{style}m{line}\x1b[0m" for line in lines] if self._colour else lines


def _wrap(text: str, first: str = "", rest: str | None = None) -> list[str]:
    """Paths and hashes are never broken, so that they can be copied."""
    return textwrap.wrap(
        inert(" ".join(text.split())),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=first if rest is None else rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _quoted(text: str) -> Iterator[str]:
    for line in text.splitlines():
        yield from _wrap(line, "  | ") or ["  |"]


def _rows(rows: Sequence[tuple[str, str]], indent: str = "") -> list[str]:
    width = max((len(label) for label, _ in rows), default=0) + 2
    lines = []
    for label, text in rows:
        lines += _wrap(text, indent + label.ljust(width), indent + " " * width)
    return lines
