"""Keeping a test off the network, so that no call goes unrecorded or unnoticed.

Python's sockets are checked in this process. Child processes and native clients get a proxy that
leads nowhere. Each attempt is noted, since an SDK or the test may swallow the error.
"""

import os
import socket
import socketserver
import ssl
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from functools import cache
from typing import Any, ClassVar

import pytest

from litmus_proxy.access import PROXY_USER
from litmus_proxy.route import address_of, is_loopback, parse_host

_PROXY_VARIABLES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY")
_ADVICE = (
    "If that is a model, build its client inside the test or a fixture, with no base URL of its "
    "own: one that was built at import does not see litmus's. To let the test reach a host, give "
    "the marker allow_host=[...]."
)


class Guard:
    """`models` are URLs that are closed even on loopback."""

    active: ClassVar["Guard | None"] = None

    def __init__(self, allowed: Sequence[str], models: Iterable[str]) -> None:
        self._allowed = [parse_host(host) for host in allowed]
        self._models = set(filter(None, map(address_of, models)))
        self._proxies = set(filter(None, map(address_of, _users_proxies())))
        #: The name that each address was looked up by.
        self._names: dict[str, str] = {}
        #: The thread on which litmus itself calls the live model, when it records.
        self.recorder: int | None = None
        self.blocked: list[str] = []

    @property
    def _for_children(self) -> dict[str, str]:
        variables = dict.fromkeys(_PROXY_VARIABLES, f"http://127.0.0.1:{_dead_end()}")
        direct = [
            "127.0.0.1",
            "localhost",
            "::1",
            "0.0.0.0",
            *(host.lstrip("*") for host in self._allowed),
        ]
        variables["NO_PROXY"] = ",".join(direct)
        return variables | {name.lower(): value for name, value in variables.items()}

    @property
    def complaint(self) -> str | None:
        hosts = ", ".join(dict.fromkeys(self.blocked))
        return f"The test tried to reach {hosts}, past its cassette. {_ADVICE}" if hosts else None

    @contextmanager
    def watching(self) -> Iterator[None]:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Guard, "active", self)
            patch.setattr(socket, "getaddrinfo", self._looking_up(socket.getaddrinfo))
            for name in ("connect", "connect_ex"):
                patch.setattr(socket.socket, name, self._connecting(getattr(socket.socket, name)))
            for kind in (socket.socket, ssl.SSLSocket):
                patch.setattr(kind, "send", self._sending(kind.send))
            patch.setattr(subprocess.Popen, "__init__", self._starting(subprocess.Popen.__init__))
            with _beneath_python(self._for_children):
                yield

    def _starting(self, start: Callable[..., None]) -> Callable[..., None]:
        def with_proxy(*arguments: Any, env: Any = None, **named: Any) -> None:
            given = os.environ if env is None else env
            if not str(given.get("HTTPS_PROXY")).startswith(f"http://{PROXY_USER}:"):
                env = {**given, **self._for_children}
            start(*arguments, env=env, **named)

        return with_proxy

    def _looking_up(self, look_up: Callable[..., Any]) -> Callable[..., Any]:
        def checked(host: str | bytes | None, port: Any, *more: Any, **named: Any) -> Any:
            name = os.fsdecode(host or "localhost").lower()
            is_known = name == socket.gethostname().lower() or name in dict(self._proxies)
            # A recorder's lookups come from any thread, so then only connections are checked.
            if not (self.recorder or is_known or self._is_open(name)):
                raise self._refusal(name, port)
            found = look_up(host, port, *more, **named)
            self._names |= {address[0]: name for *_, address in found if not is_loopback(name)}
            return found

        return checked

    def _connecting(self, connect: Callable[..., Any]) -> Callable[..., Any]:
        def checked(connection: socket.socket, address: Any) -> Any:
            is_remote_capable = connection.family in (socket.AF_INET, socket.AF_INET6)
            if not is_remote_capable or connection.type != socket.SOCK_STREAM:
                return connect(connection, address)
            if self._is_among(self._proxies, address) and threading.get_ident() != self.recorder:
                if connection.family == socket.AF_INET6:
                    raise ConnectionRefusedError("litmus: its proxy listens on IPv4")
                return connect(connection, ("127.0.0.1", _dead_end()))  # which learns the host
            self._check(address)
            return connect(connection, address)

        return checked

    def _sending(self, send: Callable[..., Any]) -> Callable[..., Any]:
        """An SDK keeps the connections that an earlier, live test opened."""

        def checked(connection: socket.socket, *data: Any) -> Any:
            peer = None
            with suppress(OSError):
                peer = connection.getpeername()
            if isinstance(peer, tuple) and (peer[1] == 443 or self._is_closed_port(peer)):
                self._check(peer)
            return send(connection, *data)

        return checked

    def _check(self, address: tuple[str, int]) -> None:
        host = self._names.get(address[0], address[0])
        if threading.get_ident() == self.recorder or self._is_allowed(host):
            return
        if not is_loopback(address[0]) or self._is_closed_port(address):
            raise self._refusal(host, address[1])

    def _is_closed_port(self, address: tuple[str, int]) -> bool:
        return self._is_among(self._models | self._proxies, address)

    def _is_among(self, places: set[tuple[str, int]], address: tuple[str, int]) -> bool:
        host = self._names.get(address[0], address[0])
        for name, port in places:
            if port == address[1] and (name == host or (is_loopback(name) and is_loopback(host))):
                return True
        return False

    def _is_open(self, host: str) -> bool:
        return is_loopback(host) or self._is_allowed(host)

    def _is_allowed(self, host: str) -> bool:
        return any(fnmatch(host, pattern) for pattern in self._allowed)

    def _refusal(self, host: str, port: object) -> OSError:
        self.blocked.append(f"{host}:{port}".removesuffix(":443").removesuffix(":None"))
        return ConnectionRefusedError(f"litmus: this test may not reach {host}")


@contextmanager
def _beneath_python(variables: dict[str, str]) -> Iterator[None]:
    """Set them for native code alone. A Python client that read them would keep them for good."""
    for name, value in variables.items():
        os.putenv(name, value)
    try:
        yield
    finally:
        for name in variables:
            if name in os.environ:
                os.putenv(name, os.environ[name])
            else:
                os.unsetenv(name)


def _users_proxies() -> Iterator[str]:
    for name, url in os.environ.items():
        if name.upper() in _PROXY_VARIABLES and url:
            yield f"http://{url.rpartition('://')[2]}"


class _DeadEnd(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        words = self.rfile.readline(8192).decode(errors="replace").split()
        target = words[1] if len(words) == 3 else "a host"
        host, port = address_of(target if "://" in target else f"https://{target}") or (target, 443)
        if Guard.active:
            Guard.active.blocked.append(f"{host}:{port}".removesuffix(":443"))
        while self.rfile.readline(8192).strip():
            pass
        self.wfile.write(b"HTTP/1.1 403 A litmus test has no network\r\n")
        self.wfile.write(b"content-length: 0\r\nconnection: close\r\n\r\n")


@cache
def _dead_end() -> int:
    """One for a session."""
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _DeadEnd)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_address[1]
