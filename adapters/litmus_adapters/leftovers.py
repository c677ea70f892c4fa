"""Processes and folders that must not outlive litmus, even when it is killed outright."""

import atexit
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO

from litmus_adapters import janitor

_LOCK = threading.Lock()


def watch(leftover: int | str) -> None:
    """Have a process group killed, or a folder removed, if litmus ends before `forget`."""
    _tell(True, leftover)


def forget(leftover: int | str) -> None:
    _tell(False, leftover)


@contextmanager
def disposable_folder(prefix: str = "litmus-", parent: Path | None = None) -> Iterator[Path]:
    folder = tempfile.TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True)
    path = Path(folder.name).resolve()
    try:
        watch(str(path))
        yield path
    finally:
        folder.cleanup()
        forget(str(path))


def _tell(watching: bool, leftover: int | str) -> None:
    # If the janitor cannot be started, litmus still clears up by itself unless it is killed.
    with _LOCK, suppress(OSError, ValueError):
        _janitor().write(json.dumps([watching, leftover]).encode() + b"\n")


@cache
def _janitor() -> IO[bytes]:
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", janitor.__file__],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # or a signal to litmus's group would end it too
    )
    pipe = process.stdin
    assert pipe

    def disown() -> None:
        """A fork that kept the pipe open would make the janitor, and so its parent, wait for it."""
        atexit.unregister(process.communicate)
        pipe.close()
        _janitor.cache_clear()

    atexit.register(process.communicate)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=disown)
    return pipe
