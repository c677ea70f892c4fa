"""Which of a dataset's probes a run asked, and with which keys.

A cassette holds its dataset as it was published, and this beside it. So the dataset's hash is still
that of its file, and a reader sees what was left out or changed.
"""

import msgspec
from msgspec.structs import replace

from litmus_suites.errors import SuiteError
from litmus_suites.gauntlet.dataset import Dataset, check_dataset


class Sample(msgspec.Struct, frozen=True):
    #: `size` of a run's `of` probes were drawn, and `numbers` are those that fell to this history.
    size: int
    of: int
    seed: int
    numbers: tuple[int, ...]


class Key(msgspec.Struct, frozen=True):
    answer: str
    evidence: tuple[int, ...]


class Selection(msgspec.Struct, frozen=True, omit_defaults=True):
    sample: Sample | None = None
    errata_sha256: str | None = None
    #: By the probe's number.
    corrected: dict[int, Key] = {}

    def apply(self, dataset: Dataset, source: str) -> Dataset:
        if not (self.sample or self.corrected):
            return dataset
        numbers = self.sample.numbers if self.sample else range(len(dataset.probes))
        probes = []
        for number in numbers:
            if not 0 <= number < len(dataset.probes):
                raise SuiteError(f"{source} has no probe {number} to sample.")
            probe = dataset.probes[number]
            if key := self.corrected.get(number):
                probe = replace(probe, answer=key.answer, evidence=key.evidence)
            probes.append(probe)
        asked = replace(dataset, probes=tuple(probes))
        check_dataset(asked, source)
        return asked

    def conditions(self) -> dict[str, str]:
        conditions = {}
        if sample := self.sample:
            conditions["sample"] = f"{sample.size} of {sample.of} probes, seed {sample.seed}"
        if self.errata_sha256:
            conditions["errata"] = f"hash {self.errata_sha256}"
        if self.corrected:
            conditions["in the file: keys corrected by the errata"] = str(len(self.corrected))
        return conditions
