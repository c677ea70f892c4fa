"""Undoing HTTP content codings as the bytes arrive, within the body limit."""

import zlib
from collections.abc import Callable

from litmus_format.errors import Unreadable
from litmus_format.limits import Limits

_Step = Callable[[bytes], bytes]


def _zlib() -> _Step:
    # Detects gzip and zlib headers. Some servers call a bare stream "deflate".
    stream, fresh = zlib.decompressobj(32 + zlib.MAX_WBITS), True

    def step(data: bytes) -> bytes:
        nonlocal stream, fresh
        first, fresh = fresh, False
        if first and data[0] != 0x1F and data[0] & 0x0F != 8:
            stream = zlib.decompressobj(-zlib.MAX_WBITS)
        plain = stream.decompress(data)
        while rest := stream.unused_data:
            stream = zlib.decompressobj(32 + zlib.MAX_WBITS)
            plain += stream.decompress(rest)
        return plain

    return step


def _brotli() -> _Step:
    import brotli

    step: _Step = brotli.Decompressor().process
    return step


def _zstd() -> _Step:
    import zstandard

    return zstandard.ZstdDecompressor().decompressobj(read_across_frames=True).decompress


# Input goes in by slices too small to expand far past the limit before it is checked.
_CODINGS: dict[str, tuple[Callable[[], _Step], int]] = {
    "gzip": (_zlib, 16_384),
    "x-gzip": (_zlib, 16_384),
    "deflate": (_zlib, 16_384),
    "br": (_brotli, 16),
    "zstd": (_zstd, 512),
}


class BodyDecoder:
    """Decodes one body, given its Content-Encoding header."""

    def __init__(self, content_encoding: str, limits: Limits) -> None:
        names = content_encoding.lower().replace(",", " ").split()
        names = [name for name in reversed(names) if name != "identity"]
        if unknown := [name for name in names if name not in _CODINGS]:
            # Bytes that cannot be read cannot be searched for credentials either.
            raise Unreadable(f"A body has the unknown content coding {unknown[0]!r}.")
        self._steps = [(name, _CODINGS[name][0](), _CODINGS[name][1]) for name in names]
        self._limits = limits
        self._size = 0

    def decode(self, data: bytes) -> bytes:
        """The decoded bytes that `data`, the next of the body, makes available."""
        for name, step, width in self._steps:
            plain = bytearray()
            for start in range(0, len(data), width):
                try:
                    plain += step(data[start : start + width])
                except Exception as error:  # the three libraries share no error type
                    raise Unreadable(f"A body is not valid {name}: {error}.") from None
                self._limits.check("body_bytes", self._size + len(plain), "A decoded body")
            data = bytes(plain)
        self._size += len(data)
        if self._size > self._limits.body_bytes:
            raise self._limits.exceeded("body_bytes", "A body")
        return data
