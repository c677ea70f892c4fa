"""Commands that read long cassettes show how far they have come, on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from litmus.cli import console
from litmus_format import progress


@contextmanager
def with_progress() -> Iterator[None]:
    """Also a decorator."""
    if not sys.stderr.isatty():
        yield
        return
    with console.status() as show, progress.listening(show):
        yield
