"""Standard output and error that can be closed early without changing a command's exit code."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from litmus_format.errors import CannotWrite


class _Output(io.FileIO):
    """After a write has failed, the rest is dropped, and the command runs to its own end."""

    failure: OSError | None = None

    def write(self, data: Any, /) -> int:
        if self.failure is None:
            try:
                return super().write(data)
            except OSError as error:
                self.failure = error
        return len(data)


@contextmanager
def guarded() -> Iterator[None]:
    """A reader that has gone, as `head` does, is no error. A result that was not stored is."""
    sys.stdout, results = _guard(sys.stdout, 1)
    sys.stderr, _ = _guard(sys.stderr, 2)
    try:
        yield
    except SystemExit as ending:
        sys.stdout.flush()
        failure = results.failure if results else None
        if failure and not isinstance(failure, BrokenPipeError) and not ending.code:
            raise CannotWrite(f"Cannot write the standard output: {failure.strerror}.") from None
        raise


def _guard(stream: Any, descriptor: int) -> tuple[TextIO, _Output | None]:
    if stream is None:
        # Otherwise the next file to be opened would get this number, and a child's output with it.
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        os.set_inheritable(descriptor, True)
        stream = os.fdopen(descriptor, "w", closefd=False)
    elif stream not in (sys.__stdout__, sys.__stderr__):
        return stream, None
    if stream.isatty():
        stream.reconfigure(errors="backslashreplace")
        return stream, None
    output = _Output(descriptor, "w", closefd=False)
    by_line = stream.line_buffering or stream.write_through
    # Not the locale's encoding, which for a pipe or a file on Windows cannot hold most scripts.
    text = io.TextIOWrapper(
        io.BufferedWriter(output), "utf-8", "backslashreplace", line_buffering=by_line
    )
    return text, output
