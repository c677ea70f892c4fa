"""litmus hook write, litmus hook run"""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from litmus_format.errors import unknown_name

app = Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Give an agent your words back after each compaction.\n\n\b\nExample:\n"
    "  litmus hook write claude-code --output recap",
)

_Client = Annotated[str, Argument(help="claude-code, gemini-cli, opencode-cli or pi.")]


@app.command()
def write(
    client: _Client,
    output: Annotated[Path, Option(metavar="DIR", help="A new folder, laid out as a home.")],
) -> None:
    """Write the hook, and say how to take it into use. None of your settings is changed."""
    from litmus.hooking.writing import PLUGINS, write_hook

    if client not in PLUGINS:
        raise unknown_name("client with a hook", client, PLUGINS)
    written, target = write_hook(client, output), PLUGINS[client].installed_at()
    test = f"litmus record --adapter {client} --scenario your-words --stand-in forgetful"
    test += f" --client-files {_quoted(output)}"
    copy = f"mkdir -p {_quoted(target.parent)} && cp -R {_quoted(written)} {_quoted(target.parent)}"
    print(f"Wrote the hook to {written}")
    print(f"To test it:\n  {test}\nTo take it into use:\n  {copy}")
    print(f"To take it out:\n  rm -r {_quoted(target)}")


@app.command()
def run(client: _Client) -> None:
    """What the hook calls. It reads the client's event, and prints the recap if one is due."""
    from litmus.hooking import running

    running.run(client)


def _quoted(path: Path) -> str:
    if path.is_relative_to(Path.home()):
        return f"~/{shlex.quote(str(path.relative_to(Path.home())))}"
    return shlex.quote(str(path))
