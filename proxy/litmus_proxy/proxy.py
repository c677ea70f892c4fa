"""The proxy: one per process, with a loopback port for each recording.

mitmproxy is slow to load, and so is a program. A port is opened at once, and a connection waits in
its queue until mitmproxy is ready, so that the two start side by side.
"""

import asyncio
import socket
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from anyio.from_thread import BlockingPortal, start_blocking_portal

from litmus_format.errors import Refused
from litmus_format.wire import split_url
from litmus_proxy import access
from litmus_proxy.authority import KEY_FILE, create_authority
from litmus_proxy.binding import Binding, Unrecorded
from litmus_proxy.chaining import OuterProxy
from litmus_proxy.roots import Roots
from litmus_proxy.route import Route
from litmus_proxy.tap import Tap

if TYPE_CHECKING:
    from litmus_proxy.engine import Engine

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
        self._roots = Roots(folder, create_authority(folder), environment)
        #: The thread from which calls are forwarded.
        self.thread = portal.call(threading.get_ident)
        self._engine = portal.start_task_soon(self._start, folder, OuterProxy(dict(environment)))

    @contextmanager
    def listen(self, route: Route, tap: Tap | None, port: int = 0) -> Iterator[Listener]:
        """A new port. When the block ends, every exchange on it has been ended in the cassette."""
        binding = Binding(route, tap)
        if tap:
            tap.recorder.credentials.learn(access.TOKEN)
        listening = socket.create_server(("127.0.0.1", port), backlog=socket.SOMAXCONN)
        # Its connections inherit this. asyncio sets it only on a socket that it made itself.
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listening.getsockname()[1]
        serving = self._portal.start_task_soon(self._serve, listening, binding)
        try:
            yield Listener(port, route, self._roots, binding.unrecorded)
        finally:
            serving.result()
            self._portal.call(self._engine.result().stop, port)

    def hang_up(self) -> None:
        """Drop every connection, so that nobody waits for an answer that is no longer wanted."""
        self._portal.call(self._engine.result().hang_up)

    async def _start(self, folder: Path, chain: OuterProxy) -> "Engine":
        # On another thread, since this one has to be free to take a port.
        await asyncio.to_thread(import_module, "litmus_proxy.engine")
        from litmus_proxy.engine import Engine

        engine = Engine(folder, self._roots.upstream, chain)
        await engine.master.running()
        (folder / KEY_FILE).unlink()  # from here on the key is only in memory
        return engine

    async def _serve(self, listening: socket.socket, binding: Binding) -> None:
        try:
            engine = await asyncio.wrap_future(self._engine)
        except Exception:
            listening.close()  # or the program would wait in its queue for ever
            raise
        await engine.serve(listening, binding)


@contextmanager
def start_proxy(folder: Path, environment: Mapping[str, str], *, early: bool) -> Iterator[Proxy]:
    """Run the proxy on a thread of its own. It keeps its certificates in `folder`.

    Only a caller that will just wait for a child may go on `early`: while mitmproxy loads, the
    process's warning filters are not its own.
    """
    if not early:
        import_module("litmus_proxy.engine")
    if not _ONLY_ONE.acquire(blocking=False):
        raise Refused("This process already runs a litmus proxy, and mitmproxy allows only one.")
    try:
        with start_blocking_portal() as portal:
            yield Proxy(portal, folder, environment)
    finally:
        _ONLY_ONE.release()
