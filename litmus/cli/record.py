"""litmus record"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from litmus.cli import console, flag_groups, flags
from litmus_format.errors import Refused

if TYPE_CHECKING:
    from litmus.recording.continuity.paths import ClientOptions
    from litmus.recording.continuity.plan import Matrix
    from litmus.recording.options import Options


@flag_groups.spread
def record(
    *,
    command: Annotated[
        list[str] | None,
        Argument(metavar="-- COMMAND", show_default=False, help="A program to run and record."),
    ] = None,
    adapter: Annotated[
        list[str] | None,
        Option(
            metavar="NAME|FILE",
            help="The client to test (see `litmus doctor`), or an ACP agent's TOML file. "
            "Repeatable. With a command: the client that it runs, if its name does not say.",
        ),
    ] = None,
    paths: flag_groups.PathFlags,
    recording: flag_groups.RecordingFlags,
    output: flag_groups.Output = Path("cassettes"),
    allow_host: flag_groups.AllowHosts = None,
    client_bin: flags.ClientBin = None,
    client_version: Annotated[
        list[str] | None,
        Option(metavar="VERSION", help="Install and use this release of the client. Repeatable."),
    ] = None,
    client_config: flags.ClientConfig = None,
    client_files: flags.ClientFiles = None,
    client_home: flag_groups.ClientHome = None,
    resume: flags.Resume = None,
    shard: flags.Shard = None,
) -> None:
    """Test a client, or record any command's model calls.

    litmus gives a client's agent some facts, has it compact, and asks for them. Without --adapter,
    that is the client that has a key or a login. With a command after --, it only records.
    Either way, choose the model: --stand-in (offline) or
    --allow-live.

    \b
    Examples:
      litmus record --adapter codex-cli --stand-in forgetful
      litmus record --adapter opencode-cli --scenario mid-turn --stand-in faithful
      litmus record --adapter claude-code --boundary auto --allow-live
      litmus record --allow-live -- claude
    """
    from litmus_proxy.route import parse_host

    options = recording.options(output, resume, shard)
    hosts = frozenset(map(parse_host, allow_host or ()))
    for_clients = {
        "--boundary": paths.boundary,
        "--client-bin": client_bin,
        "--client-config": client_config,
        "--client-files": client_files,
        "--client-home": client_home,
        "--client-version": client_version,
        "--dry-run": recording.dry_run,
        "--fault": paths.fault,
        "--probe": paths.probe,
        "--profile": paths.profile,
        "--resume": resume,
        "--scenario": paths.scenario,
        "--shard": shard,
    }
    if command:
        for flag, value in for_clients.items():
            if value:
                raise Refused(f"{flag} is for a client's run, not for the command {command[0]!r}.")
        if options.model:
            console.say("litmus: --model has no effect on a command, which chooses its own.")
        from litmus.cli import record_command

        raise Exit(record_command.record(command, flags.wrapped_client(adapter), options, hosts))
    is_bare = not (adapter or resume)
    if is_bare:
        from litmus.cli.choosing import choose_client

        adapter = [choose_client(options)]

    from litmus.recording.continuity.paths import ClientOptions
    from litmus_adapters.clients.releases import parse_version

    versions = list(dict.fromkeys(map(parse_version, flags.listed(client_version))))
    if versions and client_bin:
        raise Refused("--client-bin and --client-version both name the client. Give one.")
    if resume and len(versions) > 1:
        raise Refused("A run has one --client-version. Resume each by itself.")
    # Every shard must draw the same values.
    matrix = paths.matrix(adapter, default_seed=0 if shard else None)
    clients = ClientOptions(
        binary=client_bin,
        config=tuple(client_config or ()),
        files=client_files,
        home=client_home,
        hosts=hosts,
        adapters=tuple(matrix.adapters),
        version=versions[0] if versions else None,
    )
    _record_clients(matrix, options, clients, versions, show_plan=is_bare)


def _record_clients(
    matrix: "Matrix",
    options: "Options",
    clients: "ClientOptions",
    versions: list[str],
    show_plan: bool,
) -> None:
    from litmus.recording.continuity.paths import record_paths, record_versions
    from litmus.recording.definitions import load_definitions
    from litmus_reports.text import count

    definitions = load_definitions(matrix.profiles, matrix.scenarios)
    if resuming := options.interrupted("continuity"):
        slots = resuming.unsealed()
    else:
        slots = flag_groups.planned_slots(matrix, definitions)
    share = options.to_record(slots, resuming)
    if options.dry_run:
        each = f" with each of {', '.join(versions)}" if len(versions) > 1 else ""
        print(f"Would record {count(len(share), 'test')}{each}:", *share, sep="\n  ")
        return
    if show_plan:
        model = "the stand-in model" if options.stand_in else "a live model, which may spend quota"
        console.say(f"Recording {count(len(share), 'test')} in {options.output}, with {model}:")
        console.say("\n".join(f"  {slot}" for slot in share))
    with console.progress(len(share) * max(len(versions), 1)) as progress:
        if len(versions) > 1:
            recorded = record_versions(slots, definitions, options, clients, versions, progress)
        else:
            recorded = record_paths(slots, definitions, options, clients, progress, resuming)
    console.conclude(*recorded)
