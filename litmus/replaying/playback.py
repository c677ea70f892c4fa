"""Replaying one cassette to any program, through a base URL or HTTPS_PROXY."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Literal, get_args

from litmus.wrapping.process import base_url_variables, stand_in_keys, working_folder
from litmus.wrapping.proxying import run_proxy
from litmus_conversation.traits import Traits
from litmus_format.cassette import Cassette
from litmus_format.errors import Diverged, unknown_name
from litmus_format.wire import split_url
from litmus_proxy.replay.folders import moved
from litmus_proxy.replay.masks import Masks
from litmus_proxy.replay.matching import Strict
from litmus_proxy.replay.server import Playback, serve
from litmus_proxy.route import Route

Pace = Literal["instant", "recorded"]

#: What an SDK adds to its base URL.
_AFTER_BASE = re.compile(
    r"/(chat/completions|responses|embeddings|completions)$|/v1/messages$|/v1beta/.*"
)


class Replay:
    """A cassette that is being played. Give `base_url` to an SDK."""

    def __init__(self, cassette: Cassette, matcher: Strict, origin: str, stack: ExitStack) -> None:
        self.base_url = origin + _base_path(cassette)
        self._cassette = cassette
        self._matcher = matcher
        self._origin = origin
        self._stack = stack

    @cached_property
    def environment(self) -> dict[str, str]:
        """For a child process: the variables of the mode that it was recorded in.

        What was not recorded through a base URL needs HTTPS_PROXY, which is started only now.
        """
        base_url, variables = self._cassette.setup.base_url, stand_in_keys()
        origins = {split_url(exchange.url).origin for exchange in self._cassette.exchanges}
        origins.discard(split_url(base_url or "").origin)
        if origins or not base_url:
            loopback = frozenset(filter(None, map(_loopback_host, origins)))
            # Any host is let in, so that a stray call is a miss that is reported.
            route = Route(hosts=loopback, divert=self._origin, any_host=True)
            proxy = self._stack.enter_context(run_proxy())
            variables |= self._stack.enter_context(proxy.listen(route, None)).proxy_variables()
        if base_url or self._cassette.opening.source == "imported":
            variables |= base_url_variables(self.base_url)
        return variables

    def check(self, *, finished: bool = True) -> None:
        """Raise `Diverged` if a request missed or, when `finished`, a recorded one has not come."""
        divergences = self._matcher.divergences() if finished else self._matcher.misses
        if divergences:
            raise Diverged("\n".join(["The replay diverged.", *divergences]))


@contextmanager
def play(
    cassette: Cassette,
    ignore: Sequence[str] = (),
    pace: str = "instant",
    port: int = 0,
    traits: Traits | None = None,
) -> Iterator[Replay]:
    """With a client's `traits`, what that client varies is masked too."""
    if pace not in get_args(Pace):
        raise unknown_name("pace", pace, get_args(Pace))
    then, now = cassette.setup.places, working_folder()
    moves = moved(then, now)
    masks = Masks(ignore, traits, [then, now] if moves else [], cassette.limits, installed=True)
    matcher = Strict(cassette, masks)
    playback = Playback(matcher, moves, pace == "recorded", limits=cassette.limits)
    with serve(playback, port) as origin, ExitStack() as stack:
        yield Replay(cassette, matcher, origin, stack)


def _base_path(cassette: Cassette) -> str:
    """Without a recorded base URL, the first model call tells what the SDK's must have been."""
    if base_url := cassette.setup.base_url:
        return split_url(base_url).path.rstrip("/")
    for exchange in cassette.exchanges:
        path = split_url(exchange.url).path
        if _AFTER_BASE.search(path):
            return _AFTER_BASE.sub("", path)
    return ""


def _loopback_host(origin: str) -> str | None:
    found = re.fullmatch(r"\w+://(127\.0\.0\.1|localhost)(:\d+)?", origin)
    return found[1] if found else None
