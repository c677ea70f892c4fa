"""Reading the text files that users hand to litmus, however they were saved, and writing ours."""

import errno
import io
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from litmus_format.errors import Refused
from litmus_format.limits import DEFAULT_LIMITS, Limits

_OPENING_BYTES = 1024


def read_bytes(path: Path, limits: Limits = DEFAULT_LIMITS) -> bytes:
    try:
        limits.check("cassette_bytes", path.stat().st_size, str(path))
        return path.read_bytes()
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path, limits: Limits = DEFAULT_LIMITS) -> str:
    return decode_text(read_bytes(path, limits), str(path))


def decode_text(data: bytes, name: str) -> str:
    """As text with `\\n` line ends."""
    try:
        return data.decode(_encoding_of(data)).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Refused(
            f"{name} line {line} is not UTF-8 or UTF-16 text. Save the file as UTF-8."
        ) from None


def as_utf8(data: bytes, name: str) -> bytes:
    """UTF-8 is not decoded: as one string, a large file could take four times its size."""
    return data if _encoding_of(data) == "utf-8" else decode_text(data, name).encode()


def utf8_lines(file: BinaryIO) -> Iterator[bytes]:
    """The lines of a log, from its start. A damaged character is for their reader to count."""
    file.seek(0)
    start = file.read(4)
    file.seek(0)
    encoding = _encoding_of(start)
    if encoding == "utf-8" or start.startswith(b"\0"):  # a crash leaves NULs where a record was
        return iter(file.readline, b"")
    return io.BytesIO(file.read().decode(encoding, "replace").encode())


def _encoding_of(data: bytes) -> str:
    """UTF-8, or the UTF-16 that PowerShell's `>` writes. Decoding drops a byte-order mark."""
    return json.detect_encoding(data)


def opening_of(path: Path) -> bytes:
    """The first bytes of what writing to `path` would replace."""
    if _is_a_stream(path) or not path.exists():
        return b""
    with path.open("rb") as file:
        start = file.read(_OPENING_BYTES)
    return start.decode(_encoding_of(start), "replace").encode()


def write_whole(path: Path, data: bytes | Iterable[bytes], is_private: bool = False) -> None:
    """If this fails, as on a full disk, whatever was at `path` is still there and nothing else."""
    chunks = [data] if isinstance(data, bytes) else data
    if _is_a_stream(path):
        _write(path, chunks)
        return
    target = path.resolve()
    draft = target.with_name(f".litmus-{os.urandom(6).hex()}")
    is_drafted = False
    try:
        draft.touch(0o600 if is_private else 0o666)
        _write(draft, chunks)
        is_drafted = True
        if target.exists() and not is_private:
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        # A file may be open to writing where its folder is not, or be mounted by itself.
        if error.errno not in (errno.EACCES, errno.EBUSY, errno.EROFS):
            raise
        if is_private and target.exists():
            target.chmod(0o600)
        if is_drafted:
            shutil.copyfile(draft, path)
        elif draft.exists():  # some of the chunks are spent
            raise
        else:
            _write(path, chunks)
    finally:
        if draft.exists():
            draft.unlink()


def _is_a_stream(path: Path) -> bool:
    """A pipe or a device cannot be replaced, only written to."""
    if path.parent.as_posix() in ("/dev", "/dev/fd"):
        return True
    return path.exists() and not path.is_file()


def _write(path: Path, chunks: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(chunks)
