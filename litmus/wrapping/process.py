"""Running a command on this terminal, as if the shell had."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from litmus_format.errors import Refused
from litmus_format.keys import PASSPHRASE_VARIABLE

#: The proxy holds two for each connection of the command, and macOS allows 256 at first.
_OPEN_FILES = 10_240


def places() -> dict[str, str]:
    """The folders that `Setup.places` holds. A replay elsewhere masks and rewrites them."""
    folders = {"workspace": Path.cwd(), "home": Path.home()}
    return {name: os.fsencode(path).decode(errors="replace") for name, path in folders.items()}


def run_command(command: Sequence[str], variables: Mapping[str, str]) -> int:
    """Run `command` on this terminal, and return its exit status as a shell would give it."""
    environment = {**os.environ, **variables}
    environment.pop(PASSPHRASE_VARIABLE, None)  # an agent could print it, or sign with it
    # Windows would not find the `.cmd` file that npm installs by its bare name.
    executable = shutil.which(command[0]) if sys.platform == "win32" else None
    try:
        process = subprocess.Popen([executable or command[0], *command[1:]], env=environment)
    except OSError as error:
        raise Refused(f"Cannot start {command[0]!r}: {error.strerror}.") from None
    _allow_more_open_files()  # only now, or the command would inherit that
    with _passing_signals_to(process):
        status = process.wait()
    return status if status >= 0 else 128 - status


def _allow_more_open_files() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, _OPEN_FILES), hard))


@contextmanager
def _passing_signals_to(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """The command decides whether a signal ends it. Ctrl-C may only mean "cancel this turn"."""
    gets_keys_itself = _is_in_foreground()

    def pass_on(number: int, _: object) -> None:
        if not (gets_keys_itself and signal.Signals(number).name in ("SIGINT", "SIGQUIT")):
            process.send_signal(number)

    previous = {}
    if threading.current_thread() is threading.main_thread():
        for name in ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"):
            if number := getattr(signal, name, None):
                previous[number] = signal.signal(number, pass_on)
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _is_in_foreground() -> bool:
    if not hasattr(os, "tcgetpgrp"):
        return True  # a Windows console sends Ctrl-C to every process on it
    for descriptor in (0, 1, 2):
        try:
            return os.tcgetpgrp(descriptor) == os.getpgrp()
        except OSError:
            continue
    return False
