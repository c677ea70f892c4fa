"""Finding cassettes and manifests in folders and `.zip` bundles. Bundles are read in place."""

import os
import posixpath
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from io import BufferedReader
from pathlib import Path
from typing import IO

import msgspec

from litmus_format import parts
from litmus_format.cassette import Cassette
from litmus_format.errors import Refused, Unreadable
from litmus_format.limits import DEFAULT_LIMITS, Limits
from litmus_format.lines import SUFFIX
from litmus_format.manifest import MANIFEST, Manifest, read_manifest
from litmus_format.reader import read_cassette

_UNSAFE_NAME = re.compile(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)")
# Only these two methods let zipfile bound what one read unpacks.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (OSError, EOFError, RuntimeError, UnicodeError, zipfile.BadZipFile, zlib.error)
_BUFFER = 1 << 18
# This much is quickly read, however well it was compressed.
_SMALL_BUNDLE = 128 << 20


class StoredFile(msgspec.Struct, frozen=True):
    """A file, or a member of a zip. `name` is relative to the path that the user gave."""

    name: str
    file: Path
    member: str | None = None

    @contextmanager
    def open(self, limits: Limits = DEFAULT_LIMITS) -> Iterator[IO[bytes]]:
        """An `OSError` in the block is taken for a failed read, so a writer must catch its own."""
        try:
            if self.member is not None:
                with _archive(self.file).open(self.member) as member:
                    yield BufferedReader(member, _BUFFER)  # type: ignore[type-var]
                return
            if not self.file.is_file():
                raise Unreadable(f"{self.name} is not a regular file.")
            with self.file.open("rb", buffering=_BUFFER) as file:
                limits.check("cassette_bytes", os.fstat(file.fileno()).st_size, self.name)
                yield file
        except _DAMAGE as error:
            cause = getattr(error, "strerror", None) or error
            raise Unreadable(f"{self.name} cannot be read: {cause}.") from None

    def cassette(self, limits: Limits = DEFAULT_LIMITS) -> Cassette:
        with self.open(limits) as file:
            if self.member is None:
                size, path = os.fstat(file.fileno()).st_size, self.file
            else:
                size, path = _archive(self.file).getinfo(self.member).file_size, None
            if size <= parts.LONG_CASSETTE:
                return read_cassette(file, self.name, limits)
            return read_cassette(file, self.name, limits, parts.PartsOnDisk(self.name, path, size))

    def manifest(self, limits: Limits = DEFAULT_LIMITS) -> Manifest:
        with self.open(limits) as file:
            data = file.read(limits.body_bytes + 1)
        limits.check("body_bytes", len(data), self.name)
        return read_manifest(data, self.name, limits)


class Folder(msgspec.Struct, frozen=True):
    """The cassettes in one folder. `alone` means that the user named one cassette, not its run."""

    name: str
    manifest: StoredFile | None
    cassettes: tuple[StoredFile, ...]
    alone: bool = False


def find(path: Path, limits: Limits = DEFAULT_LIMITS, prefix: str = "") -> list[Folder]:
    """The folders at or below `path` that hold evidence, by name. `prefix` starts every name."""
    if path.is_dir():
        entries = _walk(path, prefix, _is_evidence)
    elif not path.exists():
        raise Refused(f"{path} does not exist.")
    elif path.suffix.lower() == ".zip":
        entries = _members(path, prefix, limits)
    elif path.name == MANIFEST:
        return find(path.parent, limits, prefix)
    else:
        return [Folder(prefix or ".", None, (StoredFile(prefix or path.name, path),), alone=True)]
    by_folder = defaultdict(list)
    for entry in entries:
        by_folder[posixpath.dirname(entry.name) or "."].append(entry)
    folders = [_folder(name, by_folder[name]) for name in sorted(by_folder)]
    # Other tools write a manifest.json too. Ours is known by its content or by its company.
    folders = [folder for folder in folders if folder.cassettes or _is_ours(folder.manifest)]
    if not folders:
        bundles = bundles_below(path)
        hint = f" To read a bundle, name it: {bundles[0].file}" if bundles else ""
        raise Refused(f"No cassette (*{SUFFIX}) was found in {path}.{hint}")
    return folders


def cassettes_at(path: Path, limits: Limits = DEFAULT_LIMITS) -> list[StoredFile]:
    """Every cassette at or below `path`."""
    return [entry for folder in find(path, limits) for entry in folder.cassettes]


