"""What became of the facts in a replay, beside what became of them in its recording."""

from collections import defaultdict
from collections.abc import Iterator

from litmus_format import events
from litmus_format.cassette import Cassette
from litmus_suites.continuity.fixture import Fixture
from litmus_verifier.findings import FieldFinding
from litmus_verifier.rules.score import Score

_STAGES = {"given": "the first turns", "shown": "the summariser", "delivered": "the last request"}


def lost_facts(before: Score, after: Score) -> Iterator[str]:
    if before.fields and not after.fields:
        yield f"The client did not get as far as the question: {after.reason}."
    lost = defaultdict(list)
    for was, now in zip(before.fields, after.fields, strict=False):
        for stage, where in _STAGES.items():
            reached_then = getattr(was.way, stage) or (stage == "delivered" and was.carried_by)
            if reached_then and getattr(now.way, stage) is False:
                lost[where].append(was.name)
    for where, names in lost.items():
        yield f"Lost on the way to {where}: {', '.join(names)}."


def mended_facts(before: Score, after: Score) -> Iterator[str]:
    """The recorded losses that the client no longer causes."""
    mended = defaultdict(list)
    for was, now in zip(before.fields, after.fields, strict=False):
        if was.lost_at and (stage := _newly_reached(was, now)):
            mended[was.lost_at, stage].append(was.name)
    for (lost_at, stage), names in mended.items():
        yield (
            f"A recorded loss is gone. What was lost {lost_at} "
            f"now reaches {_STAGES[stage]}: {', '.join(names)}."
        )


def _newly_reached(was: FieldFinding, now: FieldFinding) -> str | None:
    for stage in reversed(_STAGES):
        if getattr(was.way, stage) is False and getattr(now.way, stage):
            return stage
    return None


def lost_artifact(recorded: Cassette, again: Cassette) -> Iterator[str]:
    """Without this, a replay whose write failed would still end in the recorded answer."""
    fixture = recorded.note("fixture", Fixture)
    gone = _files(recorded) - _files(again)
    if fixture and (fixture.artifact_name.encode(), fixture.artifact.encode()) in gone:
        yield "The artifact is missing, or its bytes differ."


def _files(cassette: Cassette) -> set[tuple[bytes, bytes]]:
    parts = cassette.parts
    return {(parts[file.name], parts[file.body]) for _, file in cassette.find(events.File)}
