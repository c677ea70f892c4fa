"""What every report says of the evidence, in one place so that no two formats can disagree."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from hashlib import sha256

from litmus_format.keys import fingerprint
from litmus_reports.text import count
from litmus_verifier.findings import Audit, CassetteFinding, RunFinding

_MOST_NAMED = 3
_UNSEALED = {"whose": "who is blamed", "reason": "the reason", "wording": "the reason's wording"}
#: The kinds of redaction whose names do not say what was taken out.
_KINDS = {
    "home": "home folders",
    "id": "account and device ids",
    "pattern": "matches of the redactor's own pattern",
    "private": "the client's private fields",
    "secret": "text that the redactor named",
    "withheld": "system prompts or a dataset",
}


def unsoundness(audit: Audit) -> str:
    return f"The evidence is not sound: {count(len(audit.problems), 'problem')}."


def evidence(audit: Audit) -> Iterator[tuple[str, str]]:
    """The state of the evidence, as labelled lines."""
    cassettes = audit.cassettes
    sealed = [cassette for cassette in cassettes if cassette.signer]
    if cassettes:
        yield "Cassettes", _states(cassettes)
    if sources := _sources(cassettes):
        yield "Source", sources
    if digest := _digest(sealed):
        yield "Digest", digest
    for signer in sorted({cassette.signer for cassette in sealed if cassette.signer}):
        yield "Signer", fingerprint(signer)
    for redactor in sorted(redactors_of(cassettes)):
        yield "Redactor", fingerprint(redactor)
    if any(cassette.replaced_parts for cassette in cassettes):
        yield "Redacted", f"{redaction(cassettes)}. {_weight_of_redaction(cassettes)}"
    if kinds := _explain_kinds(cassettes):
        yield "Kinds", kinds
    if sealed:
        yield "Trust", _trust(audit)


def _states(cassettes: Sequence[CassetteFinding]) -> str:
    states = Counter("abandoned" if each.abandoned else each.integrity for each in cassettes)
    tally = ", ".join(f"{number:,} {state}" for state, number in sorted(states.items()))
    claims = Counter(cassette.claim for cassette in cassettes)
    tally += f"; {claims['confirmed']:,} gave the stored result again, offline"
    for claim in ("superseded", "unconfirmed", "false"):
        if claims[claim]:
            tally += f"; {count(claims[claim], f'{claim} seal')}"
    return tally


def _sources(cassettes: Sequence[CassetteFinding]) -> str:
    sources = sorted({each.source for each in cassettes if each.source and not each.stand_in})
    stand_ins = sorted({each.stand_in for each in cassettes if each.stand_in})
    if not stand_ins:
        return "; ".join(sources)
    names = " and the ".join(stand_ins)
    return "; ".join([*sources, f"the {names} stand-in (says nothing of any real model)"])


def _digest(sealed: list[CassetteFinding]) -> str:
    digests = sorted({cassette.digest for cassette in sealed if cassette.digest})
    if len(digests) > 1:
        return sha256("".join(digests).encode()).hexdigest()
    return digests[0] if digests else ""


def _trust(audit: Audit) -> str:
    if not audit.pinned:
        return (
            "the signer is not pinned: anyone can make a key. Give --trust the keys that you know."
        )
    if audit.ok:
        return "every signer is in the trust list"
    return "checked against a trust list; a key that is not in it is one of the problems above"


def redactors_of(cassettes: Sequence[CassetteFinding]) -> set[str]:
    return {key for cassette in cassettes for key in cassette.redactors}


def redaction(cassettes: Sequence[CassetteFinding]) -> str:
    """How many parts were replaced, and what kinds of thing were taken out of them."""
    parts = count(sum(cassette.replaced_parts for cassette in cassettes), "part")
    kinds = sorted(_redacted_kinds(cassettes))
    return f"{parts} ({', '.join(kinds)})" if kinds else parts


def _redacted_kinds(cassettes: Sequence[CassetteFinding]) -> set[str]:
    return {kind for cassette in cassettes for kind in cassette.redacted_kinds}


def _explain_kinds(cassettes: Sequence[CassetteFinding]) -> str:
    kinds = _redacted_kinds(cassettes)
    return "; ".join(f"{kind}: {what}" for kind, what in _KINDS.items() if kind in kinds)


def _weight_of_redaction(cassettes: Sequence[CassetteFinding]) -> str:
    if deciding := sum(len(cassette.replaced_deciding_parts) for cassette in cassettes):
        return f"A result is derived from {deciding:,} of them."
    if any(cassette.rests_on_replaced for cassette in cassettes):
        return "No verdict is derived from them, but a reason or blame may be."
    return "No result is derived from them."


def caveats(audit: Audit) -> Iterator[str]:
    """What a reader should know before trusting the results, although it is no problem."""
    for bundle in audit.unopened:
        yield f"{bundle} was not opened. A bundle is verified only when it is named."
    for run in audit.runs:
        yield from _caveats_of_run(run)
    yield from _superseded_claims(audit.cassettes)
    yield from _results_on_redacted_parts(audit.cassettes)
    yield from _reasons_on_redacted_parts(audit.cassettes)


def _caveats_of_run(run: RunFinding) -> Iterator[str]:
    if run.claimed:
        yield f"{run.path} is unsealed. Only claimed, not re-derived: {'; '.join(run.claimed)}."
    elif not run.checked and not run.problems:
        yield (
            "The run is unchecked: without its manifest, the signed list of its cassettes, nobody "
            "can see whether a failed attempt was left out. Verify the run's whole folder."
        )
    if run.shards and run.missing and not run.problems:
        yield "This is only part of a plan. Verify it together with the other shards."
    if run.resumed_by:
        yield f"{run.path} stopped early, and {run.resumed_by} resumed it."
    for path in run.abandoned:
        yield f"{path} is an abandoned attempt. It stays listed, and has no verdict."


def _superseded_claims(cassettes: Sequence[CassetteFinding]) -> Iterator[str]:
    for cassette in cassettes:
        if cassette.claim == "superseded":
            yield (
                f"{cassette.path} was sealed under scoring {cassette.scoring}, and that claim is "
                f"superseded: {cassette.superseded_because}. The result here is today's."
            )


def _results_on_redacted_parts(cassettes: Sequence[CassetteFinding]) -> Iterator[str]:
    resting = [cassette for cassette in cassettes if cassette.replaced_deciding_parts]
    if len(resting) > _MOST_NAMED:
        yield (
            f"In {len(resting):,} cassettes the result rests on redacted parts. "
            "The JSON report gives their lines."
        )
        return
    for cassette in resting:
        lines = ", ".join(map(str, cassette.replaced_deciding_parts))
        yield f"{cassette.path}: the result rests on redacted parts (lines {lines})."


def _reasons_on_redacted_parts(cassettes: Sequence[CassetteFinding]) -> Iterator[str]:
    by_doubt = defaultdict(list)
    for cassette in cassettes:
        if cassette.rests_on_replaced:
            by_doubt[_unsealed(cassette)].append(cassette.path)
    for claim, paths in by_doubt.items():
        which = ", ".join(paths) if len(paths) <= _MOST_NAMED else count(len(paths), "cassette")
        yield f"{which}: {claim}."


def _unsealed(cassette: CassetteFinding) -> str:
    claims = " and ".join(_UNSEALED[claim] for claim in cassette.rests_on_replaced)
    return f"{claims} may rest on redacted parts, for which you have only the redactor's word"


def doubt(path: CassetteFinding) -> str:
    """What a redactor could have changed in one path."""
    if path.replaced_deciding_parts:
        return "Its result rests on redacted parts."
    return f"Note that {_unsealed(path)}." if path.rests_on_replaced else ""
