"""Recording the continuity suite: real clients, one cassette for each path."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from litmus.recording.interrupted import Interrupted, comparable
from litmus.recording.options import Options
from litmus.recording.session import STAND_IN_KEY, STAND_IN_ORIGIN, Progress, Session, open_session
from litmus.recording.subjects import (
    ClientUnderTest,
    disposable_places,
    drive,
    find_credentials,
    parse_config,
)
from litmus_adapters.clients import installed
from litmus_format.errors import Refused
from litmus_format.events import Slot
from litmus_proxy.route import LOGIN_HOSTS, MODEL_HOSTS, Route
from litmus_proxy.tap import Tap
from litmus_suites.continuity.fixture import Fixture, make_fixture
from litmus_suites.continuity.profile import BUILT_IN, Profile, built_in
from litmus_verifier.findings import Audit


@dataclass(frozen=True)
class ClientOptions:
    binary: Path | None = None
    config: tuple[str, ...] = ()
    home: Path | None = None
    #: Hosts that it may reach through the proxy, besides its provider.
    hosts: frozenset[str] = frozenset()


def record_paths(
    slots: Sequence[Slot],
    profiles: dict[str, Profile],
    options: Options,
    clients: ClientOptions,
    progress: Progress,
    resuming: Interrupted | None = None,
) -> tuple[Path, Audit]:
    """Everything that can be refused is refused before the run's folder is made."""
    adapters = list(dict.fromkeys(slot.adapter or "" for slot in slots))
    if len(adapters) > 1 and (clients.binary or clients.home or clients.config):
        raise Refused("--client-bin, --client-home and --client-config go with one --adapter.")
    subjects = {name: _subject(name, options, clients, resuming) for name in adapters}
    fixtures = {(slot.profile, slot.seed): _fixture(slot, profiles) for slot in slots}
    setups = [comparable(subject.setup()) for subject in subjects.values()]
    run = options.start_run(slots, resuming, conditions=[setups, list(fixtures.values())])

    def record(slot: Slot) -> None:
        progress.working(str(slot))
        subject = subjects[slot.adapter or ""]
        with run.attempt(slot) as recorder, disposable_places(subject) as places:
            tap = Tap(
                recorder, budget=session.budget, traits=subject.driver.traits, fault=slot.fault
            )
            with session.proxy.listen(_route(subject, clients.hosts, session), tap) as listener:
                fixture = fixtures[slot.profile, slot.seed]
                drive(subject, fixture, places, listener, tap, options.timeout, session.cancel)
            session.check()
            progress.finished(f"{run.seal(recorder).verdict} {slot}")

    # Two clients that refresh one login at once can invalidate it.
    jobs = 1 if any(subject.home for subject in subjects.values()) else options.jobs
    with open_session(options, run, [s.driver.traits for s in subjects.values()]) as session:
        session.each(record, options.to_record(slots, resuming), jobs, progress)
    return run.folder, run.finish()


def _subject(
    adapter: str, options: Options, clients: ClientOptions, resuming: Interrupted | None
) -> ClientUnderTest:
    driver = installed.load_client(adapter)
    binary = installed.require(driver, clients.binary)
    parse_config(clients.config)
    if options.stand_in:
        if clients.home:
            raise Refused("--client-home holds a real login, so it goes with --allow-live.")
        base_url: str | None = STAND_IN_ORIGIN + urlsplit(driver.default_base_url).path
        api_key: str | None = STAND_IN_KEY
        home, config = None, clients.config
    else:
        api_key, home = find_credentials(adapter, driver, options, clients.home)
        base_url = options.base_url or (driver.default_base_url if api_key else None)
        config = (*(() if options.base_url and api_key else driver.hosted_config), *clients.config)
    model, version = options.model or driver.default_model, installed.version_of(driver, binary)
    subject = ClientUnderTest(driver, binary, version, model, base_url, api_key, home, config)
    if resuming:
        resuming.require_setup(subject.setup(), adapter)
    return subject


def _fixture(slot: Slot, profiles: dict[str, Profile]) -> Fixture:
    name = slot.profile or ""
    if name in profiles or name in BUILT_IN:
        return make_fixture(profiles.get(name) or built_in(name), slot.seed or 0)
    raise Refused(f"That run has the profile {name}. Give its file again with --profile.")


def _route(subject: ClientUnderTest, hosts: frozenset[str], session: Session) -> Route:
    if subject.api_key:
        return Route(subject.base_url, hosts, divert=session.stand_in)
    named = urlsplit(subject.base_url or "").hostname
    return Route(hosts=hosts | ({named} if named else MODEL_HOSTS), tunnels=LOGIN_HOSTS)
