"""Steps 1 to 3 of an audit: one cassette, checked, scored and held against its seal."""

from msgspec.structs import replace

from litmus_conversation.recorded import RecordedCall, read_calls
from litmus_format.bundles import Entry
from litmus_format.cassette import Cassette
from litmus_format.errors import BadEvidence
from litmus_format.seals import Result
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.policy import Policy
from litmus_verifier.rules.score import SCORING, Score
from litmus_verifier.rules.v1.continuity.verdict import score_path
from litmus_verifier.rules.v1.gauntlet.arm import score_arm


def score(cassette: Cassette, turns: list[RecordedCall] | None = None) -> Score:
    """The one scorer. Recording calls it too, for the result that it seals."""
    suite = cassette.opening.slot.suite
    if suite == "command":
        return Score()
    turns = read_calls(cassette) if turns is None else turns
    return score_path(cassette, turns) if suite == "continuity" else score_arm(cassette, turns)


def audit_entry(entry: Entry, policy: Policy) -> CassetteFinding:
    try:
        return audit_cassette(entry.cassette(policy.limits), policy)  # 1
    except BadEvidence as error:
        return CassetteFinding(entry.name, error.integrity, str(error))


def audit_cassette(cassette: Cassette, policy: Policy) -> CassetteFinding:
    turns = read_calls(cassette)
    found = _describe(cassette, turns)
    roles = [("recorded", cassette.signer), *(("redacted", key) for key in cassette.redactors)]
    doubts = (policy.distrust(cassette.name, role, key) for role, key in roles if key)
    distrust = next(filter(None, doubts), None)
    if cassette.seal is None:
        return replace(found, problem=cassette.unfinished)

    derived = score(cassette, turns)  # 2
    # The set-up decides no verdict, but it names the client and model that get the blame.
    deciding = derived.deciding and derived.deciding | {*cassette.note_parts("setup")}
    sealed, result = cassette.seal.claim, derived.result()
    found = replace(
        found,
        problem=distrust,
        replaced_deciding_parts=tuple(sorted(deciding & cassette.replaced)),
        reproduced=replace(sealed, scoring=SCORING) == result,
        verdict=derived.verdict,
        reason=derived.reason,
        fields=derived.fields,
        probes=tuple(p if policy.details else p.brief() for p in derived.probes),
        totals=derived.totals,
        conditions=derived.conditions,
        summary=derived.summary if policy.details else None,
    )
    if not 1 <= sealed.scoring <= SCORING:  # 3
        unknown = f"{cassette.name} was scored under rules that are unknown here. Upgrade litmus."
        return replace(found, problem=unknown, reproduced=False)
    if sealed.scoring < SCORING:
        return _under_older_rules(found, sealed)
    return (
        found if found.reproduced else replace(found, problem=_mismatch(cassette, sealed, result))
    )


def _describe(cassette: Cassette, turns: list[RecordedCall]) -> CassetteFinding:
    opening, slot = cassette.opening, cassette.opening.slot
    setup = cassette.setup
    usages = [turn.answer.usage for turn in turns if turn.answer.usage]
    return CassetteFinding(
        cassette.name,
        cassette.integrity,
        digest=cassette.digest,
        signer=cassette.signer,
        redactors=cassette.redactors,
        replaced_parts=len(cassette.replaced),
        plan=opening.plan,
        slot=slot.number,
        source=opening.source,
        stand_in=opening.stand_in,
        suite=slot.suite,
        adapter=slot.adapter,
        profile=slot.profile,
        boundary=slot.boundary,
        fault=slot.fault,
        repetition=slot.repetition,
        arm=slot.arm,
        seed=slot.seed,
        model=setup.model,
        client_version=setup.client_version,
        client_config=setup.client_config,
        exchanges=len(cassette.exchanges),
        tokens=sum(usage.input + usage.output for usage in usages) if usages else None,
    )


def _under_older_rules(found: CassetteFinding, sealed: Result) -> CassetteFinding:
    found = replace(found, sealed_verdict=sealed.verdict, sealed_scoring=sealed.scoring)
    if found.reproduced or not found.replaced_deciding_parts:
        return found
    # The seal no longer vouches for the redaction, which may be what changed the result.
    reason = "the result differs from the one sealed under older rules, and rests on redacted parts"
    return replace(found, verdict="INCONCLUSIVE", reason=reason)


def _mismatch(cassette: Cassette, sealed: Result, derived: Result) -> str:
    changed = [(a, b) for a, b in zip(sealed.fields, derived.fields, strict=False) if a != b]
    if sealed.verdict != derived.verdict:
        what = f"the seal says {sealed.verdict}, and the recording gives {derived.verdict}"
    elif changed:
        was, now = (
            f"{field.lost_at or 'exact'} (carried by {', '.join(field.carried_by) or 'nothing'})"
            for field in changed[0]
        )
        what = f"the seal has {changed[0][0].name} {was}, and the recording gives {now}"
    else:
        names = [name for name, total in derived.totals.items() if sealed.totals.get(name) != total]
        what = f"the seal and the recording disagree on {', '.join(names) or 'the detailed result'}"
    cause = (
        "The redaction changed the result" if cassette.replaced else "The sealed result is false"
    )
    return f"{cassette.name}: {what}. {cause}."
