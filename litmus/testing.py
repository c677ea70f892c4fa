"""What the pytest plugin puts behind one test: a replay, or a recording that replaces it."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from litmus.api import serving
from litmus.commands import base_url_variables
from litmus.options import base_setup
from litmus.runs import seal
from litmus_format.errors import Refused
from litmus_format.events import Slot
from litmus_format.keys import SigningKey
from litmus_format.recorder import Recorder
from litmus_proxy.route import Route, parse_base_url
from litmus_proxy.tap import Tap


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    environment: dict[str, str]
    #: To be called when the test's own assertions have held. May raise `Diverged`.
    passed: Callable[[], None]


@contextmanager
def open_endpoint(
    path: Path,
    live: bool,
    base_url: str | None = None,
    ignore: Sequence[str] = (),
    pace: Literal["instant", "recorded"] = "instant",
    trust: Path | None = None,
) -> Iterator[Endpoint]:
    if live:
        if not base_url:
            raise Refused("To record, give the marker the live endpoint: litmus(base_url=URL).")
        with _recording(path, base_url) as endpoint:
            yield endpoint
        return
    if not path.exists():
        raise Refused(f"{path} does not exist. Record it with: pytest --litmus-allow-live")
    with serving(path, ignore=ignore, pace=pace, trust=trust) as playing:
        yield Endpoint(playing.base_url, playing.environment, playing.check)


@contextmanager
def _recording(path: Path, base_url: str) -> Iterator[Endpoint]:
    """The old cassette is replaced only if the test passes."""
    from litmus_proxy.proxy import start_proxy

    parse_base_url(base_url)
    if path.is_dir() or (path.parent / "manifest.json").exists():
        raise Refused(f"{path} belongs to a run, and a run is never overwritten.")
    key, passes = SigningKey.load(), list[bool]()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".litmus-", dir=path.parent) as scratch:
        draft = Path(scratch, "draft")
        with closing(Recorder(draft, Slot(1, "command"), "live")) as recorder:
            recorder.credentials.learn_environment(os.environ)
            recorder.note("setup", replace(base_setup(), base_url=base_url))
            with start_proxy() as proxy, proxy.listen(Route(base_url), Tap(recorder)) as listener:
                url = listener.base_url
                yield Endpoint(url, base_url_variables(url), lambda: passes.append(True))
            seal(recorder, key)
        if passes:
            draft.replace(path)
