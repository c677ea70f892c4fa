"""Adding evidence recall to a cassette of scoring 1, whose rules did not work it out."""

from contextlib import suppress

from msgspec.structs import replace

from litmus_format.cassette import Cassette
from litmus_format.errors import BadEvidence
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.rules import TODAY

_OF_PROBE = ("reached", "noted", "shown_chars")
_OF_ARM = ("evidence_recall", "shown_chars")


def with_recall(found: CassetteFinding, cassette: Cassette) -> CassetteFinding:
    """Adds to a finding of older rules, and changes nothing that they derived."""
    if not found.totals or found.scoring == TODAY.VERSION:
        return found
    with suppress(BadEvidence):
        today = TODAY.score(cassette)
        probes = tuple(
            replace(old, **_members(new, _OF_PROBE), sources=new.sources if old.fault else ())
            for old, new in zip(found.probes, today.probes, strict=True)
        )
        totals = replace(found.totals, **_members(today.totals, _OF_ARM))
        return replace(found, probes=probes, totals=totals)
    return found


def _members(record: object, names: tuple[str, ...]) -> dict[str, object]:
    return {name: getattr(record, name) for name in names}
