"""A user's command: which client it is, where it sends its calls, and how litmus gets them."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from litmus.wrapping import claude_settings, clients, endpoints
from litmus.wrapping.clients import KnownClient
from litmus.wrapping.process import run_command
from litmus_adapters.leftovers import disposable_folder
from litmus_format.errors import Refused
from litmus_proxy import providers
from litmus_proxy.chaining import OuterProxy, covers
from litmus_proxy.command_route import CommandRoute
from litmus_proxy.route import address_of, is_loopback

if TYPE_CHECKING:
    from litmus_proxy.proxy import Listener

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_SETS_A_PROXY = re.compile(r"(?im)^\s*(?:export\s+)?((?:https?|no)_proxy)\s*=")
_FETCH_THROUGH_PROXY = Path(__file__).with_name("proxy_fetch.cjs").as_posix()


@dataclass(frozen=True)
class Program:
    command: Sequence[str] = ()
    client: KnownClient | None = None
    #: Which word of the command names the client. None where a script of the user's runs it.
    position: int | None = None
    #: The addresses that its variables and settings send model calls to.
    endpoints: tuple[str, ...] = ()
    #: The proxy and certificate variables that its settings give it.
    network_settings: Mapping[str, str] = field(default_factory=dict)

    @property
    def network(self) -> dict[str, str]:
        """The environment under which it would go out, were it not for litmus."""
        return {**os.environ, **self.network_settings}

    def proxy_variables(self, listener: "Listener", route: CommandRoute) -> dict[str, str]:
        variables = listener.proxy_variables(self._direct(route, listener.port))
        if self.client:
            # No client reads these, and in its tools they would outrank such as `pip --cert`.
            for name in {"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"} - self.network.keys():
                del variables[name]
            return variables | dict(self.client.environment)
        options = f'{os.environ.get("NODE_OPTIONS", "")} --require "{_FETCH_THROUGH_PROXY}"'
        return variables | {"NODE_OPTIONS": options.strip()}

    def run(self, variables: Mapping[str, str]) -> int:
        if not self.client or self.position is None:
            return run_command(self.command, variables)
        start, arguments = self.command[: self.position + 1], self.command[self.position + 1 :]
        flag = self.client.foreground_flag
        if flag and flag not in arguments and _knows(start, flag):
            arguments = [flag, *arguments]
        if not self.network_settings:
            return run_command([*start, *arguments], variables)
        with disposable_folder() as folder:
            arguments = claude_settings.with_variables(arguments, variables, folder / "litmus.json")
            return run_command([*start, *arguments], variables)

    def _direct(self, route: CommandRoute, port: int) -> list[str]:
        """Its `NO_PROXY`: the user's, less what would hide a model. litmus honours all of it."""
        if route.divert:
            return [f"127.0.0.1:{port}", ":".join(map(str, address_of(route.divert) or ()))]
        watched = [address_of(url) for url in route.endpoints if url not in route.base_urls]
        models = [*filter(None, watched), *((host, 443) for host in route.hosts)]
        # A program that litmus does not know may have a local model's address in its code.
        has_a_local_model = not self.client or any(is_loopback(host) for host, _ in models)
        direct = []
        for entry in OuterProxy(self.network).direct:
            if has_a_local_model and any(covers(entry, host, 0) for host in _LOOPBACK):
                continue
            hides_a_model = any(covers(entry, *address) for address in models)
            if not (hides_a_model or providers.has_provider_under(entry)):
                direct.append(entry)
        if not has_a_local_model:
            direct += _LOOPBACK
        return list(dict.fromkeys([*direct, f"127.0.0.1:{port}"]))


def inspect(command: Sequence[str], adapter: str | None = None) -> Program:
    """Refuses a command whose model calls are sure to be missed."""
    if not shutil.which(command[0]):
        raise Refused(f"The command {command[0]!r} was not found, or is not executable.")
    client, position = clients.recognise(command, adapter)
    if Path(command[0]).name == "env" and (set_anew := _SETS_A_PROXY.search("\n".join(command))):
        raise Refused(
            f"The command sets {set_anew[1]}, which would take its calls past litmus. Set that "
            "before `litmus`, which goes out through it."
        )
    found = endpoints.endpoints_in_variables([] if client else [Path(".env")], command)
    if not client:
        return Program(command, endpoints=tuple(dict.fromkeys(found)))
    arguments = [] if position is None else command[position + 1 :]
    _require_its_own_calls(client, arguments)
    network: dict[str, str] = {}
    if client is clients.CLAUDE_CODE:
        network = claude_settings.network_settings(arguments)
        arguments = [*arguments, claude_settings.split_settings(arguments)[0]]
    if network and position is None:
        raise Refused(
            f"Claude Code's settings set {min(network)}, and litmus can outrank them only with a "
            f"flag, which it cannot give through {command[0]!r}. Put `claude` itself after --."
        )
    found += endpoints.endpoints_in_settings(client.settings_files(), arguments)
    return Program(command, client, position, tuple(dict.fromkeys(found)), network)


def _require_its_own_calls(client: KnownClient, arguments: Sequence[str]) -> None:
    flags = [word.partition("=")[0] for word in arguments if word.startswith("--")]
    for word in (*arguments[:1], *flags):
        if word in client.elsewhere:
            raise Refused(
                f"With `{word}`, {client.command} leaves its model calls to another process, "
                "which litmus cannot see. Leave it out."
            )
    dotenv = client.home / ".env"
    if client is clients.CODEX and (found := _SETS_A_PROXY.search(endpoints.read_settings(dotenv))):
        raise Refused(
            f"{dotenv} sets {found[1]}, which outranks litmus's, so Codex's calls would not be "
            "seen. Move it to your shell: litmus goes out through the proxy that is set there."
        )


def _knows(start: Sequence[str], flag: str) -> bool:
    """An older release has no daemon, and would stop at the flag. A launcher gets the newest."""
    from litmus_adapters.clients.base import bare_environment
    from litmus_adapters.clients.executables import printed

    if len(start) > 1:
        return True
    binary = Path(shutil.which(start[0]) or start[0]).absolute()
    return flag in printed(binary, ("--help",), bare_environment)
