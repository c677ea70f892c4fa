"""A history with none of its words: the one thing that a `load` step gives a client.

`Record` is the allow-list. It holds numbers and one of a few kinds, so there is no place in it for
a text, a path or a command. The texts are written here, when it is loaded. The verifier writes them
again to quote them, so their wording must stay as it is.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Annotated

import msgspec
from msgspec.structs import replace

from litmus_suites.actions import NO_PARENT, HistoryItem, ItemKind
from litmus_suites.errors import SuiteError
from litmus_suites.sentences.continuity import STATE

#: The characters that a planted fact takes up.
FACT_SIZE = 30
MOST_MILLISECONDS = 10**12
#: Each line of filler, and each fact where it was planted. A summary's facts have no semicolon.
LANDMARK = re.compile(r"row[0-9]+x[0-9]+ |[a-z]+[0-9]+ = `[0-9A-Z]+`;")

_MOST_CHARACTERS = 20_000_000
_LINE = 40
_VALUE = re.compile(r"[0-9A-Z]{10}")
_AUTHORS = {"assistant": "agent", "call": "agent", "result": "tool", "output": "tool"}

_Size = Annotated[int, msgspec.Meta(ge=0, le=_MOST_CHARACTERS)]
_Number = Annotated[int, msgspec.Meta(ge=0, le=99_999)]


class Record(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A `HistoryItem`, with a size and facts in place of its text."""

    kind: ItemKind
    size: _Size = 0
    #: The number of each fact, and the character at which it starts.
    facts: tuple[tuple[_Number, _Size], ...] = ()
    call: _Number = 0
    answer: _Number = 0
    parent: Annotated[int, msgspec.Meta(ge=NO_PARENT)] | None = None
    time: Annotated[int, msgspec.Meta(ge=0, le=MOST_MILLISECONDS)] = 0

    def names(self) -> list[str]:
        """Of its facts."""
        author = _AUTHORS.get(self.kind, self.kind)
        return [f"{author}{number}" for number, _ in self.facts]


Skeleton = tuple[Record, ...]


def names_in(skeleton: Sequence[Record]) -> list[str]:
    return [name for record in skeleton for name in record.names()]


def check(skeleton: Sequence[Record]) -> None:
    """Raises for what a record's types cannot rule out."""
    if not skeleton:
        raise SuiteError("the history is empty")
    if sum(record.size for record in skeleton) > _MOST_CHARACTERS:
        raise SuiteError(f"the history has over {_MOST_CHARACTERS:,} characters")
    for index, record in enumerate(skeleton):
        if record.parent is not None and record.parent >= index:
            raise SuiteError(f"record {index} of the history comes before its parent")
        end = 0
        for _, start in record.facts:
            if not end <= start <= record.size - FACT_SIZE:
                raise SuiteError(f"record {index} of the history has no room for its facts")
            end = start + FACT_SIZE
        if record.size and record.kind in ("progress", "notice"):
            raise SuiteError(f"record {index} of the history is of a kind that has no text")
    if paired(skeleton) != tuple(skeleton):
        raise SuiteError("the history has a call without its result, which a client might run")
    names = names_in(skeleton)
    if len(set(names)) < len(names):
        raise SuiteError("the history has a fact twice")


def paired(skeleton: Sequence[Record]) -> Skeleton:
    """With each call that lacks its one result, and each such result, as plain text."""
    calls = Counter(record.call for record in skeleton if record.kind == "call")
    waiting: set[int] = set()
    results: dict[int, int] = {}
    for index, record in enumerate(skeleton):
        if record.kind == "call" and calls[record.call] == 1:
            waiting.add(record.call)
        elif record.kind == "result" and record.call in waiting:
            results.setdefault(record.call, index)
    records = []
    for index, record in enumerate(skeleton):
        if record.kind == "call" and record.call not in results:
            record = replace(record, kind="assistant", call=0)
        elif record.kind == "result" and results.get(record.call) != index:
            record = replace(record, kind="output", call=0)
        records.append(record)
    return tuple(records)


def only(skeleton: Sequence[Record], kept: Collection[int]) -> Skeleton:
    """The records at those places. A child of any other takes its parent, so no link breaks."""
    stands_for: list[int] = []
    records: list[Record] = []
    for index, record in enumerate(skeleton):
        parent = _parent_of(record, index)
        if parent >= 0:
            parent = stands_for[parent]
        if index not in kept:
            stands_for.append(parent)
            continue
        follows_on = not records or parent == len(records) - 1
        stands_for.append(len(records))
        records.append(replace(record, parent=None if follows_on else parent))
    return paired(records)


def _parent_of(record: Record, index: int) -> int:
    if record.parent is not None:
        return record.parent
    return index - 1 if index else NO_PARENT


def filled(skeleton: Sequence[Record], values: Mapping[str, str]) -> Iterator[HistoryItem]:
    """The history to load. It and the `values` may be a stranger's, so both are checked."""
    check(skeleton)
    for index, record in enumerate(skeleton):
        text = _filler(index, record.size)
        for name, (_, start) in zip(record.names(), record.facts, strict=True):
            if not _VALUE.fullmatch(values.get(name, "")):
                raise SuiteError(f"the history's fact {name} is not a plain {{token}}")
            statement = STATE.format(name=name, value=values[name])
            planted = f"\n{statement};\n".rjust(FACT_SIZE, ".")
            text = text[:start] + planted + text[start + FACT_SIZE :]
        parent = _parent_of(record, index)
        # Providers reject an empty text.
        yield HistoryItem(record.kind, text or "-", record.call, record.answer, parent, record.time)


def _filler(index: int, size: int) -> str:
    lines = []
    for number in range(size // _LINE + 1):
        line = f"row{index}x{number} stands in for a line of the text"
        lines.append(line[: _LINE - 1].ljust(_LINE - 1, ".") + "\n")
    return "".join(lines)[:size]
