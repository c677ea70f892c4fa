"""The commands that record a gauntlet run again, and what a stranger needs besides.

A dataset is called generated only if generating it again gives the recorded hash. Where that was
not tried, the note says so.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from litmus_format.cassette import Cassette
from litmus_format.errors import BadEvidence
from litmus_reports.circumstances import recorded_with
from litmus_reports.document import Command
from litmus_reports.gauntlet.conditions import some_of
from litmus_reports.gauntlet.run import GauntletRun, arm_spec, built_in_name
from litmus_reports.verification import Verification
from litmus_suites.gauntlet.dataset import Dataset
from litmus_verifier.findings import CassetteFinding

#: The recorded settings that are flags with a value. A cassette cannot add a flag of its own.
_SETTINGS = (
    *("tail_messages", "summary_chunk_messages", "summary_budget_chars", "summary_output_tokens"),
    *("tool_budget", "max_output_tokens", "reasoning_tokens", "embedding_model"),
)
_BENCHMARK_FILES = {
    "locomo": ("LoCoMo", "locomo10.json"),
    "longmemeval": ("LongMemEval", "longmemeval.json"),
}
_EXTRAS = ("mem0", "langchain-summary")
#: Generating a longer history again would take longer than verifying it did.
_MOST_MESSAGES_CHECKED = 5_000


class Reproduction(NamedTuple):
    commands: list[Command]
    #: When, where and with what it was recorded, and what the commands need.
    note: str


class _Generated(NamedTuple):
    """What a dataset was generated from."""

    seed: int
    filler_per_gap: int
    difficulty: str
    is_checked: bool

    @property
    def file(self) -> str:
        return f"{self.difficulty}-{self.seed}-{self.filler_per_gap}.json"

    @property
    def shape(self) -> tuple[Sequence[str], ...]:
        """Its flags but the seed. One `run` takes them for all of its seeds."""
        return ("--difficulty", self.difficulty), ("--filler-per-gap", str(self.filler_per_gap))


class _Datasets(NamedTuple):
    """How the commands come by a run's datasets."""

    generating: list[Command]
    #: Those of `litmus gauntlet run`.
    flags: list[Sequence[str]]
    notes: list[str]


def reproduction(run: GauntletRun, verification: Verification) -> Reproduction | None:
    """None if no cassette can be read again, as for the reference harness's results."""
    histories = _one_for_each_history(run)
    if not histories or (cassette := verification.reopen(histories[0])) is None:
        return None
    datasets = _datasets(histories, cassette, verification)
    arms = {arm_spec(found): built_in_name(found) for found in run.cassettes}
    first, *others = arms
    command = [("litmus", "gauntlet", "run"), *datasets.flags]
    command += [("--arms", first), *((spec,) for spec in others)]
    if "czip" in arms.values():
        command.append(("--czip-source", "czip"))
    command += [*_setting_flags(histories[0]), *_model_flags(cassette)]
    notes = [recorded_with(cassette), *datasets.notes, *_arm_notes(arms), _model_note(cassette)]
    return Reproduction([*datasets.generating, Command(command)], " ".join(dict.fromkeys(notes)))


def _one_for_each_history(run: GauntletRun) -> list[CassetteFinding]:
    """The cassette with the fewest calls, which is the quickest to read again."""
    chosen: dict[str | None, CassetteFinding] = {}
    for found in run.cassettes:
        dataset = found.conditions.get("dataset")
        if found.digest and found.exchanges <= chosen.get(dataset, found).exchanges:
            chosen[dataset] = found
    return list(chosen.values())


def _datasets(
    histories: list[CassetteFinding], first: Cassette, verification: Verification
) -> _Datasets:
    """`first` is the first history's cassette, which is open already."""
    generated, from_files = [], []
    for found in histories:
        origin = None
        if found.seed is not None:
            cassette = first if found is histories[0] else verification.reopen(found)
            origin = _generated(found, cassette) if cassette else None
        if origin:
            generated.append(origin)
        else:
            from_files.append(found)
    files = dict.fromkeys(map(_file_name, from_files))
    flags: list[Sequence[str]] = [("--dataset", file) for file in files]
    notes = list(_file_notes(from_files))
    if not all(origin.is_checked for origin in generated):
        notes.append("That the seed gives this very dataset was not checked.")
    if len({origin.shape for origin in generated}) != 1:
        flags += [("--dataset", origin.file) for origin in generated]
        return _Datasets([*map(_generate_command, generated)], flags, notes)
    flags += [("--seed", str(origin.seed)) for origin in generated]
    flags += generated[0].shape
    notes.append("The first command only writes a dataset to a file, for you to read.")
    return _Datasets([_generate_command(generated[0])], flags, notes)


