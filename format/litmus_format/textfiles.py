"""Reading the text files that users hand to litmus, however they were saved, and writing ours."""

import codecs
import errno
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from litmus_format.errors import Refused
from litmus_format.limits import DEFAULT_LIMITS, Limits


def read_bytes(path: Path, limits: Limits = DEFAULT_LIMITS) -> bytes:
    try:
        limits.check("cassette_bytes", path.stat().st_size, str(path))
        return path.read_bytes()
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path, limits: Limits = DEFAULT_LIMITS) -> str:
    return decode_text(read_bytes(path, limits), str(path))


def decode_text(data: bytes, name: str) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark, as text with `\\n` line ends."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif 0 in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    else:
        encoding = "utf-8-sig"
    try:
        return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Refused(
            f"{name} line {line} is not UTF-8 or UTF-16 text. Save the file as UTF-8."
        ) from None


def write_whole(path: Path, data: bytes | Iterable[bytes]) -> None:
    """If this fails, as on a full disk, whatever was at `path` is still there and nothing else."""
    chunks = [data] if isinstance(data, bytes) else data
    if _is_a_stream(path):
        _write(path, chunks)
        return
    target = path.resolve()
    draft = target.with_name(f".litmus-{os.urandom(6).hex()}")
    is_drafted = False
    try:
        _write(draft, chunks)
        is_drafted = True
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        # A file may be open to writing where its folder is not, or be mounted by itself.
        if error.errno not in (errno.EACCES, errno.EBUSY, errno.EROFS):
            raise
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
