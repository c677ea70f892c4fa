"""Steps 1 to 3 of an audit: one cassette, checked, scored and compared with its seal."""

from typing import get_args

from msgspec.structs import replace

from litmus_conversation.recorded import read_calls
from litmus_conversation.text_lines import CassetteLines
from litmus_format.bundles import StoredFile
from litmus_format.cassette import Cassette
from litmus_format.edits import PLACEHOLDER, kind_of
from litmus_format.errors import BadEvidence
from litmus_suites.actions import Fault
from litmus_verifier.claims import (
    as_sealed,
    check_claim,
    resting_on_replaced,
    rules_read_a_replaced_part,
)
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.gauntlet.findings import ProbeFinding
from litmus_verifier.gauntlet.withheld import open_with
from litmus_verifier.locating import summary_with_part, with_parts
from litmus_verifier.losses import Circumstances
from litmus_verifier.policy import Policy
from litmus_verifier.rules import SCORING, count_tokens, score_cassette
from litmus_verifier.rules.score import Score
from litmus_verifier.vouching import as_vouched, swapped_name


def audit_entry(entry: StoredFile, policy: Policy) -> CassetteFinding:
    try:
        cassette = open_with(entry, entry.cassette(policy.limits), policy.datasets)  # 1
        return audit_cassette(cassette, policy)
    except BadEvidence as error:
        return CassetteFinding(entry.name, error.integrity, str(error))


def audit_cassette(cassette: Cassette, policy: Policy) -> CassetteFinding:
    found = _describe(cassette)
    lacking = cassette.unfinished if policy.needs_whole else None
    if cassette.seal is None:
        return replace(found, problem=lacking, tokens=count_tokens(read_calls(cassette)))

    sealed = cassette.seal.claim
    found = replace(found, scoring=sealed.scoring, problem=_distrust(cassette, policy) or lacking)
    if not 1 <= sealed.scoring <= SCORING:
        unknown = f"{cassette.name} was scored under rules that are unknown here. Upgrade litmus."
        return replace(found, problem=unknown)
    derived = score_cassette(cassette)  # 2
    claim, difference = check_claim(cassette, sealed, derived)  # 3
    if cassette.replaced and (swapped := swapped_name(cassette, derived)):
        claim, difference = "false", swapped
    found = replace(found, claim=claim, reproduced=claim == "confirmed")
    if claim == "false":
        return replace(found, problem=_false_claim(cassette, difference))
    if claim == "unconfirmed":
        if found.problem or not policy.needs_results:
            return found
        return replace(found, problem=_unconfirmed_claim(cassette, sealed.scoring))
    if claim == "superseded":
        found = replace(found, sealed_verdict=sealed.verdict, superseded_because=difference)
    derived = as_sealed(cassette, sealed, derived)
    summaries = derived.summaries if policy.details else ()
    lines = CassetteLines(cassette)
    found = replace(
        found,
        replaced_deciding_parts=_replaced_deciding(cassette, derived),
        rests_on_replaced=resting_on_replaced(cassette, sealed, derived),
        tokens=derived.tokens,
        verdict=derived.verdict,
        reason=derived.reason,
        reasons=derived.reasons,
        fields=derived.fields,
        probes=_probes(derived, policy),
        totals=derived.totals,
        conditions=derived.conditions,
        summary=derived.summary if policy.details else None,
        summaries=tuple(summary_with_part(each, lines) for each in summaries),
        losses=tuple(with_parts(loss, lines) for loss in derived.losses),
        reason_parts=derived.reason_parts,
    )
    return as_vouched(found, cassette, derived, rules_read_a_replaced_part(cassette))


def _distrust(cassette: Cassette, policy: Policy) -> str | None:
    signers = [cassette.signer] if cassette.signer else []
    doubt = policy.distrust(cassette.name, "recorded", *signers)
    return doubt or policy.distrust(cassette.name, "redacted", *cassette.redactors)


def _replaced_deciding(cassette: Cassette, derived: Score) -> tuple[int, ...]:
    if not derived.deciding:
        return ()
    # The set-up decides no verdict, but it says under what conditions that came about.
    deciding = set(derived.deciding)
    for note in ("setup", "conditions", "adapted"):
        deciding.update(cassette.note_parts(note))
    return tuple(sorted(deciding & cassette.replaced))


def _probes(derived: Score, policy: Policy) -> tuple[ProbeFinding, ...]:
    if policy.details:
        return derived.probes
    return tuple(probe.brief() for probe in derived.probes)


def _describe(cassette: Cassette) -> CassetteFinding:
    opening, slot = cassette.opening, cassette.opening.slot
    setup = cassette.setup
    faults = {exchange.fault for exchange in cassette.exchanges}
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
        injected=tuple(fault for fault in get_args(Fault) if fault in faults),
        repetition=slot.repetition,
        arm=slot.arm,
        seed=slot.seed,
        model=setup.model,
        client_version=setup.client_version,
        client_config=setup.client_config,
        client_files=setup.client_files,
        adapter_settings=setup.adapter_settings,
        exchanges=len(cassette.exchanges),
        circumstances=Circumstances(
            opening.started,
            setup.litmus,
            setup.platform,
            model=None if setup.default_model else setup.model,
            base_url=None if setup.subscription else setup.base_url,
            probe=bool(slot.probe),
            has_definition=bool(cassette.note_parts("definition")),
        ),
    )


def _redacted_kinds(cassette: Cassette) -> tuple[str, ...]:
    placeholders: set[str] = set()
    for part in cassette.replaced:
        placeholders.update(PLACEHOLDER.findall(cassette.parts[part].decode(errors="replace")))
    return tuple(sorted(map(kind_of, placeholders)))


def _false_claim(cassette: Cassette, difference: str | None) -> str:
    if cassette.replaced:
        return f"{cassette.name}: {difference}. The redaction changed the result."
    return f"{cassette.name}: {difference}. The sealed result is false."


def _unconfirmed_claim(cassette: Cassette, scoring: int) -> str:
    return (
        f"{cassette.name} is a redacted copy that was sealed under scoring {scoring}, and today's "
        "rules give another result. Either the rules or the redaction may be why, so it has none. "
        "Ask for the original, or for a copy that its recorder redacts with this litmus."
    )
