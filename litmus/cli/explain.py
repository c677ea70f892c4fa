"""litmus explain"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from litmus.cli import console, flags
from litmus_format.errors import Refused


def explain(
    path: Annotated[
        Path | None,
        Argument(
            help="A client's session file, a cassette, a .zip, or a folder of them. "
            "[default: the newest session of this folder]",
            show_default=False,
        ),
    ] = None,
    find: Annotated[
        list[str] | None,
        Option(
            metavar="TEXT", help="Say whether TEXT is still there, or where it went. Repeatable."
        ),
    ] = None,
    everything: Annotated[
        bool, Option("--all", help="List every finding, and each summary in full.")
    ] = False,
    recap: Annotated[
        bool, Option("--recap", help="Print only what you said and the agent lost, to paste back.")
    ] = False,
    json: flags.Json = False,
    limit: flags.Limit = None,
) -> None:
    """Say what each compaction of a session left out.

    It only reads, and needs no model.

    \b
    Example:
      litmus explain cassettes/sessions/forgotten-rule.json
    """
    from litmus_explain.discovery import explain_newest, explain_path
    from litmus_explain.recaps import recap_text
    from litmus_explain.sessions import explain_session, explain_to_a_reader
    from litmus_format.limits import Limits
    from litmus_reports import sessions as section
    from litmus_reports.document import Detail
    from litmus_reports.text import inert

    limits = Limits.parse(limit or ())
    how = explain_session if json else explain_to_a_reader
    if path is None:
        explanation = explain_newest(find or (), limits, how)
        console.say(f"The newest session of this folder is {explanation.sessions[0].path}")
    else:
        explanation = explain_path(path, find or (), limits, how)
    if json:
        console.print_json(explanation)
    elif not recap:
        detail = Detail.FULL if everything else Detail.BRIEF
        console.print_blocks(*section.document(explanation, detail).blocks)
    else:
        sessions = [session for session in explanation.sessions if session.recap]
        if len(sessions) > 1:
            raise Refused(f"--recap is for one session. Name one, such as {sessions[0].path}.")
        if sessions:
            sys.stdout.write(inert(recap_text(sessions[0])))
        elif any(session.warnings for session in explanation.sessions):
            console.say("Cannot tell what is missing. Without --recap, litmus says why.")
        else:
            console.say("Nothing to paste back: no message of yours is missing.")
