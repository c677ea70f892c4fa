"""Going out through the user's own `HTTPS_PROXY`."""

import base64
import ipaddress
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote, urlsplit

from litmus_format.errors import Refused


@dataclass(frozen=True)
class NextProxy:
    scheme: Literal["http", "https"]
    host: str
    port: int
    #: The value of its `Proxy-Authorization` header.
    authorization: str | None


class OuterProxy:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._url = _setting(environment, "https_proxy")
        self._direct = _setting(environment, "no_proxy").lower().replace(",", " ").split()

    def next_proxy(self, host: str, port: int) -> NextProxy | None:
        """The proxy that an HTTPS connection to this address goes through, if any."""
        host = host.lower()
        if not self._url or _is_loopback(host):
            return None
        if any(_covers(entry, host, port) for entry in self._direct):
            return None
        return _parse(self._url)


def _setting(environment: Mapping[str, str], name: str) -> str:
    return (environment.get(name) or environment.get(name.upper()) or "").strip()


def _parse(url: str) -> NextProxy:
    with suppress(ValueError):
        parts = urlsplit(url if "://" in url else f"http://{url}")
        authorization = None
        if parts.username is not None:
            login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
            authorization = f"Basic {base64.b64encode(login.encode()).decode()}"
        if parts.hostname and parts.scheme == "http":
            return NextProxy("http", parts.hostname, parts.port or 80, authorization)
        if parts.hostname and parts.scheme == "https":
            return NextProxy("https", parts.hostname, parts.port or 443, authorization)
    # The value is not repeated, since it may hold a password.
    raise Refused(
        "HTTPS_PROXY is not an http:// or https:// address, so litmus cannot go through it. "
        "Change it, or name this host in NO_PROXY"
    )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _covers(entry: str, host: str, port: int) -> bool:
    """An entry of `NO_PROXY` is `*`, a network, or a domain with or without a port."""
    with suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    domain = entry.removesuffix(f":{port}").lstrip("*.")
    return entry == "*" or host == domain or host.endswith(f".{domain}")
