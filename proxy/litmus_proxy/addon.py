"""The mitmproxy addon: it routes each flow and hands it to its listener's tap.

It fails closed. mitmproxy logs an exception in a hook and forwards the call anyway, so every hook
here refuses first and lets the call go only once it is stored.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from mitmproxy import connection, http, tls
from mitmproxy.addons.proxyserver import Proxyserver

from litmus_format.errors import LitmusError, Refused
from litmus_format.events import Outcome, Sender
from litmus_format.wire import Headers, relative, split_url
from litmus_proxy.chaining import OuterProxy
from litmus_proxy.replies import HttpReply, error_reply
from litmus_proxy.route import ORIGIN_HEADER, Route, parse_base_url
from litmus_proxy.tap import ForwardedCall, Tap
from litmus_proxy.tunnels import send_through

_CHECKPOINT_SECONDS = 0.5


@dataclass(frozen=True)
class Binding:
    route: Route
    tap: Tap | None


class Interceptor:
    def __init__(self, proxyserver: Proxyserver, chain: OuterProxy) -> None:
        self.bindings: dict[int, Binding] = {}
        self._proxyserver = proxyserver
        self._chain = chain
        self._unrecorded = _response(error_reply(None, 502, "litmus could not record this call."))

    def http_connect(self, flow: http.HTTPFlow) -> None:
        host = flow.request.host.lower()
        flow.response = _response(_forbidden(_not_allowed(host)))
        binding = self._binding(flow.client_conn)
        if binding.route.is_tunnelled(host):
            try:
                self._chain.next_proxy(host, flow.request.port)
                flow.response = None
            except Refused as error:
                flow.response = _response(_forbidden(str(error)))
        elif binding.route.allows(host):
            flow.response = None
        elif binding.tap:
            binding.tap.refused_hosts.add(host)

    def tls_clienthello(self, data: tls.ClientHelloData) -> None:
        route = self._binding(data.context.client).route
        host = (data.context.server.address or ("",))[0].lower()
        data.ignore_connection = route.is_tunnelled(host)

    def request(self, flow: http.HTTPFlow) -> None:
        flow.response = self._unrecorded
        binding, request = self._binding(flow.client_conn), flow.request
        refusal = _aim(flow, binding.route) or self._chain_on(flow, binding.route)
        begun = _begin(binding.tap, request, refusal)
        if isinstance(begun, HttpReply):
            flow.response = _response(begun)
            return
        if binding.route.divert:
            origin = request.url.removesuffix(request.path)
            _point(request, binding.route.divert)
            request.headers[ORIGIN_HEADER] = origin
        flow.metadata["litmus"] = begun
        flow.response = None

    def _chain_on(self, flow: http.HTTPFlow, route: Route) -> str | None:
        """Send it through the user's proxy, if there is one. Returns why that cannot be done."""
        request = flow.request
        if route.divert or request.scheme != "https":
            return None
        try:
            if proxy := self._chain.next_proxy(request.host, request.port):
                send_through(flow, proxy)
        except Refused as error:
            return str(error)
        return None

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        if not flow.response or "litmus" not in flow.metadata:
            return
        if _is_held_back(flow):
            return
        flow.response.stream = flow.response.status_code != 101
        if forwarded := _forwarded(flow):
            if flow.response.stream:
                flow.response.stream = partial(self._tee, flow, forwarded)
            with self._recording(flow):
                forwarded.respond(flow.response.status_code, _headers(flow.response.headers))
                _require_forwardable(flow.response)
        if upstream := flow.metadata.get("upstream"):
            _keep_redirect_here(flow.response, upstream)

    def _tee(self, flow: http.HTTPFlow, forwarded: ForwardedCall, data: bytes) -> list[bytes]:
        # mitmproxy reads a returned b"" as the clean end of the body, so nothing is [].
        try:  # not `_recording`, which would cost more than storing the chunk
            if data and forwarded.is_open:
                forwarded.chunk(data)
                return [data]
            forwarded.end("complete")
        except Exception as error:
            self._give_up(flow, error)
        return []

    def response(self, flow: http.HTTPFlow) -> None:
        if flow.response and (forwarded := _forwarded(flow)) and _is_held_back(flow):
            with self._recording(flow):
                headers, body = _headers(flow.response.headers), flow.response.content or b""
                flow.response.content = forwarded.respond_whole(200, headers, body)
        if not flow.websocket:
            self._end(flow, "complete")

    def error(self, flow: http.HTTPFlow) -> None:
        if not (forwarded := _forwarded(flow)):
            return
        message = flow.error.msg if flow.error else ""
        if not flow.client_conn.state & connection.ConnectionState.CAN_READ:
            self._end(flow, "aborted")
        elif forwarded.answered:
            self._end(flow, "cut", message)
        else:
            self._end(flow, "error", f"{forwarded.url.partition('?')[0]}: {message}")

    def websocket_message(self, flow: http.HTTPFlow) -> None:
        if not flow.websocket:
            return
        # Taken off the list, or mitmproxy would keep every message for the life of the flow.
        message = flow.websocket.messages[-1]
        del flow.websocket.messages[:-1]
        if forwarded := _forwarded(flow):
            message.dropped = True
            if forwarded.is_open:
                with self._recording(flow):
                    sender: Sender = "client" if message.from_client else "server"
                    if refusal := forwarded.frame(sender, message.content, not message.is_text):
                        raise LitmusError(refusal)
                    message.dropped = False
            if not flow.metadata.get("checkpoint due"):
                flow.metadata["checkpoint due"] = True
                asyncio.get_running_loop().call_later(_CHECKPOINT_SECONDS, self._checkpoint, flow)

    def _checkpoint(self, flow: http.HTTPFlow) -> None:
        """A WebSocket stays open after an answer, so no end of an exchange puts that on disk."""
        flow.metadata["checkpoint due"] = False
        if (forwarded := _forwarded(flow)) and forwarded.is_open:
            with self._recording(flow):
                forwarded.call.checkpoint()

    def websocket_end(self, flow: http.HTTPFlow) -> None:
        socket = flow.websocket
        cut = socket and not socket.closed_by_client and socket.close_code not in (1000, 1001, 1005)
        self._end(flow, "cut" if cut else "complete")

    def _end(self, flow: http.HTTPFlow, outcome: Outcome, error: str | None = None) -> None:
        if forwarded := _forwarded(flow):
            with suppress(LitmusError):  # the recorder keeps its failure, and the run reports it
                forwarded.end(outcome, error)

    @contextmanager
    def _recording(self, flow: http.HTTPFlow) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._give_up(flow, error)

    def _give_up(self, flow: http.HTTPFlow, error: Exception) -> None:
        """What cannot be stored is not passed on, and the client must not see a clean end."""
        self._end(flow, "refused", str(error))
        self.hang_up(flow.client_conn)

    def hang_up(self, client: connection.Client) -> None:
        handler = self._proxyserver.connections.get(client.id)
        transport = handler.transports.get(client) if handler else None
        if transport and isinstance(transport.writer, asyncio.StreamWriter):
            transport.writer.transport.abort()

    def route_of(self, client: connection.Client) -> Route:
        return self._binding(client).route

    def _binding(self, client: connection.Client) -> Binding:
        return self.bindings.get(client.sockname[1]) or Binding(Route(), None)


