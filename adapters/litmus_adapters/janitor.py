"""A program that clears up after a litmus that was killed. It imports nothing of litmus.

It reads JSON lines: `[true, X]` to watch X, and `[false, X]` to forget it. X is a process group's
number or a folder's path. When its input ends, litmus has ended, and it removes what it watches.
"""

import json
import os
import shutil
import signal
import sys
import time
from contextlib import suppress


def kill_group(leader: int) -> None:
    if sys.platform == "win32":
        import subprocess

        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def main() -> None:
    watched: set[int | str] = set()
    for line in sys.stdin:
        watch, leftover = json.loads(line)
        if watch:
            watched.add(leftover)
        else:
            watched.discard(leftover)
    groups = [leftover for leftover in watched if isinstance(leftover, int)]
    for leader in groups:
        kill_group(leader)
    if groups:
        time.sleep(0.2)  # a process that is dying can still finish a write
    for leftover in watched:
        if isinstance(leftover, str):
            shutil.rmtree(leftover, ignore_errors=True)


if __name__ == "__main__":
    main()
