"""The scoring rules, with a folder for each suite. They score every cassette, however old."""

from collections.abc import Callable

from msgspec.structs import replace

from litmus_conversation.recorded import RecordedCall, read_calls
from litmus_format.cassette import Cassette
from litmus_format.errors import Unreadable
from litmus_verifier.rules.score import Score

#: The version of these rules. It rises in each release that changes a result.
SCORING = 3


def score_cassette(cassette: Cassette) -> Score:
    """All that the rules derive from the recorded bytes."""
    scorer = _scorer_for(cassette)
    calls = read_calls(cassette)
    return replace(scorer(cassette, calls), tokens=count_tokens(calls))


def _scorer_for(cassette: Cassette) -> Callable[[Cassette, list[RecordedCall]], Score]:
    """Only that suite's rules are loaded: loading takes longer than checking a small cassette."""
    suite = cassette.opening.slot.suite
    if suite == "continuity":
        from litmus_verifier.rules.continuity import score_path

        return score_path
    if suite == "gauntlet":
        from litmus_verifier.rules.gauntlet.arm import score_arm

        return score_arm
    if suite == "command":
        return lambda *_: Score()
    raise Unreadable(f"{cassette.name} is of the unknown suite {suite}. Upgrade litmus.")


def count_tokens(calls: list[RecordedCall]) -> int | None:
    """As the provider reported them. The made-up counts in faults are left out."""
    usages = [call.answer.usage for call in calls if call.answer.usage and not call.exchange.fault]
    if not usages:
        return None
    return sum(usage.input + usage.output for usage in usages)