def open_cassette(path: Path, limits: Limits = DEFAULT_LIMITS) -> Cassette:
    """The one cassette that `path` names or holds. `bundle.zip/run/01.cassette.jsonl` works too."""
    bundle = next((up for up in path.parents if up.suffix.lower() == ".zip" and up.is_file()), None)
    entries = cassettes_at(bundle or path, limits)
    if bundle:
        entries = [entry for entry in entries if entry.name == path.relative_to(bundle).as_posix()]
    if not entries:
        raise Refused(f"No cassette was found at {path}.")
    if len(entries) > 1:
        example = path / entries[0].name
        raise Refused(f"{path} holds {len(entries)} cassettes. Name one, such as {example}.")
    return entries[0].cassette(limits)


def _folder(name: str, entries: list[StoredFile]) -> Folder:
    cassettes = [entry for entry in entries if entry.name.endswith(SUFFIX)]
    manifest = next((entry for entry in entries if not entry.name.endswith(SUFFIX)), None)
    cassettes.sort(key=lambda entry: (len(entry.name), entry.name))
    return Folder(name, manifest, tuple(cassettes))


def _is_evidence(file_name: str) -> bool:
    # macOS adds a `._` twin for each file that it zips or copies.
    return file_name == MANIFEST or (file_name.endswith(SUFFIX) and not file_name.startswith("._"))


def _is_ours(manifest: StoredFile | None) -> bool:
    if manifest is None:
        return False
    with manifest.open() as file:
        start = file.read(256)
    return b'"plan"' in start and b'"payloadType"' in start


def bundles_below(path: Path, prefix: str = "") -> list[StoredFile]:
    """The zip files in a folder that may hold evidence. `find` does not look inside those."""
    if not path.is_dir():
        return []
    found = _walk(path, prefix, lambda name: name.lower().endswith(".zip"))
    return sorted(filter(_may_hold_evidence, found), key=lambda entry: entry.name)


def _may_hold_evidence(bundle: StoredFile) -> bool:
    try:
        if not bundle.file.is_file():  # opening a pipe would block
            return False
        return any(name.endswith(SUFFIX) for name in _archive(bundle.file).namelist())
    except (*_DAMAGE, ValueError):
        return True


def _walk(root: Path, prefix: str, wanted: Callable[[str], bool]) -> Iterator[StoredFile]:
    def refuse(error: OSError) -> None:
        raise Unreadable(f"{error.filename} cannot be read: {error.strerror}.")

    visited = set()
    for folder, inner, names in os.walk(root, onerror=refuse, followlinks=True):
        status = Path(folder).stat()
        if (identity := (status.st_dev, status.st_ino)) in visited and status.st_ino:
            inner.clear()  # a link has led back to it
            continue
        visited.add(identity)
        inner.sort()
        below = Path(folder).relative_to(root).parts
        for name in filter(wanted, names):
            shown = os.fsencode(posixpath.join(prefix, *below, name)).decode(errors="replace")
            yield StoredFile(shown, Path(folder, name))


def _members(path: Path, prefix: str, limits: Limits) -> Iterator[StoredFile]:
    try:
        members = _archive(path).infolist()
    except (*_DAMAGE, ValueError) as error:
        raise Unreadable(f"{path.name} is not a readable zip file: {error}.") from None
    unpacked = sum(member.file_size for member in members)
    limits.check("cassette_bytes", unpacked, f"{path.name}, unpacked,")
    growth = (unpacked - _SMALL_BUNDLE) // path.stat().st_size
    limits.check("expansion", growth, f"{path.name}, unpacked,")
    seen = set()
    for member in members:
        if _UNSAFE_NAME.search(member.filename):
            raise Unreadable(f"{path.name}: the name {member.filename!r} leads out of the bundle.")
        name = posixpath.normpath(member.filename.replace("\\", "/"))
        if name in seen:
            raise Unreadable(f"{path.name} holds {name!r} twice.")
        seen.add(name)
        if not member.filename.endswith("/") and _is_evidence(posixpath.basename(name)):
            if member.compress_type not in _METHODS:
                raise Unreadable(f"{path.name}: {name!r} is not deflated. Zip it with defaults.")
            yield StoredFile(posixpath.join(prefix, name), path, member.filename)


def _archive(path: Path) -> zipfile.ZipFile:
    """`path`, opened once per process and version of the file: its index can be long."""
    status = path.stat()
    return _opened(path, os.getpid(), status.st_ino, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1)
def _opened(path: Path, *_version: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)
