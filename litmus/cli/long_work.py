"""Commands that read long cassettes show how far they have come, on a terminal."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from litmus.cli import console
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
    with console.status() as show, progress.listening(show):
        yield
