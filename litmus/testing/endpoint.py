"""What the pytest plugin puts behind one test: a replay, or a recording that replaces it."""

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
from litmus.recording.command import note_setup
from litmus.recording.runs import seal
from litmus.replaying.playback import Matching, play, reuser_of
from litmus.sharing.copying import redact
from litmus.testing.network import Guard
from litmus.wrapping import base_urls
from litmus.wrapping.proxying import run_proxy
from litmus_adapters.leftovers import disposable_folder
from litmus_format.bundles import open_cassette
from litmus_format.errors import BadEvidence, Diverged, Refused, unknown_name
from litmus_format.events import Slot
from litmus_format.keys import SigningKey
from litmus_format.limits import DEFAULT_LIMITS
from litmus_format.lines import SUFFIX
from litmus_format.manifest import MANIFEST
from litmus_format.recorder import Recorder
from litmus_proxy.command_route import UNKNOWN_API, CommandRoute
from litmus_proxy.providers import Api
from litmus_proxy.replay.advice import Advice
from litmus_proxy.replay.reusing import Reuser
from litmus_proxy.route import parse_base_url
from litmus_proxy.tap import Tap
from litmus_redaction.scanner import RedactionOptions
from litmus_verifier.audit import open_verified
from litmus_verifier.policy import Policy

_RECORD_NEW = "pytest --litmus-allow-live --litmus-record=new"


class Marker(msgspec.Struct, frozen=True):
    """The marker's arguments, other than the cassette."""

    base_url: str | None = None
    api: Sequence[str] = ()
    ignore: Sequence[str] = ()
    ignore_request: Sequence[str] = ()
    allow_host: Sequence[str] = ()
    pace: str = "instant"
    trust: Path | None = None

    @property
    def matching(self) -> Matching:
        advice = Advice(keywords=True, recording=_RECORD_NEW)
        return Matching(as_strings(self.ignore), as_strings(self.ignore_request), advice)


class State(Enum):
    """How the test has gone so far, by pytest's reports."""

    RUNNING = auto()
    PASSED = auto()
    FAILED = auto()


@dataclass
class ServerForTest:
    base_url: str
    environment: dict[str, str]
    guard: Guard
    #: Raises `Diverged` if a request has missed so far.
    check_requests: Callable[[], None] = lambda: None
    state: State = State.RUNNING
    #: A new cassette's path and bytes. It is written only once the test's teardown has passed too.
    draft: tuple[Path, bytes] | None = None

    def check(self) -> None:
        if complaint := self.guard.complaint:
            raise Diverged(complaint)
        self.check_requests()

    def take_report(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.state = State.FAILED
        elif report.when == "call" and report.passed and self.state is State.RUNNING:
            self.state = State.PASSED
        elif report.when == "teardown" and self.state is State.PASSED and self.draft:
            path, data = self.draft
            path.parent.mkdir(parents=True, exist_ok=True)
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
def open_endpoint(
    path: Path, record: str | None, arguments: dict[str, Any]
) -> Iterator[ServerForTest]:
    """`record` is `all` or `new`, or None to replay."""
    if unknown := arguments.keys() - {*Marker.__struct_fields__}:
        raise unknown_name("marker argument", min(unknown), ["cassette", *Marker.__struct_fields__])
    marker = Marker(**arguments)
    models = [marker.base_url or "", *base_urls.variables_in_use().values()]
    guard = Guard(as_strings(marker.allow_host), models)
    serving = (
        _recording(path, marker, guard, record == "new") if record else _replay(path, marker, guard)
    )
    with serving as endpoint:
        with guard.watching():
            yield endpoint
        # Again, since other fixtures may make calls as they are torn down.
        if endpoint.state is State.PASSED:
            endpoint.check()


@contextmanager
def _replay(path: Path, marker: Marker, guard: Guard) -> Iterator[ServerForTest]:
    if not path.exists():
        raise Refused(f"{path} does not exist. Record it with: pytest --litmus-allow-live")
    cassette = open_verified(path, Policy.trusting(marker.trust))
    with play(cassette, marker.matching, marker.pace, _Port.free()) as playing:
        variables = base_urls.every_variable(playing.base_url)
        variables |= playing.environment if playing.needs_proxy else playing.variables
        endpoint = ServerForTest(
            playing.base_url, variables, guard, lambda: playing.check(finished=False)
        )
        yield endpoint
        if endpoint.state is State.PASSED:
            playing.check()


@contextmanager
def _recording(path: Path, marker: Marker, guard: Guard, only_new: bool) -> Iterator[ServerForTest]:
    if not marker.base_url:
        raise Refused("To record, give the marker the live endpoint: litmus(base_url=URL).")
    given = _variables(marker.base_url, as_strings(marker.api))
    if path.is_dir() or (path.parent / MANIFEST).exists():
        raise Refused(f"{path} belongs to a run, and a run is never overwritten.")
    reuser = None
    if only_new and path.exists():
        reuser = reuser_of(open_verified(path, Policy.trusting(marker.trust)), marker.matching)
    key, route = SigningKey.load(), CommandRoute(marker.base_url, given=tuple(given.values()))
    with disposable_folder() as scratch:
        raw = scratch / f"test{SUFFIX}"
        with closing(Recorder(raw, Slot(1, "command"), "live")) as recorder:
            note_setup(recorder, marker.base_url, given, client=None, made_up_keys={})
            tap = Tap(recorder, reuser=reuser)
            with run_proxy() as proxy, proxy.listen(route, tap, _Port.free()) as listener:
                guard.recorder = proxy.thread
                variables = {name: listener.address_for(url) for name, url in given.items()}
                endpoint = ServerForTest(listener.base_url, variables, guard)
                yield endpoint
            seal(recorder, key)
        if endpoint.state is State.PASSED:
            endpoint.draft = _to_commit(raw, path, key, reuser)


def _variables(base_url: str, apis: Sequence[str]) -> dict[str, str]:
    parse_base_url(base_url)
    if unknown := set(apis) - set(get_args(Api)):
        raise unknown_name("API", min(unknown), get_args(Api))
    given = base_urls.live_variables(base_url, base_urls.apis_of(base_url, cast(list[Api], apis)))
    # There is no proxy here to record a call in another API.
    return base_urls.every_variable(UNKNOWN_API) | given


def _to_commit(
    raw: Path, path: Path, key: SigningKey, reuser: Reuser | None
) -> tuple[Path, bytes] | None:
    """The redacted copy, unless the cassette at `path` says the same already."""
    if reuser and reuser.reused and not reuser.changed:
        return None
    if not open_cassette(raw).exchanges:
        raise Refused("No call reached litmus. Build the SDK's client in the test or a fixture.")
    folder = redact(raw, raw.with_name("copy"), RedactionOptions(), key, DEFAULT_LIMITS).path
    copy = folder / raw.name
    if path.exists() and _contents(path) == _contents(copy):
        return None
    return path, copy.read_bytes()


def _contents(path: Path) -> list[object] | None:
    try:
        cassette = open_cassette(path)
    except BadEvidence:
        return None
    bodies = [(e.url, e.request_body, e.status, e.response_body) for e in cassette.exchanges]
    return [cassette.setup.places, *bodies]
