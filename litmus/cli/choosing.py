"""Which client `litmus record` tests when none is named."""

import os
import shlex
import sys

from litmus.cli import console
from litmus.recording.credentials import is_local, is_logged_in
from litmus.recording.options import Options
from litmus_adapters.clients import installed
from litmus_adapters.clients.base import Client
from litmus_format.errors import Refused


def choose_client(options: Options) -> str:
    found = {}
    for name in installed.client_names():
        driver = installed.load_client(name)
        # A framework is a library of the user's own agent, and is tested only when it is named.
        if driver.registry == "npm" and installed.locate(driver):
            found[name] = driver
    if not found:
        raise Refused(
            "No client is installed: `litmus doctor` says how to get one. "
            "To record a program of your own, put its command after --."
        )
    ready = [name for name, driver in found.items() if _can_run(name, driver, options)]
    if not ready:
        ways = [f"  {name}: {_way_in(name, driver)}" for name, driver in found.items()]
        wrap = "To record your own session, with your own login, put the client's command after --."
        raise Refused("\n".join(["No installed client has a key or a login.", *ways, wrap]))
    if len(ready) == 1:
        return ready[0]
    if sys.stdin.isatty() and sys.stderr.isatty():
        return _ask(ready)
    commands = [f"  litmus {shlex.join(sys.argv[1:])} --adapter {name}" for name in ready]
    raise Refused("\n".join(["Several clients could be tested. Run one of these:", *commands]))


def _can_run(name: str, driver: type[Client], options: Options) -> bool:
    if options.stand_in or options.api_key_env or is_local(options) or is_logged_in(name):
        return True
    has_any_key = options.base_url and os.environ.get("LITMUS_API_KEY")
    return bool(has_any_key or os.environ.get(driver.key_variable))


def _way_in(name: str, driver: type[Client]) -> str:
    login = f", or run `litmus login {name}`" if driver.login_arguments else ""
    return f"set {driver.key_variable}{login}"


def _ask(names: list[str]) -> str:
    numbered = {str(number): name for number, name in enumerate(names, start=1)}
    for number, name in numbered.items():
        console.say(f"  {number}  {name}")
    while True:
        print("Which client should be tested? ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            raise Refused("No client was chosen. Nothing was started.")
        if (answer := numbered.get(line.strip(), line.strip())) in names:
            return answer