def _begin(
    tap: Tap | None, request: http.Request, refusal: str | None
) -> ForwardedCall | HttpReply | None:
    """Store the request, if there is a tap. A reply is what the client gets in its place."""
    if tap is None:
        return _forbidden(refusal) if refusal else None
    headers, body = _headers(request.headers), request.raw_content or b""
    try:
        return tap.begin(request.method, request.url, headers, body, refusal)
    except LitmusError as error:
        return _forbidden(str(error))


def _forbidden(cause: str) -> HttpReply:
    return error_reply(None, 403, f"litmus: {cause}")


def _aim(flow: http.HTTPFlow, route: Route) -> str | None:
    """Point the request at its upstream. Returns why it may not go there, if that is so."""
    request = flow.request
    host = request.host.lower()
    if host in ("127.0.0.1", "localhost") and request.port == flow.client_conn.sockname[1]:
        if not route.base_url:
            return "this is an HTTPS_PROXY address, and no --base-url was given"
        _point(request, route.base_url)
        flow.metadata["upstream"] = route.base_url
    elif not route.allows(host):
        return _not_allowed(host)
    return None


def _point(request: http.Request, url: str) -> None:
    target = parse_base_url(url)
    request.scheme = target.scheme
    request.host = target.hostname or ""
    request.port = target.port or (443 if target.scheme == "https" else 80)
    request.host_header = target.netloc


def _require_forwardable(response: http.Response) -> None:
    """mitmproxy would leave the client waiting for ever on either of these."""
    if response.status_code < 200 and response.status_code != 101:
        raise Refused(f"mitmproxy cannot forward the interim response {response.status_code}")
    if response.is_http11 and "trailer" in response.headers:
        raise Refused("mitmproxy cannot forward HTTP/1.1 trailers")


def _keep_redirect_here(response: http.Response, upstream: str) -> None:
    """In base-URL mode, a client that is sent to the upstream's own address would go unrecorded."""
    location = response.headers.get("location", "")
    is_redirect = 300 <= response.status_code < 400
    if is_redirect and split_url(location).origin == split_url(upstream).origin:
        response.headers["location"] = relative(location)


def _not_allowed(host: str) -> str:
    return f"{host} is not a known model API. Allow it with --allow-host {host}"


def _forwarded(flow: http.HTTPFlow) -> ForwardedCall | None:
    return flow.metadata.get("litmus")


def _is_held_back(flow: http.HTTPFlow) -> bool:
    """An answer whose token count may be changed is read whole, and not streamed."""
    forwarded, response = _forwarded(flow), flow.response
    return bool(forwarded and forwarded.pressure and response and response.status_code == 200)


def _headers(headers: http.Headers) -> Headers:
    return [
        (name.decode("latin-1"), value.decode(errors="surrogateescape"))
        for name, value in headers.fields
    ]


def _response(reply: HttpReply) -> http.Response:
    return http.Response.make(reply.status, reply.body, {"content-type": reply.content_type})
