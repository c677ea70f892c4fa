"""The mitmproxy addon that takes connections on through the user's own proxy."""

from collections.abc import Callable

from mitmproxy import connection, http
from mitmproxy.proxy import layer, tunnel
from mitmproxy.proxy.layers import TCPLayer
from mitmproxy.proxy.layers.http._upstream_proxy import HttpUpstreamProxy

from litmus_proxy.chaining import NextProxy, OuterProxy
from litmus_proxy.route import Route


class Tunnels:
    def __init__(self, chain: OuterProxy, route_of: Callable[[connection.Client], Route]) -> None:
        self._chain = chain
        self._route_of = route_of

    def next_layer(self, data: layer.NextLayer) -> None:
        """mitmproxy would dial a host that it does not decrypt directly."""
        context = data.context
        if data.layer or not context.server.address:
            return
        host, port = context.server.address[:2]
        if not self._route_of(context.client).is_tunnelled(host.lower()):
            return
        if proxy := self._chain.next_proxy(host, port):
            context.server.via = (proxy.scheme, (proxy.host, proxy.port))
            stack: tunnel.LayerStack = HttpUpstreamProxy.make(context, send_connect=True)
            stack /= TCPLayer(context, ignore=True)
            data.layer = stack[0]

    def http_connect_upstream(self, flow: http.HTTPFlow) -> None:
        proxy = self._chain.next_proxy(flow.request.host, flow.request.port)
        if proxy and proxy.authorization:
            flow.request.headers["Proxy-Authorization"] = proxy.authorization


def send_through(flow: http.HTTPFlow, proxy: NextProxy) -> None:
    server = connection.Server(address=(flow.request.host, flow.request.port))
    server.via = (proxy.scheme, (proxy.host, proxy.port))
    flow.server_conn = server
