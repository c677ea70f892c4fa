"""Replaying a cassette to a user's command, or recording only what is new in its calls."""

import io
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from litmus.recording.command import RecordedCommand, record_command
from litmus.recording.options import Options
from litmus.replaying.verified import check_signers
from litmus.wrapping.base_urls import SDK_VARIABLES, variables_in_use
from litmus.wrapping.program import Program
from litmus_conversation.dialects import reader_for
from litmus_conversation.recorded import read_calls
from litmus_format.bundles import StoredFile, cassettes_at
from litmus_format.cassette import Cassette
from litmus_format.errors import Refused
from litmus_format.limits import Limits
from litmus_format.reader import read_cassette
from litmus_proxy.command_route import CommandRoute
from litmus_proxy.replay.reusing import Reuser
from litmus_proxy.route import address_of
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.policy import Policy

#: How any API that litmus does not read is likely to spell a tool's call.
_TOOL_CALL = (b"tool_call", b"toolcall", b"tool_use", b"tooluse", b"function_call", b"functioncall")
_LONGEST_OPENING = 8192


def newest_recording(path: Path, command: Sequence[str], limits: Limits) -> Path:
    """Of several runs in a folder, the newest whole one of this command, or of the only one."""
    if not path.is_dir() or len(entries := cassettes_at(path, limits)) < 2:
        return path
    newest: dict[tuple[str, ...], Path] = {}
    for entry in sorted(entries, key=partial(_recency, limits=limits), reverse=True):
        cassette = entry.cassette(limits)
        words = cassette.note("command", tuple[str, ...])
        if words and cassette.exchanges and not cassette.unfinished:
            if words == tuple(command):
                return entry.file.parent
            newest.setdefault(words, entry.file.parent)
    return next(iter(newest.values())) if len(newest) == 1 else path


def _recency(entry: StoredFile, limits: Limits) -> tuple[int, int, Path]:
    """Only the cassette's first line is read."""
    with entry.open(limits) as file:
        first = io.BytesIO(file.readline(_LONGEST_OPENING))
    started = read_cassette(first, entry.name, limits).opening.started
    return started, entry.file.stat().st_mtime_ns, entry.file.parent


def require_trust(
    cassette: Cassette, finding: CassetteFinding, policy: Policy, allow_tools: bool
) -> bool:
    """Refuses a stranger's tool calls. Returns whether each signer is the user, or is trusted."""
    check = partial(check_signers, finding, policy, runs="its tool calls")
    if check(allow_any=True):
        return True
    return check(allow_any=allow_tools or not _holds_tool_calls(cassette))


def _holds_tool_calls(cassette: Cassette) -> bool:
    for call in read_calls(cassette):
        if call.answer.calls or any(extra.kind == "unknown" for extra in call.answer.extras):
            return True
    for exchange in cassette.exchanges:
        is_a_call = exchange.method == "POST" or exchange.is_websocket
        if is_a_call and reader_for(exchange.url):
            continue  # it was read above
        body = exchange.response_body.lower()
        if any(word in body for word in _TOOL_CALL):
            return True
    return False


def live_options(cassette: Cassette, options: Options, is_trusted: bool) -> Options:
    """`options`, with the base URL that the cassette was recorded with, unless one is given."""
    setup = cassette.setup
    if cassette.opening.source == "stand-in":
        raise Refused(
            f"{cassette.name} holds the stand-in's answers, which a live recording cannot reuse. "
            "Record it whole, with `litmus record --allow-live`."
        )
    if options.base_url or not setup.base_url:
        return options
    if not is_trusted:
        raise Refused(
            f"{cassette.name} is not signed by your key, so your API key does not go to the base "
            "URL that it names. Give --base-url, or name its signer with --trust."
        )
    names = [name for name, url in setup.endpoints.items() if url == setup.base_url]
    for name, url in variables_in_use().items():
        if name in names and address_of(url) != address_of(setup.base_url):
            raise Refused(
                f"{cassette.name} was recorded with --base-url {setup.base_url}, and {name} now "
                "names another server. Say where its key is to go, with --base-url."
            )
    apis = tuple(SDK_VARIABLES[name] for name in names if name in SDK_VARIABLES)
    return replace(options, base_url=setup.base_url, apis=apis)


def record_what_is_new(
    source: Path,
    cassette: Cassette,
    program: Program,
    reuser: Reuser,
    options: Options,
    on_start: Callable[[CommandRoute, Path], None],
) -> RecordedCommand:
    """An empty run is not kept, nor is one beside the run that it repeats."""
    urls = {each.url: None for each in cassette.exchanges if each.url.startswith("https:")}
    watching = replace(program, endpoints=(*program.endpoints, *urls))
    done = record_command(watching, options, frozenset(), on_start, reuser)
    is_beside = source.resolve().is_relative_to(options.output.resolve())
    if (is_beside and not reuser.changed) or not (reuser.reused or reuser.new):
        shutil.rmtree(done.folder)
        return replace(done, folder=source)
    return done
