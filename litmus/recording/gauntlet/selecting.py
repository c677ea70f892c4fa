"""`--sample` and `--errata`: choosing a run's probes, and correcting their keys."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from unicodedata import normalize

import msgspec

from litmus_format.errors import Refused
from litmus_format.limits import Limits
from litmus_format.textfiles import read_text
from litmus_suites.draws import Draws
from litmus_suites.gauntlet.dataset import Dataset, Probe, as_answer, with_line_numbers
from litmus_suites.gauntlet.selection import Key, Sample, Selection
from litmus_verifier.gauntlet.dataset_files import History

_Answer = str | int | float | None


class _Erratum(msgspec.Struct, frozen=True):
    """Its members are named as in the audit of LoCoMo (dial481/locomo-audit, errors.json)."""

    question_id: str | None = None
    question: str | None = None
    golden_answer: _Answer = None
    correct_answer: _Answer = None
    #: Messages, each by its id or, as a number, by its index.
    correct_evidence: tuple[str | int, ...] | None = None
    error_type: str | None = None

    def is_about(self, probe: Probe) -> bool:
        """The audit's ids are its own, so a question's words and its key name it too."""
        if self.question_id == probe.id:
            return True
        is_its_key = _plain(as_answer(self.golden_answer)) in ("", _plain(probe.answer))
        return is_its_key and _plain(self.question or "") == _plain(probe.question)

    def key(self, probe: Probe, dataset: Dataset, where: str) -> Key:
        answer = "" if self.error_type == "WRONG_CITATION" else as_answer(self.correct_answer)
        if self.correct_evidence is None:
            return Key(answer or probe.answer, probe.evidence)
        index_of = {str(message.id): index for index, message in enumerate(dataset.messages)}
        evidence = set()
        for name in self.correct_evidence:
            if isinstance(name, str) and name not in index_of:
                raise Refused(f"{where} cites the message {name!r}, which its history lacks.")
            evidence.add(index_of[name] if isinstance(name, str) else name)
        return Key(answer or probe.answer, tuple(sorted(evidence)))


def _plain(text: str) -> str:
    return " ".join(normalize("NFKC", text).split())


def with_errata(
    histories: Sequence[History], path: Path, limits: Limits, warn: Callable[[str], None]
) -> list[History]:
    errata = _read_errata(path, limits)
    digest = sha256(msgspec.json.encode(errata)).hexdigest()
    #: The question and the key that each entry corrects, by its position.
    matched: dict[int, tuple[str, str]] = {}
    corrected = []
    for history in histories:
        dataset, keys = history.load(), {}
        for position, erratum in enumerate(errata):
            for number, probe in enumerate(dataset.probes):
                if not erratum.is_about(probe):
                    continue
                where, own = f"{path}[{position}]", (_plain(probe.question), _plain(probe.answer))
                if matched.setdefault(position, own) != own:
                    raise Refused(
                        f"{where} fits several probes. Give its question and golden_answer, "
                        "and no question_id."
                    )
                keys[number] = erratum.key(probe, dataset, where)
        selection = Selection(history.selection.sample, digest, keys)
        selection.apply(dataset, f"With {path}, the dataset")
        corrected.append(replace(history, selection=selection))
    if not matched:
        raise Refused(f"No entry of {path} has the question, or question_id, of one of the probes.")
    if unused := set(range(len(errata))) - matched.keys():
        first = f"the first is {path}[{min(unused)}]"
        warn(f"Warning: errata that match no probe were ignored: {len(unused):,}; {first}.")
    return corrected


def _read_errata(path: Path, limits: Limits) -> list[_Erratum]:
    data = read_text(path, limits).encode()
    try:
        errata = msgspec.json.decode(data, type=list[_Erratum])
    except (ValueError, RecursionError) as error:
        cause = with_line_numbers(str(error), data)
        raise Refused(f"{path} is not a JSON array of errata: {cause}.") from None
    for position, erratum in enumerate(errata):
        if not as_answer(erratum.correct_answer) and erratum.correct_evidence is None:
            raise Refused(f"{path}[{position}] has neither correct_answer nor correct_evidence.")
    return errata


def sampled(histories: Sequence[History], size: int, seed: int) -> list[History]:
    """`size` of all the histories' probes. A larger sample holds every smaller one of its seed."""
    ranked = []
    for history in histories:
        draws = Draws("sample", seed, history.digest)
        ranked += [(draws.below(1 << 64), history.digest, n) for n in range(history.probes)]
    if size >= len(ranked):
        return list(histories)
    drawn: defaultdict[str, list[int]] = defaultdict(list)
    for _, digest, number in sorted(ranked)[:size]:
        drawn[digest].append(number)
    kept = []
    for history in histories:
        if numbers := drawn[history.digest]:
            sample = Sample(size, len(ranked), seed, tuple(sorted(numbers)))
            selection = msgspec.structs.replace(history.selection, sample=sample)
            kept.append(replace(history, selection=selection))
    return kept
