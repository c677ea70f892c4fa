"""litmus show"""

import sys
from itertools import chain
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
        Option(metavar="TEXT", help="Say which requests held it, and where it went. Repeatable."),
    ] = None,
    full: Annotated[bool, Option("--full", help="Do not shorten long messages.")] = False,
    limit: flags.Limit = None,
) -> None:
    """Print a cassette's conversation: its threads, compactions and usage.

    \b
    Example:
      litmus show cassettes/examples/opencode-loss/02.cassette.jsonl --find Replay
    """
    from litmus.finding import search
    from litmus.reports import conversation
    from litmus.reports.searches import outline_search
    from litmus.transcript import read_transcript
    from litmus_format.bundles import open_cassette
    from litmus_format.limits import Limits

    if "" in (find or ()):
        raise Refused("--find needs some text.")
    opened = open_cassette(cassette, Limits.parse(limit or ()))
    transcript = read_transcript(opened)
    searches = [search(transcript, text) for text in find or ()]
    if json:
        console.print_json(conversation.as_json(transcript, searches))
    elif searches:
        outlines = (outline_search(transcript, found) for found in searches)
        console.print_blocks(*chain.from_iterable(outlines))
    else:
        sys.stdout.write(conversation.render(transcript, full, console.wants_colour()))
    if opened.unfinished:
        console.say(f"litmus: {opened.unfinished}")
