"""Finding a client's driver, its executable and its version."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import msgspec

from litmus_adapters import plugins
from litmus_adapters.clients.base import Client
from litmus_format.errors import Refused

GROUP = "litmus.clients"
#: Where `make` installs the pinned clients, when litmus runs from its checkout.
_PINNED = Path(__file__).parents[3] / ".clients" / "node_modules" / ".bin"


def client_names() -> list[str]:
    return plugins.registered(GROUP)


def load_client(name: str) -> type[Client]:
    client: type[Client] = plugins.load(GROUP, "adapter", name)
    return client


def locate(client: type[Client]) -> Path | None:
    """The executable in `LITMUS_CLIENTS` if that is set; else the pinned one; else on PATH."""
    only = os.environ.get("LITMUS_CLIENTS")
    found = shutil.which(client.command, path=only or _PINNED)
    if not (found or only):
        found = shutil.which(client.command)
    return Path(found).absolute() if found else None


def require(client: type[Client], binary: Path | None = None) -> Path:
    if binary is not None:
        if not (binary.is_file() and os.access(binary, os.X_OK)):
            raise Refused(f"--client-bin {binary} is not an executable file.")
        return binary.absolute()
    if found := locate(client):
        return found
    raise Refused(
        f"`{client.command}` is not installed. Install it with `{install_command(client)}`, "
        "or name its executable with --client-bin."
    )


def install_command(client: type[Client]) -> str:
    return "@".join([f"npm install --global {client.package}", *client.validated[-1:]])


def version_of(client: type[Client], binary: Path) -> str | None:
    with tempfile.TemporaryDirectory(prefix="litmus-", ignore_cleanup_errors=True) as home:
        try:
            printed = subprocess.run(
                [binary, "--version"],
                env=client.home_environment(Path(home)),
                cwd=home,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=20,
            ).stdout
        except (OSError, subprocess.TimeoutExpired):
            return None
    version = re.search(rb"\d+\.\d+\.\d+[\w.+-]*", printed)
    return version[0].decode() if version else None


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
    version = version_of(client, binary) if binary else None
    validated = version in client.validated
    path = str(binary) if binary else None
    return Installation(name, path, version, validated, client.boundaries, install_command(client))
