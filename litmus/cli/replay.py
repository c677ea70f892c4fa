"""litmus replay"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Exit, Option

from litmus.cli import console, flags
from litmus_format.errors import Refused

if TYPE_CHECKING:
    from litmus.recording.options import Options
    from litmus.replaying.rerun import Rerun
    from litmus.replaying.verified import Verified
    from litmus_verifier.policy import Policy


def replay(
    context: Context,
    path: Annotated[Path, Argument(help="A run, a cassette or a .zip.")],
    command: Annotated[
        list[str] | None,
        Argument(
            metavar="-- COMMAND", show_default=False, help="A program to give the answers to."
        ),
    ] = None,
    match: Annotated[
        str,
        Option(
            metavar="strict|facts",
            help="strict: every request must be the same. facts: the facts must still reach "
            "the model.",
        ),
    ] = "strict",
    ignore: flags.Ignore = None,
    ignore_request: Annotated[
        list[str] | None,
        Option(metavar="GLOB", help="Leave out the requests with such a path. Repeatable."),
    ] = None,
    allow_live: Annotated[
        bool,
        Option(
            "--allow-live",
            help="Send a command's requests that match nothing to the real model, and record "
            "them with the rest. This may spend quota.",
        ),
    ] = False,
    output: Annotated[
        Path | None, Option(metavar="DIR", help="With --allow-live: where the new run goes.")
    ] = None,
    base_url: flags.BaseUrl = None,
    api: flags.Apis = None,
    pace: Annotated[
        str,
        Option(metavar="instant|recorded", help="Answer at once, or as slowly as was recorded."),
    ] = "instant",
    trust: flags.Trust = None,
    allow_tools: Annotated[
        bool,
        Option(
            "--allow-tools",
            help="Replay even if you do not trust the signer. The recorded tool calls, or "
            "memory systems, run on this machine.",
        ),
    ] = False,
    adapter: Annotated[
        list[str] | None,
        Option(
            metavar="NAME|FILE",
            help="The TOML file of the ACP agent that was recorded. With a command: the client "
            "that it runs, whose ids and dates are then not compared.",
        ),
    ] = None,
    client_bin: flags.ClientBin = None,
    client_version: flags.ClientVersion = None,
    client_config: flags.ClientConfig = None,
    client_files: flags.ClientFiles = None,
    jobs: flags.Jobs = 1,
    timeout: flags.Timeout = 180,
    limit: flags.Limit = None,
) -> None:
    """Run what was recorded again, with the recorded answers.

    That is the client, the gauntlet's memory systems, or the command after --. It exits 1 if the
    requests depart from the recording. Without --allow-live, it needs no key and calls no model.

    \b
    Examples:
      litmus replay cassettes/examples/codex-pass \\
          --trust cassettes/examples/keys.pub
      litmus replay agent.cassette.jsonl -- python agent.py
    """
    matching = flags.choose("way to match", match, Literal["strict", "facts"])
    paced = flags.choose("pace", pace, Literal["instant", "recorded"]) == "recorded"
    policy = flags.policy(trust, limit)
    for_clients = {
        "--match facts": matching == "facts",
        "--client-bin": client_bin,
        "--client-config": client_config,
        "--client-files": client_files,
        "--client-version": client_version,
        "--jobs": _is_given(context, "jobs"),
        "--timeout": _is_given(context, "timeout"),
    }
    for_going_live = {"--output": output, "--base-url": base_url, "--api": api}
    if not allow_live:
        _refuse(for_going_live, "a replay without --allow-live")
    if command:
        from litmus.cli import replay_command

        _refuse(for_clients, "a command")
        _refuse({"--pace recorded": paced and allow_live}, "a replay with --allow-live")
        status = replay_command.replay(
            path,
            command,
            adapters=flags.names_or_files(adapter),
            ignore=ignore or (),
            ignore_request=ignore_request or (),
            pace=pace,
            policy=policy,
            allow_tools=allow_tools,
            live=_live(output, base_url, api, policy) if allow_live else None,
        )
        raise Exit(status)
    for_commands = {"--allow-live": allow_live, "--ignore-request": ignore_request}
    _refuse(for_commands, "a replay with no command after --")

    from litmus.replaying.verified import verify_for_replay

    verified = verify_for_replay(path, policy.limits)
    if verified.is_gauntlet:
        _refuse({"--match facts": matching == "facts", "--adapter": adapter}, "a gauntlet")
    if verified.is_gauntlet and not any(
        each.adapter for each in verified.sealed("gauntlet").values()
    ):
        _refuse(for_clients | {"--pace recorded": paced}, "a gauntlet that has no client")
        _replay_arms(verified, policy, ignore or [], allow_tools)
        return
    _refuse({"--ignore": ignore and matching == "facts"}, "--match facts")

    from litmus.replaying.rerun import Rerun

    if client_bin and client_version:
        raise Refused("--client-bin and --client-version both name the client. Give one.")
    rerun = Rerun(
        match=matching,
        trust=policy,
        allow_tools=allow_tools,
        client_bin=client_bin,
        client_config=tuple(client_config or ()),
        ignore=tuple(ignore or ()),
        paced=paced,
        timeout=timeout,
        jobs=jobs,
        adapters=tuple(flags.names_or_files(adapter)),
        client_version=client_version,
        client_files=client_files,
    )
    _replay_clients(verified, rerun)
    if verified.is_gauntlet:
        _replay_arms(verified, policy, ignore or [], allow_tools)


def _is_given(context: Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def _refuse(given: Mapping[str, object], where: str) -> None:
    for flag, value in given.items():
        if value:
            raise Refused(f"{flag} would have no effect with {where}. Leave it out.")


def _live(
    output: Path | None, base_url: str | None, apis: list[str] | None, policy: "Policy"
) -> "Options":
    from litmus.recording.options import Options

    if output is None:
        raise Refused("--allow-live makes a new recording. Say where, with --output DIR.")
    return Options(
        output, allow_live=True, base_url=base_url, apis=flags.apis(apis), limits=policy.limits
    )


def _replay_arms(
    verified: "Verified", policy: "Policy", ignore: list[str], allow_tools: bool
) -> None:
    from litmus.replaying.gauntlet import arms_to_replay, replay_arms
    from litmus_reports.text import count

    if not (entries := arms_to_replay(verified, policy, allow_tools)):
        return
    with console.progress(len(entries)) as progress:
        replay_arms(entries, ignore, policy.limits, progress)
    print(f"The replay matched the recording (strict): {count(len(entries), 'cassette')}.")


def _replay_clients(verified: "Verified", rerun: "Rerun") -> None:
    from litmus.replaying.rerun import plan_rerun, rerun_paths
    from litmus_reports.document import Block, Facts, Heading, Section
    from litmus_reports.text import count, grouped

    jobs = plan_rerun(verified, rerun)
    for setting in dict.fromkeys(setting for job in jobs for setting in job.withheld):
        console.say(f"Not applied, since its signer is not trusted: --client-config {setting}")
    with console.progress(len(jobs)) as progress:
        results = rerun_paths(jobs, rerun, verified.limits, progress)
    diverged = [job for job in jobs if results[job].divergences]
    tests = count(len(jobs), "client arm" if verified.is_gauntlet else "test")
    headline = f"The replay matched the recording ({rerun.match}): {tests}."
    if diverged:
        headline = f"The replay diverged ({rerun.match}) on {len(diverged)} of {tests}."
    blocks: list[Block] = [Heading(headline)]
    alike = grouped(jobs, lambda job: (*results[job].divergences, *results[job].mended))
    alike.pop((), None)
    for remarks, (job, *rest) in alike.items():
        title = f"{job.label}, {job.entry.name}" + (f", and {len(rest)} more" if rest else "")
        blocks.append(Section(title, [Facts([("", each) for each in remarks], "verbatim")]))
    console.print_blocks(*blocks)
    for then, now in dict.fromkeys((job.recorded_version, job.subject.version) for job in diverged):
        if then and then != now and rerun.match == "strict":
            other_way = "" if verified.is_gauntlet else "--match facts, or "
            console.say(
                f"That was recorded with version {then}, and this is {now or 'unknown'}. "
                f"Try {other_way}--client-version {then}."
            )
    if diverged:
        raise Exit(1)
