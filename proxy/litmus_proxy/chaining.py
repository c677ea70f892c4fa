"""Going out as the user's own proxy variables say."""

import base64
import ipaddress
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote, urlsplit

from litmus_format.errors import Refused
from litmus_proxy.route import is_loopback


@dataclass(frozen=True)
class NextProxy:
    scheme: Literal["http", "https"]
    host: str
    port: int
    #: The value of its `Proxy-Authorization` header.
    authorization: str | None


class OuterProxy:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        #: The entries of `NO_PROXY`.
        self.direct = self._setting("NO_PROXY").replace(",", " ").split()

    def next_proxy(self, host: str, port: int, scheme: str = "https") -> NextProxy | None:
        """The proxy that a connection to this address goes through, if any."""
        host = host.lower()
        if is_loopback(host) or any(covers(entry, host, port) for entry in self.direct):
            return None
        return self.proxy_for(scheme)

    def proxy_for(self, scheme: str) -> NextProxy | None:
        for name in (f"{scheme.upper()}_PROXY", "ALL_PROXY"):
            if url := self._setting(name):
                return _parse(name, url)
        return None

    def _setting(self, name: str) -> str:
        return (self._environment.get(name.lower()) or self._environment.get(name) or "").strip()


def _parse(name: str, url: str) -> NextProxy:
    with suppress(ValueError):
        parts = urlsplit(url if "://" in url else f"http://{url}")
        authorization = None
        if parts.username is not None:
            authorization = basic(unquote(parts.username), unquote(parts.password or ""))
        if parts.hostname and parts.scheme == "http":
            return NextProxy("http", parts.hostname, parts.port or 80, authorization)
        if parts.hostname and parts.scheme == "https":
            return NextProxy("https", parts.hostname, parts.port or 443, authorization)
    # The value is not repeated, since it may hold a password.
    raise Refused(
        f"{name} is not an http:// or https:// address, so litmus cannot go through it. "
        "Set HTTPS_PROXY to one that is"
    )


def basic(user: str, password: str) -> str:
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"


def covers(entry: str, host: str, port: int) -> bool:
    """An entry of `NO_PROXY` is `*`, a network, or a domain with or without a port."""
    with suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    domain = entry.lower().removesuffix(f":{port}").lstrip("*.")
    return entry == "*" or host == domain or host.endswith(f".{domain}")
