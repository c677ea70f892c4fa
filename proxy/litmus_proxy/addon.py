"""The mitmproxy addon that hands each flow that the gate has let in to its listener's tap.

It fails closed. mitmproxy logs an exception in a hook and forwards the call anyway, so every hook
here refuses first and lets the call go only once the tap has taken it.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from mitmproxy import connection, http

from litmus_format.errors import LitmusError, Refused
from litmus_format.events import Outcome, Sender
from litmus_format.wire import Headers, relative, stays_on
from litmus_proxy.gate import Gate, as_response, divert, point
from litmus_proxy.replies import HttpReply, error_reply
from litmus_proxy.tap import ForwardedCall, Tap

_CHECKPOINT_SECONDS = 0.5


class Interceptor:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._unrecorded = as_response(error_reply(None, 502, "litmus could not record this call."))

    def request(self, flow: http.HTTPFlow) -> None:
        if "admitted" not in flow.metadata or "passed" in flow.metadata:
            return
        flow.response = self._unrecorded
        action, refusal, moved_to = self._gate.decide(flow, flow.request.raw_content or b"")
        if moved_to and "upgrade" in flow.request.headers:
            # Few servers have the provider's WebSocket. This status has a client use HTTP.
            flow.response = as_response(error_reply(None, 426, "litmus: use HTTP for --base-url"))
        elif action == "record":
            if moved_to:
                point(flow.request, moved_to)
            self._record(flow, refusal)
        elif refusal := refusal or self._gate.send_on(flow):
            self._gate.refuse(flow, refusal)
        else:
            flow.metadata["passed"] = True
            flow.response = None

    def _record(self, flow: http.HTTPFlow, refusal: str | None) -> None:
        binding, request = self._gate.binding(flow.client_conn), flow.request
        server = binding.route.divert
        if not (refusal or server):
            refusal = self._gate.cannot_reach(request)
        begun = _begin(binding.tap, request, refusal)
        if isinstance(begun, HttpReply):
            flow.response = as_response(begun)
            return
        if server:
            divert(request, server, direct="base" in flow.metadata)
        else:
            self._gate.send_on(flow)
        flow.metadata["litmus"] = begun
        flow.response = None

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        is_forwarded = "litmus" in flow.metadata or "passed" in flow.metadata
        if not (flow.response and is_forwarded) or _is_held_back(flow):
            return
        flow.response.stream = flow.response.status_code != 101
        with self._recording(flow):
            if forwarded := _forwarded(flow):
                if flow.response.stream:
                    flow.response.stream = partial(self._tee, flow, forwarded)
                forwarded.respond(flow.response.status_code, _headers(flow.response.headers))
            _require_forwardable(flow.response)
        if base := flow.metadata.get("base"):
            _keep_redirect_here(flow.response, *base)

    def _tee(self, flow: http.HTTPFlow, forwarded: ForwardedCall, data: bytes) -> list[bytes]:
        # mitmproxy reads a returned b"" as the clean end of the body, so nothing is [].
        try:  # not `_recording`, which would cost more than storing the chunk
            if data and forwarded.is_open:
                forwarded.chunk(data)
                return [data]
            if not forwarded.tap.gaps:  # a failure to store it must not look like a clean end
                forwarded.end("complete")
        except Exception as error:
            self._give_up(flow, error)
        return []

    def response(self, flow: http.HTTPFlow) -> None:
        if flow.response and (forwarded := _forwarded(flow)) and _is_held_back(flow):
            with self._recording(flow):
                headers, body = _headers(flow.response.headers), flow.response.content or b""
                flow.response.content = forwarded.respond_whole(200, headers, body)
        if flow.websocket:
            return
        if (forwarded := _forwarded(flow)) and forwarded.tap.gaps:
            # The client gets its answer's end either way, so it need not wait for the disk.
            asyncio.get_running_loop().call_soon(self._end, flow, "complete")
        else:
            self._end(flow, "complete")

    def error(self, flow: http.HTTPFlow) -> None:
        if "passed" in flow.metadata and not flow.client_conn.tls:
            # A script that waits for its own server would take mitmproxy's 502 for that server.
            self._gate.hang_up(flow.client_conn)
        if not (forwarded := _forwarded(flow)):
            return
        message = flow.error.msg if flow.error else ""
        has_left = not flow.client_conn.state & connection.ConnectionState.CAN_READ
        if has_left or "reset by client" in message:  # in HTTP/2 it keeps the connection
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
                forwarded.checkpoint()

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
        self._gate.hang_up(flow.client_conn)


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


def _require_forwardable(response: http.Response) -> None:
    """mitmproxy would leave the client waiting for ever on either of these."""
    if response.status_code < 200 and response.status_code != 101:
        raise Refused(f"mitmproxy cannot forward the interim response {response.status_code}")
    if response.is_http11 and "trailer" in response.headers:
        raise Refused("mitmproxy cannot forward HTTP/1.1 trailers")


def _keep_redirect_here(response: http.Response, upstream: str, prefix: str) -> None:
    """A client of a base URL that is sent to the upstream's own address would go unrecorded."""
    location = response.headers.get("location", "")
    if 300 <= response.status_code < 400 and stays_on(upstream, location):
        response.headers["location"] = prefix + relative(location)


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
