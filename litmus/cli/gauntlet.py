"""litmus gauntlet generate, litmus gauntlet run"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer
from typer.core import TyperCommand

from litmus.cli import console, flag_groups, flags
from litmus.cli.recording_flags import RecordingFlags
from litmus_format.errors import Refused

if TYPE_CHECKING:
    from litmus.recording.gauntlet import Gauntlet
    from litmus_format.events import Slot

app = Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Compare memory systems on a long conversation.\n\n\b\nExample:\n"
    "  litmus gauntlet run --stand-in faithful --seed 1",
)

_FillerPerGap = Annotated[
    int, Option(min=0, max=100_000, metavar="N", help="Filler pairs in each of the five gaps.")
]
_Difficulty = Annotated[
    str | None, Option(metavar="easy|hard", help="Which generator. [default: easy]")
]


class _SpacedArms(TyperCommand):
    """Reads `--arms a b` as `--arms a --arms b`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread: list[str] = []
        for word in args:
            in_list = spread[-2:-1] == ["--arms"] or "".join(spread[-1:]).startswith("--arms=")
            spread += ["--arms", word] if in_list and not word.startswith("-") else [word]
        return super().parse_args(ctx, spread)


@app.command()
def generate(
    seed: Annotated[int, Option(min=0, max=flags.LARGEST_SEED, metavar="N")] = 1,
    filler_per_gap: _FillerPerGap = 60,
    difficulty: _Difficulty = None,
    output: Annotated[Path | None, Option(metavar="FILE", help="[default: stdout]")] = None,
) -> None:
    """Write a dataset: one long conversation and its questions.

    \b
    Example:
      litmus gauntlet generate --seed 7 --output dataset.json
    """
    from litmus.reports.text import to_json
    from litmus_suites.gauntlet.difficulties import Difficulty, generate_at

    dataset = generate_at(flags.choose("difficulty", difficulty, Difficulty), seed, filler_per_gap)
    console.write_output(output, to_json(dataset))
    console.say(f"{len(dataset.messages):,} messages; dataset hash {dataset.digest()}")


