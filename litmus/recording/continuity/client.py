"""Driving the client under test, which this package calls the subject, through one path."""

import dataclasses
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from litmus.recording.options import base_setup
from litmus.recording.runs import recorded_so_far
from litmus.recording.services import Progress
from litmus_adapters.clients import releases
from litmus_adapters.clients.base import Client, Launch
from litmus_adapters.clients.home_files import HomeFiles
from litmus_adapters.clients.script import Runner
from litmus_adapters.leftovers import disposable_folder
from litmus_conversation.recorded import read_calls
from litmus_conversation.traits import Traits
from litmus_format.credentials import is_secret_name
from litmus_format.errors import Refused
from litmus_format.events import Slot
from litmus_format.notes import Setup
from litmus_format.recorder import Recorder
from litmus_proxy.tap import Tap
from litmus_suites.actions import Script
from litmus_suites.continuity.fixture import Fixture
from litmus_suites.continuity.steps import as_scenario
from litmus_suites.scenarios.fixture import ScenarioFixture
from litmus_suites.scenarios.script import script_for

if TYPE_CHECKING:
    from litmus_proxy.proxy import Listener


@dataclass(frozen=True)
class ClientUnderTest:
    driver: type[Client]
    binary: Path
    version: str | None
    #: None when the client chooses.
    model: str | None
    #: None when a logged-in client finds its own provider.
    base_url: str | None
    api_key: str | None
    home: Path | None
    config: tuple[str, ...]
    files: HomeFiles | None = None

    def setup(self) -> Setup:
        return replace(
            base_setup(),
            model=self.model,
            base_url=self.base_url,
            client_version=self.version,
            client_config=self.config,
            client_files=self.files.note if self.files else None,
            subscription=self.api_key is None,
        )


def install_release(driver: type[Client], version: str, progress: Progress) -> Path:
    folder = releases.release_folder(driver, version)
    if not folder.exists():
        progress.remark(f"Installing {driver.package} {version} into {folder}")
    return releases.install(driver, version)


def parse_config(settings: tuple[str, ...]) -> dict[str, str]:
    config = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not (key.strip() and equals):
            raise Refused("--client-config takes KEY=VALUE, such as features.token_budget=true.")
        config[key.strip()] = value
    return config


@contextmanager
def disposable_folders(subject: ClientUnderTest) -> Iterator[dict[str, Path]]:
    with disposable_folder() as root:
        folders = {name: root / name for name in ("home", "workspace", "scratch")}
        for folder in folders.values():
            folder.mkdir()
        if subject.files:
            subject.files.install(folders["home"])
        yield folders | {"home": subject.home or folders["home"]}


def as_texts(folders: dict[str, Path]) -> dict[str, str]:
    return {name: str(folder) for name, folder in folders.items()}


def drive(
    subject: ClientUnderTest,
    fixture: Fixture | ScenarioFixture,
    folders: dict[str, Path],
    listener: "Listener",
    tap: Tap,
    timeout: float,
    cancel: threading.Event,
) -> None:
    """Play one path with the real client, into the tap's cassette."""
    recorder = tap.recorder
    script = _compile(fixture, recorder.slot, subject, parse_config(subject.config))
    launch = dataclasses.replace(
        launch_of(subject, folders, listener, recorder, timeout, cancel),
        low_limit=script.low_limit,
        durable=script.restarts or bool(script.needs & {"revert", "load"}),
        few_retries=script.declares,
        needs=script.needs,
        system=script.system,
    )
    client = subject.driver(launch)
    with noting_setup(recorder, subject, client, folders):
        recorder.note("traits", subject.driver.traits)
        recorder.note("scenario" if recorder.slot.scenario else "fixture", fixture)
        assert tap.director
        Runner(client, recorder, tap.director).run(script)


def launch_of(
    subject: ClientUnderTest,
    folders: dict[str, Path],
    listener: "Listener",
    recorder: Recorder,
    timeout: float,
    cancel: threading.Event,
) -> Launch:
    """A plain launch. The recorder learns its secrets, and so never stores them."""
    config = parse_config(subject.config)
    settings = [*config.items(), *(subject.files.texts() if subject.files else ())]
    secrets = [value for key, value in settings if is_secret_name(key)]
    for secret in [subject.api_key or "", *secrets]:
        recorder.credentials.learn(secret.strip("\"'"))
    return Launch(
        binary=subject.binary,
        home=folders["home"],
        workspace=folders["workspace"],
        scratch=folders["scratch"],
        model=subject.model,
        base_url=listener.base_url if subject.api_key else subject.base_url,
        api_key=subject.api_key,
        # In base-URL mode too, so that a stray call is refused and does not go unrecorded.
        environment=listener.proxy_variables(),
        config=config,
        low_limit=False,
        durable=True,
        timeout=timeout,
        log=recorder.control,
        cancel=cancel,
        version=subject.version,
        files=subject.files,
    )


def _compile(
    fixture: Fixture | ScenarioFixture, slot: Slot, subject: ClientUnderTest, config: dict[str, str]
) -> Script:
    driver = subject.driver
    manual, boundary = "manual" in driver.boundaries, slot.boundary or "none"
    if isinstance(fixture, Fixture):
        fixture = as_scenario(fixture, boundary, slot.fault, slot.probe)
    tail, files = driver.tail_setting, subject.files
    keeps_a_turn = tail is not None and tail not in config and not (files and files.sets(tail))
    if fixture.steps[0].do == "load":
        keeps_a_turn = False  # a loaded history is compacted with the client's own tail
    return script_for(fixture, driver.abilities, manual, keeps_a_turn, boundary == "none")


@contextmanager
def noting_setup(
    recorder: Recorder, subject: ClientUnderTest, client: Client, folders: dict[str, Path]
) -> Iterator[None]:
    """Note the set-up before the block. If the client chooses its model, note it afterwards."""
    settings = tuple(f"{key}={value}" for key, value in client.own_settings().items())
    setup = replace(subject.setup(), adapter_settings=settings, places=as_texts(folders))
    if subject.model:
        recorder.note("setup", setup)
        yield
        return
    try:
        yield
    finally:
        model = _model_asked_for(recorder, subject.driver.traits)
        chosen = client.chosen_model or model
        recorder.note("setup", replace(setup, model=model or chosen, default_model=chosen))


def _model_asked_for(recorder: Recorder, traits: Traits) -> str | None:
    """The model of the last turn. Helper calls and summaries may go to others."""
    for call in reversed(read_calls(recorded_so_far(recorder))):
        if not (traits.is_side_call(call.prompt) or traits.is_summary(call.prompt)):
            return call.prompt.model or None
    return None
