"""What `show --find` found, for the terminal."""

from collections.abc import Iterator

from litmus_explain.find import Loss, SearchResult
from litmus_explain.transcript import Transcript, TranscriptEntry
from litmus_reports.document import Block, Facts, Heading, Paragraph, Table
from litmus_reports.text import count

_STAGES = {"before": "before", "shown": "summariser", "summary": "summary", "after": "after"}
_AT_THE_END = {
    "kept": "The model still has it at the end.",
    "never-seen": "It was never part of the main conversation.",
    "cannot-tell": "Whether the model still has it at the end cannot be told.",
}


def outline_search(transcript: Transcript, found: SearchResult) -> Iterator[Block]:
    calls = transcript.exchanges
    yield Heading(f"{found.text!r} is in {len(found.requests)} of {count(len(calls), 'request')}.")
    has_threads = len({call.thread for call in calls if call.thread}) > 1
    for loss in found.losses:
        yield Paragraph(f"{_what_happened(loss, has_threads)} {_why(loss)}".strip())
        yield Facts(list(_evidence(loss)))
    if found.state in _AT_THE_END and any(call.thread for call in calls):
        yield Paragraph(_AT_THE_END[found.state])
    if found.through_markup:
        yield Paragraph("In places it was found only through markup or across a line break.")
    columns = ["request", "kind", "thread", "step", "in request", "in answer"]
    if not has_threads:
        columns.remove("thread")
    if not transcript.marks:
        columns.remove("step")
    rows = []
    for call in calls:
        cells = _cells(transcript, call, found)
        rows.append([cells[column] for column in columns])
    yield Table(columns, rows)


def _what_happened(loss: Loss, has_threads: bool) -> str:
    where = f", in the thread {loss.thread}" if has_threads and loss.thread != "main" else ""
    if loss.state == "cannot-tell":
        return f"From request {loss.at} on{where}, it can only be in an encrypted item."
    return f"It vanished at request {loss.at}, after {loss.after}{where}."


def _why(loss: Loss) -> str:
    if loss.kind is None:
        return ""
    if loss.kind == "summary":
        return _what_the_summariser_did(loss)
    if loss.kind == "rewrite":
        return "The client did not send that message again."
    if loss.lost_at == "unknown":
        return "No summary call was seen. This may be a new conversation, so nobody is blamed."
    if loss.by_server:
        return "The server cleared it, as the client had asked it to."
    if loss.kind == "reset":
        return "The client dropped the whole history, and asked for no summary."
    return "The client cut it from the history, and asked for no summary."


def _what_the_summariser_did(loss: Loss) -> str:
    held = {step.stage: step.held for step in loss.steps}
    writer = f"The summary call, {loss.summary_call},"
    if loss.by_server:
        writer = f"The server, which compacted during call {loss.summary_call},"
    if held["summary"]:
        return f"{writer} kept it in its answer, and the client did not pass that on."
    if held["shown"]:
        fate = "is encrypted" if held["summary"] is None else "left it out"
        return f"{writer} was shown it, and its answer {fate}."
    if loss.lost_at == "unknown":
        return f"{writer} may have been shown it; the recording does not tell."
    return f"{writer} was not shown it."


def _evidence(loss: Loss) -> Iterator[tuple[str, str]]:
    for step in loss.steps:
        if step.excerpt:
            cut = "" if step.held else ", cut here"
            yield _STAGES[step.stage], f"line {step.line}{cut}: {' '.join(step.excerpt.split())}"


def _cells(transcript: Transcript, call: TranscriptEntry, found: SearchResult) -> dict[str, str]:
    steps = [name for line, name in transcript.marks if line < call.line]
    return {
        "request": str(call.number),
        "kind": call.kind,
        "thread": call.thread or "",
        "step": steps[-1] if steps else "",
        "in request": "yes" if call.number in found.requests else "no",
        "in answer": "yes" if call.number in found.answers else "no",
    }
