"""Replaying one cassette to any program, through a base URL or HTTPS_PROXY."""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, partial
from typing import Literal, get_args

from litmus.wrapping import base_urls
from litmus.wrapping.clients import BY_ADAPTER, KNOWN
from litmus.wrapping.process import places
from litmus.wrapping.program import Program
from litmus.wrapping.proxying import run_proxy
from litmus_conversation import clients
from litmus_conversation.traits import Traits
from litmus_format.cassette import Cassette
from litmus_format.edits import apply, merge
from litmus_format.errors import Diverged, Refused, unknown_name
from litmus_format.wire import split_url
from litmus_proxy import providers
from litmus_proxy.command_route import CommandRoute, is_known_by_its_path
from litmus_proxy.replay.advice import Advice
from litmus_proxy.replay.folders import known, moved
from litmus_proxy.replay.masks import Masks
from litmus_proxy.replay.matching import Strict, is_no_model_call
from litmus_proxy.replay.playables import ReplayRequest
from litmus_proxy.replay.reusing import Reuser
from litmus_proxy.replay.server import Playback, serve
from litmus_proxy.route import address_of

Pace = Literal["instant", "recorded"]

#: The only variables that a cassette, which may be a stranger's, gets to name.
_BASE_URL_VARIABLES = {
    base_urls.OWN_VARIABLE,
    *base_urls.SDK_VARIABLES,
    *(client.base_url_variable for client in KNOWN),
}


@dataclass(frozen=True)
class Matching:
    """How a program's requests are compared with the recorded ones."""

    ignore: Sequence[str] = ()
    #: Globs of the requests that are left out whole.
    ignore_request: Sequence[str] = ()
    advice: Advice = field(default_factory=Advice)
    #: If it is a known client, what that varies is masked too.
    program: Program | None = None
    #: The same for any other client.
    traits: Traits | None = None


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
        self._refused: set[str] = set()

    @cached_property
    def environment(self) -> dict[str, str]:
        """For a child process. It has HTTPS_PROXY, which is started only now."""
        route = self._route()
        proxy = self._stack.enter_context(run_proxy(early=bool(self._program.command)))
        listener = self._stack.enter_context(proxy.listen(route, None))
        self._refused = listener.unrecorded.refused_hosts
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
        client = self._program.client
        if client and client.api and not keys and setup.places.get("home") != places()["home"]:
            keys = client.keys  # its login stayed in the other home
        return variables | base_urls.made_up_keys(keys)

    @property
    def needs_proxy(self) -> bool:
        """Whether any call was recorded other than through a base URL."""
        setup = self._cassette.setup
        bases = {split_url(url).origin for url in (setup.base_url or "", *setup.endpoints.values())}
        return any(split_url(each.url).origin not in bases for each in self._cassette.exchanges)

    def check(self, *, finished: bool = True) -> None:
        """Raise `Diverged` if a request missed or, when `finished`, a recorded one has not come."""
        if self._matcher.tool_failure:
            raise Refused(self._matcher.tool_failure)
        divergences = self._matcher.divergences() if finished else self._matcher.misses
        hosts = [host for host in sorted(self._refused) if not providers.is_provider(host)]
        if divergences and hosts:
            divergences.append(
                f"A replay does not reach {', '.join(hosts)}. If the program depends on one, "
                "record it too, with `litmus record --allow-host`."
            )
        if divergences:
            raise Diverged("\n".join(["The replay diverged.", *divergences]))

    def _route(self) -> CommandRoute:
        urls = {exchange.url for exchange in self._cassette.exchanges}
        # Of a plain server that nobody named, only the model's calls were recorded.
        named = [url for url in urls if url.startswith("https:") or not is_known_by_its_path(url)]
        whole = set()  # only `--allow-host` records a provider's other traffic
        for url in urls:
            host, _ = address_of(url) or ("", 0)
            if providers.is_beside_the_api(host, split_url(url).path):
                whole.add(host)
        return CommandRoute(
            hosts=frozenset(whole),
            divert=self._server,
            endpoints=(*self._program.endpoints, *named),
            is_client=self._program.client is not None,
        )


@contextmanager
def play(
    cassette: Cassette, matching: Matching, pace: str = "instant", port: int = 0
) -> Iterator[Replay]:
    if pace not in get_args(Pace):
        raise unknown_name("pace", pace, get_args(Pace))
    program = matching.program or Program(client=BY_ADAPTER.get(cassette.setup.client or ""))
    matcher, moves = _matcher(cassette, replace(matching, program=program))
    # A client's provider comes from its settings, which are not the same on every machine.
    playback = Playback(matcher, moves, pace == "recorded", not program.client, cassette.limits)
    with serve(playback, port) as server, ExitStack() as stack:
        yield Replay(cassette, program, matcher, server, stack)


def reuser_of(cassette: Cassette, matching: Matching) -> Reuser:
    is_client = bool(matching.program and matching.program.client)
    return Reuser(cassette, *_matcher(cassette, matching), match_origin=not is_client)


def _matcher(cassette: Cassette, matching: Matching) -> tuple[Strict, Mapping[str, str]]:
    """The matcher, and what an answer is to name in place of each recorded folder or id."""
    client = matching.program.client if matching.program else None
    traits = clients.KNOWN[client.adapter] if client else matching.traits
    moves = moved(cassette.setup.places, places())
    then = known(cassette.setup.places)
    now = {name: folder for name, folder in places().items() if name in then}
    folders = [then, now] if moves else []
    masks = Masks(matching.ignore, traits, folders, cassette.limits, installed=True)

    def is_left_out(request: ReplayRequest) -> bool:
        if client and is_no_model_call(request):
            return True
        return any(_is_like(request, glob) for glob in matching.ignore_request)

    redact = partial(_redacted, cassette) if cassette.replaced else None
    matcher = Strict(cassette, masks, is_left_out, matching.advice, redact)
    return matcher, ChainMap(matcher.renamed, moves)


def _is_like(request: ReplayRequest, glob: str) -> bool:
    """By its path, or its method and path. A replay's own address stands in for the host."""
    glob = re.sub(r"\w+://[^/]*", "", glob)
    return fnmatchcase(request.url.path, glob) or fnmatchcase(str(request), glob)


def _redacted(cassette: Cassette, body: bytes) -> bytes:
    from litmus_redaction.scanner import RedactionOptions, Scanner

    scanner = Scanner(cassette, RedactionOptions())
    scanner.learn(body)
    return apply(body, merge(scanner(body)))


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
