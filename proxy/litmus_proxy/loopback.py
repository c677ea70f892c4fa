"""Serving a tornado application on 127.0.0.1, from a thread of its own."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from anyio.from_thread import start_blocking_portal
from tornado import httpserver, netutil, web

from litmus_format.limits import DEFAULT_LIMITS, Limits


@contextmanager
def serve(
    application: web.Application, port: int = 0, limits: Limits = DEFAULT_LIMITS
) -> Iterator[str]:
    """Serve until the block ends, and give the server's origin. Port 0 is any free one."""
    listening = _listen(application, port, limits.body_bytes)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(listening) as bound:
        yield f"http://127.0.0.1:{bound}"


@asynccontextmanager
async def _listen(application: web.Application, port: int, largest: int) -> AsyncIterator[int]:
    application.settings["log_function"] = lambda _: None
    application.settings["websocket_max_message_size"] = largest
    server = httpserver.HTTPServer(application, max_body_size=largest, max_buffer_size=2 * largest)
    sockets = netutil.bind_sockets(port, "127.0.0.1")
    server.add_sockets(sockets)
    try:
        yield sockets[0].getsockname()[1]
    finally:
        server.stop()
        await server.close_all_connections()
