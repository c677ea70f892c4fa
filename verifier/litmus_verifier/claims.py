"""A seal is the recorder's claim: what goes into one, and how it stands beside today's result.

The result that is shown is never the claim's. In a redacted copy the claim has another use: it is
all that keeps the redactor from choosing the result.
"""

import re
from collections.abc import Iterator

from litmus_format import events
from litmus_format.cassette import Cassette
from litmus_format.events import NAME_PATTERN, Part
from litmus_format.references import parts_of
from litmus_format.seals import FieldResult, ProbeResult, Result
from litmus_verifier import vouching
from litmus_verifier.findings import Claim
from litmus_verifier.gauntlet.findings import ArmFinding
from litmus_verifier.rules import SCORING
from litmus_verifier.rules.score import Score
from litmus_verifier.wording import by_codes

_SEALED_TOTALS = (
    "total",
    "correct",
    "grounded",
    "calls",
    "retrieval_calls",
    "citations",
    "required_citations",
    "input_chars",
    "prompt_tokens",
    "completion_tokens",
    "scored",
    "attributed",
    "judged",
    "shown_chars",
)


def claim_for(score: Score) -> Result:
    """The share of a score that is sealed."""
    fields = []
    for number, field in enumerate(score.fields, start=1):
        # A scenario's own names are free text, which a seal cannot hold.
        name = field.name if re.match(NAME_PATTERN, field.name) else f"fact-{number}"
        whose = field.whose.replace(" ", "-") if field.whose else None
        fields.append(FieldResult(name, field.exact, field.carried_by, field.lost_at, whose))
    probes = tuple(ProbeResult(probe.correct, probe.grounded) for probe in score.probes)
    totals = _sealed_totals(score, score.totals) if score.totals else {}
    return Result(SCORING, score.verdict, tuple(fields), probes, totals, score.reasons)


def _sealed_totals(score: Score, arm: ArmFinding) -> dict[str, int | None]:
    totals = {name: getattr(arm, name) for name in _SEALED_TOTALS}
    for number, cost in enumerate(arm.models.values(), start=1):
        totals[f"input_chars.{number}"] = cost.input_chars
    totals["input_chars.preparation"] = arm.preparation.input_chars
    if arm.judge:
        totals["input_chars.judge"] = arm.judge.input_chars
    shown = sum(len(probe.reached or ()) for probe in score.probes)
    quoted = shown - sum(len(probe.restated) for probe in score.probes)
    totals["sources_shown"] = shown
    totals["sources_reached"] = quoted + sum(len(probe.noted) for probe in score.probes)
    if not arm.can_cite:
        totals["sources_cut"] = sum(len(probe.cuts) for probe in score.probes)
    totals["f1_per_10000"] = None if arm.f1 is None else round(arm.f1 * 10_000)
    return totals


def check_claim(cassette: Cassette, sealed: Result, score: Score) -> tuple[Claim, str | None]:
    """How the claim stands (docs/auditing.md, "Older results"), and where it first differs."""
    difference = next(_differences(sealed, claim_for(score)), None)
    if difference is None:
        return "confirmed", None
    if sealed.scoring == SCORING:
        return "false", difference
    if rules_read_a_replaced_part(cassette):
        return "unconfirmed", difference
    return "superseded", difference


def _differences(sealed: Result, derived: Result) -> Iterator[str]:
    """Of the members that the claim has. A measure that came later is not held against it."""
    if sealed.verdict != derived.verdict:
        yield f"the seal says {sealed.verdict}, and the recording gives {derived.verdict}"
    if [field.name for field in sealed.fields] != [field.name for field in derived.fields]:
        yield "the seal and the recording have different facts"
    for was, now in zip(sealed.fields, derived.fields, strict=False):
        if (was.exact, was.lost_at, was.carried_by) != (now.exact, now.lost_at, now.carried_by):
            yield f"the seal has {was.name} {_fate(was)}, and the recording gives {_fate(now)}"
        if was.whose != now.whose and (was.whose or _has_blame(sealed)):
            yield f"the seal blames {was.whose} for {was.name}, and the recording {now.whose}"
    if sealed.reasons != derived.reasons and (sealed.reasons or _has_blame(sealed)):
        said = ", ".join(sealed.reasons) or "none"
        given = ", ".join(derived.reasons) or "none"
        yield f"the seal's reason is {said}, and the recording's is {given}"
    names = [name for name, total in sealed.totals.items() if derived.totals.get(name) != total]
    if names:
        yield f"the seal and the recording disagree on {', '.join(names)}"
    if sealed.probes != derived.probes:
        yield "the seal and the recording disagree on which answers were right"


def _has_blame(sealed: Result) -> bool:
    """The first seals held neither `whose` nor `reasons`. In later ones, none is a claim too."""
    return sealed.scoring > 1


def _fate(field: FieldResult) -> str:
    state = "exact" if field.exact else "not exact"
    return f"{field.lost_at or state} (carried by {', '.join(field.carried_by) or 'nothing'})"


def as_sealed(cassette: Cassette, sealed: Result, score: Score) -> Score:
    """Where its codes are sealed and its words may be a redactor's, a reason is worded by code."""
    if _has_blame(sealed) and rules_read_a_replaced_part(cassette):
        return by_codes(score)
    return score


def resting_on_replaced(cassette: Cassette, sealed: Result, score: Score) -> tuple[str, ...]:
    """Of `whose`, `reason` and `wording`, those that no seal covers and a redactor could change.

    What a replaced part held cannot be known, so any that the rules read may have been the one.
    """
    if not (score.reason and rules_read_a_replaced_part(cassette)):
        return ()
    if _has_blame(sealed):
        return ("wording",) if any(part.quote for part in score.reason_parts) else ()
    # `whose` follows from the sealed `lost_at`, but for a summary that a fault may have spoiled.
    lost_in_summary = any(field.lost_at == "in-summary" for field in score.fields)
    if lost_in_summary and cassette.find(events.Fault):
        return "whose", "reason"
    return ("reason",)


def rules_read_a_replaced_part(cassette: Cassette) -> bool:
    if not cassette.replaced:
        return False
    unread: set[Part] = set()
    read: set[Part] = set()  # equal bytes are one part, whatever they are used for
    for _, event in cassette.events:
        match event:
            case events.Control() if event.channel == "stderr":
                unread.add(event.body)
            case events.Response():
                unread.add(event.headers)
            case events.Note() if event.name in ("setup", "definition", *vouching.NOTES):
                unread.update(event.body)
            case events.Scrubbed():
                pass
            case _:
                read.update(parts_of(event))
    return not cassette.replaced <= unread - read
