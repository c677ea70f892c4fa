"""The hook's files for each client, laid out as a home.

Each is a plugin in a place of its own, so that taking it into use edits no settings file.
"""

import json
import os
import shlex
import sys
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from litmus.version import VERSION
from litmus_format.errors import Refused

_NAME = "litmus-recap"
_SECONDS = 30


class Plugin(NamedTuple):
    #: The client's folder in a home, and the variable that may move it, with what follows that.
    folder: str
    moved_by: str
    #: The plugin's file or folder, inside the client's.
    place: str
    #: From the hook's command to its files, by their paths from `place`.
    contents: Callable[[list[str]], dict[str, str]]

    def installed_at(self) -> Path:
        variable, _, rest = self.moved_by.partition("/")
        moved = os.environ.get(variable)
        return (Path(moved, rest) if moved else Path.home() / self.folder) / self.place


def _command_hook(
    manifest: str, matchers: dict[str, str], timeout: int, command: list[str]
) -> dict[str, str]:
    # A client blocks the prompt on status 2, which a broken Python may give.
    hook = {"type": "command", "command": f"{shlex.join(command)} || exit 0", "timeout": timeout}
    about = "Gives the agent your words back after a compaction"
    events = {event: [{"matcher": matcher, "hooks": [hook]}] for event, matcher in matchers.items()}
    documents = {
        manifest: {"name": _NAME, "version": VERSION, "description": about},
        "hooks/hooks.json": {"hooks": events},
    }
    return {name: json.dumps(document, indent=2) + "\n" for name, document in documents.items()}


def _script(name: str, command: list[str]) -> dict[str, str]:
    folder = files(__package__) / "plugins"
    parts = [(folder / each).read_text("utf-8") for each in (name, "ask.js")]
    constants = f"const COMMAND = {json.dumps(command)};\nconst TIMEOUT = {_SECONDS * 1000};\n"
    return {"": "\n".join([*parts, constants])}


PLUGINS = {
    "claude-code": Plugin(
        ".claude",
        "CLAUDE_CONFIG_DIR",
        f"skills/{_NAME}",
        partial(
            _command_hook,
            ".claude-plugin/plugin.json",
            {"SessionStart": "compact|resume", "UserPromptSubmit": ""},
            _SECONDS,
        ),
    ),
    "gemini-cli": Plugin(
        ".gemini",
        "GEMINI_CLI_HOME/.gemini",
        f"extensions/{_NAME}",
        partial(_command_hook, "gemini-extension.json", {"BeforeAgent": "*"}, _SECONDS * 1000),
    ),
    "opencode-cli": Plugin(
        ".config/opencode",
        "XDG_CONFIG_HOME/opencode",
        f"plugins/{_NAME}.js",
        partial(_script, "opencode.js"),
    ),
    "pi": Plugin(
        ".pi/agent", "PI_CODING_AGENT_DIR", f"extensions/{_NAME}.js", partial(_script, "pi.js")
    ),
}


def write_hook(client: str, output: Path) -> Path:
    """Returns the plugin's file or folder."""
    if output.exists() and not (output.is_dir() and not any(output.iterdir())):
        raise Refused(f"{output} exists. The hook goes into a new folder, so that it changes none.")
    plugin = PLUGINS[client]
    place = output / plugin.folder / plugin.place
    # The client's PATH may lack litmus. The flags keep a project's own modules out of it.
    command = [sys.executable, "-E", "-P", "-m", "litmus", "hook", "run", client]
    for name, text in plugin.contents(command).items():
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        (place / name).write_text(text, "utf-8")
    return place
