"""What the pytest plugin puts behind one test: a replay, or a recording that replaces it."""

import os
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any, ClassVar, cast, get_args

import msgspec
import pytest

from litmus.api import as_strings
from litmus.recording.options import base_setup
from litmus.recording.runs import seal
from litmus.replaying.playback import play
from litmus.wrapping import base_urls
from litmus.wrapping.process import working_folder
from litmus.wrapping.proxying import run_proxy
from litmus_adapters.leftovers import disposable_folder
from litmus_format.errors import Refused, unknown_name
from litmus_format.events import Slot
from litmus_format.keys import SigningKey
from litmus_format.manifest import MANIFEST
from litmus_format.recorder import Recorder
from litmus_proxy.command_route import UNKNOWN_API, CommandRoute
from litmus_proxy.providers import Api
from litmus_proxy.route import parse_base_url
from litmus_proxy.tap import Tap
from litmus_verifier.audit import open_verified
from litmus_verifier.policy import Policy


class Marker(msgspec.Struct, frozen=True):
    """The marker's arguments, other than the cassette."""

    base_url: str | None = None
    api: Sequence[str] = ()
    ignore: Sequence[str] = ()
    pace: str = "instant"
    trust: Path | None = None


class State(Enum):
    """How the test has gone so far, by pytest's reports."""

    RUNNING = auto()
    PASSED = auto()
    FAILED = auto()


@dataclass
class ServerForTest:
    base_url: str
    environment: dict[str, str]
    #: Raises `Diverged` if a request has missed so far.
    check: Callable[[], None]
    state: State = State.RUNNING
    #: A new cassette's path and bytes. It is written only once the test's teardown has passed too.
    draft: tuple[Path, bytes] | None = None

    def take_report(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.state = State.FAILED
        elif report.when == "call" and report.passed and self.state is State.RUNNING:
            self.state = State.PASSED
        elif report.when == "teardown" and self.state is State.PASSED and self.draft:
            path, data = self.draft
            new = path.with_name(f".{path.name}.new")
            new.write_bytes(data)
            new.replace(path)


class _Port:
    """One port for all of a session's tests, so that a client which outlives one finds the next."""

    number: ClassVar[int] = 0

    @classmethod
    def free(cls) -> int:
        try:
            probe = socket.create_server(("127.0.0.1", cls.number))
        except OSError:
            probe = socket.create_server(("127.0.0.1", 0))
        with probe:
            cls.number = int(probe.getsockname()[1])
        return cls.number


@contextmanager
def open_endpoint(path: Path, live: bool, arguments: dict[str, Any]) -> Iterator[ServerForTest]:
    if unknown := arguments.keys() - {*Marker.__struct_fields__}:
        raise unknown_name("marker argument", min(unknown), ["cassette", *Marker.__struct_fields__])
    marker = Marker(**arguments)
    if live:
        if not marker.base_url:
            raise Refused("To record, give the marker the live endpoint: litmus(base_url=URL).")
        with _recording(path, marker.base_url, as_strings(marker.api)) as endpoint:
            yield endpoint
        return
    if not path.exists():
        raise Refused(f"{path} does not exist. Record it with: pytest --litmus-allow-live")
    cassette = open_verified(path, Policy.trusting(marker.trust))
    with play(cassette, as_strings(marker.ignore), marker.pace, _Port.free()) as playing:
        variables = base_urls.every_variable(playing.base_url) | base_urls.past_the_users_proxy()
        variables |= playing.environment if playing.needs_proxy else playing.variables
        endpoint = ServerForTest(playing.base_url, variables, lambda: playing.check(finished=False))
        yield endpoint
        # Only now, since other fixtures may make calls as they are torn down.
        if endpoint.state is State.PASSED:
            playing.check()


@contextmanager
def _recording(path: Path, base_url: str, named: Sequence[str]) -> Iterator[ServerForTest]:
    parse_base_url(base_url)
    if unknown := set(named) - set(get_args(Api)):
        raise unknown_name("API", min(unknown), get_args(Api))
    if path.is_dir() or (path.parent / MANIFEST).exists():
        raise Refused(f"{path} belongs to a run, and a run is never overwritten.")
    key = SigningKey.load()
    given = base_urls.live_variables(base_url, base_urls.apis_of(base_url, cast(list[Api], named)))
    # There is no proxy here, so a call in another API would go out unrecorded.
    given = base_urls.every_variable(UNKNOWN_API) | given
    route = CommandRoute(base_url, given=tuple(given.values()))
    endpoints = {name: url for name, url in given.items() if url != UNKNOWN_API}
    setup = msgspec.structs.replace(
        base_setup(), base_url=base_url, endpoints=endpoints, places=working_folder()
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    with disposable_folder() as scratch:
        draft = scratch / "draft"
        with closing(Recorder(draft, Slot(1, "command"), "live")) as recorder:
            recorder.credentials.learn_environment(os.environ)
            recorder.note("setup", setup)
            tap = Tap(recorder)
            with (
                run_proxy() as proxy,
                proxy.listen(route, tap, _Port.free()) as listener,
            ):
                variables = {name: listener.address_for(url) for name, url in given.items()}
                variables |= base_urls.past_the_users_proxy()
                endpoint = ServerForTest(listener.base_url, variables, lambda: None)
                yield endpoint
            seal(recorder, key)
        if endpoint.state is State.PASSED and not tap.budget.requests:
            # An empty cassette would let that client go on calling live, in a passing test.
            raise Refused(
                "No call reached litmus. Build the SDK's client in the test or a fixture."
            )
        endpoint.draft = path, draft.read_bytes()
