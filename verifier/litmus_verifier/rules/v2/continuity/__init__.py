"""Scoring one path of a profile or a scenario. Start at `verdict`."""

from collections.abc import Iterator

from msgspec.structs import replace

from litmus_conversation.recorded import RecordedCall
from litmus_format import events
from litmus_format.cassette import Cassette
from litmus_format.events import Part
from litmus_verifier.rules.score import Score
from litmus_verifier.rules.v2.continuity.evidence import read_evidence
from litmus_verifier.rules.v2.continuity.task import read_task
from litmus_verifier.rules.v2.continuity.timeline import Timeline
from litmus_verifier.rules.v2.continuity.verdict import judge_path


def score_path(cassette: Cassette, calls: list[RecordedCall]) -> Score:
    path = Timeline(read_evidence(cassette, calls), read_task(cassette))
    deciding = frozenset(_deciding(cassette, calls, path)) if cassette.replaced else frozenset()
    return replace(judge_path(path), deciding=deciding)


def _deciding(cassette: Cassette, calls: list[RecordedCall], path: Timeline) -> Iterator[Part]:
    """The notes, the workspace, the answer, the summaries, and wherever a value was sent."""
    for note in ("fixture", "scenario", "trouble"):
        yield from cassette.note_parts(note)
    yield from (file.body for _, file in cassette.find(events.File))
    answers = {call.line for call in (*path.asking, *path.summaries)}
    for call in calls:
        if call.line in answers:
            yield from call.answer_parts
    values = [path.needle(value) for value in path.task.expected.values()]
    for part in cassette.replaced.intersection(
        part for call in calls for part in call.request_parts
    ):
        text = cassette.parts[part].decode(errors="replace")
        if any(value.find(text) for value in values):
            yield part
