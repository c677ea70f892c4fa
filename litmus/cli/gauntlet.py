"""litmus gauntlet generate, litmus gauntlet run"""

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from litmus.cli import console, flag_groups, flags
from litmus.cli.usage import Command
from litmus_format.errors import Refused
from litmus_reports.text import to_json

app = Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Compare memory systems on a long conversation.\n\n\b\nExample:\n"
    "  litmus gauntlet run --stand-in faithful --seed 1",
)

_DEFAULT_ARMS = ["search", "summary", "tail"]

_FillerPerGap = Annotated[
    int, Option(min=0, max=100_000, metavar="N", help="How much filler to put between the facts.")
]
_ToolOutputChars = Annotated[
    int,
    Option(min=0, max=100_000, metavar="N", help="Put each tool's fact inside a log this long."),
]
_Difficulty = Annotated[
    str | None, Option(metavar="easy|hard", help="Use hard to compare arms. [default: easy]")
]


def _number(meaning: str, least: int = 1) -> Any:
    return Option(min=least, metavar="N", help=meaning)


@dataclass(frozen=True)
class _MemoryFlags:
    """Each is a member of the arms' `Settings`."""

    embedding_model: Annotated[
        str, Option(metavar="NAME", help="The model for arms that embed text, such as mem0.")
    ] = "text-embedding-3-small"
    tail_messages: Annotated[int, _number("How many messages the tail arm keeps.")] = 24
    summary_chunk_messages: Annotated[
        int, _number("The summary arm rewrites its note after this many messages.")
    ] = 24
    summary_budget_chars: Annotated[int, _number("Its note is cut to this length.")] = 4000
    summary_output_tokens: Annotated[int, _number("The output limit for each note.")] = 1200
    tool_budget: Annotated[
        int, _number("How many searches and reads the model gets for a question.", least=0)
    ] = 6
    max_output_tokens: Annotated[int, _number("The output limit for each answer.")] = 180
    reasoning_tokens: Annotated[
        int, _number("Added to both output limits once a model is seen to reason.", least=0)
    ] = 16_000
    disable_thinking: Annotated[
        bool, Option("--disable-thinking", help="Send enable_thinking=false.")
    ] = False


@dataclass(frozen=True)
class _JudgeFlags:
    """Each is a member of `Gauntlet`."""

    judge_model: Annotated[
        str | None, Option(metavar="NAME", help="Have this model mark the answers too.")
    ] = None
    judge_base_url: Annotated[
        str | None, Option(metavar="URL", help="Its endpoint. [default: --base-url]")
    ] = None
    judge_api_key_env: Annotated[
        str | None,
        Option(metavar="NAME", help="Holds that endpoint's key. [default: LITMUS_JUDGE_API_KEY]"),
    ] = None


def _ends_with_an_arm(words: list[str]) -> bool:
    if words[-2:-1] == ["--arms"]:
        return True
    return bool(words) and words[-1].startswith("--arms=")


