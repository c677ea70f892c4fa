"""Reproducing a session: make its skeleton, have each client compact that, and read the runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from litmus.recording.continuity.client import install_release
from litmus.recording.options import Options
from litmus.recording.services import Progress
from litmus.reproducing.findings import Findings, cleared_earlier
from litmus.reproducing.loading import Loader, Recorded
from litmus.reproducing.original import Original, read_original
from litmus.reproducing.outline import Outline, outline_of
from litmus.reproducing.results import Reproduction, Shrunk
from litmus.reproducing.shrinking import Shrinker
from litmus_adapters.clients import installed, releases
from litmus_adapters.leftovers import disposable_folder
from litmus_conversation.clients import title_of
from litmus_format.errors import Refused
from litmus_format.limits import Limits
from litmus_suites.errors import SuiteError
from litmus_suites.scenarios.skeleton import Skeleton, check
from litmus_verifier.findings import LostAt


@dataclass(frozen=True)
class Request:
    """What the user asked for."""

    path: Path
    compaction: int | None
    #: Empty for the session's own client.
    adapters: Sequence[str]
    client_version: str | None
    find: Sequence[str]
    shrink: bool
    output: Path
    limits: Limits


def reproduce(request: Request, progress: Progress) -> list[Reproduction]:
    """One for each client. All that can be refused is refused before any client starts."""
    if not all(map(str.strip, request.find)):
        raise Refused("--find needs some text.")
    original = read_original(request.path, request.compaction, request.limits)
    outline = outline_of(original, request.find)
    _check_outline(original, outline, request.find)
    reproductions = []
    for loader in _loaders(request, original, progress):
        recorded = _record(loader, outline.skeleton, progress)
        findings = Findings(original, outline, recorded, request.limits)
        reproduction = findings.reproduction(request.find)
        if request.shrink and findings.losses:
            target = _loss_to_keep(outline, findings, reproduction)
            reproduction.shrunk = _shrink(loader, outline, target, recorded, progress)
        reproductions.append(reproduction)
    return reproductions


def _check_outline(original: Original, outline: Outline, find: Sequence[str]) -> None:
    path = original.evidence.path
    try:
        check(outline.skeleton)
    except SuiteError as flaw:
        raise Refused(f"{path} cannot be reproduced: {flaw}.") from None
    for text in find:
        if not (any(outline.facts_for(text)) or cleared_earlier(original, text)):
            when = f"at line {original.change.line}" if original.change else "at its end"
            raise Refused(
                f"{path}: no text of yours, the agent's or a tool's held {text!r} {when}. "
                "`litmus explain --find` says where it was, and --compaction chooses another."
            )


def _loaders(request: Request, original: Original, progress: Progress) -> list[Loader]:
    adapters = list(dict.fromkeys(request.adapters or filter(None, [original.evidence.client])))
    if not adapters:
        raise Refused(f"{request.path} is of no client that litmus knows. Name one with --adapter.")
    version = request.client_version and releases.parse_version(request.client_version)
    if version and len(adapters) > 1:
        raise Refused("--client-version goes with one --adapter.")
    for name, driver in installed.load_adapters(adapters).items():
        if not driver.abilities.load:
            raise Refused(f"litmus cannot give {name} a history. Name another with --adapter.")
        if version:
            install_release(driver, version, progress)
        elif not installed.locate(driver):
            raise Refused(f"{installed.how_to_install(driver)}.")
    loaders = []
    for adapter in adapters:
        model = original.model if adapter == original.evidence.client else None
        options = Options(request.output, stand_in="faithful", model=model, limits=request.limits)
        loaders.append(Loader(adapter, version, options))
    return loaders


def _record(loader: Loader, skeleton: Skeleton, progress: Progress) -> Recorded:
    client = title_of(loader.adapter)
    progress.working(f"{client} is compacting {len(skeleton):,} records")
    recorded = loader.record(skeleton)
    if trouble := recorded.trouble:
        raise Refused(
            f"{client} did not load and compact the history: {trouble}. "
            f"The attempt is in {recorded.folder}."
        )
    return recorded


def _loss_to_keep(outline: Outline, findings: Findings, reproduction: Reproduction) -> int:
    """The first lost `--find`. Or else what is confirmed, the user's own, and earliest."""
    for traced in reproduction.traces:
        for index, _ in outline.facts_for(traced.text):
            if traced.lost_at:
                return index
    losses = findings.losses
    return min(losses, key=lambda at: (not losses[at].confirmed, losses[at].origin != "user"))


def _shrink(
    loader: Loader, outline: Outline, target: int, whole: Recorded, progress: Progress
) -> Shrunk | None:
    line = outline.sources[target].entry.line
    progress.remark("Shrinking the history, while it still shows the loss.")
    with disposable_folder() as scratch:

        def load(skeleton: Skeleton) -> dict[str, LostAt] | None:
            progress.remark(f"  Trying {len(skeleton):,} of {len(outline.skeleton):,} records")
            tried = loader.into(scratch).record(skeleton)
            return None if tried.trouble else tried.lost

        smallest = Shrinker(outline.skeleton, target, whole.lost, load).shrink()
    if smallest is None:
        progress.remark("The short history lost it for another cause, so it was not kept.")
        return None
    recorded = _record(loader, smallest.skeleton, progress)
    return Shrunk(str(recorded.folder), line, len(smallest.skeleton), smallest.is_minimal)
