"""The mitmproxy addon that lets a connection in, and sends it where its listener's route says.

It fails closed. mitmproxy logs an exception in a hook and forwards the call anyway, so each hook
refuses first.
"""

import asyncio
import re
import secrets

from mitmproxy import connection, http, tls
from mitmproxy.addons.proxyserver import Proxyserver
from mitmproxy.proxy import layer
from mitmproxy.proxy.layers import TCPLayer
from mitmproxy.proxy.layers.http._upstream_proxy import HttpUpstreamProxy

from litmus_format.errors import Refused
from litmus_format.wire import split_url
from litmus_proxy import access
from litmus_proxy.binding import Binding
from litmus_proxy.chaining import OuterProxy, basic
from litmus_proxy.replies import HttpReply, error_reply
from litmus_proxy.route import ORIGIN_HEADER, Decision, Request, Route, parse_base_url

_A_YEAR = 365 * 86_400
_PLAIN_HTTP = re.compile(rb"[A-Z]{3,10} /")
_PASSWORD = basic(access.PROXY_USER, access.TOKEN).encode()


class Gate:
    def __init__(self, proxyserver: Proxyserver, chain: OuterProxy) -> None:
        self.bindings: dict[int, Binding] = {}
        self._proxyserver = proxyserver
        self._chain = chain
        #: The connections whose CONNECT had the password.
        self._admitted: set[str] = set()
        self._no_password = _asking_for_the_password()

    def binding(self, client: connection.Client) -> Binding:
        return self.bindings.get(client.sockname[1]) or Binding(Route(), None)

    def client_connected(self, client: connection.Client) -> None:
        # mitmproxy hangs up after ten quiet minutes, and version 11 has no option for that.
        self._proxyserver.connections[client.id].timeout_watchdog.timeout = _A_YEAR

    def client_disconnected(self, client: connection.Client) -> None:
        self._admitted.discard(client.id)

    def http_connect(self, flow: http.HTTPFlow) -> None:
        flow.response = self._no_password
        if not _has_the_password(flow.request):
            return
        self._admitted.add(flow.client_conn.id)
        binding, host = self.binding(flow.client_conn), flow.request.host.lower()
        try:
            opening = binding.route.open(host, flow.request.port)
            if opening == "refuse" and not _is_to_the_listener(flow):
                raise Refused(binding.route.refusal(host))
            if opening == "tunnel":
                self._chain.next_proxy(host, flow.request.port)
            flow.response = None
        except Refused as error:
            self.refuse(flow, str(error))

    def next_layer(self, data: layer.NextLayer) -> None:
        """Tunnel what is not to be decrypted. Node sends plain HTTP through a CONNECT too."""
        context = data.context
        first_bytes = data.data_client()  # type: ignore[no-untyped-call]
        if data.layer or not context.server.address or _PLAIN_HTTP.match(first_bytes):
            return
        binding, (host, port) = self.binding(context.client), context.server.address[:2]
        if binding.route.open(host.lower(), port) != "tunnel":
            return
        binding.unrecorded.tunnelled[host.lower()] += 1
        if proxy := self._chain.next_proxy(host, port):
            context.server.via = (proxy.scheme, (proxy.host, proxy.port))
            stack = HttpUpstreamProxy.make(context, send_connect=True)
            stack /= TCPLayer(context, ignore=True)
            data.layer = stack[0]
        else:
            data.layer = TCPLayer(context, ignore=True)

    def http_connect_upstream(self, flow: http.HTTPFlow) -> None:
        proxy = self._chain.next_proxy(flow.request.host, flow.request.port)
        if proxy and proxy.authorization:
            flow.request.headers["Proxy-Authorization"] = proxy.authorization

    def tls_established_client(self, data: tls.TlsData) -> None:
        if address := data.context.server.address:
            self.binding(data.context.client).unrecorded.trusted[address[0]] = True

    def tls_failed_client(self, data: tls.TlsData) -> None:
        if address := data.context.server.address:
            self.binding(data.context.client).unrecorded.trusted.setdefault(address[0], False)

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        """A request that is sure not to be stored goes on at once, however large its body is."""
        flow.response = self._no_password
        if not self._admit(flow):
            return
        flow.metadata["admitted"] = True
        if self.decide(flow).action == "pass" and not self.send_on(flow):
            flow.metadata["passed"] = flow.request.stream = True
            flow.response = None

    def decide(self, flow: http.HTTPFlow, body: bytes | None = None) -> Decision:
        sent, direct = flow.request, "base" in flow.metadata
        upgrade = sent.headers.get("upgrade", "").lower() == "websocket"
        request = Request(
            sent.method, sent.url, sent.host.lower(), sent.port, direct, upgrade, body
        )
        return self.binding(flow.client_conn).route.decide(request)

    def refuse(self, flow: http.HTTPFlow, cause: str) -> None:
        unrecorded = self.binding(flow.client_conn).unrecorded
        unrecorded.refused[cause] += 1
        unrecorded.refused_hosts.add(flow.request.host.lower())
        flow.response = as_response(error_reply(None, 403, f"litmus: {cause}"))

    def cannot_reach(self, request: http.Request) -> str | None:
        try:
            self._chain.next_proxy(request.host, request.port, request.scheme)
        except Refused as error:
            return str(error)
        return None

    def send_on(self, flow: http.HTTPFlow) -> str | None:
        """Send it through the user's proxy, if there is one. Returns why that cannot be done."""
        request = flow.request
        if cause := self.cannot_reach(request):
            return cause
        proxy = self._chain.next_proxy(request.host, request.port, request.scheme)
        if proxy and request.scheme == "https":
            flow.server_conn = connection.Server(address=(request.host, request.port))
            flow.server_conn.via = (proxy.scheme, (proxy.host, proxy.port))
        elif proxy:
            # mitmproxy would ask for a CONNECT, which many proxies allow only to port 443.
            request.path = request.url
            request.scheme = proxy.scheme
            request.data.host, request.data.port = proxy.host, proxy.port
            if proxy.authorization:
                request.headers["Proxy-Authorization"] = proxy.authorization
        return None

    def hang_up(self, client: connection.Client) -> None:
        handler = self._proxyserver.connections.get(client.id)
        transport = handler.transports.get(client) if handler else None
        if transport and isinstance(transport.writer, asyncio.StreamWriter):
            transport.writer.transport.abort()

    def _admit(self, flow: http.HTTPFlow) -> bool:
        """Whether the request has the secret. One for a base URL is given its real address."""
        request = flow.request
        is_admitted = flow.client_conn.id in self._admitted or _has_the_password(request)
        request.headers.pop("proxy-authorization", None)
        request.headers.pop("proxy-connection", None)
        if not _is_to_the_listener(flow):
            return is_admitted
        base_urls = self.binding(flow.client_conn).route.base_urls
        number, target = access.split_prefix(request.path) or (len(base_urls), "")
        if number >= len(base_urls):
            flow.response = as_response(error_reply(None, 403, f"litmus: {access.NO_TOKEN}"))
            return False
        origin = split_url(base_urls[number]).origin
        flow.metadata["base"] = origin, access.prefix(number)
        point(request, origin + target)
        return True


