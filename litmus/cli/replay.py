"""litmus replay"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from litmus.cli import console, flags
from litmus_format.errors import Refused

if TYPE_CHECKING:
    from litmus.replaying.rerun import Rerun
    from litmus.replaying.verified import Verified
    from litmus_conversation.traits import Traits
    from litmus_verifier.policy import Policy


def replay(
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
    client_version: Annotated[
        str | None, Option(metavar="VERSION", help="Install and use this release of the client.")
    ] = None,
    client_config: flags.ClientConfig = None,
    jobs: flags.Jobs = 1,
    timeout: flags.Timeout = 180,
    limit: flags.Limit = None,
) -> None:
    """Run what was recorded again, with the recorded answers.

    That is the client, the gauntlet's memory systems, or the command after --. It needs no API key
    and calls no model. It exits 1 if the requests depart from the recording.

    \b
    Examples:
      litmus replay cassettes/examples/codex-pass \\
          --trust cassettes/examples/keys.pub
      litmus replay agent.cassette.jsonl -- python agent.py
    """
    matching = flags.choose("way to match", match, Literal["strict", "facts"])
    paced = flags.choose("pace", pace, Literal["instant", "recorded"]) == "recorded"
    policy = flags.policy(trust, limit)
    for_clients = matching == "facts" or client_bin or client_config or client_version
    if command:
        if for_clients:
            raise Refused(
                "--match facts, --client-bin, --client-config and --client-version "
                "are for a client's run."
            )
        raise Exit(_replay_command(path, command, policy, ignore or [], pace, adapter))

    from litmus.replaying.verified import verify_for_replay

    verified = verify_for_replay(path, policy.limits)
    if verified.is_gauntlet:
        if for_clients or adapter or paced:
            raise Refused(
                f"{path} is a gauntlet. Its arms are replayed strictly, with no client or delay."
            )
        _replay_arms(verified, policy, ignore or [], allow_tools)
        return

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
    )
    _replay_clients(verified, rerun)


def _replay_command(
    path: Path,
    command: list[str],
    policy: "Policy",
    ignore: list[str],
    pace: str,
    adapters: list[str] | None,
) -> int:
    from litmus.replaying.playback import play
    from litmus.wrapping.program import inspect
    from litmus_verifier.audit import open_verified

    traits = _borrowed_traits(flags.names_or_files(adapters))
    cassette = open_verified(path, policy)
    program = inspect(command, adapters[0] if adapters else cassette.setup.client)
    if not cassette.exchanges:
        raise Refused(f"{path} holds no exchange, so any command would match it.")
    with play(cassette, ignore, pace, program=program, traits=traits) as playing:
        status = program.run(playing.environment)
    playing.check()
    console.say("litmus: the replay matched the recording.")
    return status


def _replay_arms(
    verified: "Verified", policy: "Policy", ignore: list[str], allow_tools: bool
) -> None:
    from litmus.replaying.gauntlet import arms_to_replay, replay_arms
    from litmus_reports.text import count

    entries = arms_to_replay(verified, policy, allow_tools)
    with console.progress(len(entries)) as progress:
        replay_arms(entries, ignore, policy.limits, progress)
    print(f"The replay matched the recording (strict): {count(len(entries), 'cassette')}.")


def _borrowed_traits(adapters: list[str]) -> "Traits | None":
    if not adapters:
        return None
    if len(adapters) > 1:
        raise Refused("With a command, give only one --adapter.")
    from litmus_adapters.clients.installed import load_adapters

    (driver,) = load_adapters(adapters).values()
    return driver.traits


def _replay_clients(verified: "Verified", rerun: "Rerun") -> None:
    from litmus.replaying.rerun import plan_rerun, rerun_paths
    from litmus_reports.forms.terminal import wrap
    from litmus_reports.text import count, inert

    jobs = plan_rerun(verified, rerun)
    for setting in dict.fromkeys(setting for job in jobs for setting in job.withheld):
        console.say(f"Not applied, since its signer is not trusted: --client-config {setting}")
    with console.progress(len(jobs)) as progress:
        results = rerun_paths(jobs, rerun, verified.limits, progress)
    diverged = [job for job in jobs if results[job].divergences]
    paths = count(len(jobs), "path")
    if diverged:
        print(f"The replay diverged ({rerun.match}) on {len(diverged)} of {paths}.")
    else:
        print(f"The replay matched the recording ({rerun.match}): {paths}.")
    for job, result in results.items():
        remarks = result.divergences + result.mended
        if remarks:
            print("", job.label, inert(job.entry.name), sep="\n")
        for remark in remarks:
            sentence, *diff = remark.split("\n")
            print(*wrap(sentence, "  ", "  "), sep="\n")
            for line in diff:
                print(f"  {inert(line)}")
    for then, now in dict.fromkeys((job.recorded_version, job.subject.version) for job in diverged):
        if then and then != now and rerun.match == "strict":
            console.say(
                f"That was recorded with version {then}, and this is {now or 'unknown'}. "
                f"Try --match facts, or --client-version {then}."
            )
    if diverged:
        raise Exit(1)