@app.command(cls=_SpacedArms)
@flag_groups.spread
def run(
    *,
    dataset: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A dataset, or LoCoMo's or LongMemEval's file. Repeatable."),
    ] = None,
    seed: Annotated[
        list[int] | None,
        Option(min=0, max=flags.LARGEST_SEED, metavar="N", help="Generate a dataset. Repeatable."),
    ] = None,
    filler_per_gap: _FillerPerGap = 60,
    difficulty: _Difficulty = None,
    arms: Annotated[
        list[str] | None,
        Option(
            metavar="ARM...",
            help="NAME or module:Class, then :key=value,... [default: search summary tail]",
        ),
    ] = None,
    recording: RecordingFlags,
    output: Annotated[
        Path,
        Option("--output", "--out-dir", metavar="DIR", help="Each run gets a new folder here."),
    ] = Path("cassettes"),
    judge_model: Annotated[
        str | None, Option(metavar="NAME", help="Have this model mark the answers too.")
    ] = None,
    embedding_model: Annotated[
        str, Option(metavar="NAME", help="For arms that embed.")
    ] = "text-embedding-3-small",
    tail_messages: Annotated[int, Option(min=1, metavar="N", help="Kept by `tail`.")] = 24,
    summary_chunk_messages: Annotated[
        int, Option(min=1, metavar="N", help="Between rewrites.")
    ] = 24,
    summary_budget_chars: Annotated[int, Option(min=1, metavar="N", help="The note's cap.")] = 4000,
    summary_output_tokens: Annotated[int, Option(min=1, metavar="N", help="For each note.")] = 1200,
    tool_budget: Annotated[int, Option(min=0, metavar="N", help="Searches and reads a probe.")] = 6,
    max_output_tokens: Annotated[int, Option(min=1, metavar="N", help="For each answer.")] = 180,
    reasoning_tokens: Annotated[
        int,
        Option(min=0, metavar="N", help="Added to those limits once a model is seen to reason."),
    ] = 16_000,
    disable_thinking: Annotated[
        bool, Option("--disable-thinking", help="Send enable_thinking=false.")
    ] = False,
    czip_source: Annotated[Path | None, Option(metavar="DIR", help="A checkout of Czip.")] = None,
    hardware: Annotated[str | None, Option(metavar="TEXT", help="For the report.")] = None,
    context_size: Annotated[int | None, Option(min=1, metavar="N", help="For the report.")] = None,
    resume: flags.Resume = None,
    shard: flags.Shard = None,
) -> None:
    """Ask every probe of every arm, and record it.

    \b
    Examples:
      litmus gauntlet run --stand-in faithful --seed 1 --seed 2 --seed 3
      litmus gauntlet run --stand-in faithful --difficulty hard \\
          --arms oracle bm25:k=5 random none
      litmus gauntlet run --allow-live --base-url http://127.0.0.1:8080/v1 \\
          --model my-model --dataset dataset.json --arms search summary tail
    """
    from litmus.recording import gauntlet_datasets as sources
    from litmus.recording.gauntlet import Gauntlet, record_arms
    from litmus.recording.gauntlet_resume import recorded_arms, recorded_histories
    from litmus_adapters.memory.base import Settings
    from litmus_adapters.memory.specs import split_specs
    from litmus_suites.gauntlet.difficulties import Difficulty, generate_at

    options = recording.options(output, resume, shard)
    settings = Settings(
        tail_messages=tail_messages,
        summary_chunk_messages=summary_chunk_messages,
        summary_budget_chars=summary_budget_chars,
        tool_budget=tool_budget,
        max_output_tokens=max_output_tokens,
        summary_output_tokens=summary_output_tokens,
        disable_thinking=disable_thinking,
        czip_source=str(czip_source.absolute()) if czip_source else None,
        reasoning_tokens=reasoning_tokens,
        embedding_model=embedding_model,
    )
    level = flags.choose("difficulty", difficulty, Difficulty)
    if level and dataset and not seed:
        raise Refused("--difficulty is for generated datasets. Give --seed too, or leave it out.")
    histories = [h for path in dataset or () for h in sources.read_histories(path, options.limits)]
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
    gauntlet = Gauntlet(
        [*histories, *(generate_at(level, number, filler_per_gap) for number in seeds)],
        chosen or ["search", "summary", "tail", *["czip"] * bool(czip_source)],
        settings,
        hardware,
        context_size,
        judge_model,
    )
    slots = options.to_record(list(gauntlet.plan), resuming)
    if options.dry_run:
        _print_estimate(gauntlet, slots)
        return
    with console.progress(len(slots)) as progress:
        recorded = record_arms(gauntlet, options, progress, resuming)
    console.conclude(*recorded)


def _print_estimate(gauntlet: "Gauntlet", slots: list["Slot"]) -> None:
    from litmus.recording.gauntlet_estimate import Estimate, add_estimates, estimate
    from litmus.reports.blocks import Heading, Paragraph, Table

    def calls(cost: Estimate) -> str:
        return (
            f"{cost.calls:,} to {'unknown' if cost.most_calls is None else f'{cost.most_calls:,}'}"
        )

    by_arm: dict[str, list[Estimate]] = {}
    for job in (gauntlet.plan[slot] for slot in slots if slot in gauntlet.plan):
        by_arm.setdefault(job.entrant.label, []).append(estimate(job, bool(gauntlet.judge_model)))
    costs = {arm: add_estimates(each) for arm, each in by_arm.items()}
    total = add_estimates(list(costs.values()))
    rows = [
        [arm, f"{len(by_arm[arm]):,}", calls(c), f"{c.characters:,}"] for arm, c in costs.items()
    ]
    notes = "Notes, search results and re-asks add characters; retries add calls. "
    if total.most_calls is None:
        notes += "What a library calls through its own SDK is unknown: cap it with --max-requests. "
    console.print_blocks(
        Heading(f"Would make {calls(total)} calls, of {total.characters:,} characters or more."),
        Table(["arm", "histories", "calls", "characters, at least"], rows),
        Paragraph(f"{notes}--resume repeats none that had finished."),
    )
