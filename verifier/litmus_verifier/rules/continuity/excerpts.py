"""The proof of each loss in a path: the text as given, beside what the next step got.

The verdict says where a fact was lost, and whose loss that is. This only finds the text to quote.
Where the trace sees the loss at another step, only the text as given is quoted.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from litmus_conversation.cuts import find_cut
from litmus_conversation.search import Found, Needle, layers
from litmus_conversation.threads import Change, Entry
from litmus_conversation.trace import Crossing, trace, without_scratch
from litmus_verifier.findings import FieldFinding
from litmus_verifier.losses import Excerpt, Loss, Place
from litmus_verifier.rules.continuity.timeline import Timeline

_LONGEST = 500
_NEAR = 120
# A cut's excerpt has at most this much before the cut, and a shorter overlap proves nothing.
_MOST_BEFORE_CUT = 61
_OVERLAP = 40


class _Given(NamedTuple):
    place: Place
    line: int | None
    found: Found
    source: str = ""


class _Proof(NamedTuple):
    given: _Given | None = None
    got: Excerpt | None = None
    cut: str | None = None
    change: Change | None = None


def find_losses(timeline: Timeline, fields: Iterable[FieldFinding]) -> tuple[Loss, ...]:
    """The largest first."""
    alike = defaultdict(list)
    for field in fields:
        if not field.exact:
            given, got, cut, change = _prove(field, timeline)
            alike[field.lost_at, field.whose, got, cut, change].append((field.name, given))
    summarising = [change for change in timeline.thread.changes if change.summary]
    losses = []
    for (lost_at, whose, got, cut, change), facts in alike.items():
        excerpts = _joined([given for _, given in facts if given])
        loss = Loss(lost_at, whose, [name for name, _ in facts], excerpts, got, cut)
        if change:
            loss.change, loss.by_server = change.kind, change.by_server
        if change and change.summary:
            loss.summary = summarising.index(change) + 1, len(summarising)
        losses.append(loss)
    return tuple(sorted(losses, key=lambda loss: -len(loss.facts)))


def _prove(field: FieldFinding, timeline: Timeline) -> _Proof:
    needle = timeline.needle(field.expected)
    if field.lost_at in (None, "in-answer"):
        return _at_the_question(field, needle, timeline)
    if field.lost_at == "before-model":
        return _on_the_way_in(needle, timeline)
    traced = trace(timeline.thread, needle)
    loss = traced.loss
    if traced.state == "never-seen" and field.lost_at == "at-resume":
        return _on_loading(timeline.task.loaded[field.name], needle, timeline)
    # The trace knows nothing of restarts.
    agrees = field.lost_at != "unknown" and field.lost_at in (traced.lost_at, "at-resume")
    if loss and loss.state == "not-found" and agrees:
        return _at_a_change(loss, needle, timeline)._replace(change=loss.change)
    return _Proof(_first_holder("message", filter(None, [traced.source]), needle))


def _at_the_question(field: FieldFinding, needle: Needle, timeline: Timeline) -> _Proof:
    first, last = timeline.asking[0], timeline.asking[-1]
    entries = [Entry(message, first.line) for message in first.prompt.messages]
    given = _first_holder("question", entries, needle)
    if field.lost_at is None:
        return _Proof(given)
    return _Proof(given, Excerpt("answer", last.line, _shortened(last.answer.text)))


def _on_the_way_in(needle: Needle, timeline: Timeline) -> _Proof:
    """No request held the fact, so the text as given is the task's own."""
    inputs: list[tuple[Place, str, str]] = []
    inputs += [("file", name, text) for name, text in timeline.task.files]
    inputs += [("step", step.do, step.text) for step in timeline.task.steps]
    # In the middle of a turn, a summariser can be the first to be sent a text.
    shown: list[Entry] = []
    for change in timeline.thread.changes:
        if change.summary and change.summary.shown:
            shown += change.summary.shown
    for place, source, text in inputs:
        if found := needle.find(text):
            got = cut_in("request", found, timeline.thread.entries)
            got = got or cut_in("summary-request", found, shown)
            return _Proof(_Given(place, None, found, source), got, place if got else None)
    return _Proof()


def _on_loading(text: str, needle: Needle, timeline: Timeline) -> _Proof:
    found = needle.find(text)
    if found is None:
        return _Proof()
    got = cut_in("request", found, timeline.thread.entries)
    return _Proof(_Given("step", None, found, "load"), got, "message" if got else None)


