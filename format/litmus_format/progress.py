"""Long work says how far it has come, if anybody listens. Work that is soon done says nothing."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic
from typing import TypeVar

T = TypeVar("T")
#: Gets a line to show in place of the last one. An empty line ends the display.
Listener = Callable[[str], None]

_SECONDS_BETWEEN_LINES = 0.5
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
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
            listener(f"{min(100 * done // max(total, 1), 99):2}%  {doing}")
            last, is_shown = monotonic(), True
        yield item
        done += size(item)
    if is_shown:
        listener("")
