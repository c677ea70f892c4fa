"""litmus record"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from litmus.cli import console, flags, path_flags
from litmus_format.errors import Refused

if TYPE_CHECKING:
    from litmus.recording.continuity import ClientOptions
    from litmus.recording.continuity_plan import Matrix
    from litmus.recording.options import Options


def record(
    command: Annotated[list[str] | None, Argument(metavar="-- COMMAND", show_default=False)] = None,
    adapter: Annotated[
        list[str] | None,
        Option(metavar="NAME|FILE", help="A client, or an ACP agent's TOML file. Repeatable."),
    ] = None,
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
    client_bin: flags.ClientBin = None,
    client_version: Annotated[
        list[str] | None,
        Option(metavar="V", help="Install this release of the client, and use it. Repeatable."),
    ] = None,
    client_config: flags.ClientConfig = None,
    client_home: path_flags.ClientHome = None,
    key: flags.Key = None,
    jobs: flags.Jobs = 1,
    resume: flags.Resume = None,
    shard: flags.Shard = None,
    dry_run: flags.DryRun = False,
    timeout: flags.Timeout = 180,
    max_requests: flags.MaxRequests = None,
    max_tokens: flags.MaxTokens = None,
    limit: flags.Limit = None,
) -> None:
    """Record clients across a compaction, or any command's model traffic.

    \b
    Examples:
      litmus record --adapter codex-cli --stand-in forgetful
      litmus record --adapter opencode-cli --scenario mid-turn --stand-in faithful
      litmus record --adapter claude-code --boundary auto --allow-live
      litmus record --allow-live -- python agent.py
    """
    from litmus.recording.options import Options
    from litmus.recording.shards import parse_share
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
        resume=resume,
        timeout=timeout,
        max_requests=max_requests,
        max_tokens=max_tokens,
        limits=Limits.parse(limit or ()),
        dry_run=dry_run,
        shard=parse_share(shard),
    )
    hosts = frozenset(map(parse_host, allow_host or ()))
    for_clients = {
        "--adapter": adapter,
        "--boundary": boundary,
        "--client-bin": client_bin,
        "--client-config": client_config,
        "--client-home": client_home,
        "--client-version": client_version,
        "--dry-run": dry_run,
        "--fault": fault,
        "--probe": probe,
        "--profile": profile,
        "--resume": resume,
        "--scenario": scenario,
        "--shard": shard,
    }
    if command:
        if flag := next((flag for flag, value in for_clients.items() if value), None):
            raise Refused(f"{flag} is for a client's run, and not for the command {command[0]!r}.")
        if model:
            console.say("litmus: --model has no effect on a command, which chooses its own.")
        raise Exit(_record_command(command, options, hosts))
    if not (adapter or resume):
        raise Refused("Name a client with --adapter (see `litmus doctor`), or a command after --.")

    from litmus.recording.continuity import ClientOptions
    from litmus_adapters.clients.releases import parse_version

    versions = list(dict.fromkeys(map(parse_version, flags.listed(client_version))))
    if versions and client_bin:
        raise Refused("--client-bin and --client-version both name the client. Give one.")
    if resume and versions[1:]:
        raise Refused("A run has one --client-version. Resume each by itself.")
    if shard and seed is None:
        seed = 0  # every shard must draw the same values
    matrix = path_flags.matrix(
        adapter, profile, boundary, fault, repetitions, seed, probe, scenario
    )
    config, version = tuple(client_config or ()), versions[0] if versions else None
    clients = ClientOptions(client_bin, config, client_home, hosts, (*matrix.adapters,), version)
    _record_clients(matrix, options, clients, versions)


def _record_command(command: list[str], options: "Options", hosts: frozenset[str]) -> int:
    from litmus.recording.wrapping import record_command
    from litmus.reports.text import count

    status, folder, audit, refused_hosts, failures = record_command(command, options, hosts)
    exchanges = sum(cassette.exchanges for cassette in audit.cassettes)
    source = " with the stand-in model" if options.stand_in else ""
    console.say(f"litmus: recorded {count(exchanges, 'exchange')}{source} in {folder}")
    for host in refused_hosts:
        console.say(f"litmus: a connection was refused. To record it: --allow-host {host}")
    for cause, number in failures.most_common(3):
        console.say(f"litmus: {count(number, 'call')} failed: {cause}")
    if not (exchanges or refused_hosts):
        console.say(
            "litmus: the command must honour LITMUS_BASE_URL, OPENAI_BASE_URL or HTTPS_PROXY. "
            "For a server on this machine, give --base-url or --allow-host localhost."
        )
    for problem in audit.problems:
        console.say(f"litmus: {problem}")
    return status or (0 if audit.ok else 3)


def _record_clients(
    matrix: "Matrix", options: "Options", clients: "ClientOptions", versions: list[str]
) -> None:
    from litmus.recording.continuity import record_paths, record_versions
    from litmus.recording.continuity_plan import plan_paths
    from litmus.recording.definitions import load_definitions
    from litmus.reports.text import count

    definitions = load_definitions(matrix.profiles, matrix.scenarios)
    if resuming := options.interrupted("continuity"):
        slots = resuming.unsealed()
    else:
        plan = plan_paths(matrix, definitions)
        slots = plan.slots
        for note in plan.unsupported:
            console.say(f"Unsupported, and not scored: {note}.")
    share = options.to_record(slots, resuming)
    if options.dry_run:
        each = f" with each of {', '.join(versions)}" if versions[1:] else ""
        print(f"Would record {count(len(share), 'path')}{each}:", *share, sep="\n  ")
        return
    with console.progress(len(share) * max(len(versions), 1)) as progress:
        if versions[1:]:
            recorded = record_versions(slots, definitions, options, clients, versions, progress)
        else:
            recorded = record_paths(slots, definitions, options, clients, progress, resuming)
    console.conclude(*recorded)
