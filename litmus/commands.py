"""Running a user's command with its model traffic pointed at litmus."""

import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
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
    direct = ",".join(
        filter(None, [os.environ.get("NO_PROXY") or os.environ.get("no_proxy"), "127.0.0.1"])
    )
    return dict.fromkeys(_BASE_URL_VARIABLES, base_url) | {"NO_PROXY": direct, "no_proxy": direct}


def stand_in_keys() -> dict[str, str]:
    """SDKs refuse to start without a key, even where nothing will check it."""
    return {name: "litmus-needs-no-key" for name in _KEY_VARIABLES if not os.environ.get(name)}


def working_place() -> dict[str, str]:
    """The folder that a replay elsewhere has to mask and rewrite."""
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
    previous = {}
    if threading.current_thread() is threading.main_thread():
        # A terminal gives Ctrl-C to the command too, which may only mean "cancel this turn".
        stops = [signal.SIGINT, signal.SIGTERM, *filter(None, [getattr(signal, "SIGHUP", None)])]
        passed_on = stops[1:] if _is_in_foreground() else stops
        for number in stops:
            previous[number] = signal.signal(
                number,
                lambda caught, _: process.send_signal(caught) if caught in passed_on else None,
            )
    try:
        status = process.wait()
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    return status if status >= 0 else 128 - status


def _is_in_foreground() -> bool:
    if not hasattr(os, "tcgetpgrp"):
        return True  # a Windows console sends Ctrl-C to every process on it
    for descriptor in (0, 1, 2):
        try:
            return os.tcgetpgrp(descriptor) == os.getpgrp()
        except OSError:
            continue
    return False
