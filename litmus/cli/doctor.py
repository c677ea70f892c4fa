"""litmus doctor"""

import shutil
from typing import TYPE_CHECKING

from litmus.cli import console, flags

if TYPE_CHECKING:
    from litmus_adapters.clients.installed import Installation

_NONE_NEEDED = (
    "Only testing a client needs one. `explain`, `verify`, the gauntlet and recording a program "
    "of your own do not."
)
_NEXT = "To test one, with no key: `litmus record --stand-in faithful --adapter NAME`"
_NO_NPM = "npm was not found. To install a client with it, first install Node 20 or later."


def doctor(verbose: flags.Verbose = False, json: flags.Json = False) -> None:
    """List the clients that are installed, and how to get the rest.

    \b
    Example:
      litmus doctor
    """
    from concurrent.futures import ThreadPoolExecutor

    from litmus_adapters.clients import installed
    from litmus_reports.document import Block, Facts, Heading, Paragraph, table_of

    with ThreadPoolExecutor() as pool:
        clients = list(pool.map(installed.examine, installed.client_names()))
    if json:
        console.print_json({"clients": clients})
        return
    missing = [client for client in clients if client.path is None]
    found = len(clients) - len(missing)
    verb = "is" if found == 1 else "are"
    blocks: list[Block] = [Heading(f"{found} of {len(clients)} clients {verb} installed.")]
    blocks.append(table_of([_row(client, verbose) for client in clients]))
    if unpinned := [client for client in clients if not client.validated]:
        blocks.append(Paragraph("To install the version that litmus was tested with:"))
        blocks.append(Facts([(client.adapter, f"`{client.install}`") for client in unpinned]))
    if any(each.install.startswith("npm ") for each in missing) and not shutil.which("npm"):
        blocks.append(Paragraph(_NO_NPM))
    console.print_blocks(*blocks, Paragraph(_NEXT if found else _NONE_NEEDED))


def _row(client: "Installation", verbose: bool) -> dict[str, str]:
    version = (client.version or "unknown") + ("" if client.validated else ", untested")
    return {
        "--adapter": client.adapter,
        "version": version if client.path else "missing",
        "interruptions, for --boundary": ", ".join(b for b in client.boundaries if b != "none"),
        "file": (client.path or "") if verbose else "",
    }
