"""litmus doctor"""

import shutil
from typing import TYPE_CHECKING

from litmus.cli import console, flags

if TYPE_CHECKING:
    from litmus_adapters.clients.installed import Installation

_LEGEND = (
    "An adapter is what `litmus record --adapter` takes. Its boundaries are the kinds of "
    "compaction and restart that litmus can put it through. A validated version is one that "
    "litmus was tested with."
)
_NONE_NEEDED = (
    "Only testing a client needs one. `explain`, `verify`, the gauntlet and recording a program "
    "of your own do not."
)
_NO_NPM = "npm was not found. To install a client with it, first install Node 20 or later."


def doctor(json: flags.Json = False) -> None:
    """List the clients that are installed, and how to get the rest.

    \b
    Example:
      litmus doctor
    """
    from concurrent.futures import ThreadPoolExecutor

    from litmus_adapters.clients import installed
    from litmus_reports.document import Block, Facts, Heading, Paragraph, with_code

    with ThreadPoolExecutor() as pool:
        clients = list(pool.map(installed.examine, installed.client_names()))
    if json:
        console.print_json({"clients": clients})
        return
    missing = [client for client in clients if client.path is None]
    found = len(clients) - len(missing)
    verb = "is" if found == 1 else "are"
    blocks: list[Block] = [Heading(f"{found} of {len(clients)} clients {verb} installed.")]
    if not found:
        blocks.append(Paragraph(with_code(_NONE_NEEDED)))
    blocks.append(Paragraph(with_code(_LEGEND)))
    blocks += [Facts(_rows(client)) for client in clients]
    needs_npm = any(client.install.startswith("npm ") for client in missing)
    if needs_npm and not shutil.which("npm"):
        blocks.append(Paragraph(_NO_NPM))
    console.print_blocks(*blocks)


def _rows(client: "Installation") -> list[tuple[str, str]]:
    rows = [("adapter", client.adapter)]
    if client.path is None:
        rows.append(("install", client.install))
    else:
        rows += [("path", client.path), ("version", _version(client))]
    rows.append(("boundaries", ", ".join(client.boundaries)))
    return rows


def _version(client: "Installation") -> str:
    if client.validated:
        return f"{client.version}, validated"
    return f"{client.version or 'unknown'}, not validated; to pin it: `{client.install}`"
