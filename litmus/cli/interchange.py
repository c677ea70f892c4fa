"""litmus import, litmus export"""

import re
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from litmus.cli import console, flags

#: How an export begins. A file that vcrpy or a browser wrote may be the only recording there is.
_EXPORTED = re.compile(rb'# Exported by litmus|\{\s+"log": [^\[]+"name": "litmus"')


def import_(
    file: Annotated[
        Path, Argument(help="A client's session file, or a vcrpy or HAR file, gzipped or not.")
    ],
    output: Annotated[Path, Option(metavar="DIR", help="It gets a new folder here.")] = Path(
        "cassettes"
    ),
    key: flags.Key = None,
    limit: flags.Limit = None,
) -> None:
    """Turn a session file, or a vcrpy or HAR file, into a cassette.

    A recording loses its credentials. A session file is stored whole, ready for `litmus redact`.

    \b
    Example:
      litmus import recording.yaml --output cassettes/
    """
    from litmus.interchange.importing import open_foreign, record_foreign
    from litmus.recording.runs import Run
    from litmus_conversation.clients import title_of
    from litmus_conversation.session_files import files, stored
    from litmus_format.events import Slot
    from litmus_format.keys import SigningKey
    from litmus_format.limits import Limits
    from litmus_reports.document import Block, Command, Facts, Heading, Paragraph
    from litmus_reports.text import count

    limits = Limits.parse(limit or ())
    session = files.open_session(file, limits)
    exchanges = [] if session else open_foreign(file, limits)
    slot = Slot(1, "command")
    run = Run(output, SigningKey.load(key), [slot], "imported", limits=limits)
    with run.attempt(slot) as recorder:
        losses = stored.store(session, recorder) if session else record_foreign(exchanges, recorder)
        run.seal(recorder)
    run.finish()
    facts = [("Not kept", loss) for loss in losses]
    imported = count(len(exchanges), "exchange")
    advice: list[Block] = []
    if session:
        title = title_of(session.identity.format.habits.client)
        imported = f"a session of {title}, from {count(len(session.paths), 'file')}"
        advice.append(Paragraph("It holds all that was said and read. To share it, first run:"))
        advice.append(Command([("litmus", "redact", str(run.folder), "--output", "session.zip")]))
    console.print_blocks(Heading(f"Imported {imported}."), Facts(facts), *advice)
    console.say(f"Wrote {recorder.path}")


def export(
    cassette: Annotated[Path, Argument(help="A cassette, or a folder or .zip that holds one.")],
    format_: Annotated[str, Option("--format", metavar="vcr|har")],
    output: flags.OutputFile = None,
    limit: flags.Limit = None,
) -> None:
    """Write a cassette's exchanges as vcrpy YAML or HAR.

    The copy has no seal. Unless the cassette is redacted, only you can read the file.

    \b
    Example:
      litmus export cassettes/examples/codex-pass/02.cassette.jsonl \\
          --format har --output codex.har
    """
    from litmus.interchange import har, vcr_file
    from litmus.interchange.foreign import can_hold, exchanges_of
    from litmus.version import VERSION
    from litmus_verifier.audit import open_verified

    kind = flags.choose("format", format_, Literal["vcr", "har"])
    opened = open_verified(cassette, replace(flags.policy(None, limit), needs_whole=False))
    if opened.unfinished:
        console.say(f"litmus: {opened.unfinished}")
    is_private = not opened.redactors
    if kind == "har":
        console.write_output(output, har.write(opened, VERSION), _EXPORTED, is_private)
    else:
        console.write_output(output, vcr_file.write(exchanges_of(opened)), _EXPORTED, is_private)
        if left := sum(not can_hold(exchange) for exchange in opened.exchanges):
            console.say(f"Left out {left}: vcrpy holds no WebSocket or unanswered call. HAR does.")
    if is_private:
        console.say(
            "It holds all that was said and read. To share or commit one, export this copy:"
        )
        console.say(f"  litmus redact {shlex.quote(str(cassette))} --output redacted")
