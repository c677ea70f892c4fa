"""What became of each fact of a path: in a few words, and stage by stage."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from litmus_verifier.findings import CassetteFinding, FieldFinding

STAGES = ("sent to model", "shown to summariser", "in summary", "in next request", "answered")

State = Literal["held", "lost", "absent", "opaque", "skipped"]

#: For each `lost_at`, the first stage that the fact did not reach.
_FIRST_MISSED = {
    "never-established": "sent to model",
    "before-model": "sent to model",
    "pruned": "in next request",
    "before-summary": "shown to summariser",
    "in-summary": "in summary",
    "after-summary": "in next request",
    "at-resume": "in next request",
    "in-answer": "answered",
}
_FATES = {
    "never-established": "never obtained",
    "before-model": "never sent to the model",
    "pruned": "removed with no summary",
    "before-summary": "lost before the summary",
    "in-summary": "left out of the summary",
    "after-summary": "lost after the summary",
    "at-resume": "lost at the restart",
    "in-answer": "sent, but answered wrongly",
    "unknown": "not in the answer",
}
_CARRIERS = {"summary": "in the summary", "verbatim": "word for word"}


class Stage(NamedTuple):
    name: str
    state: State
    #: Whether the fact was still travelling on the line that leads here.
    is_reached: bool


def must_be_gone(fact: FieldFinding) -> bool:
    """Whether its scenario wants it absent. Such a fact is `exact` if the answer lacks it."""
    if fact.exact:
        return fact.observed != fact.expected
    return fact.lost_at is None


def fate(path: CassetteFinding, fact: FieldFinding) -> str:
    if fact.exact and must_be_gone(fact):
        return "gone, as it should be"
    if fact.exact:
        return _how_it_was_kept(fact)
    if path.verdict == "INCONCLUSIVE":
        return "not judged"
    return _FATES[fact.lost_at] if fact.lost_at else "came back"


def _how_it_was_kept(fact: FieldFinding) -> str:
    if seen := [_CARRIERS[each] for each in fact.carried_by if each in _CARRIERS]:
        return f"kept {' and '.join(seen)}"
    return "kept, with an encrypted summary" if fact.carried_by else "answered, but not seen sent"


def blame(path: CassetteFinding, fact: FieldFinding) -> str:
    if path.verdict != "FAIL" or fact.whose is None:
        return ""
    return "cannot tell" if fact.whose == "unknown" else fact.whose


def extent(path: CassetteFinding) -> str:
    """How much a failed path lost, in a few words."""
    wrong = [fact for fact in path.fields if not fact.exact]
    if lost := sum(fact.lost_at is not None for fact in wrong):
        return f"lost {lost} of {len(path.fields)}"
    if wrong:
        return f"{len(wrong)} came back"
    return "no fact lost" if path.fields else "no answer"


def stages(path: CassetteFinding, fact: FieldFinding) -> Iterator[Stage]:
    way = fact.way
    sightings = way.given, way.shown, way.summarised, way.delivered, fact.observed == fact.expected
    lost = _lost_stage(path, fact)
    for number, (name, seen) in enumerate(zip(STAGES, sightings, strict=True)):
        state = "lost" if number == lost else _state(fact, seen)
        is_reached = any(sightings[number:]) if lost is None else number <= lost
        yield Stage(name, state, is_reached)


def _lost_stage(path: CassetteFinding, fact: FieldFinding) -> int | None:
    # Scoring 1 gives a `lost_at` on an INCONCLUSIVE path too, where nobody is to be blamed.
    if path.verdict != "FAIL" or fact.lost_at not in _FIRST_MISSED:
        return None
    return STAGES.index(_FIRST_MISSED[fact.lost_at])


def _state(fact: FieldFinding, seen: bool | None) -> State:
    if seen is None:
        return "opaque" if "opaque" in fact.carried_by else "skipped"
    return "held" if seen else "absent"
