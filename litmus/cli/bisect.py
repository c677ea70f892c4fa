"""litmus bisect"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from litmus.cli import console, flags, path_flags
from litmus_format.errors import Refused

if TYPE_CHECKING:
    from litmus.bisecting import Bisection


def bisect(
    adapter: Annotated[
        str, Option(metavar="NAME|FILE", help="A client, or an ACP agent's TOML file.")
    ],
    oldest: Annotated[str, Option("--from", metavar="V", help="The older release.")],
    newest: Annotated[str, Option("--to", metavar="V", help="The newer release.")],
    profile: path_flags.Profiles = None,
    scenario: path_flags.Scenarios = None,
    boundary: path_flags.Boundaries = None,
    fault: path_flags.Faults = None,
    repetitions: path_flags.Repetitions = 2,
    seed: path_flags.Seed = None,
    probe: path_flags.Probe = False,
    allow_live: flags.AllowLive = False,
    stand_in: flags.StandIn = None,
    output: path_flags.Output = Path("cassettes"),
    model: flags.Model = None,
    base_url: flags.BaseUrl = None,
    api_key_env: flags.ApiKeyEnv = None,
    allow_host: path_flags.AllowHosts = None,
    client_config: flags.ClientConfig = None,
    client_home: path_flags.ClientHome = None,
    key: flags.Key = None,
    jobs: flags.Jobs = 1,
    dry_run: flags.DryRun = False,
    timeout: flags.Timeout = 180,
    max_requests: flags.MaxRequests = None,
    max_tokens: flags.MaxTokens = None,
    limit: flags.Limit = None,
    json: flags.Json = False,
) -> None:
    """Name the first release of a client whose verdict differs.

    Each release that it tries is installed into litmus's cache, and recorded as a run of its own.

    \b
    Example:
      litmus bisect --adapter gemini-cli --from 0.53.0 --to 0.72.0 \\
          --boundary resume --stand-in faithful
    """
    from litmus import bisecting
    from litmus.recording.bisection import Trials, versions_between
    from litmus.recording.continuity import ClientOptions
    from litmus.recording.continuity_plan import plan_paths
    from litmus.recording.definitions import load_definitions
    from litmus.recording.options import Options
    from litmus.reports.text import count
    from litmus_adapters.clients.installed import load_adapters
    from litmus_format.limits import Limits
    from litmus_proxy.route import parse_host
    from litmus_standin.behaviours import Behaviour

    options = Options(
        output,
        allow_live=allow_live,
        stand_in=flags.choose("stand-in", stand_in, Behaviour),
        model=model,
        base_url=base_url,
        api_key_env=api_key_env,
        key=key,
        jobs=jobs,
        timeout=timeout,
        max_requests=max_requests,
        max_tokens=max_tokens,
        limits=Limits.parse(limit or ()),
        dry_run=dry_run,
    )
    matrix = path_flags.matrix(
        [adapter], profile, boundary, fault, repetitions, seed, probe, scenario
    )
    if len(matrix.adapters) != 1:
        raise Refused("bisect takes one --adapter.")
    ((name, driver),) = load_adapters(matrix.adapters).items()
    hosts = frozenset(map(parse_host, allow_host or ()))
    clients = ClientOptions(None, (*(client_config or ()),), client_home, hosts, (adapter,))
    definitions = load_definitions(matrix.profiles, matrix.scenarios)
    plan = plan_paths(matrix, definitions)
    for note in plan.unsupported:
        console.say(f"Unsupported, and not scored: {note}.")
    versions = versions_between(driver, oldest, newest)
    if dry_run:
        steps = 2 + (len(versions) - 2).bit_length()
        print(f"Would record {count(len(plan.slots), 'path')} with about {steps} of these:")
        print(*versions, sep=", ")
        return
    trials = Trials(plan.slots, definitions, options, clients, console.progress)
    found = bisecting.bisect(versions, trials.record)
    if json:
        console.print_json(found)
    else:
        _print(name, found, by_stand_in=bool(stand_in))
    console.say(f"Recorded in {output}")


def _print(adapter: str, found: "Bisection", by_stand_in: bool) -> None:
    from litmus.reports.blocks import Block, Heading, Paragraph, Table
    from litmus_conversation.versions import order

    label = ", with the stand-in model" if by_stand_in else ""
    if found.first is None:
        ends = " and ".join(trial.version for trial in found.trials)
        blocks: list[Block] = [Heading(f"{adapter} {ends} have the same verdicts{label}.")]
    else:
        blocks = [Heading(f"{adapter} {found.first} is the first release that differs{label}.")]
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
