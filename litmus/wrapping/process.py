"""Running a user's command with its model traffic pointed at litmus."""

import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from litmus_format.errors import Refused
from litmus_format.keys import PASSPHRASE_VARIABLE

_BASE_URL_VARIABLES = (
    "LITMUS_BASE_URL",
    "ANTHROPIC_BASE_URL",
    "GOOGLE_GEMINI_BASE_URL",
    "OPENAI_API_BASE",
    "OPENAI_BASE_URL",
)
_KEY_VARIABLES = ("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY")


def base_url_variables(base_url: str) -> dict[str, str]:
    """The environment for base-URL mode. It keeps a proxy of the user's from taking the calls."""
    users = os.environ.get("NO_PROXY") or os.environ.get("no_proxy")
    direct = f"{users},127.0.0.1" if users else "127.0.0.1"
    return dict.fromkeys(_BASE_URL_VARIABLES, base_url) | {"NO_PROXY": direct, "no_proxy": direct}


def stand_in_keys() -> dict[str, str]:
    """SDKs refuse to start without a key, even where nothing will check it."""
    return {name: "litmus-needs-no-key" for name in _KEY_VARIABLES if not os.environ.get(name)}


def working_folder() -> dict[str, str]:
    """The current folder, as `Setup.places` holds it. A replay elsewhere masks and rewrites it."""
    return {"workspace": os.fsencode(Path.cwd()).decode(errors="replace")}


def require_command(command: Sequence[str]) -> None:
    if not shutil.which(command[0]):
        raise Refused(f"The command {command[0]!r} was not found, or is not executable.")


def run_command(command: Sequence[str], variables: Mapping[str, str]) -> int:
    """Run `command` on this terminal, and return its exit status as a shell would give it."""
    environment = {**os.environ, **variables}
    environment.pop(PASSPHRASE_VARIABLE, None)  # an agent could print it, or sign with it
    try:
        process = subprocess.Popen(command, env=environment)
    except OSError as error:
        raise Refused(f"Cannot start {command[0]!r}: {error.strerror}.") from None
    with _passing_signals_to(process):
        status = process.wait()
    return status if status >= 0 else 128 - status


@contextmanager
def _passing_signals_to(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """The command decides whether a signal ends it. Ctrl-C may only mean "cancel this turn"."""
    gets_ctrl_c_itself = _is_in_foreground()

    def pass_on(number: int, _: object) -> None:
        if not (number == signal.SIGINT and gets_ctrl_c_itself):
            process.send_signal(number)

    previous = {}
    if threading.current_thread() is threading.main_thread():
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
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
