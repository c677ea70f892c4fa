"""Step 4 of an audit: a folder's cassettes against its manifest."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from litmus_format.bundles import Folder
from litmus_format.errors import BadEvidence
from litmus_format.events import Slot
from litmus_format.lines import SUFFIX
from litmus_format.manifest import MANIFEST, Attempt, Manifest, Plan, file_name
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
    #: Whether nothing is wrong with it, except perhaps that it stopped early.
    resumable: bool = False


def check_run(folder: Folder, cassettes: list[CassetteFinding], policy: Policy) -> CheckedRun:
    if folder.manifest is None:
        return _without_manifest(folder, cassettes)
    try:
        manifest = folder.manifest.manifest(policy.limits)
    except BadEvidence as error:
        return CheckedRun(RunFinding(folder.name, False, problems=(str(error),)), cassettes)

    is_closed = manifest.attempts is not None
    listed = manifest.plan.inherited if manifest.attempts is None else manifest.attempts
    unsealed = {attempt.digest for attempt in listed if not attempt.sealed}
    cassettes = [_marked_if_abandoned(cassette, unsealed, policy) for cassette in cassettes]
    absent = _absent(folder, listed, cassettes)

    problems = []
    if distrust := policy.distrust(folder.manifest.name, "signed", manifest.signer):
        problems.append(distrust)
    problems += _intruders(manifest, listed, cassettes)
    problems += [f"{name} is listed in its run's manifest, and was deleted." for name in absent]
    if not is_closed:
        problems += [f"{name} was recorded, and was deleted." for name in _gaps(folder, cassettes)]
    resumable = not problems and all(map(_is_sound_or_cut_short, cassettes))

    unrecorded = _unrecorded(manifest, listed, cassettes)
    if policy.needs_whole and (unrecorded or not is_closed):
        problems.append(_stopped_early(folder, manifest, len(unrecorded)))
    finding = RunFinding(
        folder.name,
        complete=not problems and all(map(_is_finished, cassettes)),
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
    """Count an interrupted run's cassettes only in the run that resumed it and took them all in."""
    successors = [run for run in runs if run.manifest and run.manifest.plan.predecessors]
    for run in runs:
        for successor in successors:
            if _was_resumed_by(run, successor):
                name = successor.finding.path
                run.finding = replace(run.finding, problems=(), resumed_by=name, pairs=(), arms={})
                run.cassettes = []


def _was_resumed_by(run: CheckedRun, successor: CheckedRun) -> bool:
    manifest = successor.manifest
    if not (manifest and run.resumable and run.finding.signer == manifest.signer):
        return False
    if run.finding.plan not in manifest.plan.predecessors:
        return False
    taken_in = {attempt.digest for attempt in manifest.plan.inherited}
    return all(cassette.digest in taken_in for cassette in run.cassettes)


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


def _marked_if_abandoned(
    cassette: CassetteFinding, unsealed: set[str], policy: Policy
) -> CassetteFinding:
    """A missing seal is no problem if the manifest says that the attempt never had one."""
    if cassette.signer or cassette.digest not in unsealed:
        return cassette
    problem = policy.distrust(cassette.path, "redacted", *cassette.redactors)
    return replace(cassette, abandoned=True, problem=problem)


def _is_finished(cassette: CassetteFinding) -> bool:
    return cassette.abandoned or (bool(cassette.signer) and cassette.integrity != "incomplete")


def _is_sound_or_cut_short(cassette: CassetteFinding) -> bool:
    return not cassette.problem or (bool(cassette.digest) and cassette.integrity == "incomplete")


def _unrecorded(
    manifest: Manifest, listed: Sequence[Attempt], found: list[CassetteFinding]
) -> list[str]:
    """The planned cassettes that no attempt sealed."""
    done: set[int | None] = {attempt.slot for attempt in listed if attempt.sealed}
    done.update(cassette.slot for cassette in found if cassette.signer)
    return [str(slot) for slot in manifest.plan.share if slot.number not in done]


def _absent(folder: Folder, listed: Sequence[Attempt], found: list[CassetteFinding]) -> list[str]:
    """The listed cassettes that are not there. One that is there but damaged is not absent."""
    digests = {cassette.digest for cassette in found}
    damaged = {cassette.path for cassette in found if cassette.problem}
    wanted = {_inside(folder, attempt.file): attempt.digest for attempt in listed}
    return [name for name in wanted if wanted[name] not in digests and name not in damaged]


def _gaps(folder: Folder, found: list[CassetteFinding]) -> list[str]:
    """In a run that never sealed its list of attempts, only their numbers show one that is gone."""
    stems = (posixpath.basename(cassette.path).removesuffix(SUFFIX) for cassette in found)
    numbers = {int(stem) for stem in stems if re.fullmatch(r"[0-9]{1,5}", stem)}
    gone = set(range(1, max(numbers, default=0))) - numbers
    return [_inside(folder, file_name(number)) for number in sorted(gone)]


def _intruders(
    manifest: Manifest, listed: Sequence[Attempt], cassettes: list[CassetteFinding]
) -> Iterator[str]:
    """A problem for each cassette that the manifest does not vouch for."""
    plan = manifest.plan
    seen = set()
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
        elif not _is_as_planned(cassette, plan, slot):
            yield f"{cassette.path} is not one that its run planned."
        elif cassette.signer and manifest.attempts is not None and cassette.digest not in digests:
            yield f"{cassette.path} is not among the attempts that its run's manifest lists."
        elif cassette.signer and cassette.slot in seen:
            yield f"{cassette.path} is a second result for the same planned path."
        if cassette.signer:
            seen.add(cassette.slot)


def _is_as_planned(cassette: CassetteFinding, plan: Plan, slot: Slot | None) -> bool:
    if (cassette.source, cassette.stand_in) != (plan.source, plan.stand_in):
        return False
    return all(getattr(slot, label, None) == getattr(cassette, label) for label in _LABELS)


def _stopped_early(folder: Folder, manifest: Manifest, unrecorded: int) -> str:
    planned = manifest.plan.share
    state = f"{unrecorded} of its {len(planned)} planned cassettes are not sealed"
    if not unrecorded:
        state = "its list of attempts was never sealed"
    advice = " Finish it with --resume." if planned and planned[0].suite != "command" else ""
    run = "The run" if folder.name == "." else f"The run {folder.name}"
    return f"{run} stopped early: {state}.{advice}"


def _inside(folder: Folder, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder.name, name))
