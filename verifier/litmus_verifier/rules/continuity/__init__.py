"""Scoring one path: a client's session through a profile or a scenario. Start at `verdict`."""

from collections.abc import Iterator

from msgspec.structs import replace

from litmus_conversation.recorded import RecordedCall
from litmus_format import events
from litmus_format.cassette import Cassette
from litmus_format.events import Part
from litmus_verifier.rules.continuity.task import read_task
from litmus_verifier.rules.continuity.timeline import Timeline
from litmus_verifier.rules.continuity.verdict import judge_path
from litmus_verifier.rules.score import Score


def score_path(cassette: Cassette, calls: list[RecordedCall]) -> Score:
    timeline = Timeline(cassette, calls, read_task(cassette))
    score = judge_path(timeline)
    if not cassette.replaced:  # only a redacted copy has to say which parts decided it
        return score
    return replace(score, deciding=frozenset(_deciding_parts(cassette, calls, timeline)))


def _deciding_parts(
    cassette: Cassette, calls: list[RecordedCall], timeline: Timeline
) -> Iterator[Part]:
    """The notes, the workspace, the answer, the summaries, and wherever a value was sent."""
    for note in ("fixture", "scenario", "trouble"):
        yield from cassette.note_parts(note)
    yield from (file.body for _, file in cassette.find(events.File))
    answered_at = {call.line for call in (*timeline.asking, *timeline.summaries)}
    sent: set[Part] = set()
    for call in calls:
        sent.update(call.request_parts)
        if call.line in answered_at:
            yield from call.answer_parts
    needles = [timeline.needle(value) for value in timeline.task.expected.values()]
    for part in sent & cassette.replaced:
        text = cassette.parts[part].decode(errors="replace")
        if any(needle.find(text) for needle in needles):
            yield part
