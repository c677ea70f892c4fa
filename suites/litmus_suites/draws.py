"""Values that look random and derive from a seed through SHA-256, the same on every Python."""

from collections.abc import Sequence
from hashlib import sha256
from typing import TypeVar

T = TypeVar("T")

_ALPHABET = "ABCDEFGHJKMNPQRSTVWXYZ23456789"


class Draws:
    """An endless series of choices. Each distinct `label` gives an unrelated one."""

    def __init__(self, *label: object) -> None:
        self._label = "/".join(map(str, label))
        self._count = 0

    def below(self, bound: int) -> int:
        self._count += 1
        return int.from_bytes(sha256(f"{self._label}/{self._count}".encode()).digest()) % bound

    def choice(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def sample(self, options: Sequence[T], count: int) -> list[T]:
        left = list(options)
        return [left.pop(self.below(len(left))) for _ in range(count)]

    def token(self, length: int = 10) -> str:
        return "".join(self.choice(_ALPHABET) for _ in range(length))
