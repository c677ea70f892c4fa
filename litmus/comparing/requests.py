"""Comparing two cassettes' requests, at the cost of what they store and not of what they resent."""

from typing import Any, NamedTuple

from litmus_conversation.request_layouts import Layout, RequestLayouts
from litmus_format import progress
from litmus_format.cassette import Cassette
from litmus_format.events import Part
from litmus_format.wire import Url
from litmus_proxy.replay.masks import Masks, same
from litmus_proxy.replay.playables import Playable, ReplayRequest, playables_of

_NO_URL = Url("", "", "")
_BYTES_REMEMBERED = 16 << 20


class _Match(NamedTuple):
    """A placeholder matches any text, so it matters which side is taken for the recorded one."""

    forwards: bool
    backwards: bool

    @classmethod
    def of(cls, a: Any, b: Any) -> "_Match":
        return cls(same(a, b), same(b, a))


class MaskedRequests:
    """A cassette's requests. Each is masked when it is asked for, and is not kept."""

    def __init__(self, cassette: Cassette, masks: Masks) -> None:
        self.playables = [each for each in playables_of(cassette) if not each.is_handshake]
        self.parts = cassette.parts
        self._masks = masks
        self._bytes_masked = 0
        self._layouts = RequestLayouts(cassette.parts)

    def whole(self, index: int) -> dict[str, Any]:
        return self._masked(self.playables[index].request)

    def layout(self, index: int) -> Layout | None:
        if self._masks.counts_elements:
            return None
        return self._layouts.of(_body(self.playables[index]))

    def frame(self, index: int, layout: Layout) -> dict[str, Any]:
        playable = self.playables[index]
        body = self._layouts.join(layout.frame)
        return self._masked(ReplayRequest(playable.method, playable.url, body))

    def element(self, member: str, part: Part) -> dict[str, Any]:
        return self._masked(ReplayRequest("", _NO_URL, self._layouts.alone(member, part)))

    def _masked(self, request: ReplayRequest) -> dict[str, Any]:
        self._bytes_masked += len(request.body)
        if self._bytes_masked > _BYTES_REMEMBERED:
            self._masks.forget()
            self._bytes_masked = 0
        return self._masks(request)


def differing(a: MaskedRequests, b: MaskedRequests) -> list[int]:
    """The indices at which both have a request, and not the same one."""
    comparer = _Comparer(a, b)
    shared = min(len(a.playables), len(b.playables))
    indices = progress.counted(range(shared), shared, "Comparing requests")
    return [index for index in indices if not any(comparer.match(index))]


class _Comparer:
    def __init__(self, a: MaskedRequests, b: MaskedRequests) -> None:
        self._a, self._b = a, b
        self._elements: dict[tuple[str, Part, Part], _Match] = {}

    def match(self, index: int) -> _Match:
        left, right = self._a.layout(index), self._b.layout(index)
        match = self._by_element(index, left, right) if left and right else None
        return match or _Match.of(self._a.whole(index), self._b.whole(index))

    def _by_element(self, index: int, left: Layout, right: Layout) -> _Match | None:
        if left.member != right.member:
            return None
        frames = self._a.frame(index, left), self._b.frame(index, right)
        lengths = [_length(frame["body"], left.member) for frame in frames]
        if lengths != [1, 1]:  # the history is ignored, or was cut in another way
            return None
        if len(left.elements) != len(right.elements):
            return _Match(False, False)
        forwards, backwards = _Match.of(*frames)
        for pair in zip(left.elements, right.elements, strict=True):
            if not (forwards or backwards):
                break
            element = self._element(left.member, *pair)
            forwards, backwards = forwards and element.forwards, backwards and element.backwards
        return _Match(forwards, backwards)

    def _element(self, member: str, left: Part, right: Part) -> _Match:
        if (key := (member, left, right)) not in self._elements:
            self._elements[key] = self._compare_elements(member, left, right)
        return self._elements[key]

    def _compare_elements(self, member: str, left: Part, right: Part) -> _Match:
        if self._a.parts[left] == self._b.parts[right]:
            return _Match(True, True)  # equal bytes are no difference, however each side is masked
        return _Match.of(self._a.element(member, left), self._b.element(member, right))


def _body(playable: Playable) -> tuple[Part, ...]:
    return playable.frames[0].parts if playable.frames else playable.exchange.request.body


def _length(body: Any, member: str) -> int | None:
    history = body.get(member) if isinstance(body, dict) else None
    return len(history) if isinstance(history, list) else None
