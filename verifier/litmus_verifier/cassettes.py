"""Steps 1 to 3 of an audit: one cassette, checked, scored and compared with its seal."""

from msgspec.structs import replace

from litmus_conversation.recorded import read_calls
from litmus_format.bundles import StoredFile
from litmus_format.cassette import Cassette
from litmus_format.edits import PLACEHOLDER, kind_of
from litmus_format.errors import BadEvidence
from litmus_format.seals import FieldResult, Result
from litmus_verifier.findings import CassetteFinding, Rescored
from litmus_verifier.gauntlet.findings import ProbeFinding
from litmus_verifier.gauntlet.older import with_recall
from litmus_verifier.gauntlet.withheld import open_with
from litmus_verifier.policy import Policy
from litmus_verifier.rules import TODAY, rules_of
from litmus_verifier.rules.score import Score
from litmus_verifier.rules.v2 import count_tokens
from litmus_verifier.unsealed import resting_on_replaced


def audit_entry(entry: StoredFile, policy: Policy) -> CassetteFinding:
    try:
        cassette = open_with(entry, entry.cassette(policy.limits), policy.datasets)  # 1
        return with_recall(audit_cassette(cassette, policy), cassette)
    except BadEvidence as error:
        return CassetteFinding(entry.name, error.integrity, str(error))


def audit_cassette(cassette: Cassette, policy: Policy) -> CassetteFinding:
    found = _describe(cassette)
    if cassette.seal is None:
        return replace(
            found, problem=cassette.unfinished, tokens=count_tokens(read_calls(cassette))
        )

    sealed = cassette.seal.claim
    if (rules := rules_of(sealed.scoring)) is None:
        unknown = f"{cassette.name} was scored under rules that are unknown here. Upgrade litmus."
        return replace(found, problem=unknown, scoring=sealed.scoring)
    derived = rules.score(cassette)  # 2
    result = rules.result(derived)
    found = replace(
        found,
        problem=_distrust(cassette, policy),
        replaced_deciding_parts=_replaced_deciding(cassette, derived),
        rests_on_replaced=resting_on_replaced(cassette, derived, sealed.scoring),
        reproduced=sealed == result,  # 3
        scoring=sealed.scoring,
        tokens=derived.tokens,
        verdict=derived.verdict,
        reason=derived.reason,
        reasons=derived.reasons,
        fields=derived.fields,
        probes=_probes(derived, policy),
        totals=derived.totals,
        conditions=derived.conditions,
        summary=derived.summary if policy.details else None,
    )
    if not found.reproduced:
        return replace(found, problem=_mismatch(cassette, sealed, result))
    if policy.rescore and rules is not TODAY:
        rescored = _rescore(cassette, derived, policy)
        return replace(
            found, sealed_verdict=found.verdict, sealed_scoring=sealed.scoring, rescored=rescored
        )
    return found


def _distrust(cassette: Cassette, policy: Policy) -> str | None:
    signers = [cassette.signer] if cassette.signer else []
    doubt = policy.distrust(cassette.name, "recorded", *signers)
    return doubt or policy.distrust(cassette.name, "redacted", *cassette.redactors)


def _replaced_deciding(cassette: Cassette, derived: Score) -> tuple[int, ...]:
    if not derived.deciding:
        return ()
    # The set-up decides no verdict, but it names the client and model that get the blame.
    deciding = derived.deciding | {*cassette.note_parts("setup")}
    return tuple(sorted(deciding & cassette.replaced))


def _probes(derived: Score, policy: Policy) -> tuple[ProbeFinding, ...]:
    if policy.details:
        return derived.probes
    return tuple(probe.brief() for probe in derived.probes)


def _describe(cassette: Cassette) -> CassetteFinding:
    opening, slot = cassette.opening, cassette.opening.slot
    setup = cassette.setup
    return CassetteFinding(
        cassette.name,
        cassette.integrity,
        digest=cassette.digest,
        signer=cassette.signer,
        redactors=cassette.redactors,
        replaced_parts=len(cassette.replaced),
        redacted_kinds=_redacted_kinds(cassette),
        plan=opening.plan,
        slot=slot.number,
        source=opening.source,
        stand_in=opening.stand_in,
        suite=slot.suite,
        adapter=slot.adapter,
        profile=slot.profile,
        scenario=slot.scenario,
        boundary=slot.boundary,
        fault=slot.fault,
        repetition=slot.repetition,
        arm=slot.arm,
        seed=slot.seed,
        model=setup.model,
        client_version=setup.client_version,
        client_config=setup.client_config,
        adapter_settings=setup.adapter_settings,
        exchanges=len(cassette.exchanges),
    )


def _redacted_kinds(cassette: Cassette) -> tuple[str, ...]:
    placeholders: set[str] = set()
    for part in cassette.replaced:
        placeholders.update(PLACEHOLDER.findall(cassette.parts[part].decode(errors="replace")))
    return tuple(sorted(map(kind_of, placeholders)))


def _rescore(cassette: Cassette, as_sealed: Score, policy: Policy) -> Rescored:
    try:
        derived = TODAY.score(cassette)
    except BadEvidence as error:  # the evidence is sound under its own rules all the same
        return Rescored(TODAY.VERSION, reason=str(error))
    verdict, reason = derived.verdict, derived.reason
    if _outcome(derived) != _outcome(as_sealed) and _replaced_deciding(cassette, derived):
        # No seal vouches for the redaction here, and it may be what changed the result.
        verdict = "INCONCLUSIVE" if verdict else None
        reason = "the result differs from the sealed one, and rests on redacted parts"
    probes = _probes(derived, policy)
    return Rescored(
        TODAY.VERSION, verdict, reason, derived.fields, probes, derived.totals, derived.tokens
    )


def _outcome(derived: Score) -> object:
    blame = [(field.lost_at, field.whose) for field in derived.fields]
    return derived.verdict, blame, [probe.grounded for probe in derived.probes]


def _mismatch(cassette: Cassette, sealed: Result, derived: Result) -> str:
    what = _first_difference(sealed, derived)
    if cassette.replaced:
        return f"{cassette.name}: {what}. The redaction changed the result."
    return f"{cassette.name}: {what}. The sealed result is false."


def _first_difference(sealed: Result, derived: Result) -> str:
    if sealed.verdict != derived.verdict:
        return f"the seal says {sealed.verdict}, and the recording gives {derived.verdict}"
    for was, now in zip(sealed.fields, derived.fields, strict=False):
        if _fate(was) != _fate(now):
            return f"the seal has {was.name} {_fate(was)}, and the recording gives {_fate(now)}"
        if was.whose != now.whose:
            return f"the seal blames {was.whose} for {was.name}, and the recording {now.whose}"
    if sealed.reasons != derived.reasons:
        said = ", ".join(sealed.reasons) or "none"
        given = ", ".join(derived.reasons) or "none"
        return f"the seal's reason is {said}, and the recording's is {given}"
    names = [name for name, total in derived.totals.items() if sealed.totals.get(name) != total]
    return f"the seal and the recording disagree on {', '.join(names) or 'the detailed result'}"


def _fate(field: FieldResult) -> str:
    return f"{field.lost_at or 'exact'} (carried by {', '.join(field.carried_by) or 'nothing'})"
