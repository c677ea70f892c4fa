"""mitmproxy, embedded: one per process, with a loopback listener for each recording."""

import asyncio
import importlib.util
import logging
import sys
import threading
import warnings
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from anyio.from_thread import BlockingPortal, start_blocking_portal

from litmus_format.errors import LitmusError, Refused
from litmus_format.wire import split_url
from litmus_proxy import access
from litmus_proxy.authority import KEY_FILE, create_authority
from litmus_proxy.chaining import OuterProxy
from litmus_proxy.roots import Roots
from litmus_proxy.route import Route
from litmus_proxy.tap import Tap


@contextmanager
def _only_the_addons_that_are_named() -> Iterator[None]:
    """Their package loads them all, with Flask and an LDAP client, which doubles the wait."""
    name = "mitmproxy.addons"
    spec = None if name in sys.modules else importlib.util.find_spec(name)
    if spec:
        sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        # A dependency's warning would fail a test suite that runs with `-W error`.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            yield
    finally:
        if spec:
            del sys.modules[name]  # so that another importer gets the whole package


with _only_the_addons_that_are_named():
    from mitmproxy.addons import core, disable_h2c, next_layer, proxyserver, tlsconfig
    from mitmproxy.master import Master
    from mitmproxy.options import Options
    from mitmproxy.proxy.mode_servers import ServerInstance

    from litmus_proxy.addon import Interceptor
    from litmus_proxy.gate import Binding, Gate, Unrecorded

# mitmproxy keeps its context in a module, so a second one would take over the first.
_ONLY_ONE = threading.Lock()


@dataclass(frozen=True)
class Listener:
    """How a child process reaches the proxy."""

    port: int
    route: Route
    roots: Roots
    unrecorded: Unrecorded

    @property
    def url(self) -> str:
        """Its address as a proxy."""
        return f"http://{access.PROXY_USER}:{access.TOKEN}@127.0.0.1:{self.port}"

    @property
    def base_url(self) -> str:
        return self.address_for(self.route.base_urls[0])

    def address_for(self, base_url: str) -> str:
        """Its address in place of one of its route's base URLs, with that URL's path."""
        prefix = access.prefix(self.route.base_urls.index(base_url))
        path = base_url.removeprefix(split_url(base_url).origin).rstrip("/")
        return f"http://127.0.0.1:{self.port}{prefix}{path}"

    def proxy_variables(self, direct: Sequence[str] | None = None) -> dict[str, str]:
        """The environment that makes it a program's proxy, for all but the hosts in `direct`."""
        if direct is None:
            direct = [host for host in ("127.0.0.1", "localhost") if host not in self.route.hosts]
        proxies = {"HTTPS_PROXY": self.url, "HTTP_PROXY": self.url, "NO_PROXY": ",".join(direct)}
        proxies |= {name.lower(): value for name, value in proxies.items()}
        return proxies | self.roots.variables | {"NODE_USE_ENV_PROXY": "1"}


class Proxy:
    """`environment` has the user's own proxy and certificate settings."""

    def __init__(
        self, portal: BlockingPortal, folder: Path, environment: Mapping[str, str]
    ) -> None:
        self._portal = portal
        self._folder = folder
        self._roots = Roots(folder, create_authority(folder), environment)
        portal.call(self._start, OuterProxy(dict(environment)))
        (folder / KEY_FILE).unlink()  # from here on the key is only in memory

    @contextmanager
    def listen(self, route: Route, tap: Tap | None, port: int = 0) -> Iterator[Listener]:
        """A new port. When the block ends, every exchange on it has been ended in the cassette."""
        binding = Binding(route, tap)
        if tap:
            tap.recorder.credentials.learn(access.TOKEN)
        with self._portal.wrap_async_context_manager(self._listen(binding, port)) as bound:
            yield Listener(bound, route, self._roots, binding.unrecorded)

    def hang_up(self) -> None:
        """Drop every connection, so that nobody waits for an answer that is no longer wanted."""
        self._portal.call(self._hang_up)

    def _hang_up(self, port: int | None = None) -> bool:
        clients = [handler.client for handler in self._server.connections.values()]
        ours = [client for client in clients if port in (None, client.sockname[1])]
        for client in ours:
            self._gate.hang_up(client)
        return bool(ours)

    async def _start(self, chain: OuterProxy) -> None:
        #: The thread from which calls are forwarded.
        self.thread = threading.get_ident()
        # A client that hangs up is recorded, not logged.
        logging.getLogger("mitmproxy").setLevel(logging.ERROR)
        options = Options(mode=[], confdir=str(self._folder))
        self._master = Master(options)
        self._master._legacy_log_events.uninstall()
        self._server = proxyserver.Proxyserver()  # type: ignore[no-untyped-call]
        self._gate = Gate(self._server, chain)
        self._master.addons.add(  # type: ignore[no-untyped-call]
            core.Core(),
            self._server,
            self._gate,
            next_layer.NextLayer(),
            tlsconfig.TlsConfig(),
            disable_h2c.DisableH2C(),
            Interceptor(self._gate),
        )
        options.update(  # type: ignore[no-untyped-call]
            connection_strategy="lazy",  # or a refused call would still dial its upstream
            rawtcp=False,  # or bytes that are not HTTP would pass unrecorded
            ssl_verify_upstream_trusted_ca=str(self._roots.upstream),
        )
        await self._master.running()

    @asynccontextmanager
    async def _listen(self, binding: Binding, port: int) -> AsyncIterator[int]:
        server: ServerInstance[Any] = ServerInstance.make(f"regular@127.0.0.1:{port}", self._server)
        await server.start()
        port = server.listen_addrs[0][1]
        self._gate.bindings[port] = binding
        try:
            yield port
        finally:
            await server.stop()
            await self._drain(port, binding.tap)
            del self._gate.bindings[port]

    async def _drain(self, port: int, tap: Tap | None) -> None:
        """End the port's exchanges, and drop its connections."""
        if tap:
            # The last bytes can reach a client, and the client exit, before their flow ends here.
            for _ in range(100):
                if not tap.in_flight:
                    break
                await asyncio.sleep(0.005)
            for forwarded in list(tap.in_flight):
                with suppress(LitmusError):
                    forwarded.end("aborted")
        for _ in range(100):
            if not self._hang_up(port):
                break
            await asyncio.sleep(0.002)


@contextmanager
def start_proxy(folder: Path, environment: Mapping[str, str]) -> Iterator[Proxy]:
    """Run the proxy on a thread of its own. It keeps its certificates in `folder`."""
    if not _ONLY_ONE.acquire(blocking=False):
        raise Refused("This process already runs a litmus proxy, and mitmproxy allows only one.")
    try:
        with start_blocking_portal() as portal:
            yield Proxy(portal, folder, environment)
    finally:
        _ONLY_ONE.release()