def _generated(found: CassetteFinding, cassette: Cassette) -> _Generated | None:
    if found.seed is None or found.seed < 0:
        return None
    try:
        dataset = cassette.note("dataset", Dataset)
    except BadEvidence:  # it is withheld
        return None
    if dataset is None or dataset.filler_per_gap is None:
        return None
    if not 0 <= 5 * dataset.filler_per_gap < len(dataset.messages):  # no generator's, then
        return None
    origin = found.seed, dataset.filler_per_gap, dataset.difficulty or "easy"
    is_redacted = cassette.replaced.intersection(cassette.note_parts("dataset"))
    if is_redacted or len(dataset.messages) > _MOST_MESSAGES_CHECKED:
        return _Generated(*origin, is_checked=False)
    if _digest(*origin) == found.conditions.get("dataset"):
        return _Generated(*origin, is_checked=True)
    return None


@cache
def _digest(seed: int, filler_per_gap: int, difficulty: str) -> str:
    from litmus_suites.gauntlet.difficulties import generate_at

    return generate_at(difficulty, seed, filler_per_gap).digest()


def _generate_command(origin: _Generated) -> Command:
    flags = [("--seed", str(origin.seed)), *origin.shape, ("--output", origin.file)]
    return Command([("litmus", "gauntlet", "generate"), *flags])


def _file_name(found: CassetteFinding) -> str:
    """A cassette does not hold its file's name."""
    if benchmark := _BENCHMARK_FILES.get(found.conditions.get("benchmark", "")):
        return benchmark[1]
    return f"dataset-{found.conditions.get('dataset', '')[:12]}.json"


def _setting_flags(found: CassetteFinding) -> Iterator[Sequence[str]]:
    for setting in found.conditions.get("settings", "").split():
        name, _, value = setting.partition("=")
        if name in _SETTINGS:
            yield f"--{name.replace('_', '-')}", value
        elif setting == "disable_thinking=True":
            yield ("--disable-thinking",)
    if judge := found.conditions.get("judge"):
        yield "--judge-model", judge


def _model_flags(cassette: Cassette) -> Iterator[Sequence[str]]:
    setup = cassette.setup
    if setup.model and setup.model != "stand-in":
        yield "--model", setup.model
    if stand_in := cassette.opening.stand_in:
        yield "--stand-in", stand_in
    else:
        yield "--base-url", setup.base_url or "URL"
        yield ("--allow-live",)


def _file_notes(histories: list[CassetteFinding]) -> Iterator[str]:
    benchmarks = [found.conditions.get("benchmark", "") for found in histories]
    for benchmark, (name, file) in _BENCHMARK_FILES.items():
        if number := benchmarks.count(benchmark):
            used = "one history" if number == 1 else f"{number:,} histories"
            yield f"{file} is {name}'s file, which litmus does not ship. The run had {used} of it."
    own = [_file_name(found) for found in histories if "benchmark" not in found.conditions]
    if own:
        yield f"Ask whoever recorded it for {some_of(own)}, named here by the dataset's hash."


def _arm_notes(arms: dict[str, str | None]) -> Iterator[str]:
    """`arms` gives each spec's name, if it is a built-in one."""
    for spec, name in arms.items():
        if name is None:
            yield f"{spec} is not built in: ask whoever recorded it for its code."
        elif name in _EXTRAS:
            yield f"{name} needs Python 3.12, and litmus's extra of that name."
        elif name == "czip":
            yield "The run needs a checkout of Czip in the folder czip."


def _model_note(cassette: Cassette) -> str:
    if cassette.opening.stand_in:
        return "The run needs no key and spends no quota."
    return "The run sends the key in LITMUS_API_KEY to a live model, which may answer differently."
