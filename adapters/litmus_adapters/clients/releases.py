"""Other releases of a client: listing them, and installing one into litmus's cache."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from platformdirs import user_cache_path

from litmus_adapters.clients.base import Client
from litmus_adapters.clients.executables import cause_in
from litmus_adapters.leftovers import disposable_folder
from litmus_conversation.versions import order
from litmus_format.errors import Refused

_VERSION = re.compile(r"[0-9]+\.[0-9]+\.[0-9]+([-+.]?[0-9A-Za-z][0-9A-Za-z.+-]*)?")
_STABLE = re.compile(r"[0-9]+\.[0-9]+\.[0-9]+")
_NPM_QUIETLY = ("--no-audit", "--no-fund", "--loglevel=error")


class NotInstallable(Refused):
    """The registry does not give that release, or it does not install here."""


def parse_version(text: str) -> str:
    version = text.strip().removeprefix("v")
    if not _VERSION.fullmatch(version):
        raise Refused(f"{text!r} is not an exact version, such as 1.2.3.")
    return version


def cache_folder() -> Path:
    folder = os.environ.get("LITMUS_CACHE_DIR") or user_cache_path("litmus", appauthor=False)
    return Path(folder).absolute() / "clients"


def releases(client: type[Client]) -> list[str]:
    """The client's published versions, oldest first, without pre-releases."""
    package = _package(client)
    if client.registry == "npm":
        listing = _run(["npm", "view", package, "versions", "--json"], f"list {package}")
        listed = json.loads(listing)
        versions = listed if isinstance(listed, list) else [listed]
    else:
        command = [sys.executable, "-m", "pip", "index", "versions", package]
        listing = _run(command, f"list {package}")
        line = listing.partition("Available versions:")[2].partition("\n")[0]
        versions = line.replace(",", " ").split()
    return sorted(filter(_STABLE.fullmatch, versions), key=order)


def release_folder(client: type[Client], version: str) -> Path:
    name = _package(client).lstrip("@").replace("/", "-")
    return cache_folder() / f"{name}-{parse_version(version)}"


def install(client: type[Client], version: str) -> Path:
    """The executable of that release, which is installed first if the cache lacks it."""
    folder = release_folder(client, version)
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        # It appears whole or not at all, whatever other runs are doing.
        with disposable_folder(".installing-", folder.parent) as scratch:
            draft = scratch / "release"
            draft.mkdir()
            installer = _install_from_npm if client.registry == "npm" else _install_from_pypi
            installer(client, parse_version(version), draft)
            try:
                draft.rename(folder)
            except OSError:
                if not folder.exists():
                    raise
    bin_folders = [folder / "node_modules" / ".bin", folder / "bin", folder / "Scripts"]
    if found := shutil.which(client.command, path=os.pathsep.join(map(str, bin_folders))):
        return Path(found)
    raise NotInstallable(f"{client.package} {version} has no `{client.command}`, in {folder}.")


def _install_from_npm(client: type[Client], version: str, folder: Path) -> None:
    release, here = f"{client.package}@{version}", f"--prefix={folder}"
    command = ["npm", "install", here, "--no-package-lock", "--ignore-scripts", *_NPM_QUIETLY]
    _run([*command, release], f"install {release}")
    # Only the client's own script runs. It links the binary for this platform.
    _run(["npm", "rebuild", here, *_NPM_QUIETLY, client.package], f"install {release}")


def _install_from_pypi(client: type[Client], version: str, folder: Path) -> None:
    release = f"{client.package}=={version}"
    _run([sys.executable, "-m", "venv", str(folder)], f"install {release}")
    python = folder / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    command = [str(python), "-m", "pip", "install", "--quiet", release, *client.companions]
    _run(command, f"install {release}")


def _package(client: type[Client]) -> str:
    if not re.fullmatch(r"(@[\w.-]+/)?\w[\w.-]*", client.package):
        raise Refused(f"`{client.command}` names no package, so litmus cannot install a release.")
    return client.package


def _run(command: list[str], purpose: str) -> str:
    """Run a package manager with the user's own settings, which name their registry."""
    if not (program := shutil.which(command[0])):
        raise Refused(f"Cannot {purpose}: `{command[0]}` is not installed.")
    done = subprocess.run(
        [program, *command[1:]],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        lines = [line for line in done.stderr.splitlines() if " error code " not in line]
        raise NotInstallable(f"Cannot {purpose}: {cause_in(lines)}")
    return done.stdout
