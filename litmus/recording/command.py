"""Recording any program's model calls."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from litmus.recording.options import Options, base_setup
from litmus.recording.runs import Run
from litmus.recording.services import STAND_IN_ORIGIN, start_services
from litmus.wrapping import base_urls
from litmus.wrapping.clients import KnownClient
from litmus.wrapping.process import places
from litmus.wrapping.program import Program
from litmus_format.errors import CannotWrite, Refused
from litmus_format.events import Slot
from litmus_format.recorder import Recorder
from litmus_proxy.chaining import OuterProxy
from litmus_proxy.command_route import UNKNOWN_API, CommandRoute
from litmus_proxy.providers import Api
from litmus_proxy.tap import Tap

if TYPE_CHECKING:
    from litmus_proxy.binding import Unrecorded
    from litmus_proxy.replay.reusing import Reuser


@dataclass(frozen=True)
class RecordedCommand:
    status: int
    folder: Path
    route: CommandRoute
    tap: Tap
    unrecorded: "Unrecorded"
    #: Why the recording is not whole and sound.
    problems: list[str]


def record_command(
    program: Program,
    options: Options,
    hosts: frozenset[str],
    on_start: Callable[[CommandRoute, Path], None],
    reuser: "Reuser | None" = None,
) -> RecordedCommand:
    api_key = options.api_key()
    base_url, apis, given = _base_urls(program, options)
    keys = {}
    if options.stand_in:
        keys = base_urls.made_up_keys(program.client.keys if program.client else base_urls.SDK_KEYS)
    slot = Slot(1, "command")
    run = options.start_run([slot])
    with (
        start_services(options, run, command_network=program.network) as services,
        run.attempt(slot) as recorder,
    ):
        recorder.credentials.learn(api_key or "")
        note_setup(recorder, base_url, given, program.client, keys)
        route = CommandRoute(
            base_url,
            hosts,
            divert=services.stand_in,
            given=tuple(given.values()),
            endpoints=program.endpoints,
            apis=apis,
            is_client=program.client is not None,
        )
        tap = Tap(recorder, budget=services.budget, gaps=True, reuser=reuser)
        with services.proxy.listen(route, tap) as listener:
            variables = program.proxy_variables(listener, route)
            variables |= {name: listener.address_for(url) for name, url in given.items()}
            on_start(route, run.folder)
            status = program.run(variables | keys)
        problems = _seal(run, recorder, program, status)
    try:
        problems = problems or list(run.finish().problems)
    except CannotWrite as error:
        problems = [str(error)]
    return RecordedCommand(status, run.folder, route, tap, listener.unrecorded, problems)


def _base_urls(
    program: Program, options: Options
) -> tuple[str | None, frozenset[Api], dict[str, str]]:
    """The run's base URL, the APIs that it is for, and what each variable is to stand for."""
    client = program.client
    own_variable = client.base_url_variable if client else None
    if options.stand_in:
        base_url = f"{STAND_IN_ORIGIN}/v1"
        if not client:
            return base_url, frozenset(), base_urls.every_variable(base_url)
        # The stand-in gets a client's calls through the proxy, unless it needs a login to begin.
        needs_it = own_variable and not client.api
        return None, frozenset(), {own_variable: base_url} if own_variable and needs_it else {}
    OuterProxy(program.network).proxy_for("https")  # refuses one that litmus cannot go through
    if not options.base_url:
        return None, frozenset(), {} if client else base_urls.live_variables(None, frozenset())
    apis = base_urls.apis_of(options.base_url, options.apis, client.api if client else None)
    if not client:
        return options.base_url, apis, base_urls.live_variables(options.base_url, apis)
    if not apis:
        raise Refused(
            f"litmus cannot tell which API {options.base_url} speaks, and so which of "
            f"{client.command}'s keys may go there. Give --api openai, anthropic or gemini."
        )
    names = filter(None, (base_urls.OWN_VARIABLE, own_variable))
    return options.base_url, apis, dict.fromkeys(names, options.base_url)


def note_setup(
    recorder: Recorder,
    base_url: str | None,
    given: Mapping[str, str],
    client: KnownClient | None,
    made_up_keys: Mapping[str, str],
) -> None:
    """Begin a program's cassette. `given` is what each base URL's variable stands for."""
    recorder.credentials.learn_environment(os.environ)
    environment = {**os.environ, **made_up_keys}
    keys = [name for name in base_urls.KEY_VARIABLES if environment.get(name)]
    setup = replace(
        base_setup(),
        base_url=base_url,
        endpoints={name: url for name, url in given.items() if url != UNKNOWN_API},
        client=client.adapter if client else None,
        key_variables=tuple(keys) if client else (),
        places=places(),
    )
    recorder.note("setup", setup)


def _seal(run: Run, recorder: Recorder, program: Program, status: int) -> list[str]:
    """Returns why it could not be. The command has done its work, so that is no error."""
    words = [os.fsencode(word).decode(errors="replace") for word in program.command]
    try:
        run.restore(recorder)
        # Written last: by now any key among the arguments has been seen in a header.
        recorder.note("command", words)
        recorder.mark("exit", status)
        run.seal(recorder)
    except CannotWrite as error:
        return [f"{error} What was stored until then is kept, with no seal."]
    return []
