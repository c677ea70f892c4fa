"""litmus redact"""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from litmus.cli import console, flags


def redact(
    path: Annotated[Path, Argument(help="A folder, a cassette or a .zip. It is left as it is.")],
    output: Annotated[Path, Option(metavar="DIR|ZIP", help="Where the copy goes. It must be new.")],
    secret: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Remove this too. Repeatable.")
    ] = None,
    pattern: Annotated[
        list[str] | None, Option(metavar="RE", help="Remove what this matches too. Repeatable.")
    ] = None,
    withhold: Annotated[
        list[str] | None, Option(metavar="system", help="Drop system prompts.")
    ] = None,
    key: flags.Key = None,
    limit: flags.Limit = None,
) -> None:
    """Make a copy to share, with the same digests and verdicts.

    Removes keys, tokens, e-mail addresses, home paths, user and host names, account and device
    ids, and git remotes.

    \b
    Example:
      litmus redact cassettes/ --output bug.zip --secret acme-internal
    """
    from litmus import api
    from litmus.reports.outline import Block, Heading, Paragraph, Table
    from litmus.reports.text import count
    from litmus_format.limits import Limits

    done = api.redact(
        path,
        output,
        secrets=secret or (),
        patterns=pattern or (),
        withhold=flags.listed(withhold),  # type: ignore[arg-type]
        key=key,
        limits=Limits.parse(limit or ()),
    )
    changed = f"{count(done.parts, 'part')} of {count(done.cassettes, 'cassette')}"
    blocks: list[Block] = [Heading(f"Replaced {changed}. Every digest and result is unchanged.")]
    if done.replaced:
        blocks.append(
            Table(["replaced", "values"], [[k, f"{n:,}"] for k, n in sorted(done.replaced.items())])
        )
    if done.deciding_parts:
        blocks.append(
            Paragraph(f"{done.deciding_parts} of them decide a result. Reports will say so.")
        )
    if withhold and "withheld" not in done.replaced:
        blocks.append(Paragraph("No system prompt was found, so none was withheld."))
    for flag, given in (("--secret", secret), ("--pattern", pattern)):
        blocks += [
            Paragraph(f"{flag} number {number} was found nowhere. Check its spelling and case.")
            for number, wish in enumerate(given or (), start=1)
            if wish in done.unmatched
        ]
    blocks.append(Paragraph("Read it before you share it: no rule finds every secret."))
    console.print_blocks(*blocks)
    console.say(f"Check it with: litmus verify {shlex.quote(str(done.path))}")
