"""A program that clears up after a litmus that was killed. It imports nothing of litmus.

It reads JSON lines: `[true, THING]` to watch a thing, and `[false, THING]` to forget it. A thing is
a process group's number or a folder's path. Its input ends when litmus does, however that ends.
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
        watch, thing = json.loads(line)
        if watch:
            watched.add(thing)
        else:
            watched.discard(thing)
    groups = [thing for thing in watched if isinstance(thing, int)]
    for leader in groups:
        kill_group(leader)
    if groups:
        time.sleep(0.2)  # a process that is dying can still finish a write
    for thing in watched:
        if isinstance(thing, str):
            shutil.rmtree(thing, ignore_errors=True)


if __name__ == "__main__":
    main()
