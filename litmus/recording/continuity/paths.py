"""Recording the continuity suite: real clients, one cassette for each path."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from litmus.recording.continuity.client import (
    ClientUnderTest,
    disposable_folders,
    drive,
    install_release,
    parse_config,
)
from litmus.recording.credentials import find_credentials
from litmus.recording.definitions import Definitions, fixture_for, own_definition
from litmus.recording.interrupted import Interrupted, comparable
from litmus.recording.options import Options
from litmus.recording.services import (
    STAND_IN_KEY,
    STAND_IN_ORIGIN,
    Progress,
    Services,
    start_services,
)
from litmus_adapters.clients import installed
from litmus_adapters.clients.home_files import read_home_files, require_unreserved
from litmus_format.errors import Refused
from litmus_format.events import Slot
from litmus_format.notes import Setup
from litmus_proxy.director import Director
from litmus_proxy.route import Route
from litmus_proxy.sandboxes import sandbox_failure
from litmus_proxy.tap import Tap
from litmus_suites.continuity.fixture import Fixture
from litmus_suites.scenarios.fixture import ScenarioFixture
from litmus_verifier.audit import audit
from litmus_verifier.findings import Audit
from litmus_verifier.policy import Policy


@dataclass(frozen=True)
class ClientOptions:
    binary: Path | None = None
    config: tuple[str, ...] = ()
    home: Path | None = None
    #: Hosts that it may reach through the proxy, besides its provider.
    hosts: frozenset[str] = frozenset()
    #: The values of `--adapter`. Only they say where an ACP agent's TOML file is.
    adapters: tuple[str, ...] = ()
    #: A release to install and use.
    version: str | None = None
    #: A folder to copy into its fresh home.
    files: Path | None = None
    #: Whether a home from `litmus login` may be used, where there is no key.
    logins: bool = True


def record_paths(
    slots: Sequence[Slot],
    definitions: Definitions,
    options: Options,
    clients: ClientOptions,
    progress: Progress,
    resuming: Interrupted | None = None,
) -> tuple[Path, Audit]:
    """Everything that can be refused is refused before the run's folder is made."""
    fixtures = {(slot.profile, slot.seed): fixture_for(slot, definitions) for slot in slots}
    subjects = _subjects(slots, options, clients, progress)
    _require_fresh_homes(fixtures.values(), subjects.values())
    if resuming:
        for name, subject in subjects.items():
            subjects[name] = _with_defaults_of(resuming.setup_of(name), subject, clients)
            resuming.require_setup(subjects[name].setup(), name)
    setups = [comparable(subject.setup()) for subject in subjects.values()]
    run = options.start_run(slots, resuming, conditions=[setups, list(fixtures.values())])

    def record(slot: Slot) -> None:
        progress.working(str(slot))
        subject = subjects[slot.adapter or ""]
        with run.attempt(slot) as recorder, disposable_folders(subject) as folders:
            if definition := own_definition(slot, definitions):
                recorder.note("definition", definition)
            tap = Tap(recorder, budget=services.budget, director=Director(subject.driver.traits))
            with services.proxy.listen(_route(subject, clients.hosts, services), tap) as listener:
                fixture = fixtures[slot.profile, slot.seed]
                drive(subject, fixture, folders, listener, tap, options.timeout, services.cancel)
            services.check()
            if failure := sandbox_failure(recorder.path.read_bytes()):
                raise Refused(failure)
            progress.finished(f"{run.seal(recorder).verdict} {slot}")

    # Two clients that refresh one login at once can invalidate it.
    jobs = 1 if any(subject.home for subject in subjects.values()) else options.jobs
    traits = [subject.driver.traits for subject in subjects.values()]
    with start_services(options, run, traits) as services:
        services.each(record, options.to_record(slots, resuming), jobs, progress)
    return run.folder, run.finish()