def point(request: http.Request, url: str) -> None:
    origin = split_url(url).origin
    target = parse_base_url(origin)
    request.scheme = target.scheme
    request.host = target.hostname or ""
    request.port = target.port or (443 if target.scheme == "https" else 80)
    request.host_header = target.netloc
    request.path = url.removeprefix(origin)


def divert(request: http.Request, server: str, *, direct: bool) -> None:
    """Only a request that came through the proxy has an origin that a replay can compare."""
    if not direct:
        request.headers[ORIGIN_HEADER] = request.url.removesuffix(request.path)
    point(request, server + request.path)


def as_response(reply: HttpReply) -> http.Response:
    return http.Response.make(reply.status, reply.body, {"content-type": reply.content_type})


def _is_to_the_listener(flow: http.HTTPFlow) -> bool:
    is_here = flow.request.host.lower() in ("127.0.0.1", "localhost")
    return is_here and flow.request.port == flow.client_conn.sockname[1]


def _has_the_password(request: http.Request) -> bool:
    given = request.headers.get("proxy-authorization", "")
    return secrets.compare_digest(given.encode(errors="replace"), _PASSWORD)


def _asking_for_the_password() -> http.Response:
    """git sends its password only once it has been asked."""
    response = as_response(error_reply(None, 407, f"litmus: {access.NO_TOKEN}"))
    response.headers["Proxy-Authenticate"] = 'Basic realm="litmus"'
    response.headers["Connection"] = "close"
    return response
