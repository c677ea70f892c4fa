"""What would mend a divergence, in the words of the caller's own interface."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from litmus_conversation.dialects import reader_for
from litmus_proxy.replay.masks import Masks, same
from litmus_proxy.replay.playables import ReplayRequest
from litmus_proxy.replay.presets import presets

#: Members that label a request, and that no model reads.
_LABEL = re.compile(r"meta|user|seed|trace|session|nonce|time|(_|\b)(id|key)$|identifier", re.I)


@dataclass(frozen=True)
class Advice:
    #: Whether the caller takes Python's keyword arguments, and not flags.
    keywords: bool = False
    #: How to record what is new, where that can be done.
    recording: str | None = None

    def for_difference(self, masks: Masks, old: ReplayRequest, new: ReplayRequest) -> str | None:
        if ignored := _mending(masks, old, new):
            return f"To leave that out of the comparison: {self._option('ignore', ignored)}"
        return self.for_request(new)

    def for_request(self, request: ReplayRequest) -> str | None:
        """For one that is extra, missing or changed."""
        if self.recording is None:
            return None
        if reader_for(request.url.path) or request.method == "POST":
            return f"If the change is meant, record only what is new: {self.recording}"
        return f"To leave it out: {self._option('ignore-request', [f'*{request.url.path}'])}"

    def _option(self, name: str, values: Sequence[str]) -> str:
        if self.keywords:
            return f"{name.replace('-', '_')}={json.dumps(list(values))}"
        return " ".join(f"--{name} {shlex.quote(value)}" for value in values)


def _mending(masks: Masks, old: ReplayRequest, new: ReplayRequest) -> list[str]:
    """The fewest presets and labels under which the two are the same, if there are any."""

    def are_same(ignored: list[str]) -> bool:
        wider = masks.ignoring(ignored)
        return same(wider(old), wider(new))

    labels = filter(_LABEL.search, _differing(masks(old)["body"], masks(new)["body"]))
    needed = [*labels, *presets()]
    if not are_same(needed):
        return []
    for item in list(needed):
        if are_same(fewer := [other for other in needed if other != item]):
            needed = fewer
    return needed


def _differing(old: Any, new: Any, path: str = "") -> Iterator[str]:
    """The dotted paths of the members that differ, outside any array."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old.keys() & new.keys():
            yield from _differing(old[name], new[name], f"{path}.{name}")
    elif not (isinstance(old, list) or same(old, new)):
        yield path.removeprefix(".")
