"""What became of each fact of a path: in a few words, stage by stage, and in the answer."""

from collections.abc import Iterator

from litmus_reports.document import (
    Block,
    Heading,
    Inline,
    Paragraph,
    Section,
    Span,
    Table,
    Text,
    table_of,
)
from litmus_reports.lost_at import LOST_AT, STAGES
from litmus_reports.runs import pair_of
from litmus_verifier.findings import Audit, CassetteFinding, FieldFinding

_CARRIERS = {"summary": "in the summary", "verbatim": "word for word", "hook": "by a hook"}
#: For each state of a fact at a stage: its sign, and what that means.
_SIGNS = {
    "held": ("●", "there"),
    "absent": ("○", "not there"),
    "lost": ("✕", "lost here"),
    "opaque": ("?", "encrypted"),
    "skipped": ("\N{EN DASH}", "no such step"),
}
_OF_SEVERAL_SUMMARIES = (
    "A lost fact's row is about the compaction that lost it. "
    "A kept fact's row is about the last summary."
)


def extent(path: CassetteFinding) -> str:
    """How much a failed path lost, in a few words."""
    wrong = [fact for fact in path.fields if not fact.exact]
    if lost := sum(fact.lost_at is not None for fact in wrong):
        return f"lost {lost} of {len(path.fields)}"
    if wrong:
        return f"{len(wrong)} came back"
    return "no fact lost" if path.fields else "no answer"


def table(audit: Audit, path: CassetteFinding) -> Table:
    baseline = _in_baseline(audit, path)
    rows = []
    for fact in path.fields:
        rows.append(
            {
                "fact": fact.name,
                "what happened": _outcome(path, fact),
                "lost by": _blame(path, fact),
                "in baseline": baseline.get(fact.name, ""),
            }
        )
    return table_of(rows)


def diagram(audit: Audit, path: CassetteFinding) -> Iterator[Block]:
    """What `table` says, with each fact's way drawn."""
    baseline = _in_baseline(audit, path)
    rows: list[list[Text]] = []
    for fact in path.fields:
        end: list[Inline] = [_outcome(path, fact)]
        if blame := _blame(path, fact):
            end = [Span(_outcome(path, fact), "strong FAIL"), f" ({blame})"]
        if fact.name in baseline:
            end.append(Span(f" The baseline {baseline[fact.name]} it.", "aside"))
        rows.append([Span(fact.name, "name"), *_stages(path, fact), end])
    yield Heading("Where each fact went", is_minor=True)
    yield Table(["", *STAGES, ""], rows, "stages")
    yield Paragraph(
        [Span(" ".join(sign), f"sign {state}") for state, sign in _SIGNS.items()], "soft"
    )
    if len(path.summaries) > 1:
        yield Paragraph(_OF_SEVERAL_SUMMARIES, "soft")


def answers(path: CassetteFinding) -> Iterator[Section]:
    rows: list[list[Text]] = []
    for fact in path.fields:
        expected: list[Inline] = [Span(fact.expected, "name")]
        if _must_be_gone(fact):
            expected.insert(0, "anything but ")
        colour = "FAIL" if _blame(path, fact) else "soft"
        answered = Span("(missing)" if fact.observed is None else fact.observed, f"name {colour}")
        if fact.observed == fact.expected:
            answered = Span("that value", colour)
        rows.append([Span(fact.name, "name"), expected, answered])
    if rows:
        values = Table(["fact", "expected", "answered"], rows, "values")
        yield Section("The answer, beside what was expected", [values], "folded")


def _must_be_gone(fact: FieldFinding) -> bool:
    """Whether its scenario wants it absent. Such a fact is `exact` if the answer lacks it."""
    if fact.exact:
        return fact.observed != fact.expected
    return fact.lost_at is None


def _blame(path: CassetteFinding, fact: FieldFinding) -> str:
    if path.verdict != "FAIL" or fact.whose is None:
        return ""
    return "cannot tell" if fact.whose == "unknown" else fact.whose


def _in_baseline(audit: Audit, path: CassetteFinding) -> dict[str, str]:
    """What the baseline did with each fact that the path got wrong."""
    if not (pair := path.losses and pair_of(audit, path)):
        return {}
    return dict.fromkeys(pair.lost, "kept") | dict.fromkeys(pair.shared, "also missed")


def _outcome(path: CassetteFinding, fact: FieldFinding) -> str:
    if not fact.exact and path.verdict == "INCONCLUSIVE":
        return "not judged"
    if not fact.exact:
        return LOST_AT[fact.lost_at].brief if fact.lost_at else "came back"
    if _must_be_gone(fact):
        return "gone, as it should be"
    if seen := [_CARRIERS[each] for each in fact.carried_by if each in _CARRIERS]:
        return f"kept {' and '.join(seen)}"
    return "kept, with an encrypted summary" if fact.carried_by else "answered, but not seen sent"


def _stages(path: CassetteFinding, fact: FieldFinding) -> Iterator[Span]:
    way = fact.way
    sightings = way.given, way.shown, way.summarised, way.delivered, fact.observed == fact.expected
    lost = LOST_AT[fact.lost_at].stage if fact.lost_at else None
    for number, (stage, seen) in enumerate(zip(STAGES, sightings, strict=True)):
        if stage == lost:
            state = "lost"
        elif seen is None:
            state = "opaque" if "opaque" in fact.carried_by else "skipped"
        else:
            state = "held" if seen else "absent"
        # Whether the fact was still travelling on the line that leads here.
        is_reached = number <= STAGES.index(lost) if lost else any(sightings[number:])
        yield Span(_SIGNS[state][0], f"stage {state} reached" if is_reached else f"stage {state}")
