"""Replaying a continuity run: the real client again, against the recorded answers."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from litmus.recording.session import STAND_IN_KEY, STAND_IN_ORIGIN, Progress, Session
from litmus.recording.subjects import ClientUnderTest, disposable_places, drive, parse_config
from litmus_adapters.clients import installed
from litmus_format import events
from litmus_format.bundles import Entry, find
from litmus_format.cassette import Cassette
from litmus_format.errors import Refused
from litmus_format.keys import SigningKey, default_key_path, fingerprint
from litmus_format.limits import Limits
from litmus_format.notes import Setup
from litmus_format.recorder import Recorder
from litmus_format.wire import split_url
from litmus_proxy.budget import Budget
from litmus_proxy.replay.masks import Masks
from litmus_proxy.replay.matching import ByRole, Matcher, Strict
from litmus_proxy.replay.places import moved
from litmus_proxy.replay.server import Playback, serve
from litmus_proxy.route import Route
from litmus_proxy.tap import Tap
from litmus_suites.continuity.fixture import Fixture
from litmus_verifier.audit import require_sound
from litmus_verifier.policy import Policy
from litmus_verifier.rules import TODAY
from litmus_verifier.rules.score import Score

Match = Literal["strict", "facts"]

_MODEL = re.compile(r"\w[\w./:@\[\]-]*")
_STAGES = {"given": "phase one", "shown": "the summariser", "delivered": "the last request"}


@dataclass(frozen=True)
class Rerun:
    match: Match = "strict"
    trusted: frozenset[str] = frozenset()
    allow_tools: bool = False
    client_bin: Path | None = None
    client_config: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    paced: bool = False
    timeout: float = 180
    jobs: int = 1


@dataclass(frozen=True)
class Job:
    entry: Entry
    label: str
    subject: ClientUnderTest
    #: Recorded client settings that are not applied, because a stranger wrote them.
    withheld: tuple[str, ...]


def plan_rerun(path: Path, rerun: Rerun, limits: Limits) -> list[Job]:
    """Verify, and refuse what must be refused, before any client is started."""
    found = require_sound(path, Policy(limits=limits))
    paths = {cassette.path: cassette for cassette in found.cassettes if cassette.verdict}
    if not paths:
        raise Refused(f"{path} holds no client's path. To replay it to a program: -- COMMAND")
    if len({c.adapter for c in paths.values()}) > 1 and (rerun.client_bin or rerun.client_config):
        raise Refused(
            "--client-bin and --client-config go with one client. Name its run or cassette."
        )
    parse_config(rerun.client_config)
    Masks(rerun.ignore)
    own = {SigningKey.load().public} if default_key_path().exists() else set()
    jobs = []
    for entry in (e for folder in find(path, limits) for e in folder.cassettes if e.name in paths):
        finding = paths[entry.name]
        strangers = {finding.signer or "", *finding.redactors} - own - rerun.trusted
        if strangers and not rerun.allow_tools:
            raise Refused(
                f"{entry.name} was recorded or redacted by {fingerprint(min(strangers))}, which is "
                "not your key. Replay runs its tool calls on this machine: name the key with "
                "--trust, or give --allow-tools."
            )
        cassette = entry.cassette(limits)
        setup = cassette.setup
        withheld = setup.client_config if strangers else ()
        applied = (*(() if strangers else setup.client_config), *rerun.client_config)
        subject = _subject(cassette, setup, applied, rerun.client_bin)
        jobs.append(Job(entry, str(cassette.opening.slot), subject, withheld))
    return jobs


def rerun_paths(
    jobs: Sequence[Job], rerun: Rerun, limits: Limits, progress: Progress
) -> dict[Job, list[str]]:
    """How each path diverged; an empty list where it did not."""
    from litmus_proxy.proxy import start_proxy

    divergences: dict[Job, list[str]] = {}

    def replay(job: Job) -> None:
        progress.working(job.label)
        divergences[job] = _replay(job.entry.cassette(limits), job.subject, rerun, session)
        progress.finished(f"{'DIVERGED' if divergences[job] else 'matched'} {job.label}")

    with start_proxy() as proxy:
        session = Session(proxy, None, Budget())
        session.each(replay, jobs, rerun.jobs, progress)
    return {job: divergences[job] for job in jobs}


def _subject(
    cassette: Cassette, setup: Setup, config: tuple[str, ...], binary: Path | None
) -> ClientUnderTest:
    driver = installed.load_client(cassette.opening.slot.adapter or "")
    model = setup.model or driver.default_model
    if not _MODEL.fullmatch(model):
        raise Refused(f"{cassette.name} names the model {model!r}, which is not a model's name.")
    path = split_url(setup.base_url or driver.default_base_url).path
    if not re.fullmatch(r"[\w./-]*", path):
        raise Refused(f"{cassette.name} has the base path {path!r}, which replay cannot serve.")
    executable = installed.require(driver, binary)
    return ClientUnderTest(
        driver, executable, None, model, STAND_IN_ORIGIN + path, STAND_IN_KEY, None, config
    )


def _replay(
    cassette: Cassette, subject: ClientUnderTest, rerun: Rerun, session: Session
) -> list[str]:
    """The replay is itself recorded, so that the one scorer can say what reached the model."""
    fixture, traits, limits = (
        cassette.note("fixture", Fixture),
        subject.driver.traits,
        cassette.limits,
    )
    assert fixture  # the cassette has a verdict
    recorded = cassette.setup.places
    with (
        tempfile.TemporaryDirectory(prefix="litmus-") as scratch,
        disposable_places(subject) as places,
    ):
        current = {name: str(place) for name, place in places.items()}
        entry = Entry(cassette.name, Path(scratch, "replay"))
        with closing(
            Recorder(entry.file, cassette.opening.slot, "imported", limits=limits)
        ) as recorder:
            matcher: Matcher
            if rerun.match == "strict":
                matcher = Strict(cassette, Masks(rerun.ignore, traits, [recorded, current], limits))
            else:
                matcher = ByRole(cassette, traits, lambda: recorder.step)
            tap = Tap(recorder, traits=traits)
            with (
                serve(
                    Playback(matcher, moved(recorded, current), rerun.paced, False, limits)
                ) as server,
                session.proxy.listen(Route(subject.base_url, divert=server), tap) as listener,
            ):
                drive(subject, fixture, places, listener, tap, rerun.timeout, session.cancel)
            recorder.flush()
        session.check()
        again = entry.cassette(limits)
    before, after = TODAY.score(cassette), TODAY.score(again)
    causes = matcher.divergences() or [
        *_lost_facts(before, after),
        *_lost_artifact(cassette, again),
    ]
    # A replayed fault is an ordinary answer to the new recording, so its verdict says nothing.
    comparable = rerun.match == "strict" and not cassette.opening.slot.fault
    if comparable and not causes and before.verdict == "PASS" != after.verdict:
        causes.append(f"The path is now {after.verdict}: {after.reason}.")
    return causes


def _lost_facts(before: Score, after: Score) -> Iterator[str]:
    if before.fields and not after.fields:
        yield f"The client did not get as far as the question: {after.reason}."
    lost: dict[str, list[str]] = {}
    for was, now in zip(before.fields, after.fields, strict=False):
        for stage, where in _STAGES.items():
            seen, still = getattr(was.way, stage), getattr(now.way, stage)
            had = seen or (stage == "delivered" and was.carried_by)
            if had and still is False:
                lost.setdefault(where, []).append(was.name)
    for where, names in lost.items():
        yield f"Lost on the way to {where}: {', '.join(names)}."


def _lost_artifact(recorded: Cassette, again: Cassette) -> Iterator[str]:
    """Without this, a replay whose write failed would still end in the recorded answer."""
    before, after = (
        {(c.parts[file.name], c.parts[file.body]) for _, file in c.find(events.File)}
        for c in (recorded, again)
    )
    fixture = recorded.note("fixture", Fixture)
    if fixture and (fixture.artifact_name.encode(), fixture.artifact.encode()) in before - after:
        yield "The artifact is missing, or its bytes differ."
