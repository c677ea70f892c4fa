"""What an executable says of itself: its version, the flags that it knows, and why it failed."""

import json
import re
import subprocess
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path

from litmus_adapters.leftovers import disposable_folder

#: Gives the environment for a home.
Environment = Callable[[Path], Mapping[str, str]]

_VERSION = re.compile(r"\d+\.\d+\.\d+(?:[\w.+-]*\w)?")

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_NOISE = re.compile(r"(at |File \"|throw |Node\.js v|Traceback |\^|[{}]$)|.*\bwarn(ing)?\b", re.I)
_CAUSE = re.compile(r"error\b|exception\b|panicked|unknown (option|argument)|not found", re.I)
_LONGEST = 400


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


def cause_in(lines: Iterable[str]) -> str:
    """The line that names an error. A stack trace or a usage text often follows it."""
    plain = [_COLOUR.sub("", line).strip() for line in lines]
    said = [line for line in plain if line]
    relevant = [line for line in said if not _NOISE.match(line)] or said
    causes = [number for number, line in enumerate(relevant) if _CAUSE.search(line)]
    if not causes:
        return relevant[-1][:_LONGEST] if relevant else ""
    # Python ends with the error. Others begin with it, and may go on after a colon.
    is_python = any(line.startswith("Traceback ") for line in said)
    start = causes[-1] if is_python else causes[0]
    end = start + (2 if relevant[start].endswith(":") else 1)
    return " ".join(relevant[start:end])[:_LONGEST]
