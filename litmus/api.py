"""The functions of the public API (docs/api.md)."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from litmus.sharing import copying
from litmus_explain.results import Explanation
from litmus_explain.transcript import Transcript, read_transcript
from litmus_format.bundles import open_cassette
from litmus_format.errors import Refused
from litmus_format.keys import SigningKey
from litmus_format.limits import DEFAULT_LIMITS, Limits
from litmus_redaction.scanner import RedactionOptions
from litmus_verifier.audit import audit, open_verified
from litmus_verifier.findings import Audit
from litmus_verifier.policy import Policy

if TYPE_CHECKING:
    from litmus.replaying.playback import Replay
    from litmus.reproducing.results import Reproduction

StrPath = str | os.PathLike[str]


def open(path: StrPath, *, limits: Limits = DEFAULT_LIMITS) -> Transcript:
    """Read one cassette. Raises `BadEvidence` if it was changed; an incomplete one opens."""
    return read_transcript(open_cassette(Path(path), limits))


def explain(
    path: StrPath | None = None, find: Sequence[str] = (), *, limits: Limits = DEFAULT_LIMITS
) -> Explanation:
    """What each compaction did. With no `path`, in the newest session of the current folder."""
    from litmus_explain.discovery import explain_newest, explain_path

    if path is None:
        return explain_newest(as_strings(find), limits)
    return explain_path(Path(path), as_strings(find), limits)


def reproduce(
    path: StrPath | None = None,
    find: Sequence[str] = (),
    *,
    compaction: int | None = None,
    adapter: str | None = None,
    client_version: str | None = None,
    shrink: bool = False,
    output: StrPath = "cassettes",
    limits: Limits = DEFAULT_LIMITS,
) -> "Reproduction":
    """Have a client compact a skeleton of a session, and record that as a run in `output`."""
    from litmus.recording.services import Quiet
    from litmus.reproducing import running
    from litmus_explain.newest import newest_session

    session = newest_session(limits) if path is None else Path(path)
    adapters, texts = as_strings(adapter or ()), as_strings(find)
    request = running.Request(
        session, compaction, adapters, client_version, texts, shrink, Path(output), limits
    )
    return running.reproduce(request, Quiet())[0]


def verify(
    *paths: StrPath,
    trust: StrPath | None = None,
    limits: Limits = DEFAULT_LIMITS,
    datasets: Sequence[StrPath] = (),
) -> Audit:
    """Audit folders, cassettes or bundles offline. Bad evidence is reported, not raised."""
    if not paths:
        raise Refused("verify() needs at least one path.")
    policy = Policy.trusting(trust, limits)
    if datasets:
        from litmus_verifier.gauntlet.dataset_files import with_datasets

        files = [datasets] if isinstance(datasets, str | os.PathLike) else datasets
        policy = with_datasets(policy, map(Path, files))
    return audit(list(map(Path, paths)), policy)


def redact(
    path: StrPath,
    output: StrPath,
    *,
    secrets: Sequence[str] = (),
    patterns: Sequence[str] = (),
    withhold: Sequence[Literal["system", "dataset"]] = (),
    key: StrPath | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> copying.Redacted:
    """Write a copy to share, as a folder or a `.zip`. Raises `Refused` if a result would change."""
    options = RedactionOptions(as_strings(secrets), as_strings(patterns), as_strings(withhold))
    signer = SigningKey.load(Path(key) if key else None)
    return copying.redact(Path(path), Path(output), options, signer, limits)


@contextmanager
def replay(
    path: StrPath,
    *,
    ignore: Sequence[str] = (),
    ignore_request: Sequence[str] = (),
    pace: Literal["instant", "recorded"] = "instant",
    trust: StrPath | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Iterator["Replay"]:
    """Serve one cassette on loopback. A block that departs from it ends in `Diverged`."""
    from litmus.replaying.playback import Matching, play
    from litmus_proxy.replay.advice import Advice

    cassette = open_verified(Path(path), Policy.trusting(trust, limits))
    matching = Matching(as_strings(ignore), as_strings(ignore_request), Advice(keywords=True))
    with play(cassette, matching, pace) as playing:
        yield playing
        playing.check()


def as_strings(values: Sequence[str]) -> tuple[str, ...]:
    """A lone string is one value, and not a sequence of letters."""
    return (values,) if isinstance(values, str) else tuple(values)
