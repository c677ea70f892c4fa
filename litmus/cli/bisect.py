"""litmus bisect"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from litmus.cli import console, flag_groups, flags
from litmus_format.errors import Refused
from litmus_reports.text import count

if TYPE_CHECKING:
    from litmus.recording.bisecting import Bisection


@flag_groups.spread
def bisect(
    adapter: Annotated[
        str,
        Option(
            metavar="NAME|FILE", help="A client (see `litmus doctor`), or an ACP agent's TOML file."
        ),
    ],
    oldest: Annotated[str, Option("--from", metavar="VERSION", help="The older release.")],
    newest: Annotated[str, Option("--to", metavar="VERSION", help="The newer release.")],
    paths: flag_groups.PathFlags,
    recording: flag_groups.RecordingFlags,
    output: flag_groups.Output = Path("cassettes"),
    allow_host: flag_groups.AllowHosts = None,
    client_config: flags.ClientConfig = None,
    client_files: flags.ClientFiles = None,
    client_home: flag_groups.ClientHome = None,
    json: flags.Json = False,
) -> None:
    """Find the release of a client that changed its verdict.

    Each release that it tries is installed into litmus's cache, and recorded as a run of its own.

    \b
    Example:
      litmus bisect --adapter gemini-cli --from 0.53.0 --to 0.72.0 \\
          --boundary resume --stand-in faithful
    """
    from litmus.recording import bisecting
    from litmus.recording.continuity.paths import ClientOptions
    from litmus.recording.definitions import load_definitions
    from litmus_adapters.clients.installed import load_adapters
    from litmus_proxy.route import parse_host

    options = recording.options(output)
    matrix = paths.matrix([adapter])
    if len(matrix.adapters) != 1:
        raise Refused("bisect takes one --adapter.")
    ((name, driver),) = load_adapters(matrix.adapters).items()
    clients = ClientOptions(
        config=tuple(client_config or ()),
        files=client_files,
        home=client_home,
        hosts=frozenset(map(parse_host, allow_host or ())),
        adapters=tuple(matrix.adapters),
    )
    definitions = load_definitions(matrix.profiles, matrix.scenarios)
    slots = flag_groups.planned_slots(matrix, definitions)
    versions = bisecting.versions_between(driver, oldest, newest)
    if options.dry_run:
        tries = 2 + (len(versions) - 2).bit_length()  # both ends, then one for each halving
        if json:
            console.print_json({"paths": len(slots), "tries": tries, "releases": versions})
        else:
            print(f"Would record {count(len(slots), 'test')} with about {tries} of these releases:")
            print(*versions, sep=", ")
        return
    trials = bisecting.Trials(slots, definitions, options, clients, console.progress)
    found = bisecting.bisect(versions, trials.record)
    if json:
        console.print_json(found)
    else:
        _print(name, found, by_stand_in=bool(options.stand_in))
    console.say(f"Recorded in {output}")


def _print(adapter: str, found: "Bisection", by_stand_in: bool) -> None:
    from litmus_conversation.versions import order
    from litmus_reports.document import Block, Heading, Paragraph, Table

    label = ", with the stand-in model" if by_stand_in else ""
    if found.first is None:
        ends = " and ".join(trial.version for trial in found.trials)
        headline = f"{adapter} {ends} have the same verdicts{label}."
    else:
        headline = f"{adapter} {found.first} is the first release that differs{label}."
    blocks: list[Block] = [Heading(headline)]
    for path, (old, new) in found.changes.items():
        blocks.append(
            Paragraph(f"{path}: {old} in {found.last_unchanged}, {new} in {found.first}.")
        )
    if found.skipped:
        skipped = ", ".join(found.skipped)
        blocks.append(Paragraph(f"The change may be earlier, in one that was skipped: {skipped}."))
    rows = []
    for trial in sorted(found.trials, key=lambda trial: order(trial.version)):
        verdicts = ", ".join(sorted(set(trial.verdicts.values())))
        rows.append([trial.version, verdicts or "not installable", Path(trial.run or "").name])
    console.print_blocks(*blocks, Table(["release", "verdicts", "run"], rows))
