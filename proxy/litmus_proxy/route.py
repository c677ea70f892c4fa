"""What a listener does with a connection or a request. It knows nothing of mitmproxy."""

import ipaddress
from dataclasses import dataclass
from typing import Literal, NamedTuple
from urllib.parse import SplitResult, urlsplit

from litmus_format.errors import Refused
from litmus_proxy.providers import LOGIN_HOSTS, is_provider

#: Carries a diverted request's real origin to the replay server.
ORIGIN_HEADER = "x-litmus-origin"

Opening = Literal["decrypt", "tunnel", "refuse"]


class Request(NamedTuple):
    method: str
    url: str
    host: str
    port: int
    #: Whether it was sent to one of the listener's base URLs, and not through it as a proxy.
    direct: bool = False
    upgrade: bool = False
    #: None until it has been read.
    body: bytes | None = None

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port


class Decision(NamedTuple):
    """`pass` forwards a request and stores nothing. `drop` refuses it and stores nothing."""

    action: Literal["record", "pass", "drop"]
    #: Why it is not forwarded. With `record`, the refusal is stored.
    refusal: str | None = None
    #: Where it goes in place of its own address.
    moved_to: str | None = None


@dataclass(frozen=True)
class Route:
    """The route of a scripted test: its model is recorded, and all else is refused."""

    #: Where requests addressed to the listener itself go.
    base_url: str | None = None
    #: The hosts that are recorded, when the listener is used as a proxy.
    hosts: frozenset[str] = frozenset()
    #: Whether a logged-in client may find its own provider, and refresh its login.
    login: bool = False
    #: A server that gets each recorded request in place of its destination: stand-in or replay.
    divert: str | None = None

    @property
    def base_urls(self) -> tuple[str, ...]:
        """Every URL for which the listener has an address of its own."""
        return (self.base_url,) if self.base_url else ()

    def open(self, host: str, port: int) -> Opening:
        if self._allows(host):
            return "decrypt"
        return "tunnel" if self.login and not self.divert and host in LOGIN_HOSTS else "refuse"

    def decide(self, request: Request) -> Decision:
        if request.direct or self._allows(request.host):
            return Decision("record")
        return Decision("record", self.refusal(request.host))

    def refusal(self, host: str) -> str:
        return f"{host} is not a known model API. Allow it with --allow-host {host}"

    def _allows(self, host: str) -> bool:
        return host in self.hosts or (self.login and is_provider(host))


def parse_base_url(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        is_a_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_a_url = False
    if not is_a_url:
        raise Refused(f"--base-url {url!r} is not a URL such as https://api.openai.com/v1.")
    if parts.username is not None or parts.query:
        raise Refused("--base-url takes no user, password or query. Give a key with --api-key-env.")
    return parts


def parse_host(text: str) -> str:
    """The host in an `--allow-host` value, which people also give as a URL or with a port."""
    try:
        if host := urlsplit(text if "://" in text else f"//{text}").hostname:
            return host
    except ValueError:
        pass
    raise Refused(f"--allow-host {text!r} is not a host name such as models.example.com.")


def address_of(url: str) -> tuple[str, int] | None:
    """The host and port of an HTTP URL, or None if it is not one."""
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.scheme in ("http", "https"):
            return parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        pass
    return None


def is_on_loopback(url: str) -> bool:
    address = address_of(url)
    return address is not None and is_loopback(address[0])


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
