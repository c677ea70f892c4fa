"""Finding the fewest records that still lose one text in the same way, by delta debugging."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from msgspec.structs import replace

from litmus_suites.scenarios.skeleton import Skeleton, only
from litmus_verifier.findings import LostAt

#: Each try starts the client.
_MOST_TRIES = 40
_GROWTH = 4

#: Where a client loses each fact of a skeleton. None if it gave no result.
Load = Callable[[Skeleton], dict[str, LostAt] | None]


class Smallest(NamedTuple):
    skeleton: Skeleton
    is_minimal: bool


class Shrinker:
    """`target` is the place of the record whose loss is to stay, and `lost` what the whole lost."""

    def __init__(self, whole: Skeleton, target: int, lost: dict[str, LostAt], load: Load) -> None:
        self._whole, self._load = whole, load
        self._names = whole[target].names()
        #: What became of each of its facts: a text that was cut must not go whole instead.
        self._fate = self._fate_in(lost)
        call = whole[target].call
        self._fixed = {target}
        self._fixed.update(at for at, record in enumerate(whole) if call and record.call == call)
        self._tried: dict[Skeleton, bool] = {}

    def shrink(self) -> Smallest | None:
        """None if the small history loses the text for another cause than the whole one does."""
        others = self._newest_that_suffice()
        size = len(others)
        while others and len(self._tried) < _MOST_TRIES:
            size = max(min(size, len(others)) // 2, 1)
            before, others = others, self._without_chunks(others, size)
            if size == 1 and others == before:
                break
        small = self._keeping(others)
        if self._without_links(small) != self._without_links(self._whole):
            return None
        return Smallest(small, is_minimal=len(self._tried) < _MOST_TRIES)

    def _newest_that_suffice(self) -> list[int]:
        """Most losses need only the text, and enough after it to take it out of a kept tail."""
        others = [at for at in range(len(self._whole)) if at not in self._fixed]
        count = 0
        while count < len(others):
            newest = others[len(others) - count :]
            if self._still_loses(newest):
                return newest
            count = count * _GROWTH or 1
        return others

    def _without_chunks(self, others: list[int], size: int) -> list[int]:
        start = 0
        while start < len(others) and len(self._tried) < _MOST_TRIES:
            fewer = others[:start] + others[start + size :]
            if self._still_loses(fewer):
                others = fewer
            else:
                start += size
        return others

    def _still_loses(self, others: Collection[int]) -> bool:
        skeleton = self._keeping(others)
        if skeleton not in self._tried:
            self._tried[skeleton] = self._fate_in(self._load(skeleton)) == self._fate
        return self._tried[skeleton]

    def _keeping(self, others: Collection[int]) -> Skeleton:
        return only(self._whole, self._fixed.union(others))

    def _without_links(self, skeleton: Skeleton) -> list[LostAt | None] | None:
        """The text's fate once each record follows the one before: are links to blame?"""
        mended = tuple(replace(record, parent=None) for record in skeleton)
        return self._fate if mended == skeleton else self._fate_in(self._load(mended))

    def _fate_in(self, lost: dict[str, LostAt] | None) -> list[LostAt | None] | None:
        return None if lost is None else [lost.get(name) for name in self._names]
