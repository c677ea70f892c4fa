"""How a client gets into its provider in a live run: with an API key, or a home with a login."""

from pathlib import Path

from litmus.recording.options import Options
from litmus.wrapping.base_urls import KEY_VARIABLES, MADE_UP_KEY, apis_of
from litmus_adapters.clients.base import Client
from litmus_format.errors import Refused
from litmus_format.keys import config_folder
from litmus_proxy.route import is_on_loopback

#: Left in a login home once the client's own login has succeeded. litmus reads nothing else there.
LOGGED_IN = ".litmus-logged-in"


def login_home(adapter: str) -> Path:
    return config_folder() / "homes" / adapter


def is_logged_in(adapter: str) -> bool:
    return (login_home(adapter) / LOGGED_IN).exists()


def is_local(options: Options) -> bool:
    """Whether the model is on this machine, and so needs no key."""
    return is_on_loopback(options.base_url or "")


def require_login_support(adapter: str, driver: type[Client]) -> None:
    if not driver.login_arguments:
        raise Refused(f"{adapter} is supported with an API key only: set {driver.key_variable}.")


def find_credentials(
    adapter: str, driver: type[Client], options: Options, home: Path | None, logins: bool = True
) -> tuple[str | None, Path | None]:
    """An API key, or else a home that is logged in."""
    if home is not None:
        require_login_support(adapter, driver)
        if not home.is_dir():
            raise Refused(f"--client-home {home} is not a folder.")
        return None, home.absolute()
    if key := _find_key(driver, options):
        return key, None
    if logins and is_logged_in(adapter):
        return None, login_home(adapter)
    if is_local(options):
        return MADE_UP_KEY, None
    message = (
        f"{adapter} has no credentials. Set {driver.key_variable} to an API key, or name another "
        "variable with --api-key-env."
    )
    if logins and driver.login_arguments:
        message += f" For a subscription, run `litmus login {adapter}` once, or give --client-home."
    raise Refused(message)


def _find_key(driver: type[Client], options: Options) -> str | None:
    if not options.base_url or options.api_key_env:
        return options.api_key(driver.key_variable)
    # This key belongs to no provider, so it goes only where the user said.
    if options.own_key and (key := options.api_key("LITMUS_API_KEY")):
        return key
    key, api = options.api_key(driver.key_variable), KEY_VARIABLES.get(driver.key_variable)
    if key and api and api not in apis_of(options.base_url, options.apis, api):
        return None
    return key
