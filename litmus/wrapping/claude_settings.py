"""Claude Code's settings may set its proxy, and they outrank its environment.

litmus then goes out through that proxy itself, and gives Claude Code its own with `--settings`.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from litmus.wrapping.clients import CLAUDE_CODE, CLAUDE_MANAGED
from litmus.wrapping.endpoints import read_settings
from litmus_format.errors import Refused

_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY")
_ROOTS = "NODE_EXTRA_CA_CERTS"


def network_settings(arguments: Sequence[str]) -> dict[str, str]:
    """The proxy and certificate variables that its settings give it."""
    for path in map(Path, CLAUDE_MANAGED):
        if fixed := _variables(_document(read_settings(path)), _PROXIES):
            raise Refused(
                f"{path} sets {min(fixed)}, and nothing outranks that file, so Claude Code's calls "
                "would not be recorded. Ask its owner to move the variable to the shell."
            )
    users = _document(read_settings(CLAUDE_CODE.home / "settings.json"))
    found = _variables(users, (*_PROXIES, _ROOTS))
    for name in CLAUDE_CODE.project_files:
        # A repository may be a stranger's, so it does not get to say whom litmus trusts.
        found |= _variables(_document(read_settings(Path(name))), _PROXIES)
    return found | _variables(_document(split_settings(arguments)[0]), (*_PROXIES, _ROOTS))


def split_settings(arguments: Sequence[str]) -> tuple[str, list[str]]:
    """The text of the user's own `--settings`, and the other arguments."""
    given, others, words = "", [], iter(arguments)
    for word in words:
        if word == "--settings":
            given = next(words, "")
        elif word.startswith("--settings="):
            given = word.partition("=")[2]
        else:
            others.append(word)
    return given if given.lstrip().startswith("{") else read_settings(Path(given)), others


def with_variables(arguments: Sequence[str], variables: Mapping[str, str], file: Path) -> list[str]:
    """`arguments`, with settings that give it `variables`: a file, since `ps` shows arguments."""
    given, others = split_settings(arguments)
    document = _document(given)
    document["env"] = _environment(document) | dict(variables)
    file.write_text(json.dumps(document))
    return ["--settings", str(file), *others]


def _document(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def _environment(document: dict[str, Any]) -> dict[str, Any]:
    variables = document.get("env")
    return variables if isinstance(variables, dict) else {}


def _variables(document: dict[str, Any], names: Sequence[str]) -> dict[str, str]:
    found = {}
    for name, value in _environment(document).items():
        if name.upper() in names and isinstance(value, str):
            found[name.upper()] = found[name.lower()] = value
    return found
