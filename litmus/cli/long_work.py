"""Commands that read long cassettes show how far they have come, on a terminal."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from litmus.reports.text import inert
from litmus_format import progress

# Modules and cassettes are a great many objects, and hardly any of them is garbage.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


@contextmanager
def long_work() -> Iterator[None]:
    """Also a decorator. The process then looks for garbage less often."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if not sys.stderr.isatty():
        yield
        return
    try:
        with progress.listening(_show):
            yield
    finally:
        _show("")


def _show(text: str) -> None:
    print(f"\r{inert(text)[:78]:<78}\r", end="", file=sys.stderr, flush=True)
