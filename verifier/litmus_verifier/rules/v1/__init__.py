"""Scoring 1, frozen with all that it reads: the model APIs, the traits and the suites' words.

Nothing in this folder is ever corrected, because cassettes were sealed with its results.
`cassettes/corpus/scoring-1` holds it to that.
"""

from msgspec.structs import replace

from litmus_format import events
from litmus_format.cassette import Cassette
from litmus_format.errors import Unreadable
from litmus_format.seals import FieldResult, ProbeResult, Result
from litmus_verifier.rules.score import Score
from litmus_verifier.rules.v1.continuity.verdict import score_path
from litmus_verifier.rules.v1.gauntlet.arm import score_arm
from litmus_verifier.rules.v1.wire.turns import read_turns

VERSION = 1

_SUITES = ("continuity", "gauntlet", "command")
_BOUNDARIES = (None, "none", "manual", "auto", "resume", "manual+resume", "repeated")
_FAULTS = (None, "error", "cut", "empty", "refusal")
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
)


def score(cassette: Cassette) -> Score:
    _require_known_words(cassette)
    turns, suite = read_turns(cassette), cassette.opening.slot.suite
    derived = Score()
    if suite == "continuity":
        derived = score_path(cassette, turns)
    elif suite == "gauntlet":
        derived = score_arm(cassette, turns)
    usages = [turn.answer.usage for turn in turns if turn.answer.usage]
    if not usages:
        return derived
    return replace(derived, tokens=sum(usage.input + usage.output for usage in usages))


def result(derived: Score) -> Result:
    totals = derived.totals
    return Result(
        VERSION,
        derived.verdict,
        tuple(FieldResult(f.name, f.exact, f.carried_by, f.lost_at) for f in derived.fields),
        tuple(ProbeResult(probe.correct, probe.grounded) for probe in derived.probes),
        {name: getattr(totals, name) for name in _SEALED_TOTALS} if totals else {},
    )


def _require_known_words(cassette: Cassette) -> None:
    """A later recording must not pass for an old one, to be judged by rules that it suits."""
    slot = cassette.opening.slot
    faults = {slot.fault, *(fault.kind for _, fault in cassette.find(events.Fault))}
    known = slot.suite in _SUITES and slot.boundary in _BOUNDARIES and faults.issubset(_FAULTS)
    if not known or cassette.opening.format != 1:
        raise Unreadable(f"{cassette.name} claims scoring 1, and was recorded by a later litmus.")
