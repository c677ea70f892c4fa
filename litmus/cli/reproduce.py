"""litmus reproduce"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from litmus.cli import console, flag_groups, flags


def reproduce(
    session: Annotated[
        Path | None,
        Argument(
            help="A client's session file, or a recording of one session. "
            "[default: the newest session of this folder]",
            show_default=False,
        ),
    ] = None,
    compaction: Annotated[
        int | None,
        Option(metavar="N", help="Which one, as `litmus explain` counts. [default: the last]"),
    ] = None,
    adapter: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="The client to try. Repeatable. [default: the session's own]"),
    ] = None,
    client_version: flags.ClientVersion = None,
    find: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Say whether the client loses TEXT, and where. Repeatable."),
    ] = None,
    shrink: Annotated[
        bool, Option("--shrink", help="Also find the fewest records that show the loss.")
    ] = False,
    output: flag_groups.Output = Path("cassettes"),
    json: flags.Json = False,
    limit: flags.Limit = None,
) -> None:
    """Find the step at which a client lost part of your session.

    The client compacts a skeleton of the session, which has its lengths and none of its words.
    That needs no key, and gives a signed run that you can share.

    \b
    Example:
      litmus reproduce cassettes/sessions/forgotten-rule.json --adapter pi
    """
    import msgspec

    from litmus.reproducing import running, wording
    from litmus_explain.newest import newest_session
    from litmus_format.limits import Limits

    console.collect_less_often()
    limits = Limits.parse(limit or ())
    if session is None:
        session = newest_session(limits)
        console.say(f"The newest session of this folder is {session}")
    adapters = flags.listed(adapter)
    request = running.Request(
        session, compaction, adapters, client_version, find or (), shrink, output, limits
    )
    with console.progress(1) as progress:
        found = running.reproduce(request, progress)
    if not json:
        console.print_blocks(*wording.blocks(found))
        return
    documents = msgspec.to_builtins(found)
    for document in documents:
        for loss in document["losses"]:
            del loss["text"], loss["text_line"]
    console.print_json(documents if len(documents) > 1 else documents[0])
