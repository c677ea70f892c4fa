"""Step 4 of an audit: a folder's cassettes against its manifest."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from litmus_format.bundles import Folder
from litmus_format.errors import BadEvidence
from litmus_format.lines import SUFFIX
from litmus_format.manifest import MANIFEST, Attempt, Manifest, file_name
from litmus_verifier.findings import CassetteFinding, RunFinding
from litmus_verifier.gauntlet.totals import pool_arms
from litmus_verifier.pairs import pair_paths
from litmus_verifier.policy import Policy

_LABELS = ("suite", "adapter", "profile", "boundary", "fault", "repetition", "arm", "seed")


@dataclass
class CheckedRun:
    finding: RunFinding
    cassettes: list[CassetteFinding]
    manifest: Manifest | None = None
    #: Whether its only fault, if it has one, is that it stopped early.
    resumable: bool = False


def check_run(folder: Folder, cassettes: list[CassetteFinding], policy: Policy) -> CheckedRun:
    if folder.manifest is None:
        return _without_manifest(folder, cassettes)
    try:
        manifest = folder.manifest.manifest(policy.limits)
    except BadEvidence as error:
        return CheckedRun(RunFinding(folder.name, False, problems=(str(error),)), cassettes)

    distrust = policy.distrust(folder.manifest.name, "signed", manifest.signer)
    listed = manifest.plan.inherited if manifest.attempts is None else manifest.attempts
    unsealed = {attempt.digest for attempt in listed if not attempt.sealed}
    cassettes = [_as_abandoned(c, policy) if c.digest in unsealed else c for c in cassettes]
    absent = _absent(folder, listed, cassettes)
    problems = [*filter(None, [distrust]), *_intruders(manifest, listed, cassettes)]
    problems += [f"{name} is listed in its run's manifest, and was deleted." for name in absent]
    if manifest.attempts is None:
        problems += [f"{name} was recorded, and was deleted." for name in _gaps(folder, cassettes)]
    resumable = not problems and all(
        not c.problem or (c.digest and c.integrity == "incomplete") for c in cassettes
    )

    done = {a.slot for a in listed if a.sealed} | {c.slot for c in cassettes if c.signer}
    unrecorded = [str(slot) for slot in manifest.plan.share if slot.number not in done]
    if unrecorded or manifest.attempts is None:
        problems.append(_stopped_early(folder, manifest, len(unrecorded)))
    finding = RunFinding(
        folder.name,
        complete=not problems and all(c.signer or c.abandoned for c in cassettes),
        missing=(*absent, *unrecorded),
        problems=tuple(problems),
        plan=manifest.digest,
        signer=manifest.signer,
        abandoned=tuple(c.path for c in cassettes if c.abandoned),
        pairs=pair_paths(cassettes),
        arms=pool_arms(cassettes),
    )
    return CheckedRun(finding, cassettes, manifest, resumable)


def fold_resumed(runs: Sequence[CheckedRun]) -> None:
    """Let each run stand for the interrupted ones whose every cassette it took in."""
    successors = [
        (run, run.manifest) for run in runs if run.manifest and run.manifest.plan.predecessors
    ]
    for run in runs:
        for successor, manifest in successors:
            if (
                run.resumable
                and run.finding.plan in manifest.plan.predecessors
                and run.finding.signer == manifest.signer
                and {c.digest for c in run.cassettes} <= {a.digest for a in manifest.plan.inherited}
            ):
                name = successor.finding.path
                run.finding = replace(run.finding, problems=(), resumed_by=name, pairs=(), arms={})
                run.cassettes = []


def _without_manifest(folder: Folder, cassettes: list[CassetteFinding]) -> CheckedRun:
    orphaned = not folder.alone and any(cassette.plan for cassette in cassettes)
    problem = (
        f"{_inside(folder, MANIFEST)} is missing, so a dropped attempt would not show. "
        "Restore it, or name one cassette to verify that alone."
    )
    finding = RunFinding(
        folder.name,
        complete=False,
        checked=False,
        missing=(MANIFEST,) if orphaned else (),
        problems=(problem,) if orphaned else (),
        arms=pool_arms(cassettes),
    )
    return CheckedRun(finding, cassettes)


def _as_abandoned(cassette: CassetteFinding, policy: Policy) -> CassetteFinding:
    if cassette.signer:
        return cassette
    doubts = (policy.distrust(cassette.path, "redacted", key) for key in cassette.redactors)
    return replace(cassette, abandoned=True, problem=next(filter(None, doubts), None))


def _absent(folder: Folder, listed: Sequence[Attempt], found: list[CassetteFinding]) -> list[str]:
    """The listed cassettes that are not there. One that is there but damaged is not absent."""
    digests, names = {c.digest for c in found}, {c.path for c in found if c.problem}
    wanted = {_inside(folder, attempt.file): attempt.digest for attempt in listed}
    return [name for name, digest in wanted.items() if digest not in digests and name not in names]


def _gaps(folder: Folder, found: list[CassetteFinding]) -> list[str]:
    """In a run that never sealed its list of attempts, only their numbers show one that is gone."""
    stems = (posixpath.basename(cassette.path).removesuffix(SUFFIX) for cassette in found)
    numbers = {int(stem) for stem in stems if re.fullmatch(r"[0-9]{1,5}", stem)}
    gone = set(range(1, max(numbers, default=0))) - numbers
    return [_inside(folder, file_name(number)) for number in sorted(gone)]


def _intruders(
    manifest: Manifest, listed: Sequence[Attempt], cassettes: list[CassetteFinding]
) -> Iterator[str]:
    plan, seen = manifest.plan, set()
    slots = {slot.number: slot for slot in plan.share}
    digests = {attempt.digest for attempt in listed}
    for cassette in cassettes:
        if cassette.digest is None:
            continue
        slot = slots.get(cassette.slot or 0)
        if cassette.plan not in (manifest.digest, *plan.predecessors):
            yield f"{cassette.path} belongs to another run than the manifest beside it."
        elif cassette.signer and cassette.signer != manifest.signer:
            yield f"{cassette.path} is sealed by another key than its run's manifest."
        elif (cassette.source, cassette.stand_in) != (plan.source, plan.stand_in) or any(
            getattr(slot, label, None) != getattr(cassette, label) for label in _LABELS
        ):
            yield f"{cassette.path} is not a path that its run planned."
        elif cassette.signer and manifest.attempts is not None and cassette.digest not in digests:
            yield f"{cassette.path} is not among the attempts that its run's manifest lists."
        elif cassette.signer and cassette.slot in seen:
            yield f"{cassette.path} is a second result for the same planned path."
        if cassette.signer:
            seen.add(cassette.slot)


def _stopped_early(folder: Folder, manifest: Manifest, unrecorded: int) -> str:
    planned = manifest.plan.share
    state = f"{unrecorded} of its {len(planned)} planned cassettes are not sealed"
    if not unrecorded:
        state = "its list of attempts was never sealed"
    advice = " Finish it with --resume." if planned and planned[0].suite != "command" else ""
    return (
        f"The run{'' if folder.name == '.' else f' {folder.name}'} stopped early: {state}.{advice}"
    )


def _inside(folder: Folder, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder.name, name))
