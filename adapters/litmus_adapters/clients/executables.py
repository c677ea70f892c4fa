"""What an executable says of itself: its version, and the flags that it knows."""

import json
import re
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path

from litmus_adapters.leftovers import disposable_folder

#: Gives the environment for a home.
Environment = Callable[[Path], Mapping[str, str]]

_VERSION = re.compile(r"\d+\.\d+\.\d+(?:[\w.+-]*\w)?")


def version_in(text: str) -> str | None:
    found = _VERSION.search(text)
    return found[0] if found else None


def packaged_version(binary: Path, package: str) -> str | None:
    """The version of the npm package that `binary` is in. Reading it spares starting the client."""
    for folder in list(binary.resolve().parents)[:3]:
        with suppress(OSError, ValueError, LookupError, TypeError):
            manifest = json.loads((folder / "package.json").read_bytes())
            if manifest["name"] == package:
                return version_in(manifest["version"])
    return None


@cache
def printed(binary: Path, arguments: tuple[str, ...], environment: Environment) -> str:
    """What a command prints, in an empty home. Nothing, if it cannot be run."""
    with disposable_folder() as home:
        try:
            done = subprocess.run(
                [binary, *arguments],
                env=environment(home),
                cwd=home,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=60,
            )
        except (OSError, subprocess.TimeoutExpired):
            return ""
    # Some clients answer on stderr. After a failure, a version there would be that of Node.
    output = done.stdout
    if not output and done.returncode == 0:
        output = done.stderr
    return output.decode(errors="replace")


def known_arguments(
    binary: Path, arguments: Sequence[str], newer: Mapping[str, str], environment: Environment
) -> list[str]:
    """`arguments`, with each flag of `newer` that the help omits replaced by its older form."""
    subcommand = takewhile(lambda word: not word.startswith("-"), arguments)
    usage = printed(binary, (*subcommand, "--help"), environment)
    known = set(re.findall(r"--[\w-]+", usage))
    kept = []
    for argument in arguments:
        flag = argument.partition("=")[0]
        if flag not in newer or flag in known or not known:
            kept.append(argument)
        elif newer[flag]:
            kept.append(newer[flag] + argument.removeprefix(flag))
    return kept
