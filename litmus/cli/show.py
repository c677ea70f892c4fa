"""litmus show"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from litmus.cli import console, flags
from litmus_format.errors import Refused


def show(
    cassette: Annotated[Path, Argument(help="A cassette, or a folder or .zip that holds one.")],
    json: flags.Json = False,
    find: Annotated[
        str | None,
        Option(metavar="TEXT", help="Say which requests held TEXT, and where it vanished."),
    ] = None,
    full: Annotated[bool, Option("--full", help="Do not shorten long messages.")] = False,
    limit: flags.Limit = None,
) -> None:
    """Print a cassette's conversation, boundaries and usage.

    \b
    Example:
      litmus show cassettes/examples/opencode-loss/02.cassette.jsonl --find Replay
    """
    from litmus.reports import conversation
    from litmus.transcript import as_json, read_transcript
    from litmus_format.bundles import open_cassette
    from litmus_format.limits import Limits

    if find == "":
        raise Refused("--find needs some text.")
    opened = open_cassette(cassette, Limits.parse(limit or ()))
    transcript = read_transcript(opened)
    if json:
        console.print_json(as_json(transcript, find))
    elif find:
        sys.stdout.write(conversation.render_search(transcript, find, console.wants_colour()))
    else:
        sys.stdout.write(conversation.render(transcript, full, console.wants_colour()))
    if opened.unfinished:
        console.say(f"litmus: {opened.unfinished}")
