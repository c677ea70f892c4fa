"""litmus show"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from litmus.cli import console, flags
from litmus_format.errors import Refused


def show(
    cassette: Annotated[Path, Argument(help="A cassette, or a folder or .zip that holds one.")],
    json: flags.Json = False,
    find: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Say which requests held TEXT, and where it went. Repeatable."),
    ] = None,
    full: Annotated[bool, Option("--full", help="Do not shorten long messages.")] = False,
    limit: flags.Limit = None,
) -> None:
    """Print the conversation in a recording, request by request.

    \b
    Example:
      litmus show cassettes/examples/opencode-loss/02.cassette.jsonl --find Replay
    """
    from litmus_conversation.clients import title_of
    from litmus_conversation.session_files import files
    from litmus_explain.find import find_text
    from litmus_explain.transcript import read_transcript
    from litmus_format.bundles import open_cassette
    from litmus_format.limits import Limits
    from litmus_reports.find import section
    from litmus_reports.transcript import as_json, blocks

    limits = Limits.parse(limit or ())
    if session := files.open_session(cassette, limits):
        client = title_of(session.identity.format.habits.client)
        raise Refused(
            f"{cassette} is {client}'s own session file, and holds no "
            "requests to show. Use `litmus explain` on it."
        )
    opened = open_cassette(cassette, limits)
    transcript = read_transcript(opened)
    if find and transcript.session_of:
        raise Refused(
            f"{transcript.path} is an imported session file, and holds no requests. "
            "Use `litmus explain` with the same --find."
        )
    traces = [find_text(text, transcript._conversation, transcript) for text in find or ()]
    if json:
        console.print_json(as_json(transcript, traces))
    elif traces:
        console.print_blocks(*(section(found, transcript) for found in traces))
    else:
        console.print_blocks(*blocks(transcript, full))
    if opened.unfinished:
        console.say(f"litmus: {opened.unfinished}")
