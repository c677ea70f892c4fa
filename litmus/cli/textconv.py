"""litmus textconv"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from litmus.cli import flags


def textconv(
    cassette: Annotated[Path, Argument(help="A cassette.")], limit: flags.Limit = None
) -> None:
    """Print a cassette as plain messages, for `git diff`.

    \b
    Examples:
      litmus textconv cassettes/examples/codex-pass/02.cassette.jsonl
      echo '*.cassette.jsonl diff=litmus' >> .gitattributes
      git config diff.litmus.textconv 'litmus textconv'
    """
    from litmus.comparing.plain_text import lines_of
    from litmus_format.bundles import open_cassette
    from litmus_format.errors import BadEvidence
    from litmus_format.limits import Limits
    from litmus_reports.text import inert

    try:
        for line in lines_of(open_cassette(cassette, Limits.parse(limit or ()))):
            print(inert(line))
    except BadEvidence as error:  # at an error, git would show nothing of any other file either
        print(inert(f"litmus cannot read this: {error}"))