def record_versions(
    slots: Sequence[Slot],
    definitions: Definitions,
    options: Options,
    clients: ClientOptions,
    versions: Sequence[str],
    progress: Progress,
) -> tuple[Path, Audit]:
    """The same plan for each release, as a run of its own."""
    each = [replace(clients, version=version) for version in versions]
    for release in each:  # install them all first, so that a bad one cannot end a run halfway
        _subjects(slots, options, release, progress)
    folders = [record_paths(slots, definitions, options, release, progress)[0] for release in each]
    return options.output, audit(folders, Policy(limits=options.limits), all_shards=False)


def _require_fresh_homes(
    fixtures: Iterable[Fixture | ScenarioFixture], subjects: Iterable[ClientUnderTest]
) -> None:
    """A history would be written among the user's own sessions, and meet the last path's."""
    scenarios = [fixture for fixture in fixtures if isinstance(fixture, ScenarioFixture)]
    if any(each.steps[0].do == "load" for each in scenarios) and any(s.home for s in subjects):
        raise Refused("A history is loaded only into a fresh home. Give a key, and not a login.")


def _subjects(
    slots: Sequence[Slot], options: Options, clients: ClientOptions, progress: Progress
) -> dict[str, ClientUnderTest]:
    adapters = list(dict.fromkeys(slot.adapter or "" for slot in slots))
    if len(adapters) > 1 and (clients.binary or clients.home or clients.config or clients.version):
        raise Refused(
            "--client-bin, --client-home, --client-config and --client-version "
            "go with one --adapter."
        )
    return {name: subject_for(name, options, clients, progress) for name in adapters}


def subject_for(
    adapter: str, options: Options, clients: ClientOptions, progress: Progress
) -> ClientUnderTest:
    driver = installed.recorded_client(adapter, clients.adapters)
    binary = None if clients.version else installed.require(driver, clients.binary)
    require_unreserved(parse_config(clients.config), driver.outranked_config, "--client-config")
    files = read_home_files(clients.files, driver.home_layout, adapter) if clients.files else None
    model = options.model
    if not model and (options.stand_in or not driver.chooses_model):
        model = driver.default_model
    if options.stand_in:
        if clients.home:
            raise Refused("--client-home holds a real login, so it goes with --allow-live.")
        base_url: str | None = STAND_IN_ORIGIN + urlsplit(driver.default_base_url).path
        api_key: str | None = STAND_IN_KEY
        home, config = None, clients.config
    else:
        api_key, home = find_credentials(adapter, driver, options, clients.home, clients.logins)
        base_url = options.base_url or (driver.default_base_url if api_key else None)
        own_provider = not (options.base_url and api_key)
        config = (*driver.live_config(model, own_provider), *clients.config)
    if files and home:
        raise Refused(
            f"--client-files needs a fresh home, and a login has its own. Set {driver.key_variable}"
            ", or give the hook with --client-config."
        )
    binary = binary or install_release(driver, clients.version or "", progress)
    version = driver.find_version(binary)
    return ClientUnderTest(driver, binary, version, model, base_url, api_key, home, config, files)


def _with_defaults_of(
    earlier: Setup | None, subject: ClientUnderTest, clients: ClientOptions
) -> ClientUnderTest:
    """A run that an older litmus began is finished with the defaults that it had then."""
    if earlier is None:
        return subject
    if not (subject.model or earlier.default_model):
        pinned = subject.driver.default_model
        if earlier.model == pinned:
            subject = replace(subject, model=pinned)
    wanted = (*clients.config, *earlier.client_config)
    return replace(subject, config=tuple(each for each in subject.config if each in wanted))


def _route(subject: ClientUnderTest, hosts: frozenset[str], services: Services) -> Route:
    if subject.api_key:
        return Route(subject.base_url, hosts, divert=services.stand_in)
    named = urlsplit(subject.base_url or "").hostname
    return Route(hosts=hosts | {named} if named else hosts, login=True)
