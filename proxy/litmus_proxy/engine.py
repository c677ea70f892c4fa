"""mitmproxy, embedded. All of this runs on the proxy's own thread."""

import asyncio
import importlib.util
import logging
import socket
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from litmus_format.errors import LitmusError
from litmus_proxy.binding import Binding
from litmus_proxy.chaining import OuterProxy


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
    from litmus_proxy.gate import Gate


class Engine:
    def __init__(self, folder: Path, upstream_roots: Path, chain: OuterProxy) -> None:
        # A client that hangs up is recorded, not logged.
        logging.getLogger("mitmproxy").setLevel(logging.ERROR)
        options = Options(mode=[], confdir=str(folder))
        self.master = Master(options)
        self.master._legacy_log_events.uninstall()
        self._server = proxyserver.Proxyserver()  # type: ignore[no-untyped-call]
        self._gate = Gate(self._server, chain)
        self._listening: dict[int, asyncio.Server] = {}
        self.master.addons.add(  # type: ignore[no-untyped-call]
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
            ssl_verify_upstream_trusted_ca=str(upstream_roots),
        )

    async def serve(self, listening: socket.socket, binding: Binding) -> None:
        port = listening.getsockname()[1]
        mode: ServerInstance[Any] = ServerInstance.make(f"regular@127.0.0.1:{port}", self._server)
        self._gate.bindings[port] = binding
        self._listening[port] = await asyncio.start_server(
            mode.handle_stream, sock=listening, backlog=socket.SOMAXCONN
        )

    async def stop(self, port: int) -> None:
        """End the port's exchanges, and drop its connections."""
        self._listening.pop(port).close()
        if tap := self._gate.bindings[port].tap:
            # The last bytes can reach a client, and the client exit, before their flow ends here.
            for _ in range(100):
                if not tap.in_flight:
                    break
                await asyncio.sleep(0.005)
            for forwarded in list(tap.in_flight):
                with suppress(LitmusError):
                    forwarded.end("aborted")
        for _ in range(100):
            if not self.hang_up(port):
                break
            await asyncio.sleep(0.002)
        del self._gate.bindings[port]

    def hang_up(self, port: int | None = None) -> bool:
        """Returns whether there was a connection to drop."""
        clients = [handler.client for handler in self._server.connections.values()]
        ours = [client for client in clients if port in (None, client.sockname[1])]
        for client in ours:
            self._gate.hang_up(client)
        return bool(ours)
