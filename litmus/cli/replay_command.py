"""`litmus replay PATH -- COMMAND`"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from litmus.cli import console, record_command
from litmus.recording.options import Options
from litmus.replaying import command as commands
from litmus.replaying.playback import Matching, play, reuser_of
from litmus.wrapping.clients import BY_ADAPTER, recognise
from litmus.wrapping.program import inspect
from litmus_adapters.clients.installed import load_adapters
from litmus_format.errors import Refused
from litmus_proxy.replay.advice import Advice
from litmus_reports.text import count
from litmus_verifier.audit import open_with_finding
from litmus_verifier.policy import Policy

_ADVICE = Advice(recording="add --allow-live --output DIR")


def replay(
    path: Path,
    command: Sequence[str],
    *,
    adapters: Sequence[str],
    ignore: Sequence[str],
    ignore_request: Sequence[str],
    pace: str,
    policy: Policy,
    allow_tools: bool,
    live: Options | None,
) -> int:
    """Returns the exit status. With `live`, a request that matches nothing goes to the model."""
    if len(adapters) > 1:
        raise Refused("With a command, give only one --adapter.")
    drivers = load_adapters(adapters)
    if (newest := commands.newest_recording(path, command, policy.limits)) != path:
        console.say(f"litmus: replaying the newest recording of the command, {newest}")
    cassette, finding = open_with_finding(newest, policy)
    if not cassette.exchanges:
        raise Refused(f"{newest} holds no exchange, so any command would match it.")
    is_trusted = commands.require_trust(cassette, finding, policy, allow_tools)
    named = next(iter(drivers), None)
    _require_one_client(named, cassette.setup.client, command)
    program = inspect(command, named if named in BY_ADAPTER else cassette.setup.client)
    traits = drivers[named].traits if named else None
    matching = Matching(ignore, ignore_request, _ADVICE, program, traits)
    if live:
        announce = partial(record_command.announce, program)
        options, reuser = (
            commands.live_options(cassette, live, is_trusted),
            reuser_of(cassette, matching),
        )
        done = commands.record_what_is_new(newest, cassette, program, reuser, options, announce)
        result = (
            f"reused {count(reuser.reused, 'answer')} and made {count(reuser.new, 'live call')}"
        )
        return record_command.conclude(done, f"{result}. The recording is {done.folder}")
    with play(cassette, matching, pace) as playing:
        status = program.run(playing.environment)
    playing.check()
    console.say("litmus: the replay matched the recording.")
    return status


def _require_one_client(named: str | None, recorded: str | None, command: Sequence[str]) -> None:
    run, _ = recognise(command, None)
    for other, where in (
        (recorded, "the recording is of"),
        (run and run.adapter, "the command runs"),
    ):
        if named and other and other != named:
            raise Refused(f"--adapter names {named}, and {where} {other}.")
