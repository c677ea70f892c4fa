"""The proof of each loss in a path: the text as given, beside what the next step got.

The rules that sealed a cassette say where a fact was lost, and whose loss that is. The trace only
finds the text to quote. Where it sees the loss at another step, only the text as given is quoted.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from litmus_conversation.recorded import read_calls
from litmus_conversation.search import Found, Needle
from litmus_conversation.threads import Entry
from litmus_conversation.trace import Crossing, Trace, trace, without_scratch
from litmus_format.cassette import Cassette
from litmus_format.errors import BadEvidence
from litmus_reports.exhibits import Exhibit, NumberedSummary, exhibits_of
from litmus_reports.quotes import Quote, joined, quote_cut, quote_found, shortened
from litmus_verifier.findings import CassetteFinding, FieldFinding
from litmus_verifier.rules.continuity.evidence import read_evidence
from litmus_verifier.rules.continuity.task import read_task
from litmus_verifier.rules.continuity.timeline import Timeline

_SPEAKERS = {
    "tool": "a tool's output",
    "user": "a user's message",
    "assistant": "the model's own message",
    "system": "the system prompt",
}
_NOT_IN_IT = "that whole request was searched"
_IN_THE_REQUEST = "In the request that put the question"
_SUMMARISER_GOT = "What the summariser got"


class _NextStep(NamedTuple):
    """The request that should have held a fact, and did not."""

    title: str
    line: int
    entries: Sequence[Entry]


def read_proofs(
    path: CassetteFinding, cassette: Cassette
) -> tuple[list[Exhibit], list[NumberedSummary]]:
    try:
        timeline = Timeline(read_evidence(cassette, read_calls(cassette)), read_task(cassette))
    except BadEvidence:  # it is still sound under the older rules that sealed it
        return exhibits_of(path), []
    exhibits = exhibits_of(path, partial(_add_quotes, timeline=timeline))
    for exhibit in exhibits:
        exhibit.given = joined(exhibit.given)
    return exhibits, _number_summaries(timeline, exhibits)


def _number_summaries(timeline: Timeline, exhibits: list[Exhibit]) -> list[NumberedSummary]:
    summaries: list[NumberedSummary] = []
    for change in timeline.thread.changes:
        summary = change.summary
        if summary is None:
            continue
        lost = []
        for exhibit in exhibits:
            if exhibit.change is change:
                lost += exhibit.facts
        summaries.append(NumberedSummary(len(summaries) + 1, summary.line, summary.text, lost))
    return summaries


def _add_quotes(exhibit: Exhibit, fact: FieldFinding, timeline: Timeline) -> None:
    needle = timeline.needle(fact.expected)
    traced = trace(timeline.thread, needle)
    if fact.lost_at in (None, "in-answer"):
        _quote_the_question(exhibit, fact, needle, timeline)
    elif fact.lost_at == "before-model":
        _quote_the_input(exhibit, needle, timeline)
    elif loss := _agreed_loss(fact, traced):
        exhibit.change = loss.change
        _quote_the_change(exhibit, loss, needle, timeline)
    elif traced.source:
        exhibit.given = _as_given([traced.source], needle)


def _agreed_loss(fact: FieldFinding, traced: Trace) -> Crossing | None:
    """The trace's loss, if it is at the step that the rules name."""
    loss = traced.loss
    if loss is None or loss.state != "not-found" or fact.lost_at == "unknown":
        return None
    # The trace knows nothing of restarts.
    return loss if fact.lost_at in (loss.lost_at, "at-resume") else None


def _quote_the_question(
    exhibit: Exhibit, fact: FieldFinding, needle: Needle, timeline: Timeline
) -> None:
    if not timeline.asking:
        return
    first, last = timeline.asking[0], timeline.asking[-1]
    for message in first.prompt.messages:
        if found := needle.find_in(message):
            exhibit.given = [quote_found(_IN_THE_REQUEST, first.line, found)]
            break
    if fact.lost_at:
        exhibit.got = Quote("The model's answer", last.line, shortened(last.answer.text))


def _quote_the_input(exhibit: Exhibit, needle: Needle, timeline: Timeline) -> None:
    """No request held the fact, so the text as given is the task's own."""
    task = timeline.task
    inputs = [(f"in the file {name}", text, "a file's text") for name, text in task.files]
    inputs += [(f"in a {step.do} step", step.text, "a message") for step in task.steps]
    for where, text, what in inputs:
        if found := needle.find(text):
            exhibit.given = [quote_found(f"As given, {where}", None, found)]
            exhibit.got = _cut_on_the_way_in(found, timeline)
            if exhibit.got:
                exhibit.cut = what
            return


def _cut_on_the_way_in(found: Found, timeline: Timeline) -> Quote | None:
    """In the middle of a turn, a summariser can be the first to be sent a text."""
    shown: list[Entry] = []
    for change in timeline.thread.changes:
        if change.summary and change.summary.shown:
            shown += change.summary.shown
    cut = quote_cut("What the model got", found, timeline.thread.entries)
    return cut or quote_cut("What the model got, in the request for a summary", found, shown)


def _quote_the_change(exhibit: Exhibit, loss: Crossing, needle: Needle, timeline: Timeline) -> None:
    summary = loss.change.summary
    if summary and loss.lost_at == "in-summary":
        exhibit.given = _as_given(summary.shown or [], needle, _SUMMARISER_GOT)
        exhibit.got = Quote("The summary it returned", summary.line, shortened(summary.text or ""))
    elif summary and loss.lost_at == "after-summary":
        if kept := needle.find(without_scratch(summary.text or "")):
            exhibit.given = [quote_found("In the summary", summary.line, kept)]
        exhibit.got = _quote_whole(_next_step(loss))
    else:
        _quote_the_history(exhibit, needle, timeline.thread.before(loss.change), _next_step(loss))


def _next_step(loss: Crossing) -> _NextStep:
    change, summary = loss.change, loss.change.summary
    if summary and summary.shown and loss.lost_at == "before-summary":
        return _NextStep(_SUMMARISER_GOT, summary.line, summary.shown)
    return _NextStep("What the next request had in its place", change.line, change.added)


def _quote_the_history(
    exhibit: Exhibit, needle: Needle, history: Sequence[Entry], step: _NextStep
) -> None:
    """The fact was in the history, and the client cut or dropped the message that held it."""
    holders = [entry for entry in history if needle.find_in(entry.message)]
    others = [entry for entry in history if entry not in holders]
    exhibit.given = _as_given(holders, needle)
    for holder in holders:
        found = needle.find_in(holder.message)
        assert found
        if cut := quote_cut(step.title, found, step.entries, others):
            exhibit.got = cut
            exhibit.cut = _speaker(holder)
            return
    exhibit.got = _quote_whole(step)


def _quote_whole(step: _NextStep) -> Quote | None:
    texts = [entry.message.content for entry in step.entries if entry.message.role != "system"]
    if not texts:
        return None
    return Quote(step.title, step.line, shortened("\n\n".join(texts)), remark=_NOT_IN_IT)


def _speaker(entry: Entry) -> str:
    return _SPEAKERS.get(entry.message.role, "a message")


def _as_given(holders: Sequence[Entry], needle: Needle, title: str = "") -> list[Quote]:
    for entry in holders:
        if found := needle.find_in(entry.message):
            return [quote_found(title or f"As given, in {_speaker(entry)}", entry.line, found)]
    return []
