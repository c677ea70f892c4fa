"""litmus login"""

import os
import subprocess
from typing import Annotated

from typer import Argument, Exit

from litmus.cli import console, flags

# What a login needs of the user's session to open a browser and reach its provider.
_PASSED_ON = ("BROWSER", "DBUS_", "DISPLAY", "TERM", "WAYLAND_", "XAUTHORITY", "XDG_RUNTIME_DIR")
_NETWORK = ("HTTPS_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS", "SSL_CERT_")


def login(
    adapter: Annotated[str, Argument(help="claude-code, codex-cli or opencode-cli.")],
    arguments: Annotated[
        list[str] | None,
        Argument(metavar="-- ARGUMENTS", help="Passed on to the client's login command."),
    ] = None,
    client_bin: flags.ClientBin = None,
) -> None:
    """Log a client in, to record with a subscription.

    This runs the client's own login, in a home folder that is kept for live runs. litmus never
    reads or copies the login.

    \b
    Example:
      litmus login codex-cli -- --device-auth
    """
    from litmus.recording.credentials import LOGGED_IN, login_home, require_login_support
    from litmus_adapters.clients import installed

    driver = installed.load_client(adapter)
    require_login_support(adapter, driver)
    binary, home = installed.require(driver, client_bin), login_home(adapter)
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    inherited = {}
    for name, value in os.environ.items():
        if name.upper().startswith(_PASSED_ON + _NETWORK):
            inherited[name] = value
    command = [str(binary), *driver.login_arguments, *(arguments or ())]
    if status := subprocess.call(command, env=inherited | driver.login_environment(home), cwd=home):
        console.say(f"litmus: the login ended with status {status}.")
        raise Exit(2)
    (home / LOGGED_IN).touch()
    console.say(f"Logged in, in {home}. Now: litmus record --adapter {adapter} --allow-live")
