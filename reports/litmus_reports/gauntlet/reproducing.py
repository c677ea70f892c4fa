"""The commands that record a gauntlet run again, and what a stranger needs besides."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from litmus_reports.document import Block, Command, Paragraph
from litmus_reports.evidence import reproducing_note
from litmus_reports.gauntlet.clients import spec_of
from litmus_reports.gauntlet.run import GauntletRun, arm_spec, built_in_name
from litmus_reports.text import some_of
from litmus_verifier.findings import CassetteFinding

#: The recorded settings that are flags with a value. A cassette cannot add a flag of its own.
_SETTINGS = (
    *("tail_messages", "summary_chunk_messages", "summary_budget_chars", "summary_output_tokens"),
    *("tool_budget", "max_output_tokens", "reasoning_tokens", "embedding_model"),
)
_BENCHMARK_FILES = {
    "locomo": ("LoCoMo", "locomo10.json"),
    "longmemeval": ("LongMemEval", "longmemeval.json"),
    "beam": ("BEAM", "beam-chats"),
}
_EXTRAS = ("mem0", "langchain-summary")


class _Generated(NamedTuple):
    """What a dataset was generated from."""

    difficulty: str
    seed: str
    filler_per_gap: str
    tool_output_chars: str

    @property
    def file(self) -> str:
        return f"{'-'.join(filter(None, self))}.json"

    @property
    def shape(self) -> tuple[Sequence[str], ...]:
        """Its flags but the seed. One `run` takes them for all of its seeds."""
        flags = ("--difficulty", self.difficulty), ("--filler-per-gap", self.filler_per_gap)
        if self.tool_output_chars:
            return *flags, ("--tool-output-chars", self.tool_output_chars)
        return flags

    @property
    def command(self) -> Command:
        flags = [("--seed", self.seed), *self.shape, ("--output", self.file)]
        return Command([("litmus", "gauntlet", "generate"), *flags])


def commands(run: GauntletRun) -> Iterator[Block]:
    """Nothing for the reference harness's results, which do not say how they were recorded."""
    if not run.cassettes or (recorded := run.cassettes[0].circumstances) is None:
        return
    histories = {each.conditions.get("dataset"): each for each in run.cassettes}.values()
    generated = list(filter(None, map(_generated, histories)))
    from_files = [each for each in histories if not _generated(each)]
    words: list[Sequence[str]] = [("litmus", "gauntlet", "run")]
    words += [("--dataset", file) for file in dict.fromkeys(map(_file_name, from_files))]
    notes = list(_file_notes(from_files))
    if any(_generated(each) and "generated" not in each.conditions for each in histories):
        notes.append("If the seed gives another hash than the one above, the dataset was edited.")
    if len({origin.shape for origin in generated}) == 1:
        words += [*(("--seed", origin.seed) for origin in generated), *generated[0].shape]
        notes.append("The first command only writes a dataset to a file, for you to read.")
        del generated[1:]
    else:
        words += [("--dataset", origin.file) for origin in generated]
    arms = dict(map(_arm, run.cassettes))
    words += _flags(arms, min(run.cassettes, key=lambda each: bool(each.adapter)))
    yield Paragraph("To reproduce it:")
    yield from (origin.command for origin in generated)
    yield Command(words)
    yield reproducing_note(recorded, [], [*notes, *_needs(arms, run)])


def _arm(cassette: CassetteFinding) -> tuple[str, str | None]:
    """Its spec, and its name if it is a built-in one."""
    if cassette.adapter:
        return spec_of(cassette), "client"
    return arm_spec(cassette), built_in_name(cassette)


def _generated(cassette: CassetteFinding) -> _Generated | None:
    conditions = cassette.conditions
    filler = conditions.get("filler per gap")
    if cassette.seed is None or filler is None or conditions.get("generated") == "no":
        return None
    tool_output = conditions.get("tool output chars", "")
    return _Generated(conditions.get("difficulty", "easy"), str(cassette.seed), filler, tool_output)


def _file_name(cassette: CassetteFinding) -> str:
    """A cassette does not hold its file's name."""
    if benchmark := _BENCHMARK_FILES.get(cassette.conditions.get("benchmark", "")):
        return benchmark[1]
    return f"dataset-{cassette.conditions.get('dataset', '')[:12]}.json"


def _flags(arms: dict[str, str | None], cassette: CassetteFinding) -> Iterator[Sequence[str]]:
    """`arms` gives each spec's name, if it is a built-in one."""
    first, *others = arms
    yield "--arms", first
    yield from ((spec,) for spec in others)
    if "czip" in arms.values():
        yield "--czip-source", "czip"
    for setting in cassette.conditions.get("settings", "").split():
        name, _, value = setting.partition("=")
        if name in _SETTINGS:
            yield f"--{name.replace('_', '-')}", value
        elif setting == "disable_thinking=True":
            yield ("--disable-thinking",)
    if sample := re.fullmatch(r"(\d+) of .* (\d+)", cassette.conditions.get("sample", "")):
        yield from (("--sample", sample[1]), ("--sample-seed", sample[2]))
    if "errata" in cassette.conditions:
        yield "--errata", "errata.json"
    if judge := cassette.conditions.get("judge"):
        yield "--judge-model", judge
    if endpoint := cassette.conditions.get("judge endpoint"):
        yield "--judge-base-url", endpoint
    recorded = None if cassette.adapter else cassette.circumstances  # a client's are in its spec
    if recorded and recorded.model and recorded.model != "stand-in":
        yield "--model", recorded.model
    if cassette.stand_in:
        yield "--stand-in", cassette.stand_in
        return
    if recorded:
        yield "--base-url", recorded.base_url or "URL"
    yield ("--allow-live",)


def _file_notes(histories: list[CassetteFinding]) -> Iterator[str]:
    benchmarks = [each.conditions.get("benchmark", "") for each in histories]
    for benchmark, (name, file) in _BENCHMARK_FILES.items():
        if number := benchmarks.count(benchmark):
            used = "one history" if number == 1 else f"{number:,} histories"
            yield f"{file} is {name}'s data, which litmus does not ship. The run had {used} of it."
    own = [_file_name(each) for each in histories if "benchmark" not in each.conditions]
    if own:
        yield f"Ask whoever recorded it for {some_of(own)}, named here by the dataset's hash."


def _needs(arms: dict[str, str | None], run: GauntletRun) -> Iterator[str]:
    for spec, name in arms.items():
        if name is None:
            yield f"{spec} is not built in: ask whoever recorded it for its code."
        elif name in _EXTRAS:
            yield f"{name} needs Python 3.12, and litmus's extra of that name."
        elif name == "czip":
            yield "The run needs a checkout of Czip in the folder czip."
    if "errata" in run.cassettes[0].conditions:
        yield "Ask whoever recorded it for errata.json."
    for sha256 in {each.client_files.sha256 for each in run.cassettes if each.client_files}:
        yield f"Ask whoever recorded it for the folder files-{sha256:.8}, which is not stored."
    if run.has_clients and not run.stand_in:
        yield "Each client needs its provider's key."
    if run.stand_in:
        yield "The run needs no key and spends no quota."
    else:
        yield "It sends the key in LITMUS_API_KEY to a live model, which may answer differently."
