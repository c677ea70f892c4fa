"""litmus show"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from litmus.cli import console, flags

if TYPE_CHECKING:
    from litmus_explain.sessions import SessionEvidence


def show(
    cassette: Annotated[
        Path, Argument(help="A cassette, a folder or .zip that holds one, or a session file.")
    ],
    json: flags.Json = False,
    find: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Say which requests held TEXT, and where it went. Repeatable."),
    ] = None,
    full: Annotated[bool, Option("--full", help="Do not shorten long messages.")] = False,
    limit: flags.Limit = None,
) -> None:
    """Print the conversation in a recording or a session file.

    \b
    Example:
      litmus show cassettes/examples/opencode-loss/02.cassette.jsonl --find Replay
    """
    from litmus_conversation.session_files.stored import imported_client
    from litmus_explain.cassettes import locator, of_cassette
    from litmus_explain.discovery import evidence_of_session
    from litmus_explain.find import find_text
    from litmus_explain.text_lines import locate_trace
    from litmus_explain.transcript import read_transcript
    from litmus_format.bundles import open_cassette
    from litmus_format.limits import Limits
    from litmus_reports.find import section
    from litmus_reports.transcript import as_json, blocks

    limits = Limits.parse(limit or ())
    if session := evidence_of_session(cassette, limits):
        _show_session(session, find or [], json, full)
        return
    opened = open_cassette(cassette, limits)
    if imported_client(opened) and (find or not json):
        _show_session(of_cassette(str(cassette), opened), find or [], json, full)
        return
    transcript = read_transcript(opened)
    traces = [find_text(text, transcript._conversation, transcript) for text in find or ()]
    if json:
        console.print_json(as_json(transcript, traces))
    elif traces:
        locate = locator([opened], [0])
        for found in traces:
            locate_trace(found, locate)
        console.print_blocks(*(section(found, transcript) for found in traces))
    else:
        console.page_blocks(*blocks(transcript, full))
    if opened.unfinished:
        console.say(f"litmus: {opened.unfinished}")


def _show_session(session: "SessionEvidence", find: list[str], json: bool, full: bool) -> None:
    from litmus_explain.find import find_text
    from litmus_explain.text_lines import locate_trace
    from litmus_reports.find import section
    from litmus_reports.sessions import conversation

    traces = [find_text(text, session.conversation) for text in find]
    if json:
        console.print_json(conversation.as_json(session, traces))
    elif traces:
        for found in traces:
            locate_trace(found, session.locate)
        console.print_blocks(*map(section, traces))
    else:
        console.page_blocks(*conversation.blocks(session, full))
