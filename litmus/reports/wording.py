"""The sentences that every report shares, so that no two formats can disagree."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from hashlib import sha256

from litmus.reports.rescoring import rescoring
from litmus.reports.text import count
from litmus_format.keys import fingerprint
from litmus_verifier.findings import Audit, CassetteFinding

_MOST_NAMED = 3
_UNSEALED = {"whose": "who is blamed", "reason": "the reason", "wording": "the reason's wording"}


def unsoundness(audit: Audit) -> str:
    return f"The evidence is not sound: {count(len(audit.problems), 'problem')}."


def evidence(audit: Audit) -> Iterator[tuple[str, str]]:
    """The state of the evidence, as labelled lines."""
    cassettes = audit.cassettes
    sealed = [cassette for cassette in cassettes if cassette.signer]
    states = Counter("abandoned" if c.abandoned else c.integrity for c in cassettes)
    if cassettes:
        tally = ", ".join(f"{number:,} {state}" for state, number in sorted(states.items()))
        yield "Evidence", f"{tally}; {sum(c.reproduced for c in cassettes):,} reproduced offline"
    if sources := sorted({_source(cassette) for cassette in cassettes if cassette.source}):
        yield "Source", "; ".join(sources)
    if digests := sorted({cassette.digest for cassette in sealed if cassette.digest}):
        joint = sha256("".join(digests).encode()).hexdigest()
        yield "Digest", digests[0] if len(digests) == 1 else joint
    for signer in sorted({cassette.signer for cassette in sealed if cassette.signer}):
        yield "Signer", fingerprint(signer)
    for redactor in sorted({key for cassette in cassettes for key in cassette.redactors}):
        yield "Redactor", fingerprint(redactor)
    if any(cassette.replaced_parts for cassette in cassettes):
        deciding = sum(len(cassette.replaced_deciding_parts) for cassette in cassettes)
        told = f"{redaction(cassettes)}, {deciding or 'none'} of them deciding"
        if any(cassette.rests_on_replaced for cassette in cassettes):
            told += " a verdict; a reason or blame may rest on them"
        yield "Redacted", told
    if sealed and audit.pinned and audit.ok:
        yield "Trust", "every signer is in the trust list"
    elif sealed and not audit.pinned:
        yield "Trust", "the signer is not pinned: anyone can make a key. Use --trust."


def redaction(cassettes: Sequence[CassetteFinding]) -> str:
    parts = count(sum(cassette.replaced_parts for cassette in cassettes), "part")
    kinds = sorted({kind for cassette in cassettes for kind in cassette.redacted_kinds})
    return f"{parts} ({', '.join(kinds)})" if kinds else parts


def _source(cassette: CassetteFinding) -> str:
    if cassette.stand_in:
        return f"the {cassette.stand_in} stand-in (measures a client or a memory, never a model)"
    return cassette.source or ""


def caveats(audit: Audit) -> Iterator[str]:
    for bundle in audit.unopened:
        yield f"{bundle} was not opened. A bundle is verified only when it is named."
    for run in audit.runs:
        if run.claimed:
            yield f"{run.path} is unsealed. Only claimed, not re-derived: {'; '.join(run.claimed)}."
        elif not run.checked and not run.problems:
            yield "The run is unchecked: without its manifest, a dropped attempt would not show."
        if run.shards and run.missing and not run.problems:
            yield "This is only part of a plan. Verify it together with the other shards."
        if run.resumed_by:
            yield f"{run.path} stopped early, and {run.resumed_by} resumed it."
        for path in run.abandoned:
            yield f"{path} is an abandoned attempt. It stays listed, and has no verdict."
    yield from rescoring(audit)
    yield from _resting_on_redactions([c for c in audit.cassettes if c.replaced_deciding_parts])
    doubted = defaultdict(list)
    for cassette in audit.cassettes:
        if cassette.rests_on_replaced:
            doubted[_unsealed(cassette)].append(cassette.path)
    for claim, paths in doubted.items():
        which = ", ".join(paths) if len(paths) <= _MOST_NAMED else count(len(paths), "cassette")
        yield f"{which}: {claim}."


def _resting_on_redactions(resting: list[CassetteFinding]) -> Iterator[str]:
    if len(resting) > _MOST_NAMED:
        yield (
            f"In {len(resting):,} cassettes the result rests on redacted parts. "
            "`litmus verify --json` gives their lines."
        )
        return
    for cassette in resting:
        lines = ", ".join(map(str, cassette.replaced_deciding_parts))
        yield f"{cassette.path}: the result rests on redacted parts (lines {lines})."


def _unsealed(cassette: CassetteFinding) -> str:
    claims = " and ".join(_UNSEALED[claim] for claim in cassette.rests_on_replaced)
    return f"{claims} may rest on redacted parts, and not on the seal"


def doubt(path: CassetteFinding) -> str:
    """What a redactor could have changed in one path."""
    if path.replaced_deciding_parts:
        return "Its result rests on redacted parts."
    return f"Here {_unsealed(path)}." if path.rests_on_replaced else ""
