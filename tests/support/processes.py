"""Finding the processes that a command left behind."""

import os
from contextlib import suppress
from pathlib import Path


def working_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):  # it has ended, or is another user's
            if str(folder) in os.fspath(link.readlink()):
                found.append(link.parent.name)
    return found
