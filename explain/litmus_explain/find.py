"""`show --find`: which calls held a text, and where each thread lost it."""

from dataclasses import dataclass
from itertools import pairwise

from litmus_conversation.body_search import BodySearch
from litmus_conversation.search import Needle
from litmus_conversation.threads import Change, Thread
from litmus_conversation.trace import Crossing, State, TraceStep, trace
from litmus_explain.transcript import Transcript
from litmus_format import progress
from litmus_format.errors import Refused


@dataclass(frozen=True)
class Loss:
    """Where a thread lost the text. Calls are given by their numbers in the transcript."""

    thread: str
    #: The last request that had the text, and the first that did not.
    after: int
    at: int
    #: The call that wrote the summary, if there was one.
    summary_call: int | None = None
    #: `not-found`; or `cannot-tell`, behind an encrypted item.
    state: State = "not-found"
    kind: str | None = None
    by_server: bool = False
    lost_at: str = "unknown"
    whose: str = "unknown"
    steps: tuple[TraceStep, ...] = ()


@dataclass(frozen=True)
class SearchResult:
    text: str
    #: At the end of the main thread.
    state: State
    lost_at: str | None
    #: The numbers of the calls that held it, and of the first requests that no longer did.
    requests: list[int]
    answers: list[int]
    vanished_at: list[int]
    losses: list[Loss]
    #: Whether it was ever found only by passing over backticks, emphasis or a line break.
    through_markup: bool


def search(transcript: Transcript, text: str) -> SearchResult:
    if transcript.session_of:
        raise Refused(
            f"{transcript.path} is an imported session file, and holds no requests. "
            "Use `litmus explain` with the same --find."
        )
    needle, conversation = Needle(text), transcript._conversation
    calls = progress.counted(transcript.exchanges, len(transcript.exchanges), "Searching")
    bodies = BodySearch(transcript._parts, needle)
    requests = [call.number for call in calls if call.request_holds(needle, bodies)]
    answers = [call.number for call in transcript.exchanges if call.answer_holds(needle)]
    numbers = {call.line: call.number for call in transcript.exchanges}
    traces = {thread: trace(thread, needle) for thread in conversation.threads}
    losses = []
    for thread, found in traces.items():
        if thread.role != "helper":
            lost = [crossing for crossing in found.crossings if crossing.state != "kept"]
            losses += [_loss(thread, crossing, numbers) for crossing in lost]
    if not conversation.main.turns:
        losses = _losses_in_bytes(len(transcript.exchanges), {*requests}, {*answers})
    losses.sort(key=lambda loss: loss.at)
    vanished = [loss.at for loss in losses if loss.state == "not-found"]
    main = traces[conversation.main]
    return SearchResult(
        text, main.state, main.lost_at, requests, answers, vanished, losses, needle.saw_markup
    )


def _loss(thread: Thread, crossing: Crossing, numbers: dict[int, int]) -> Loss:
    change = crossing.change
    assert change.before  # the conversation is from the wire
    return Loss(
        thread.name,
        numbers[change.before.line],
        numbers[_first_line_after(thread, change)],
        numbers[change.summary.line] if change.summary else None,
        crossing.state,
        change.kind,
        change.by_server,
        crossing.lost_at or "unknown",
        crossing.whose or "unknown",
        tuple(crossing.steps.values()),
    )


def _first_line_after(thread: Thread, change: Change) -> int:
    """A server compacts while it answers, so the request itself still had everything."""
    if change.before is not change.after:
        return change.line
    return next((turn.line for turn in thread.turns if turn.line > change.line), change.line)


def _losses_in_bytes(calls: int, requests: set[int], answers: set[int]) -> list[Loss]:
    """Of an unknown API nothing is known but the order of its calls."""
    losses = []
    for before, after in pairwise(range(1, calls + 1)):
        had_it = before in requests or before in answers
        if had_it and after not in requests:
            losses.append(Loss("main", before, after))
    return losses
