"""A client, ready to be driven: its executable, its credentials, and a disposable place to work."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from litmus.recording.options import Options, base_setup
from litmus_adapters.clients.base import Client, Launch
from litmus_adapters.clients.script import Script
from litmus_format.credentials import is_secret_name
from litmus_format.errors import Refused
from litmus_format.keys import config_folder
from litmus_format.notes import Setup
from litmus_format.recorder import Recorder
from litmus_proxy.tap import Tap
from litmus_suites.continuity.fixture import Fixture

if TYPE_CHECKING:
    from litmus_proxy.proxy import Listener

#: Left in a login home once the client's own login has succeeded. litmus reads nothing else there.
LOGGED_IN = ".litmus-logged-in"


@dataclass(frozen=True)
class ClientUnderTest:
    driver: type[Client]
    binary: Path
    version: str | None
    model: str
    #: None when a logged-in client finds its own provider.
    base_url: str | None
    api_key: str | None
    home: Path | None
    config: tuple[str, ...]

    def setup(self) -> Setup:
        return replace(
            base_setup(),
            model=self.model,
            base_url=self.base_url,
            client_version=self.version,
            client_config=self.config,
            subscription=self.api_key is None,
        )


def login_home(adapter: str) -> Path:
    return config_folder() / "homes" / adapter


def parse_config(settings: tuple[str, ...]) -> dict[str, str]:
    pairs = [setting.partition("=") for setting in settings]
    if any(not (key.strip() and equals) for key, equals, _ in pairs):
        raise Refused("--client-config takes KEY=VALUE, such as features.token_budget=true.")
    return {key.strip(): value for key, _, value in pairs}


def find_credentials(
    adapter: str, driver: type[Client], options: Options, home: Path | None
) -> tuple[str | None, Path | None]:
    """An API key, or else a home that is logged in."""
    if home is not None:
        if not driver.login_arguments:
            raise Refused(
                f"{adapter} is supported with an API key only: set {driver.key_variable}."
            )
        if not home.is_dir():
            raise Refused(f"--client-home {home} is not a folder.")
        return None, home.absolute()
    # A key meant for any endpoint goes only to one that the user named.
    variables = ["LITMUS_API_KEY"] * bool(options.base_url) + [driver.key_variable]
    if key := options.api_key(*variables):
        return key, None
    if (login_home(adapter) / LOGGED_IN).exists():
        return None, login_home(adapter)
    login = f" For a subscription, run `litmus login {adapter}` once, or give --client-home."
    raise Refused(
        f"{adapter} has no credentials. Set {driver.key_variable} to an API key, or name another "
        f"variable with --api-key-env.{login if driver.login_arguments else ''}"
    )


@contextmanager
def disposable_places(subject: ClientUnderTest) -> Iterator[dict[str, Path]]:
    with tempfile.TemporaryDirectory(prefix="litmus-", ignore_cleanup_errors=True) as folder:
        root = Path(folder).resolve()
        places = {name: root / name for name in ("home", "workspace", "scratch")}
        for place in places.values():
            place.mkdir()
        yield places | {"home": subject.home or places["home"]}


def drive(
    subject: ClientUnderTest,
    fixture: Fixture,
    places: dict[str, Path],
    listener: "Listener",
    tap: Tap,
    timeout: float,
    cancel: threading.Event,
) -> None:
    """Play one path with the real client, into the tap's cassette."""
    recorder, config = tap.recorder, parse_config(subject.config)
    _describe(recorder, subject, fixture, places, config)
    boundary = recorder.slot.boundary or "none"
    repeats_by_itself = boundary == "repeated" and "manual" not in subject.driver.boundaries
    launch = Launch(
        binary=subject.binary,
        **places,
        model=subject.model,
        base_url=listener.base_url if subject.api_key else subject.base_url,
        api_key=subject.api_key,
        # In base-URL mode too, so that a stray call is refused and does not go unrecorded.
        environment=listener.proxy_variables(),
        config=config,
        low_limit=boundary == "auto" or repeats_by_itself,
        durable="resume" in boundary,
        timeout=timeout,
        log=recorder.control,
        cancel=cancel,
    )
    Script(subject.driver(launch), fixture, recorder, tap).run()


def _describe(
    recorder: Recorder,
    subject: ClientUnderTest,
    fixture: Fixture,
    places: dict[str, Path],
    config: dict[str, str],
) -> None:
    for secret in [subject.api_key or "", *(v for k, v in config.items() if is_secret_name(k))]:
        recorder.credentials.learn(secret.strip("\"'"))
    folders = {name: str(place) for name, place in places.items()}
    recorder.note("setup", replace(subject.setup(), places=folders))
    recorder.note("traits", subject.driver.traits)
    recorder.note("fixture", fixture)
