"""The sentences that every report shares, so that no two formats can disagree."""

from collections import Counter
from collections.abc import Iterator
from hashlib import sha256

from litmus.reports import gauntlet
from litmus.reports.rescoring import rescoring
from litmus.reports.text import count
from litmus_format.keys import fingerprint
from litmus_verifier.findings import Audit, CassetteFinding, Rate, Subject

_SIGNIFICANT = 0.05
_UNSEALED = {"whose": "who is blamed", "reason": "the reason", "wording": "the reason's wording"}


def finding(audit: Audit) -> str:
    """The whole audit in a sentence or two."""
    if not audit.ok:
        return f"The evidence is not sound: {count(len(audit.problems), 'problem')}."
    sentences = [_paths_finding(audit), gauntlet.finding(audit)]
    calls = sum(cassette.exchanges for cassette in audit.cassettes)
    recorded = f"{count(len(audit.cassettes), 'cassette')} with {count(calls, 'exchange')}"
    if any(sentences):
        return " ".join(filter(None, sentences))
    # An imported recording has at least one exchange.
    if not calls and {cassette.source for cassette in audit.cassettes} == {"imported"}:
        return (
            f"Verified {count(len(audit.cassettes), 'imported session file')}. A session file is "
            "not a recording, and has no verdict. `litmus explain` reads it."
        )
    hint = " `litmus explain` says what each compaction left out." if calls else ""
    return f"Verified {recorded}. Nothing here has a verdict.{hint}"


def distinct_paths(audit: Audit) -> list[CassetteFinding]:
    """The sound paths. A run and its copy are one measurement."""
    found: dict[str | None, CassetteFinding] = {}
    for cassette in audit.cassettes:
        if cassette.verdict and not cassette.problem:
            found.setdefault(cassette.digest, cassette)
    return list(found.values())


def _paths_finding(audit: Audit) -> str | None:
    if not (paths := distinct_paths(audit)):
        return None
    verdicts = Counter(path.verdict for path in paths)
    label = " with the stand-in model" if all(path.stand_in for path in paths) else ""
    if verdicts["PASS"] == len(paths):
        return f"{'The one path' if len(paths) == 1 else f'All {len(paths)} paths'} PASS{label}."
    if verdicts["INCONCLUSIVE"] == len(paths):
        reason, _ = Counter(path.reason for path in paths).most_common(1)[0]
        return f"Nothing was conclusive: {len(paths)} INCONCLUSIVE{label}. Most often, {reason}."
    tally = ", ".join(f"{verdicts[v]} {v}" for v in ("FAIL", "INCONCLUSIVE", "PASS") if verdicts[v])
    losses = Counter(
        (path.adapter, field.lost_at, field.whose)
        for path in paths
        for field in path.fields
        if path.verdict == "FAIL" and field.lost_at
    )
    if not losses:
        return f"{tally}{label}."
    (adapter, place, whose), number = losses.most_common(1)[0]
    most = ", the most of any cause" if len(losses) > 1 else ""
    return f"{tally}{label}: {adapter} lost {count(number, 'value')} {place} ({whose}){most}."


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
    if replaced := sum(cassette.replaced_parts for cassette in cassettes):
        deciding = sum(len(cassette.replaced_deciding_parts) for cassette in cassettes)
        told = f"{count(replaced, 'part')}, {deciding or 'none'} of them deciding"
        if any(cassette.rests_on_replaced for cassette in cassettes):
            told += " a verdict; a reason or blame may rest on them"
        yield "Redacted", told
    if sealed and audit.pinned and audit.ok:
        yield "Trust", "every signer is in the trust list"
    elif sealed and not audit.pinned:
        yield "Trust", "the signer is not pinned: anyone can make a key. Use --trust."


def _source(cassette: CassetteFinding) -> str:
    if cassette.stand_in:
        return f"the {cassette.stand_in} stand-in (measures a client or an arm, never a model)"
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
    for cassette in audit.cassettes:
        if parts := cassette.replaced_deciding_parts:
            lines = ", ".join(map(str, parts))
            yield f"{cassette.path}: the result rests on redacted parts (lines {lines})."
        if claims := " and ".join(_UNSEALED[claim] for claim in cassette.rests_on_replaced):
            yield f"{cassette.path}: {claims} may rest on redacted parts, and not on the seal."


def subject_label(subject: Subject) -> str:
    client = " ".join(filter(None, [subject.adapter, subject.client_version]))
    model = f"{subject.stand_in} stand-in" if subject.stand_in else subject.model or "unknown model"
    return ", ".join([client, model, *subject.client_config])


def boundary_label(path: CassetteFinding | Rate) -> str:
    return f"{path.boundary}, fault {path.fault}" if path.fault else path.boundary or ""


def path_label(path: CassetteFinding) -> str:
    return f"{path.profile}, repetition {path.repetition}"


def against_baseline(rate: Rate) -> str:
    """What the pairs show. A few pairs show little, however they fell."""
    if not rate.pairs:
        return ""
    reading = "differs" if rate.p_value < _SIGNIFICANT else "unknown" if rate.lossy else "none seen"
    return f"{reading}, p={rate.p_value:.2g}"
