"""Long work says how far it has come, if anybody listens. Work that is soon done says nothing."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic
from typing import TypeVar

T = TypeVar("T")
#: Gets what is being done, and the share of it that is done. A share of 1 ends the display.
Listener = Callable[[str, float], None]

_SECONDS_BETWEEN_LINES = 0.5
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def counted(
    items: Iterable[T], total: int, doing: str, size: Callable[[T], int] = lambda _: 1
) -> Iterable[T]:
    """`items`, whose sizes add up to `total`. With only one, there is nothing to count."""
    listener = _listener.get()
    if listener is None or total <= 1:
        return items
    return _counted(items, total, doing, size, listener)


def _counted(
    items: Iterable[T], total: int, doing: str, size: Callable[[T], int], listener: Listener
) -> Iterator[T]:
    done, last, is_shown = 0, monotonic(), False
    for item in items:
        if monotonic() - last >= _SECONDS_BETWEEN_LINES:
            listener(doing, min(done / total, 0.99))
            last, is_shown = monotonic(), True
        yield item
        done += size(item)
    if is_shown:
        listener(doing, 1)