class _SpacedArms(Command):
    """Reads `--arms a b` as `--arms a --arms b`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread: list[str] = []
        for word in args:
            if _ends_with_an_arm(spread) and not word.startswith("-"):
                spread.append("--arms")
            spread.append(word)
        return super().parse_args(ctx, spread)


@app.command(cls=Command)
def generate(
    seed: Annotated[
        int, Option(min=0, max=flags.LARGEST_SEED, metavar="N", help="Fixes the whole dataset.")
    ] = 1,
    filler_per_gap: _FillerPerGap = 60,
    tool_output_chars: _ToolOutputChars = 0,
    difficulty: _Difficulty = None,
    output: flags.OutputFile = None,
) -> None:
    """Write a dataset: one long conversation and its questions.

    \b
    Example:
      litmus gauntlet generate --seed 7 --output dataset.json
    """
    from litmus_suites.gauntlet.generator import Difficulty, generate_at

    level = flags.choose("difficulty", difficulty, Difficulty)
    dataset = generate_at(level, seed, filler_per_gap, tool_output_chars)
    console.write_output(output, to_json(dataset), re.compile(rb'\{\s+"filler_per_gap": '))
    console.say(f"{len(dataset.messages):,} messages; dataset hash {dataset.digest()}")


@app.command(cls=_SpacedArms)
@flag_groups.spread
def run(
    *,
    dataset: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Your own, LoCoMo, LongMemEval or BEAM. Repeatable."),
    ] = None,
    seed: Annotated[
        list[int] | None,
        Option(min=0, max=flags.LARGEST_SEED, metavar="N", help="Generate a dataset. Repeatable."),
    ] = None,
    filler_per_gap: _FillerPerGap = 60,
    tool_output_chars: _ToolOutputChars = 0,
    difficulty: _Difficulty = None,
    sample: Annotated[int | None, _number("Ask only this many questions, drawn from all.")] = None,
    sample_seed: Annotated[int, _number("Fixes which ones are drawn.", least=0)] = 0,
    errata: Annotated[
        Path | None, Option(metavar="FILE", help="Corrections to the dataset's answer keys.")
    ] = None,
    arms: Annotated[
        list[str] | None,
        Option(
            metavar="ARM...",
            help="The memory systems to compare. Each is NAME or module:Class, with any options "
            "as in bm25:k=5. Built in: none, oracle, random, bm25, tail, full, summary, search, "
            "mem0, langchain-summary, czip, and client:adapter=NAME for a real client's own "
            "compaction. [default: search summary tail]",
        ),
    ] = None,
    recording: flag_groups.RecordingFlags,
    output: Annotated[
        Path,
        Option("--output", "--out-dir", metavar="DIR", help="Each run gets a new folder here."),
    ] = Path("cassettes"),
    judge: _JudgeFlags,
    memory: _MemoryFlags,
    czip_source: Annotated[
        Path | None, Option(metavar="DIR", help="A checkout of Czip, for the czip arm.")
    ] = None,
    client_config: flags.ClientConfig = None,
    client_files: flags.ClientFiles = None,
    client_bin: flags.ClientBin = None,
    client_version: flags.ClientVersion = None,
    hardware: Annotated[
        str | None, Option(metavar="TEXT", help="What the model runs on, for the report.")
    ] = None,
    context_size: Annotated[
        int | None, _number("The model's context size, for the report and for a client's parts.")
    ] = None,
    resume: flags.Resume = None,
    shard: flags.Shard = None,
) -> None:
    """Put a dataset's questions to each memory system, and record it.

    \b
    Examples:
      litmus gauntlet run --stand-in faithful --seed 1 --seed 2 --seed 3
      litmus gauntlet run --stand-in faithful --difficulty hard \\
          --arms oracle bm25:k=5 random none
      litmus gauntlet run --allow-live --base-url http://127.0.0.1:8080/v1 \\
          --model my-model --dataset dataset.json --arms search summary tail
    """
    from litmus.recording.continuity.paths import ClientOptions
    from litmus.recording.gauntlet.arms import record_arms
    from litmus.recording.gauntlet.clients import check_flags
    from litmus.recording.gauntlet.estimate import estimate_blocks
    from litmus.recording.gauntlet.plan import Gauntlet
    from litmus.recording.gauntlet.resume import recorded_arms, recorded_histories
    from litmus.recording.gauntlet.selecting import sampled, with_errata
    from litmus_adapters.memory.base import Settings
    from litmus_adapters.memory.specs import split_specs
    from litmus_suites.gauntlet.generator import Difficulty, generate_at
    from litmus_verifier.gauntlet import dataset_files as sources

    options = recording.options(output, resume, shard)
    czip = str(czip_source.absolute()) if czip_source else None
    settings = Settings(**asdict(memory), czip_source=czip)
    level = flags.choose("difficulty", difficulty, Difficulty)
    if (level or tool_output_chars) and dataset and not seed:
        flag = "--difficulty" if level else "--tool-output-chars"
        raise Refused(f"{flag} is for generated datasets. Give --seed too, or leave it out.")
    histories = []
    for path in dataset or ():
        histories += sources.read_histories(path, options.limits)
    for warning in sources.warnings(histories):
        console.say(warning)
    seeds, chosen = seed or [], split_specs(arms or ())
    if resuming := options.interrupted("gauntlet"):
        planned = recorded_arms(resuming)
        chosen = chosen or planned
        if resuming.entries and not (histories or seeds):
            histories = recorded_histories(resuming, len(planned))
    if not (histories or seeds):
        seeds = [1]
    if not chosen:
        chosen = [*_DEFAULT_ARMS, "czip"] if czip_source else _DEFAULT_ARMS
    for each in seeds:
        generated = generate_at(level, each, filler_per_gap, tool_output_chars)
        histories.append(sources.History.of(generated))
    if errata:
        histories = with_errata(histories, errata, options.limits, console.say)
    if sample:
        histories = sampled(histories, sample, sample_seed)
    config = tuple(client_config or ())
    clients = ClientOptions(client_bin, config, version=client_version, files=client_files)
    gauntlet = Gauntlet(
        histories, chosen, settings, hardware, context_size, **asdict(judge), clients=clients
    )
    slots = options.to_record(list(gauntlet.plan), resuming)
    if options.dry_run:
        check_flags(gauntlet, options)
        console.print_blocks(*estimate_blocks(gauntlet, slots))
        return
    with console.progress(len(slots)) as progress:
        recorded = record_arms(gauntlet, options, progress, resuming)
    console.conclude(*recorded)
