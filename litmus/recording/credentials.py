"""How a client gets into its provider in a live run: with an API key, or a home with a login."""

from pathlib import Path

from litmus.recording.options import Options
from litmus_adapters.clients.base import Client
from litmus_format.errors import Refused
from litmus_format.keys import config_folder

#: Left in a login home once the client's own login has succeeded. litmus reads nothing else there.
LOGGED_IN = ".litmus-logged-in"


def login_home(adapter: str) -> Path:
    return config_folder() / "homes" / adapter


def require_login_support(adapter: str, driver: type[Client]) -> None:
    if not driver.login_arguments:
        raise Refused(f"{adapter} is supported with an API key only: set {driver.key_variable}.")


def find_credentials(
    adapter: str, driver: type[Client], options: Options, home: Path | None
) -> tuple[str | None, Path | None]:
    """An API key, or else a home that is logged in."""
    if home is not None:
        require_login_support(adapter, driver)
        if not home.is_dir():
            raise Refused(f"--client-home {home} is not a folder.")
        return None, home.absolute()
    variables = [driver.key_variable]
    if options.base_url:  # this key belongs to no provider, so it goes only where the user said
        variables.insert(0, "LITMUS_API_KEY")
    if key := options.api_key(*variables):
        return key, None
    if (login_home(adapter) / LOGGED_IN).exists():
        return None, login_home(adapter)
    message = (
        f"{adapter} has no credentials. Set {driver.key_variable} to an API key, or name another "
        "variable with --api-key-env."
    )
    if driver.login_arguments:
        message += f" For a subscription, run `litmus login {adapter}` once, or give --client-home."
    raise Refused(message)
