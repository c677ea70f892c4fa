"""litmus doctor"""

from litmus.cli import console, flags


def doctor(json: flags.Json = False) -> None:
    """List the clients: where each is, its version, and what it supports.

    \b
    Example:
      litmus doctor
    """
    from concurrent.futures import ThreadPoolExecutor

    from litmus.reports.blocks import Block, Facts, Heading
    from litmus_adapters.clients import installed

    with ThreadPoolExecutor() as pool:
        clients = list(pool.map(installed.examine, installed.client_names()))
    if json:
        console.print_json({"clients": clients})
        return
    found = sum(client.path is not None for client in clients)
    blocks: list[Block] = [Heading(f"{found} of {len(clients)} clients are installed.")]
    for client in clients:
        if client.path is None:
            state = [("install", client.install)]
        else:
            tested = (
                "validated" if client.validated else f"not validated; to pin it: {client.install}"
            )
            state = [("path", client.path), ("version", f"{client.version or 'unknown'}, {tested}")]
        boundaries = ("boundaries", ", ".join(client.boundaries))
        blocks.append(Facts([("adapter", client.adapter), *state, boundaries]))
    console.print_blocks(*blocks)
