"""What `litmus record -- COMMAND` says before and after the command."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from litmus.cli import console
from litmus.recording.command import RecordedCommand, record_command
from litmus.recording.options import Options
from litmus.wrapping.program import Program, inspect
from litmus_conversation.clients import title_of
from litmus_proxy.command_route import CommandRoute
from litmus_proxy.providers import is_provider
from litmus_proxy.route import address_of
from litmus_reports.text import count


def record(command: list[str], adapter: str | None, options: Options, hosts: frozenset[str]) -> int:
    """Returns the exit status."""
    program = inspect(command, adapter)
    done = record_command(program, options, hosts, partial(announce, program))
    return conclude(done, _result(program, done))


def conclude(done: RecordedCommand, result: str) -> int:
    for line in (*_troubles(done), result):
        console.say(f"litmus: {line}")
    return done.status or (3 if done.problems else 0)


def announce(program: Program, route: CommandRoute, folder: Path) -> None:
    client = program.client
    whose = f"{title_of(client.adapter)}'s" if client else "the command's"
    if route.divert:
        calls, others = "model calls, which the stand-in answers,", "other hosts are refused."
    else:
        calls = f"calls to {_destinations(route)}"
        others = "other traffic passes through, and is not stored."
    console.say(f"litmus: recording {whose} {calls} in {folder}")
    console.say(f"litmus: {others}")
    if client and client.foreground_flag and program.position is None:
        flag = client.foreground_flag
        console.say(f"litmus: your script must give {client.command} the flag {flag}.")


def _destinations(route: CommandRoute) -> str:
    if route.base_url:
        places = [f"{route.base_url} ({', '.join(sorted(route.apis)) or 'its API is not known'})"]
    else:
        # Only the host and port: the rest of a URL in the user's settings may hold a password.
        addresses = filter(None, map(address_of, route.endpoints))
        places = [f"{host}:{port}".removesuffix(":443") for host, port in addresses]
        places.append("any known model provider")
    return " or ".join(dict.fromkeys([*sorted(route.hosts), *places]))


def _troubles(done: RecordedCommand) -> Iterator[str]:
    for cause, number in done.tap.failures.most_common(3):
        yield f"{count(number, 'call')} failed: {cause}"
    for cause, number in done.unrecorded.refused.most_common(3):
        # A client's telemetry is refused in every offline run.
        if not (done.route.divert and done.route.is_client):
            yield f"{count(number, 'request')} refused: {cause}."
    for cause, number in done.tap.missed.most_common(3):
        yield f"{count(number, 'call')} went through unrecorded. {cause}"
    for host in done.unrecorded.distrusted:
        if is_provider(host) or not done.route.divert:
            yield (
                f"a program would not take litmus's certificate for {host}, as Go on macOS and "
                "Java do not. To record it, give --base-url: that needs no certificate."
            )
    yield from done.problems
    if done.tap.model_calls and (hosts := _tunnelled(done)):
        yield f"not stored: the traffic to {', '.join(hosts)}. --allow-host records a host."


def _tunnelled(done: RecordedCommand) -> list[str]:
    return [host for host, _ in done.unrecorded.tunnelled.most_common(5)]


def _result(program: Program, done: RecordedCommand) -> str:
    """The last line."""
    calls, others = done.tap.model_calls, done.tap.other_calls
    source = " with the stand-in model" if done.route.divert else ""
    if not (calls or others):
        return f"no model call was recorded. {_likely_cause(program, done)}"
    recorded = count(calls, "model call") if calls else "no model call that litmus can read"
    if others:
        recorded += f", and {count(others, 'other request')},"
    return f"recorded {recorded}{source} in {done.folder}"


def _likely_cause(program: Program, done: RecordedCommand) -> str:
    unrecorded = done.unrecorded
    was_refused = unrecorded.refused and not (done.route.divert and program.client)
    if done.tap.failures or done.tap.missed or unrecorded.distrusted or was_refused:
        return "The likely cause is on the line above."
    if done.route.divert and program.client:
        return (
            f"If {program.client.command} wanted to sign in or to connect, first set it up without "
            "litmus: the stand-in refuses other hosts. Otherwise see its own error."
        )
    if done.status:
        return f"The command failed (exit {done.status}): see its own error first."
    hints = []
    if hosts := _tunnelled(done):
        hints.append(f"If its model is at {' or '.join(hosts)}, give --allow-host with that host.")
    if program.client and not done.route.divert:
        hints.append("If its model is on this machine, give --allow-host localhost.")
    if not hints:
        hints.append("It may have made none, or it ignores HTTPS_PROXY and needs --base-url.")
    return " ".join(hints)
