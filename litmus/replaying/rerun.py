"""Replaying a real client against the recorded answers: in a test, or as a gauntlet's arm."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from litmus.recording.continuity.client import ClientUnderTest, as_texts, drive, parse_config
from litmus.recording.services import Progress, Services
from litmus.replaying.client import folders_for, route_to, subject_of
from litmus.replaying.fact_changes import lost_artifact, lost_facts, mended_facts
from litmus.replaying.gauntlet import drive_again, without_judge
from litmus.replaying.verified import Verified, check_signers
from litmus.wrapping.proxying import run_proxy
from litmus_adapters.clients import installed, releases
from litmus_adapters.clients.home_files import read_home_files
from litmus_adapters.leftovers import disposable_folder
from litmus_conversation.recorded import read_calls
from litmus_format.bundles import StoredFile
from litmus_format.cassette import Cassette
from litmus_format.errors import Refused
from litmus_format.limits import Limits
from litmus_format.recorder import Recorder
from litmus_proxy.budget import Budget
from litmus_proxy.director import Director
from litmus_proxy.replay.folders import known, moved
from litmus_proxy.replay.masks import Masks
from litmus_proxy.replay.matching import ByRole, Matcher, Strict, is_no_model_call
from litmus_proxy.replay.server import Playback, serve
from litmus_proxy.sandboxes import sandbox_failure
from litmus_proxy.tap import Tap
from litmus_verifier.policy import Policy
from litmus_verifier.rules import score_cassette
from litmus_verifier.rules.continuity.task import read_fixture

Match = Literal["strict", "facts"]


@dataclass(frozen=True)
class Rerun:
    """What the user asked of a replay."""

    match: Match = "strict"
    trust: Policy = field(default_factory=Policy)
    allow_tools: bool = False
    client_bin: Path | None = None
    client_config: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    paced: bool = False
    timeout: float = 180
    jobs: int = 1
    #: The values of `--adapter`: the TOML files of ACP agents.
    adapters: tuple[str, ...] = ()
    client_version: str | None = None
    client_files: Path | None = None


@dataclass(frozen=True)
class RerunPath:
    entry: StoredFile
    label: str
    subject: ClientUnderTest
    #: Recorded client settings that are not applied, because an untrusted signer wrote them.
    withheld: tuple[str, ...]
    recorded_version: str | None


class RerunResult(NamedTuple):
    divergences: list[str]
    #: Recorded losses that did not happen again.
    mended: list[str]


def plan_rerun(verified: Verified, rerun: Rerun) -> list[RerunPath]:
    """Refuse what must be refused before any client is started."""
    paths = verified.sealed("gauntlet" if verified.is_gauntlet else "continuity")
    paths = {entry: finding for entry, finding in paths.items() if finding.adapter}
    if not paths:
        raise Refused(
            f"{verified.path} holds no client's session. To replay it to a program, add: -- COMMAND"
        )
    for_one = rerun.client_bin or rerun.client_config or rerun.client_version
    if for_one and len({cassette.adapter for cassette in paths.values()}) > 1:
        raise Refused(
            "--client-bin, --client-config and --client-version go with one client. "
            "Name its run or cassette."
        )
    recorded = {finding.adapter for finding in paths.values()}
    if others := installed.load_adapters(rerun.adapters).keys() - recorded:
        raise Refused(
            f"--adapter names {min(others)}, and {verified.path} holds no run of it. A run is "
            "replayed with the client that recorded it."
        )
    parse_config(rerun.client_config)
    Masks(rerun.ignore)  # refuses a bad pattern
    jobs = []
    for entry, finding in paths.items():
        trusted = check_signers(finding, rerun.trust, rerun.allow_tools, "its tool calls")
        jobs.append(_job(entry, entry.cassette(verified.limits), rerun, trusted))
    return jobs


def _job(entry: StoredFile, cassette: Cassette, rerun: Rerun, trusted: bool) -> RerunPath:
    slot, setup = cassette.opening.slot, cassette.setup
    driver = installed.recorded_client(slot.adapter or "", rerun.adapters)
    if rerun.client_version:
        binary = releases.install(driver, rerun.client_version)
    else:
        binary = installed.require(driver, rerun.client_bin)
    # What the driver itself sets is harmless, whoever recorded it.
    applied = [each for each in setup.client_config if trusted or each in driver.hosted_config]
    withheld = tuple(each for each in setup.client_config if each not in applied)
    applied += [each for each in setup.adapter_settings if each in driver.former_settings]
    files = None
    if rerun.client_files and (setup.client_files or not slot.arm):  # arms may differ by them alone
        files = read_home_files(rerun.client_files, driver.home_layout, slot.adapter or "")
    elif setup.client_files:
        raise Refused(
            f"{entry.name} was recorded with the files {setup.client_files.sha256:.8} in the "
            "client's home. A cassette only names them. Give them with --client-files DIR."
        )
    subject = subject_of(cassette, driver, binary, (*applied, *rerun.client_config), files)
    return RerunPath(entry, str(slot), subject, withheld, setup.client_version)


def rerun_paths(
    jobs: Sequence[RerunPath], rerun: Rerun, limits: Limits, progress: Progress
) -> dict[RerunPath, RerunResult]:
    outcomes: dict[RerunPath, RerunResult] = {}

    def replay(job: RerunPath) -> None:
        progress.working(job.label)
        outcomes[job] = _replay(job.entry.cassette(limits), job.subject, rerun, services)
        word = "DIVERGED" if outcomes[job].divergences else "matched"
        progress.finished(f"{word} {job.label}")

    with run_proxy() as proxy:
        services = Services(proxy, None, Budget())
        services.each(replay, jobs, rerun.jobs, progress)
    return {job: outcomes[job] for job in jobs}


def _replay(
    cassette: Cassette, subject: ClientUnderTest, rerun: Rerun, services: Services
) -> RerunResult:
    again, divergences = _play(cassette, subject, rerun, services)
    trouble = again.note("trouble", str)
    if trouble and read_calls(cassette) and not read_calls(again):
        raise Refused(f"The client did not start, so nothing was replayed: {trouble}")
    if (failure := _tool_failure(again)) and not _tool_failure(cassette):
        raise Refused(failure)
    if cassette.opening.slot.arm:
        return RerunResult(divergences or list(filter(None, [trouble])), [])
    before, after = score_cassette(cassette), score_cassette(again)
    causes = divergences or [*lost_facts(before, after), *lost_artifact(cassette, again)]
    # A replayed fault is an ordinary answer to the new recording, so its verdict says nothing.
    spoiled = any(exchange.fault for exchange in cassette.exchanges)
    comparable = rerun.match == "strict" and not spoiled
    if comparable and not causes and before.verdict == "PASS" and after.verdict != "PASS":
        causes.append(f"The test is now {after.verdict}: {after.reason}.")
    return RerunResult(causes, list(mended_facts(before, after)))


def _tool_failure(cassette: Cassette) -> str | None:
    return next(filter(None, map(sandbox_failure, cassette.parts.values())), None)


def _play(
    cassette: Cassette, subject: ClientUnderTest, rerun: Rerun, services: Services
) -> tuple[Cassette, list[str]]:
    """The replay is itself recorded, so that the one scorer can say what reached the model."""
    limits, timeout, cancel = cassette.limits, rerun.timeout, services.cancel
    with disposable_folder() as scratch, folders_for(subject, cassette) as folders:
        current = as_texts(folders)
        entry = StoredFile(cassette.name, scratch / "replay")
        recorder = Recorder(entry.file, cassette.opening.slot, "imported", limits=limits)
        with closing(recorder):
            matcher = _matcher(without_judge(cassette), subject, rerun, current, recorder)
            moves = moved(cassette.setup.places, current)
            director = Director(subject.driver.traits, only_counts=True)
            tap = Tap(recorder, director=None if cassette.opening.slot.arm else director)
            playback = Playback(matcher, moves, rerun.paced, match_origin=False, limits=limits)
            with (
                serve(playback) as server,
                services.proxy.listen(route_to(server, subject, cassette), tap) as listener,
            ):
                if cassette.opening.slot.arm:
                    drive_again(cassette, subject, folders, listener, recorder, timeout, cancel)
                elif fixture := read_fixture(cassette):
                    drive(subject, fixture, folders, listener, tap, timeout, cancel)
            recorder.flush()
        services.check()
        return entry.cassette(limits), matcher.divergences()


def _matcher(
    cassette: Cassette,
    subject: ClientUnderTest,
    rerun: Rerun,
    folders: Mapping[str, str],
    recorder: Recorder,
) -> Matcher:
    traits = subject.driver.traits
    if rerun.match == "facts":
        return ByRole(cassette, traits, lambda: recorder.step)
    both = [known(cassette.setup.places), folders]
    masks = Masks(rerun.ignore, traits, both, cassette.limits, installed=True)
    return Strict(cassette, masks) if subject.api_key else Strict(cassette, masks, is_no_model_call)
