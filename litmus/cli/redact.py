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
        list[str] | None,
        Option(metavar="system|dataset", help="Drop system prompts, or lock a gauntlet's data."),
    ] = None,
    key: flags.Key = None,
    limit: flags.Limit = None,
    json: flags.Json = False,
) -> None:
    """Make a copy to share, with the same digests and verdicts.

    Removes keys, passwords, personal details, public IP addresses, home paths, user and host
    names, account and device ids, and git remotes. Then it lists what still looks like a secret.

    \b
    Example:
      litmus redact cassettes/ --output bug.zip --secret acme-internal
    """
    from litmus.sharing import copying, summary
    from litmus_format.keys import SigningKey
    from litmus_format.limits import Limits
    from litmus_redaction.scanner import RedactionOptions

    options = RedactionOptions(
        tuple(secret or ()), tuple(pattern or ()), tuple(flags.listed(withhold))
    )
    limits = Limits.parse(limit or ())
    signer = SigningKey.load(key)
    done = copying.redact(path, output, options, signer, limits)
    if json:
        unmatched = summary.unmatched(done, options)
        console.print_json(vars(done) | {"path": str(done.path), "unmatched": unmatched})
        return
    console.print_blocks(*summary.blocks(done, options))
    needs = " --dataset FILE" if "dataset" in options.withhold else ""
    console.say(f"Check it with: litmus verify {shlex.quote(str(done.path))}{needs}")
