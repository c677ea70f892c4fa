"""Replaying one cassette to any program, through a base URL or HTTPS_PROXY."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from litmus.commands import base_url_variables, stand_in_keys, working_place
from litmus_format.cassette import Cassette
from litmus_format.errors import Diverged
from litmus_format.wire import split_url
from litmus_proxy.replay.masks import Masks
from litmus_proxy.replay.matching import Strict
from litmus_proxy.replay.places import moved
from litmus_proxy.replay.server import Playback, serve
from litmus_proxy.route import Route

_AFTER_BASE = re.compile(
    r"/(chat/completions|responses|embeddings|completions)$|/v1/messages$|/v1beta/.*"
)


@dataclass(frozen=True)
class Replay:
    """A cassette that is being played."""

    #: Give this to an SDK.
    base_url: str
    #: Or give these to a child process.
    environment: dict[str, str]
    _matcher: Strict

    def check(self, *, finished: bool = True) -> None:
        """Raise `Diverged` if a request missed or, when `finished`, a recorded one has not come."""
        if divergences := self._matcher.divergences() if finished else self._matcher.misses:
            raise Diverged("\n".join(["The replay diverged.", *divergences]))


@contextmanager
def play(
    cassette: Cassette,
    ignore: Sequence[str] = (),
    paced: bool = False,
    with_proxy: bool = False,
    port: int = 0,
) -> Iterator[Replay]:
    """`with_proxy` adds HTTPS_PROXY for whatever was not recorded through a base URL."""
    setup = cassette.setup
    here = working_place()
    moves = moved(setup.places, here)
    matcher = Strict(
        cassette, Masks(ignore, None, [setup.places, here] if moves else [], cassette.limits)
    )
    urls = [split_url(exchange.url) for exchange in cassette.exchanges]
    base = split_url(setup.base_url or "")
    # Without a recorded base URL, the first model call tells what the SDK's base must have been.
    guesses = (_AFTER_BASE.sub("", url.path) for url in urls if _AFTER_BASE.search(url.path))
    path = base.path.rstrip("/") if setup.base_url else next(guesses, "")
    proxied = {url.origin for url in urls} - {base.origin}
    with ExitStack() as stack:
        playback = Playback(matcher, moves, paced, limits=cassette.limits)
        origin = stack.enter_context(serve(playback, port))
        environment = stand_in_keys()
        needs_proxy = with_proxy and (proxied or not setup.base_url)
        if needs_proxy:
            from litmus_proxy.proxy import start_proxy

            # Any host is let in, so that a stray call is a miss that is reported.
            loopback = {"127.0.0.1", "localhost"}
            direct = frozenset(host for host in loopback if any(_host(o) == host for o in proxied))
            route = Route(hosts=direct, divert=origin, any_host=True)
            listener = stack.enter_context(stack.enter_context(start_proxy()).listen(route, None))
            environment |= listener.proxy_variables()
        if setup.base_url or cassette.opening.source == "imported" or not needs_proxy:
            environment |= base_url_variables(origin + path)
        yield Replay(origin + path, environment, matcher)


def _host(origin: str) -> str | None:
    try:
        return urlsplit(origin).hostname
    except ValueError:  # a placeholder's brackets read as a malformed address
        return None
