"""litmus gauntlet generate, litmus gauntlet run"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer
from typer.core import TyperCommand

from litmus.cli import console, flags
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
    output: Annotated[Path | None, Option(metavar="FILE", help="[default: stdout]")] = None,
) -> None:
    """Write a dataset: one long conversation and eight probes.

    \b
    Example:
      litmus gauntlet generate --seed 7 --output dataset.json
    """
    from litmus.reports.text import to_json
    from litmus_suites.gauntlet import generator

    dataset = generator.generate(seed, filler_per_gap)
    console.write_output(output, to_json(dataset))
    console.say(f"{len(dataset.messages):,} messages; dataset hash {dataset.digest()}")


@app.command(cls=_SpacedArms)
def run(
    dataset: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A dataset. Repeatable.")
    ] = None,
    seed: Annotated[
        list[int] | None,
        Option(min=0, max=flags.LARGEST_SEED, metavar="N", help="Generate a dataset. Repeatable."),
    ] = None,
    filler_per_gap: _FillerPerGap = 60,
    arms: Annotated[
        list[str] | None, Option(metavar="ARM...", help="[default: search summary tail]")
    ] = None,
    allow_live: flags.AllowLive = False,
    stand_in: flags.StandIn = None,
    output: Annotated[
        Path,
        Option("--output", "--out-dir", metavar="DIR", help="Each run gets a new folder here."),
    ] = Path("cassettes"),
    base_url: flags.BaseUrl = None,
    model: flags.Model = None,
    api_key_env: flags.ApiKeyEnv = None,
    tail_messages: Annotated[int, Option(min=1, metavar="N", help="Kept by `tail`.")] = 24,
    summary_chunk_messages: Annotated[
        int, Option(min=1, metavar="N", help="Between rewrites.")
    ] = 24,
    summary_budget_chars: Annotated[int, Option(min=1, metavar="N", help="The note's cap.")] = 4000,
    summary_output_tokens: Annotated[int, Option(min=1, metavar="N", help="For each note.")] = 1200,
    tool_budget: Annotated[int, Option(min=0, metavar="N", help="Searches and reads a probe.")] = 6,
    max_output_tokens: Annotated[int, Option(min=1, metavar="N", help="For each answer.")] = 180,
    disable_thinking: Annotated[
        bool, Option("--disable-thinking", help="Send enable_thinking=false.")
    ] = False,
    czip_source: Annotated[Path | None, Option(metavar="DIR", help="A checkout of Czip.")] = None,
    hardware: Annotated[str | None, Option(metavar="TEXT", help="For the report.")] = None,
    context_size: Annotated[int | None, Option(min=1, metavar="N", help="For the report.")] = None,
    key: flags.Key = None,
    jobs: flags.Jobs = 1,
    resume: flags.Resume = None,
    dry_run: flags.DryRun = False,
    timeout: flags.Timeout = 180,
    max_requests: flags.MaxRequests = None,
    max_tokens: flags.MaxTokens = None,
    limit: flags.Limit = None,
) -> None:
    """Ask every probe of every arm, and record it.

    \b
    Examples:
      litmus gauntlet run --stand-in faithful --seed 1 --seed 2 --seed 3
      litmus gauntlet run --allow-live --base-url http://127.0.0.1:8080/v1 \\
          --model my-model --dataset dataset.json --arms search summary tail
    """
    from litmus.recording.gauntlet import Gauntlet, record_arms
    from litmus.recording.gauntlet_resume import recorded_plan
    from litmus.recording.options import Options
    from litmus_adapters.memory.base import Settings
    from litmus_format.limits import Limits
    from litmus_format.textfiles import read_text
    from litmus_standin.behaviours import Behaviour
    from litmus_suites.gauntlet import generator
    from litmus_suites.gauntlet.dataset import parse_dataset

    options = Options(
        output,
        allow_live=allow_live,
        stand_in=flags.choose("stand-in", stand_in, Behaviour),
        model=model,
        base_url=base_url,
        api_key_env=api_key_env,
        key=key,
        jobs=jobs,
        resume=resume,
        timeout=timeout,
        max_requests=max_requests,
        max_tokens=max_tokens,
        limits=Limits.parse(limit or ()),
        dry_run=dry_run,
    )
    settings = Settings(
        tail_messages=tail_messages,
        summary_chunk_messages=summary_chunk_messages,
        summary_budget_chars=summary_budget_chars,
        tool_budget=tool_budget,
        max_output_tokens=max_output_tokens,
        summary_output_tokens=summary_output_tokens,
        disable_thinking=disable_thinking,
        czip_source=str(czip_source.absolute()) if czip_source else None,
    )
    datasets = [parse_dataset(read_text(path, options.limits), str(path)) for path in dataset or ()]
    datasets += [generator.generate(number, filler_per_gap) for number in seed or ()]
    if len({each.digest() for each in datasets}) < len(datasets):
        raise Refused("The same dataset is given twice, which would overstate the evidence.")
    chosen = flags.listed(arms)
    if resuming := options.interrupted("gauntlet"):
        recorded_datasets, recorded_arms = recorded_plan(resuming)
        datasets, chosen = datasets or recorded_datasets, chosen or recorded_arms
    gauntlet = Gauntlet(
        datasets or [generator.generate(1, filler_per_gap)],
        chosen or ["search", "summary", "tail", *["czip"] * bool(czip_source)],
        settings,
        hardware,
        context_size,
    )
    slots = resuming.unsealed() if resuming else list(gauntlet.plan())
    if dry_run:
        _print_estimate(gauntlet, slots)
        return
    with console.progress(len(slots)) as progress:
        recorded = record_arms(gauntlet, options, progress, resuming)
    console.conclude(*recorded)


def _print_estimate(gauntlet: "Gauntlet", slots: list["Slot"]) -> None:
    from litmus.recording.gauntlet import estimate
    from litmus.reports.outline import Heading, Paragraph, Table

    plan = gauntlet.plan()
    costs = {
        slot: estimate(slot.arm or "", plan[slot], gauntlet.settings)
        for slot in slots
        if slot in plan
    }
    calls, characters, most = (sum(cost[column] for cost in costs.values()) for column in range(3))
    rows = [
        [str(slot), f"{c.calls:,} to {c.most_calls:,}", f"{c.characters:,}"]
        for slot, c in costs.items()
    ]
    console.print_blocks(
        Heading(f"Would make {calls:,} to {most:,} calls, of {characters:,} characters or more."),
        Table(["arm", "calls", "characters, at least"], rows),
        Paragraph(
            "Notes, search results and re-asks add characters; retries add calls. "
            "--resume repeats none that had finished."
        ),
    )
