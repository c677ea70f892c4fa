"""The histories of a run: generated, or read from files in litmus's schema or a benchmark's."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import msgspec

from litmus_format import jsonio
from litmus_format.errors import Refused
from litmus_format.limits import Limits
from litmus_format.textfiles import as_utf8, decode_text, read_bytes
from litmus_suites.errors import SuiteError
from litmus_suites.gauntlet import beam, locomo, longmemeval
from litmus_suites.gauntlet.dataset import (
    Dataset,
    Origin,
    check_dataset,
    parse_dataset,
    with_line_numbers,
)
from litmus_suites.gauntlet.generator import generate_at, with_tool_output
from litmus_suites.gauntlet.selection import Selection
from litmus_verifier.gauntlet import withheld
from litmus_verifier.policy import Policy

_ITEMS = msgspec.json.Decoder(list[msgspec.Raw])
_MEMBERS = msgspec.json.Decoder(dict[str, msgspec.Raw])
#: Each benchmark, by a member that its items have.
_BENCHMARKS = {
    "conversation": ("a LoCoMo sample", locomo.convert),
    "haystack_sessions": ("a LongMemEval instance", longmemeval.convert),
}
_BEAM_QUESTIONS = "probing_questions/probing_questions.json"
#: BEAM's authors ask their questions of the shortened chat, where there is one. The typo is theirs.
_BEAM_CHATS = ("chat_trunecated.json", "chat.json")
_BEAM_LAYOUT = (
    f"For BEAM, give a folder of its repository that has chat.json and {_BEAM_QUESTIONS}, or one "
    "of such folders, such as chats/100K."
)


@dataclass(frozen=True)
class History:
    """A dataset that was checked. It is read again for each use: a file may hold hundreds."""

    load: Callable[[], Dataset]
    digest: str
    seed: int | None
    origin: Origin | None
    characters: int
    probes: int
    selection: Selection = field(default_factory=Selection)

    @classmethod
    def of(cls, dataset: Dataset, load: Callable[[], Dataset] | None = None) -> Self:
        size = sum(len(message.content) for message in dataset.messages)
        origin = dataset.origin or None
        load = load or (lambda: dataset)
        return cls(load, dataset.digest(), dataset.seed, origin, size, len(dataset.probes))

    @cached_property
    def is_generated(self) -> bool:
        """Whether the seed and the settings that it names give this very dataset."""
        dataset = self.load()
        seed, filler = dataset.seed, dataset.filler_per_gap
        if seed is None or seed < 0 or filler is None:
            return False
        if not 0 <= 5 * filler < len(dataset.messages):  # a file could ask for any amount of work
            return False
        plain = generate_at(dataset.difficulty or None, seed, filler)
        size = dataset.tool_output_chars or 0
        if not 0 <= size * sum(each.role == "tool" for each in plain.messages) <= self.characters:
            return False
        return with_tool_output(plain, size).digest() == self.digest


def read_histories(path: Path, limits: Limits) -> list[History]:
    if chats := _beam_chats(path):
        loads = [partial(_convert_beam, chat, limits) for chat in chats]
        return [History.of(load(), load) for load in loads]
    if path.is_dir() or path.suffix == ".parquet":
        raise Refused(f"{path} is no JSON file, and holds none of BEAM's chats. {_BEAM_LAYOUT}")
    data = as_utf8(read_bytes(path, limits), str(path))
    if re.match(rb"\s*\[", data):
        items = _items(data, path)
    elif _is_one_item(data):
        items = [msgspec.Raw(data)]
    else:
        return [History.of(parse_dataset(decode_text(data, str(path)), str(path)))]
    histories = []
    for number, item in enumerate(items):
        load = partial(_convert, item, f"{path}[{number}]", limits)
        histories.append(History.of(load(), load))
    return histories


def with_datasets(policy: Policy, files: Iterable[Path]) -> Policy:
    """`policy`, able to open the cassettes from which these files' datasets were withheld."""
    histories = (history for file in files for history in read_histories(file, policy.limits))
    keys = {history.digest: withheld.key_of(history.load()) for history in histories}
    return replace(policy, datasets=keys)


def warnings(histories: Iterable[History]) -> Iterator[str]:
    """What was wrong in the benchmarks' files, and what was done about it."""
    repairs: Counter[str] = Counter()
    for history in histories:
        repairs.update(history.origin.repairs if history.origin else {})
    if repairs:
        counts = "; ".join(f"{what}: {number:,}" for what, number in sorted(repairs.items()))
        yield f"Warning: the dataset is not clean. {counts[0].upper()}{counts[1:]}."


def _items(data: bytes, path: Path) -> list[msgspec.Raw]:
    try:
        items = _ITEMS.decode(data)
    except (ValueError, RecursionError) as error:
        raise Refused(f"{path} is not a JSON array: {error}.") from None
    if not items:
        raise Refused(f"{path} holds no history.")
    return items


def _is_one_item(data: bytes) -> bool:
    try:
        members = _MEMBERS.decode(data)
    except (ValueError, RecursionError):
        return False
    return "schema" not in members and any(member in members for member in _BENCHMARKS)


def _convert(raw: msgspec.Raw, where: str, limits: Limits) -> Dataset:
    item = jsonio.decode(bytes(raw), jsonio.ANY, limits)
    if item is None:
        decode_text(bytes(raw), where)  # raises, if the encoding is at fault
    for member, (name, convert) in _BENCHMARKS.items():
        if isinstance(item, dict) and member in item:
            try:
                dataset = convert(item)
            except (msgspec.ValidationError, SuiteError) as error:
                raise Refused(f"{where} is not {name}: {error}.") from None
            check_dataset(dataset, where)
            return dataset
    raise Refused(
        f"{where} is neither a LoCoMo sample, which has `conversation` and `qa`, nor a LongMemEval "
        "instance, which has `haystack_sessions`. "
        f"{_BEAM_LAYOUT}"
    )


def _beam_chats(path: Path) -> list[Path]:
    """`path` may be a chat, its questions, its folder, or a folder of those."""
    if path.name in _BEAM_CHATS and (path.parent / _BEAM_QUESTIONS).is_file():
        return [path]
    if path.absolute().match(_BEAM_QUESTIONS):
        path = path.absolute().parents[1]
    found = [*path.glob(_BEAM_QUESTIONS), *path.glob(f"*/{_BEAM_QUESTIONS}")]
    folders = sorted((each.parents[1] for each in found), key=lambda f: (len(f.name), f.name))
    shortened, whole = _BEAM_CHATS
    return [each / (shortened if (each / shortened).exists() else whole) for each in folders]


def _convert_beam(chat: Path, limits: Limits) -> Dataset:
    contents = []
    for path in (chat, chat.parent / _BEAM_QUESTIONS):
        data = as_utf8(read_bytes(path, limits), str(path))
        try:
            contents.append(msgspec.json.decode(data))
        except (ValueError, RecursionError) as error:
            raise Refused(f"{path} is not JSON: {with_line_numbers(str(error), data)}.") from None
    try:
        dataset = beam.convert(contents[0], contents[1], chat.resolve().parent.name)
    except (msgspec.ValidationError, SuiteError, RecursionError) as error:
        raise Refused(f"{chat.parent} is not one of BEAM's chats: {error}.") from None
    check_dataset(dataset, str(chat.parent))
    return dataset
