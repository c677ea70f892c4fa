"""An audit, in the order of docs/format.md, "Auditing". It opens no socket and runs nothing.

For each cassette (`cassettes`):
1. Check its lines, chain and seals, and that its signers are trusted.
2. Derive its result from the recorded bytes, under today's rules.
3. Compare that with what the seal claims (`claims`).
For each folder (`runs`):
4. Check the cassettes against the manifest, join shards, and pair each path with its baseline.
For all of them:
5. Pool the pairs into loss rates.
"""

import os
import sys
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from litmus_format import progress
from litmus_format.bundles import Folder, StoredFile, bundles_below, find, open_cassette
from litmus_format.cassette import Cassette
from litmus_format.errors import BadEvidence
from litmus_verifier.cassettes import audit_cassette, audit_entry
from litmus_verifier.findings import Audit, CassetteFinding, RunFinding
from litmus_verifier.gauntlet.published import audit_published, is_published
from litmus_verifier.pairs import pool_rates
from litmus_verifier.policy import Policy
from litmus_verifier.runs import CheckedRun, check_run, fold_resumed
from litmus_verifier.shards import join_shards

# Below this, starting workers costs more than they save.
_CASSETTES_PER_WORKER = 48


def audit(
    paths: Sequence[Path],
    policy: Policy,
    jobs: int = 1,
    *,
    all_shards: bool = True,
) -> Audit:
    """Without `all_shards`, a shard is sound although the rest of its plan is elsewhere."""
    named = {path.resolve(): path for path in paths}
    paths = list(named.values())
    folders: list[Folder] = []
    runs: list[CheckedRun] = []
    bundles: list[StoredFile] = []
    for path, prefix in zip(paths, name_prefixes(paths), strict=True):
        try:
            if is_published(path):
                runs.append(CheckedRun(*audit_published(path, prefix or path.name, policy)))
            else:
                folders += find(path, policy.limits, prefix)
                bundles += bundles_below(path, prefix)
        except BadEvidence as error:
            runs.append(CheckedRun(RunFinding(prefix or ".", False, problems=(str(error),)), []))

    entries = [entry for folder in folders for entry in folder.cassettes]
    findings = _audit_each(entries, policy, jobs)  # 1 to 3
    doing = f"Verifying {len(entries):,} cassettes"
    found = {finding.path: finding for finding in progress.counted(findings, len(entries), doing)}

    runs += join_shards(_check_runs(folders, found, policy), all_shards)  # 4

    cassettes = tuple(cassette for run in runs for cassette in run.cassettes)
    has_bad_cassette = any(cassette.problem for cassette in cassettes)
    has_bad_run = any(run.finding.problems for run in runs)
    return Audit(
        ok=not (has_bad_cassette or has_bad_run),
        pinned=policy.trusted is not None,
        cassettes=cassettes,
        runs=tuple(run.finding for run in runs),
        rates=pool_rates(run.cassettes for run in runs),  # 5
        unopened=tuple(bundle.name for bundle in bundles if bundle.file.resolve() not in named),
    )


def open_verified(path: Path, policy: Policy) -> Cassette:
    """The one cassette at `path`, if it is sound, and so is its run when a folder is named."""
    return open_with_finding(path, policy)[0]


def open_with_finding(path: Path, policy: Policy) -> tuple[Cassette, CassetteFinding]:
    policy = replace(policy, needs_results=False)
    cassette = open_cassette(path, policy.limits)
    finding = audit_cassette(cassette, policy)
    problems = [finding.problem]
    if path.is_dir() or path.suffix.lower() == ".zip":
        for run in _check_runs(find(path, policy.limits), {finding.path: finding}, policy):
            problems += run.finding.problems
    if problem := next(filter(None, problems), None):
        raise BadEvidence(problem)
    return cassette, finding


def require_sound(path: Path, policy: Policy) -> Audit:
    found = audit([path], policy, all_shards=False)
    if not found.ok:
        raise BadEvidence(found.problems[0])
    return found


def _check_runs(
    folders: list[Folder], found: dict[str, CassetteFinding], policy: Policy
) -> list[CheckedRun]:
    runs = []
    for folder in folders:
        cassettes = [found[entry.name] for entry in folder.cassettes]
        runs.append(check_run(folder, cassettes, policy))
    fold_resumed(runs)
    return runs


def name_prefixes(paths: Sequence[Path]) -> list[str]:
    """The last names of each path: as few as tell them apart."""
    if len(paths) == 1:
        return [""]
    parts = [path.resolve().parts[1:] for path in paths]
    depth = 1
    while len({each[-depth:] for each in parts}) < len(set(parts)):
        depth += 1
    return [os.fsencode("/".join(each[-depth:])).decode(errors="replace") for each in parts]


def _audit_each(entries: list[StoredFile], policy: Policy, jobs: int) -> Iterator[CassetteFinding]:
    work = partial(audit_entry, policy=policy)
    workers = min(jobs, len(entries) // _CASSETTES_PER_WORKER)
    if workers < 2:
        yield from map(work, entries)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    can_fork = sys.platform == "linux" and threading.active_count() == 1
    with ProcessPoolExecutor(workers, get_context("fork" if can_fork else "spawn")) as pool:
        yield from pool.map(work, entries, chunksize=16)
