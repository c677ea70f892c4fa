"""Replaying one cassette to any program, through a base URL or HTTPS_PROXY."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Literal, get_args

from litmus.wrapping import base_urls
from litmus.wrapping.clients import BY_ADAPTER, KNOWN
from litmus.wrapping.process import working_folder
from litmus.wrapping.program import Program
from litmus.wrapping.proxying import run_proxy
from litmus_conversation import clients
from litmus_conversation.traits import Traits
from litmus_format.cassette import Cassette
from litmus_format.errors import Diverged, unknown_name
from litmus_format.wire import split_url
from litmus_proxy import providers
from litmus_proxy.command_route import CommandRoute
from litmus_proxy.replay.folders import moved
from litmus_proxy.replay.masks import Masks
from litmus_proxy.replay.matching import Strict, StrictForModels
from litmus_proxy.replay.server import Playback, serve
from litmus_proxy.route import address_of

Pace = Literal["instant", "recorded"]

#: The only variables that a cassette, which may be a stranger's, gets to name.
_BASE_URL_VARIABLES = {
    base_urls.OWN_VARIABLE,
    *base_urls.SDK_VARIABLES,
    *(client.base_url_variable for client in KNOWN),
}


class Replay:
    """A cassette that is being played. Give `base_url` to an SDK."""

    def __init__(
        self, cassette: Cassette, program: Program, matcher: Strict, server: str, stack: ExitStack
    ) -> None:
        self.base_url = server + _base_path(cassette)
        self._cassette = cassette
        self._program = program
        self._matcher = matcher
        self._server = server
        self._stack = stack

    @cached_property
    def environment(self) -> dict[str, str]:
        """For a child process. It has HTTPS_PROXY, which is started only now."""
        route, proxy = self._route(), self._stack.enter_context(run_proxy())
        listener = self._stack.enter_context(proxy.listen(route, None))
        return self._program.proxy_variables(listener, route) | self.variables

    @property
    def variables(self) -> dict[str, str]:
        """The base URLs that it was recorded with, and keys where there are none."""
        setup = self._cassette.setup
        if setup.endpoints or setup.client:
            recorded = setup.endpoints.items()
            given = {name: url for name, url in recorded if name in _BASE_URL_VARIABLES}
        elif setup.base_url or self._cassette.opening.source == "imported":
            given = base_urls.every_variable(_base_path(self._cassette))
        else:
            given = {}
        if not self._program.client:
            given = base_urls.variables_in_use() | given
        variables = {name: self._server + _path_of(url) for name, url in given.items()}
        # A client with several providers chooses among them by the keys that it finds.
        keys = setup.key_variables if setup.client else base_urls.SDK_KEYS
        return variables | base_urls.made_up_keys(keys)

    @property
    def needs_proxy(self) -> bool:
        """Whether any call was recorded other than through a base URL."""
        setup = self._cassette.setup
        bases = {split_url(url).origin for url in (setup.base_url or "", *setup.endpoints.values())}
        return any(split_url(each.url).origin not in bases for each in self._cassette.exchanges)

    def check(self, *, finished: bool = True) -> None:
        """Raise `Diverged` if a request missed or, when `finished`, a recorded one has not come."""
        divergences = self._matcher.divergences() if finished else self._matcher.misses
        if divergences:
            raise Diverged("\n".join(["The replay diverged.", *divergences]))

    def _route(self) -> CommandRoute:
        urls = {exchange.url for exchange in self._cassette.exchanges}
        whole = set()  # only `--allow-host` records a provider's other traffic
        for url in urls:
            host, _ = address_of(url) or ("", 0)
            if providers.is_beside_the_api(host, split_url(url).path):
                whole.add(host)
        return CommandRoute(
            hosts=frozenset(whole),
            divert=self._server,
            endpoints=(*self._program.endpoints, *urls),
            is_client=self._program.client is not None,
        )


@contextmanager
def play(
    cassette: Cassette,
    ignore: Sequence[str] = (),
    pace: str = "instant",
    port: int = 0,
    program: Program | None = None,
    traits: Traits | None = None,
) -> Iterator[Replay]:
    """What a known client varies is masked too, as is what `traits` say that another does."""
    if pace not in get_args(Pace):
        raise unknown_name("pace", pace, get_args(Pace))
    program = program or Program(client=BY_ADAPTER.get(cassette.setup.client or ""))
    client = program.client
    traits = clients.KNOWN[client.adapter] if client else traits
    then, now = cassette.setup.places, working_folder()
    moves = moved(then, now)
    masks = Masks(ignore, traits, [then, now] if moves else [], cassette.limits, installed=True)
    matcher = StrictForModels(cassette, masks) if client else Strict(cassette, masks)
    # A client's provider comes from its settings, which are not the same on every machine.
    playback = Playback(matcher, moves, pace == "recorded", not client, cassette.limits)
    with serve(playback, port) as server, ExitStack() as stack:
        yield Replay(cassette, program, matcher, server, stack)


def _base_path(cassette: Cassette) -> str:
    """Without a recorded base URL, the first model call tells what the SDK's must have been."""
    if base_url := cassette.setup.base_url:
        return _path_of(base_url)
    for exchange in cassette.exchanges:
        path = split_url(exchange.url).path
        if call := providers.split_call(path):
            return path.removesuffix(call[1])
    return ""


def _path_of(url: str) -> str:
    return split_url(url).path.rstrip("/")
