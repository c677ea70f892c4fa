"""The answer to a `--find`, for `show` and for `explain`."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from litmus_conversation.trace import TraceStep
from litmus_explain.results import TextLoss, TextTrace
from litmus_reports.document import Block, Facts, Paragraph, Section, Table, table_of
from litmus_reports.lost_at import LOST_AT
from litmus_reports.text import count, with_and

if TYPE_CHECKING:
    from litmus_explain.transcript import Transcript, TranscriptEntry

_STAGES = {
    "before": "In the old context",
    "shown": "Given to the summariser",
    "summary": "In the summary",
    "after": "In the new context",
}


def section(found: TextTrace, transcript: "Transcript | None" = None) -> Section:
    """With the `transcript` that was searched, it also tells of each request."""
    title = f"“{found.text}”"
    blocks: list[Block] = []
    if transcript is None or any(call.thread for call in transcript.exchanges):
        blocks.append(Paragraph(_at_the_end(found)))
    for loss in found.losses:
        blocks += [Paragraph(" ".join(_sentences(loss))), _steps(loss.steps)]
    if not found.losses:
        blocks.append(_steps(found.steps))
    if found.through_markup:
        blocks.append(
            Paragraph("In places it was found only through markup or across a line break.")
        )
    if transcript:
        title += f" is in {len(found.requests)} of {count(len(transcript.exchanges), 'request')}."
        blocks.append(_requests(found, transcript))
    return Section(title, blocks)


def _at_the_end(found: TextTrace) -> str:
    if found.state == "never-seen":
        if found.other_threads:
            return f"The main thread never had it. It was in {with_and(found.other_threads)}."
        return "It is in no message of this conversation."
    entered = f"It first appears at line {found.line}"
    if not found.line:
        entered = "It is in no text that can be read"
    if found.state == "cannot-tell":
        return f"Cannot tell. {entered}, and may be in a part of the context that cannot be read."
    if found.state == "not-found":
        return f"Not found. {entered}, and is not in the context at the end."
    if any(loss.thread == "main" and loss.state == "not-found" for loss in found.losses):
        return f"Lost, and back. {entered}, was left out as shown below, and came up again later."
    return f"Kept. {entered}, and is in the context at the end."


def _sentences(loss: TextLoss) -> Iterator[str]:
    place = f"request {loss.at}" if loss.at else f"line {loss.line}"
    thread = "" if loss.thread == "main" else f", in the thread {loss.thread}"
    if loss.state == "cannot-tell":
        yield f"From {place} on{thread}, it can only be in an item that is encrypted or not shown."
    else:
        after = f", after {loss.after}" if loss.after else ""
        yield f"It vanished at {place}{after}{thread}."
    if loss.kind and loss.state == "not-found":
        yield _why(loss)
    if loss.summary_call:
        writer = "The server wrote the summary during" if loss.by_server else "The summary call is"
        yield f"{writer} request {loss.summary_call}."


def _why(loss: TextLoss) -> str:
    if loss.lost_at == "at-resume":
        return LOST_AT[loss.lost_at].of_a_text
    if loss.kind == "rewrite":
        return "You took that message back, or the client did not send it again."
    if loss.kind != "summary" and loss.lost_at == "unknown":
        return "No summary call was seen. This may be a new conversation, so nobody is blamed."
    if loss.kind != "summary" and loss.by_server:
        return "The server cleared it, as the client had asked it to."
    if loss.kind == "reset":
        return "The client dropped the whole history, and asked for no summary."
    return LOST_AT[loss.lost_at].of_a_text


def _steps(steps: Iterable[TraceStep]) -> Facts:
    return Facts([(_STAGES[step.stage], _whether_held(step)) for step in steps])


def _whether_held(step: TraceStep) -> str:
    excerpt = " ".join((step.excerpt or "").split())
    if step.held is None:
        return "cannot tell"
    if step.held:
        return f"yes, line {step.line}: {excerpt}"
    return f"no, cut at line {step.line}: {excerpt}" if excerpt else "no"


def _requests(found: TextTrace, transcript: "Transcript") -> Table:
    """Requests in a row that are alike share a line."""
    has_threads = len({call.thread for call in transcript.exchanges if call.thread}) > 1

    def describe(call: "TranscriptEntry") -> dict[str, str]:
        steps = [name for line, name in transcript.marks if line < call.line]
        return {
            "kind": call.kind,
            "thread": (call.thread or "") if has_threads else "",
            "step": steps[-1] if steps else "",
            "in request": "yes" if call.number in found.requests else "no",
            "in answer": "yes" if call.number in found.answers else "no",
        }

    rows = []
    for row, (first, *rest) in groupby(transcript.exchanges, describe):
        numbers = f"{first.number}-{rest[-1].number}" if rest else str(first.number)
        rows.append({"request": numbers} | row)
    return table_of(rows)
