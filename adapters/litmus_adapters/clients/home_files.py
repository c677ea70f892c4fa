"""The files of `--client-files`. Each takes effect in the client's fresh home, or is refused."""

import json
import os
import shutil
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from litmus_format.errors import Refused
from litmus_format.notes import ClientFiles
from litmus_format.textfiles import read_text

Table = dict[str, Any]

_MOST_FILES = 100_000
_MOST_NAMED = 20


class HomeLayout(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a client reads in its home. Paths are relative to that."""

    #: Where it looks for settings, hooks and plugins. Empty if it could be anywhere.
    folders: tuple[str, ...] = ()
    #: Patterns of its JSON or TOML files.
    settings_files: tuple[str, ...] = ()
    #: Patterns of the dotted settings that litmus outranks, or that would send calls past it.
    reserved_settings: tuple[str, ...] = ()
    #: Its logins, and the files that litmus writes whole.
    reserved_files: tuple[str, ...] = ()
    #: A regular expression for what it says on stderr when it skips a hook or a plugin.
    skipping: str | None = None


@dataclass(frozen=True, eq=False)
class HomeFiles:
    folder: Path
    note: ClientFiles
    #: What each of the client's settings files holds, by its name.
    settings: dict[str, Table]

    def sets(self, key: str) -> bool:
        return any(key in dotted_keys(table) for table in self.settings.values())

    def texts(self) -> Iterator[tuple[str, str]]:
        """Each setting that is a string, by its own name."""
        tables = list(self.settings.values())
        while tables:
            for key, value in tables.pop().items():
                if isinstance(value, dict):
                    tables.append(value)
                elif isinstance(value, str):
                    yield key, value

    def install(self, home: Path) -> None:
        shutil.copytree(self.folder, home, symlinks=True, dirs_exist_ok=True)
        for folder, _, _ in os.walk(home):  # a read-only folder would stop the client
            Path(folder).chmod(0o700)
        for name, table in self.settings.items():
            # A client may skip a file that has a byte-order mark, and say nothing.
            (home / name).unlink()
            (home / name).write_text(settings_text(name, table), "utf-8")


def read_home_files(given: Path, layout: HomeLayout, adapter: str) -> HomeFiles:
    folder = Path(os.path.expanduser(given)).resolve()  # noqa: PTH111  (`Path` can raise)
    if not folder.is_dir():
        raise Refused(f"--client-files {given} is not a folder.")
    if Path.home().resolve().is_relative_to(folder):
        raise Refused(
            f"--client-files {given} holds your whole home. Copy the hook to a new folder."
        )
    names = sorted(_names(folder), key=lambda name: (name.count("/"), name))
    _require_place(given, names, layout, adapter)
    settings = {name: _settings(folder / name) for name in matching(names, layout.settings_files)}
    for name, table in settings.items():
        require_unreserved(dotted_keys(table), layout.reserved_settings, str(given / name))
    listing = "".join(f"{_digest(folder / name)}  {name}\n" for name in sorted(names))
    digest = sha256(os.fsencode(listing)).hexdigest()
    named = tuple(os.fsencode(name).decode(errors="replace") for name in names[:_MOST_NAMED])
    return HomeFiles(folder, ClientFiles(digest, len(names), named), settings)


def require_unreserved(keys: Iterable[str], reserved: Sequence[str], source: str) -> None:
    if found := matching(keys, reserved):
        raise Refused(f"{source} sets {found[0]}, and litmus has to set that itself. Take it out.")


def matching(names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    return [name for name in names if any(fnmatchcase(name, each) for each in patterns)]


def dotted_keys(table: Table, prefix: str = "") -> Iterator[str]:
    for key, value in table.items():
        yield prefix + key
        if isinstance(value, dict):
            yield from dotted_keys(value, f"{prefix}{key}.")


def merged(base: Table, changes: Table) -> Table:
    result = dict(base)
    for key, value in changes.items():
        are_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if are_tables else value
    return result


def settings_text(name: str, table: Table) -> str:
    return tomlkit.dumps(table) if name.endswith(".toml") else json.dumps(table)


def _names(folder: Path) -> Iterator[str]:
    for count, path in enumerate(folder.rglob("*")):
        if count > _MOST_FILES:
            raise Refused(f"--client-files {folder} holds more than {_MOST_FILES:,} files.")
        if path.is_symlink():
            # Through such a link the client, or litmus, would write to the user's own files.
            target = Path(os.path.realpath(path))
            route = os.path.normpath(path.parent.relative_to(folder) / path.readlink())
            if route.startswith((os.sep, os.pardir)) or not target.is_relative_to(folder):
                raise Refused(f"{path} is a link out of the folder. Put a copy in its place.")
        elif path.is_dir():
            continue
        elif not path.is_file():
            raise Refused(f"{path} is not an ordinary file. Take it out.")
        yield path.relative_to(folder).as_posix()


def _require_place(given: Path, names: list[str], layout: HomeLayout, adapter: str) -> None:
    if reserved := matching(names, layout.reserved_files):
        raise Refused(
            f"{given / reserved[0]} would have no effect: litmus sets up the model and the key. "
            "Take it out."
        )
    if not names:
        raise Refused(f"--client-files {given} is empty.")
    is_read = (Path(name).is_relative_to(own) for name in names for own in layout.folders)
    if layout.folders and not any(is_read):
        raise Refused(
            f"{adapter} would read nothing in --client-files {given}. "
            f"Lay it out as a home, with the files in {given / layout.folders[0]}."
        )


def _settings(path: Path) -> Table:
    is_toml = path.suffix == ".toml"
    try:
        table = tomllib.loads(read_text(path)) if is_toml else json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        kind = "TOML" if is_toml else "plain JSON, without comments or trailing commas"
        raise Refused(f"{path} is not {kind}: {error}.") from None
    if not isinstance(table, dict):
        raise Refused(f"{path} is not a JSON object.")
    return table


def _digest(path: Path) -> str:
    if path.is_symlink():
        return sha256(os.fsencode(path.readlink())).hexdigest()
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
