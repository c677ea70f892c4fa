"""The line of a TOML file on which something stands. `tomllib` keeps no positions."""

import re

_STEP = re.compile(r"""\s*\[\[\s*["']?steps["']?\s*\]\]""")
_FACTS = re.compile(r"""\s*\[\s*["']?facts["']?\s*\]""")
_INLINE_STEP = re.compile(r"""[{,]\s*["']?do["']?\s*=""")


class TomlLines:
    """Finds lines for error messages. If it cannot find a key, it gives the line of its table."""

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")

    def key(self, key: str) -> int:
        return self._find(key, 1) or self._find_table(key) or 1

    def fact(self, name: str) -> int:
        table = next(iter(self._matching(_FACTS)), self.key("facts"))
        return self._find(name, table + 1) or table

    def step(self, index: int, key: str = "do", holding: str = "") -> int:
        """`holding` is some text in the key's value, which may span several lines."""
        tables = self._matching(_STEP)
        if index >= len(tables):
            return self._inline_step(index)
        start = self._find(key, tables[index] + 1) or tables[index]
        end = tables[index + 1] if index + 1 < len(tables) else len(self._lines) + 1
        for number in range(start, end):
            if holding in self._lines[number - 1]:
                return number
        return start

    def _inline_step(self, index: int) -> int:
        """For steps that are written as `steps = [{do = …}, …]`."""
        seen = 0
        for number, line in enumerate(self._lines, 1):
            seen += len(_INLINE_STEP.findall(line))
            if seen > index:
                return number
        return self.key("steps")

    def _matching(self, pattern: re.Pattern[str]) -> list[int]:
        return [number for number, line in enumerate(self._lines, 1) if pattern.match(line)]

    def _find(self, key: str, start: int) -> int | None:
        """The key's line, from `start` up to the next table."""
        assigned = re.compile(rf"""\s*["']?{re.escape(key)}["']?\s*[=.]""")
        for number, line in enumerate(self._lines[start - 1 :], start):
            if assigned.match(line):
                return number
            if _STEP.match(line) or _FACTS.match(line):
                break
        return None

    def _find_table(self, key: str) -> int | None:
        return next(iter(self._matching(re.compile(rf"\s*\[+\s*{re.escape(key)}\b"))), None)
