"""The base of drivers whose client speaks JSON-RPC, one message to a line."""

from collections.abc import Callable

from litmus_adapters.clients.base import Client
from litmus_adapters.clients.child import Json
from litmus_adapters.errors import TurnFailed


class RpcClient(Client):
    _calls = 0

    def call(
        self, method: str, params: Json, wait_for: Callable[[Json], object] | None = None
    ) -> Json:
        """The result of `method`; or, with `wait_for`, the later message that it accepts."""
        self._calls += 1
        identity = self._calls
        self.child.send({"jsonrpc": "2.0", "id": identity, "method": method, "params": params})

        def wanted(message: Json) -> object:
            if "method" in message and "id" in message:
                self.child.send({"jsonrpc": "2.0", "id": message["id"]} | self.serve(message))
                return False
            replied = message.get("id") == identity
            if replied and "error" in message:
                raise TurnFailed(f"the client refused {method}: {_explained(message['error'])}")
            return wait_for(message) if wait_for else replied

        message = self.wait(wanted, method)
        return message if wait_for else message["result"]

    def serve(self, request: Json) -> Json:
        """The `result` or `error` member that answers a request from the client."""
        return {"error": {"code": -32601, "message": "litmus does not offer this"}}


def _explained(error: Json) -> str:
    """The message is often only "Internal error", with the cause in `data`."""
    data = error.get("data")
    if isinstance(data, dict):
        data = data.get("details") or data.get("message")
    if isinstance(data, str) and data not in error["message"]:
        return f"{error['message']}: {data[:400]}"
    return str(error["message"])
