"""Recording any program's model traffic."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from litmus.recording.options import Options, base_setup
from litmus.recording.services import STAND_IN_ORIGIN, start_services
from litmus.wrapping.process import (
    base_url_variables,
    require_command,
    run_command,
    stand_in_keys,
    working_folder,
)
from litmus_format.events import Slot
from litmus_proxy.route import LOGIN_HOSTS, MODEL_HOSTS, Route
from litmus_proxy.tap import Tap
from litmus_verifier.findings import Audit


class RecordedCommand(NamedTuple):
    status: int
    folder: Path
    audit: Audit
    refused_hosts: list[str]
    #: Why calls failed or were refused, and how often.
    failures: Counter[str]


def record_command(
    command: Sequence[str], options: Options, hosts: frozenset[str] = frozenset()
) -> RecordedCommand:
    require_command(command)
    api_key = options.api_key()
    base_url = f"{STAND_IN_ORIGIN}/v1" if options.stand_in else options.base_url
    if not options.base_url:
        hosts |= MODEL_HOSTS
    slot = Slot(1, "command")
    run = options.start_run([slot])
    with start_services(options, run) as services, run.attempt(slot) as recorder:
        recorder.credentials.learn(api_key or "")
        recorder.credentials.learn_environment(os.environ)
        recorder.note("setup", replace(base_setup(), base_url=base_url, places=working_folder()))
        tunnels = LOGIN_HOSTS if options.allow_live and not options.base_url else frozenset()
        route = Route(base_url, hosts, tunnels, divert=services.stand_in)
        tap = Tap(recorder, budget=services.budget)
        with services.proxy.listen(route, tap) as listener:
            variables: dict[str, str] = {}
            if hosts:
                variables |= listener.proxy_variables()
            if base_url:
                variables |= base_url_variables(listener.base_url)
            if options.stand_in:
                variables |= stand_in_keys()
            status = run_command(command, variables)
        # Written last: by now any key among the arguments has been seen in a header.
        recorder.note("command", [os.fsencode(word).decode(errors="replace") for word in command])
        recorder.mark("exit", status)
        run.seal(recorder)
    return RecordedCommand(
        status, run.folder, run.finish(), sorted(tap.refused_hosts), tap.failures
    )