def _at_a_change(loss: Crossing, needle: Needle, timeline: Timeline) -> _Proof:
    change, summary = loss.change, loss.change.summary
    if summary and loss.lost_at == "in-summary":
        given = _first_holder("summariser-input", summary.shown or [], needle)
        return _Proof(given, Excerpt("summary", summary.line, _shortened(summary.text or "")))
    place: Place = "next-request"
    line, later = change.line, change.added
    if summary and loss.lost_at == "after-summary":
        kept = needle.find(without_scratch(summary.text or ""))
        return _Proof(kept and _Given("in-summary", summary.line, kept), _whole(place, line, later))
    if summary and summary.shown and loss.lost_at == "before-summary":
        place, line, later = "summariser-input", summary.line, summary.shown
    # The fact was in the history, and the client cut or dropped the message that held it.
    history = timeline.thread.before(change)
    given = _first_holder("message", history, needle)
    others = [entry for entry in history if not needle.find_in(entry.message)]
    for entry in history:
        found = needle.find_in(entry.message)
        if found and (got := cut_in(place, found, later, others)):
            return _Proof(given, got, entry.message.role)
    return _Proof(given, _whole(place, line, later))


def _first_holder(place: Place, entries: Iterable[Entry], needle: Needle) -> _Given | None:
    for entry in entries:
        if found := needle.find_in(entry.message):
            return _Given(place, entry.line, found, entry.message.role)
    return None


def _whole(place: Place, line: int, entries: Sequence[Entry]) -> Excerpt | None:
    texts = [entry.message.content for entry in entries if entry.message.role != "system"]
    return Excerpt(place, line, _shortened("\n\n".join(texts)), searched=True) if texts else None


def _shortened(text: str) -> str:
    text = text.strip()
    if len(text) <= _LONGEST:
        return text
    return f"{text[:_LONGEST]}… ({len(text) - _LONGEST:,} more characters)"


def _joined(givens: list[_Given]) -> list[Excerpt]:
    """In the order of the recording, with those that are near in one message as one."""
    messages = [given.found.within for given in givens]

    def rank(given: _Given) -> tuple[int, int, int]:
        return given.line or 0, messages.index(given.found.within), given.found.start

    joined: list[_Given] = []
    for given in sorted(givens, key=rank):
        last, found = joined[-1].found if joined else None, given.found
        if last and last.within == found.within and found.start - last.end < _NEAR:
            joined[-1] = given._replace(found=last._replace(end=max(last.end, found.end)))
        else:
            joined.append(given)
    return [Excerpt(place, line, found.excerpt, source) for place, line, found, source in joined]


def cut_in(
    place: Place, found: Found, later: Sequence[Entry], others: Iterable[Entry] = ()
) -> Excerpt | None:
    """Where `later` stops short of the text in `found`. None unless it plainly was cut.

    `others` are the messages that stood beside the original. One of them may begin as it does.
    """
    cut, original = find_cut(found, later), found.within
    if cut is None or (split := _split_of(cut.excerpt, original)) is None:
        return None
    last_kept = cut.excerpt[split - _OVERLAP : split]
    end = original.index(last_kept) + len(last_kept)
    kept, rest = original[:end], original[end:]
    if _holds(others, kept):
        return None
    # A client that numbers or indents the lines changes a text without cutting it.
    next_line = rest.strip().partition("\n")[0][:_OVERLAP]
    at_a_break = kept.endswith("\n") or rest.startswith(("\n", "\r"))
    if at_a_break and _holds(later, next_line):
        return None
    excerpt = Excerpt(place, cut.line, cut.excerpt[:split], after_cut=cut.excerpt[split:])
    if original.count(last_kept) > 1:
        return excerpt
    return replace(excerpt, kept=(len(kept), len(original)))


def _split_of(excerpt: str, original: str) -> int | None:
    """Where in a cut's excerpt the original's text ends."""
    for split in range(_MOST_BEFORE_CUT, _OVERLAP - 1, -1):
        if excerpt[split - _OVERLAP : split] in original:
            return split
    return None


def _holds(entries: Iterable[Entry], text: str) -> bool:
    for entry in entries:
        if any(text in reading for reading in layers(entry.message.content)):
            return True
    return False
