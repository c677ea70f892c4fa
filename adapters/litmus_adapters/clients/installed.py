"""Finding a client's driver, its executable and its version."""

import os
import shutil
import sys
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import msgspec

from litmus_adapters import plugins
from litmus_adapters.clients.acp import described
from litmus_adapters.clients.base import Client
from litmus_adapters.clients.description import parse_description
from litmus_format.errors import Refused
from litmus_format.textfiles import read_text

GROUP = "litmus.clients"
#: Where `make` installs the pinned clients, when litmus runs from its checkout.
_PINNED = Path(__file__).parents[3] / ".clients"
_PINNED_CLIENTS = _PINNED / "node_modules" / ".bin"
_PINNED_FRAMEWORKS = _PINNED / "frameworks" / ("Scripts" if sys.platform == "win32" else "bin")


def client_names() -> list[str]:
    return plugins.registered(GROUP)


def load_client(name: str) -> type[Client]:
    client: type[Client] = plugins.load(GROUP, "adapter", name)
    return client


def load_adapters(given: Sequence[str]) -> dict[str, type[Client]]:
    """Drivers by their names. Each of `given` is a registered name, or a TOML file."""
    drivers: dict[str, type[Client]] = {}
    for word in dict.fromkeys(given):
        if not word.lower().endswith(".toml"):
            drivers[word] = load_client(word)
            continue
        description = parse_description(read_text(Path(word)), word)
        if description.name in (*client_names(), *drivers):
            raise Refused(f"{word}: another adapter is called {description.name}. Rename this one.")
        drivers[description.name] = described(description, Path(word).parent)
    return drivers


def recorded_client(name: str, given: Sequence[str]) -> type[Client]:
    """The driver that a recording names. A file is read only if the user names it again."""
    if driver := load_adapters(given).get(name):
        return driver
    if name not in client_names():
        raise Refused(
            f"There is no adapter {name!r} here. Install its package, "
            "or give its file with --adapter FILE.toml."
        )
    return load_client(name)


def locate(client: type[Client]) -> Path | None:
    """The executable in `LITMUS_CLIENTS` if that is set; else the pinned one; else on PATH."""
    only = os.environ.get("LITMUS_CLIENTS")
    if client.registry == "pypi":
        return _interpreter_with(client, only)
    found = shutil.which(client.command, path=only or _PINNED_CLIENTS)
    if not (found or only):
        found = shutil.which(client.command)
    return Path(found).absolute() if found else None


def _interpreter_with(client: type[Client], only: str | None) -> Path | None:
    """A Python that has the framework. The user's own comes first, since their agent is there."""
    folders: list[str | Path | None] = [only or None]
    if not only or Path(only) == _PINNED_CLIENTS:
        folders.append(_PINNED_FRAMEWORKS)
    for folder, name in product(folders, (client.command, "python3")):
        found = shutil.which(name, path=folder)
        if found and client.find_version(Path(found).absolute()):
            return Path(found).absolute()
    return None


def require(client: type[Client], binary: Path | None = None) -> Path:
    if binary is not None:
        if not (binary.is_file() and os.access(binary, os.X_OK)):
            raise Refused(f"--client-bin {binary} is not an executable file.")
        return binary.absolute()
    if found := locate(client):
        return found
    raise Refused(f"{how_to_install(client)}, or name its `{client.command}` with --client-bin.")


def how_to_install(client: type[Client]) -> str:
    """The start of the refusal for a client that was not found."""
    if not client.package:
        return f"`{client.command}` was not found. Put it on PATH"
    missing = client.package if client.registry == "pypi" else client.command
    return f"`{missing}` is not installed. Install it with `{install_command(client)}`"


def install_command(client: type[Client]) -> str:
    if client.registry == "pypi":
        release = "==".join([client.package, *client.validated[-1:]])
        return " ".join(["pip install", release, *client.companions])
    return "@".join([f"npm install --global {client.package}", *client.validated[-1:]])


class Installation(msgspec.Struct, frozen=True):
    adapter: str
    path: str | None
    version: str | None
    validated: bool
    boundaries: tuple[str, ...]
    install: str


def examine(name: str) -> Installation:
    client = load_client(name)
    binary = locate(client)
    version = client.find_version(binary) if binary else None
    validated = version in client.validated
    path = str(binary) if binary else None
    return Installation(name, path, version, validated, client.boundaries, install_command(client))
