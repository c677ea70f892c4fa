"""Which base-URL variables a program is given.

An SDK sends its key wherever its variable points. So each variable stands for the address that it
had already, or for a base URL of its own API, and never for anything else.
"""

import os
from collections.abc import Iterable
from contextlib import suppress

from litmus_format.errors import Refused
from litmus_proxy.command_route import UNKNOWN_API
from litmus_proxy.providers import Api, api_of
from litmus_proxy.route import parse_base_url

OWN_VARIABLE = "LITMUS_BASE_URL"
SDK_VARIABLES: dict[str, Api] = {
    "ANTHROPIC_BASE_URL": "anthropic",
    "GOOGLE_GEMINI_BASE_URL": "gemini",
    "OPENAI_API_BASE": "openai",
    "OPENAI_BASE_URL": "openai",
}
KEY_VARIABLES: dict[str, Api] = {
    "ANTHROPIC_API_KEY": "anthropic",
    "ANTHROPIC_AUTH_TOKEN": "anthropic",
    "CLAUDE_CODE_OAUTH_TOKEN": "anthropic",
    "CODEX_API_KEY": "openai",
    "GEMINI_API_KEY": "gemini",
    "GOOGLE_API_KEY": "gemini",
    "OPENAI_API_KEY": "openai",
}
SDK_KEYS = ("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY")
MADE_UP_KEY = "litmus-needs-no-key"


def apis_of(base_url: str, named: Iterable[Api], spoken: Api | None = None) -> frozenset[Api]:
    """The APIs that `base_url` is for; none where that is in doubt. A client has `spoken`."""
    if apis := frozenset(named):
        return apis
    shown = api_of(base_url)
    if spoken and shown and spoken != shown:
        raise Refused(
            f"--base-url {base_url} looks like the {shown} API, and this client would send it its "
            f"{spoken} key. If that is right, give --api {spoken}."
        )
    if api := spoken or shown:
        return frozenset([api])
    with_keys = {api for name, api in KEY_VARIABLES.items() if os.environ.get(name)}
    return frozenset(with_keys if len(with_keys) == 1 else ())


def live_variables(base_url: str | None, apis: frozenset[Api]) -> dict[str, str]:
    """Each variable to give, and the address that it stands for."""
    given = variables_in_use()
    if base_url:
        given[OWN_VARIABLE] = base_url
        for name, api in SDK_VARIABLES.items():
            if api in apis or not apis:
                given[name] = base_url if apis else UNKNOWN_API
    return given


def variables_in_use() -> dict[str, str]:
    given = {}
    for name in SDK_VARIABLES:
        with suppress(Refused):  # such as one with a password, which is left to the proxy
            given[name] = parse_base_url(os.environ.get(name, "").strip()).geturl()
    return given


def every_variable(base_url: str) -> dict[str, str]:
    """For a server of litmus's own, which passes no key on."""
    return dict.fromkeys((OWN_VARIABLE, *SDK_VARIABLES), base_url)


def made_up_keys(names: Iterable[str]) -> dict[str, str]:
    """SDKs refuse to start without a key, even where nothing will check it."""
    missing = [name for name in names if name in KEY_VARIABLES and not os.environ.get(name)]
    return dict.fromkeys(missing, MADE_UP_KEY)
