"""Timing functions and whole processes. Linux and macOS only: it reads `wait4`'s accounts."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

REPEATS = 5
BIN = Path(sys.executable).parent
_PEAK_UNITS_PER_MEGABYTE = 1e6 if sys.platform == "darwin" else 1e3

# A child inherits its parent's peak memory, so commands are started by a small go-between.
_GO_BETWEEN = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - began} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Sample(NamedTuple):
    wall: float
    cpu: float = 0
    megabytes: float = 0
    #: The number that the command printed last, if it printed one.
    printed: float = 0


def process(*command: object) -> Sample:
    argv = [sys.executable, "-S", "-c", _GO_BETWEEN, *map(str, command)]
    # The peers were compiled when they were installed. An editable litmus is, when it first runs.
    environment = os.environ | {"NO_COLOR": "1", "PYTHONDONTWRITEBYTECODE": ""}
    done = subprocess.run(argv, capture_output=True, text=True, env=environment)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    *said, wall, cpu, peak = done.stdout.split()
    printed = 0.0
    with suppress(IndexError, ValueError):
        printed = float(said[-1])
    return Sample(float(wall), float(cpu), int(peak) / _PEAK_UNITS_PER_MEGABYTE, printed)


def call(function: Callable[[], object]) -> Sample:
    wall, cpu = time.perf_counter(), time.process_time()
    function()
    return Sample(time.perf_counter() - wall, time.process_time() - cpu)


def medians(*measures: Callable[[], Sample], repeats: int = REPEATS) -> list[Sample]:
    """Each measure's median. They take turns, so that a busy moment falls on all alike."""
    rounds = [[measure() for measure in measures] for _ in range(repeats)]
    return [
        Sample(*map(statistics.median, zip(*samples, strict=True)))
        for samples in zip(*rounds, strict=True)
    ]
