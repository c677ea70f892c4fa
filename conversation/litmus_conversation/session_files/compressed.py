"""Reading a gzip or zstd file as if it were unpacked, no further than it is asked for."""

import gzip
import io
from typing import Any, BinaryIO

from litmus_format.errors import Refused
from litmus_format.limits import Limits

SUFFIXES = (".gz", ".zst")
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"


def unpacked(file: BinaryIO, name: str, limits: Limits) -> BinaryIO:
    """`file` itself, unless it is compressed. The result can go back only to its start."""
    magic = file.read(4)
    file.seek(0)
    if not magic.startswith((_GZIP, _ZSTD)):
        return file
    return io.BufferedReader(_Unpacking(file, magic == _ZSTD, name, limits))


class _Unpacking(io.RawIOBase):
    def __init__(self, file: BinaryIO, is_zstd: bool, name: str, limits: Limits) -> None:
        self._file, self._is_zstd, self._name, self._limits = file, is_zstd, name, limits
        self.seek(0)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._size

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        assert (offset, whence) == (0, io.SEEK_SET)
        self._file.seek(0)
        self._size = 0
        self._stream: Any = gzip.GzipFile(fileobj=self._file)
        if self._is_zstd:
            import zstandard

            self._stream = zstandard.ZstdDecompressor().stream_reader(
                self._file, read_across_frames=True, closefd=False
            )
        return 0

    def readinto(self, buffer: Any) -> int:
        try:
            size: int = self._stream.readinto(buffer)
        except Exception as error:  # the two libraries share no error type
            raise Refused(f"{self._name} is compressed, and damaged: {error}.") from None
        self._size += size
        self._limits.check("cassette_bytes", self._size, f"{self._name}, unpacked,")
        return size
