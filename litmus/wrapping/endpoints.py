"""Finding the addresses that a program is set to send its model calls to.

One pattern reads JSON, TOML, `.env` files and arguments alike. It may find more than the program
will use, which costs nothing: an endpoint is only watched, and no call is sent there by litmus.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from litmus_format.errors import LitmusError
from litmus_format.textfiles import read_text
from litmus_proxy.route import address_of

_VARIABLE = (
    r"\b(?:ANTHROPIC\w*?|OPENAI|AZURE_OPENAI|AZURE_AI|GOOGLE_GEMINI|GEMINI|GOOGLE_VERTEX|OPENROUTER"
    r"|COPILOT_PROVIDER|CODEX_OSS|CODE_ASSIST|LITELLM(?:_PROXY)?|LLM|OLLAMA)"
    r"_(?:BASE_URL|API_BASE|ENDPOINT|HOST)|\bAZURE_API_BASE|\bAWS_ENDPOINT_URL_BEDROCK_RUNTIME"
)
_SETTING = r"base_url|baseURL|baseUrl"
_ASSIGNED = r"""["']?\s*[:=]\s*["']?(https?://[^\s"'`,\\]+)"""
_ANY_PROGRAMS = re.compile(f"(?:{_VARIABLE}){_ASSIGNED}")
_A_CLIENTS = re.compile(f"(?:{_VARIABLE}|{_SETTING}){_ASSIGNED}")
_COMMENT = re.compile(r"^\s*(#|//).*", re.MULTILINE)
#: opencode's way to name a variable in its settings.
_SUBSTITUTION = re.compile(r"\{env:(\w+)\}")
#: Local servers that clients know by name.
_NAMED = {
    re.compile(r"""["'= ]ollama\b|\s--oss\b"""): "http://localhost:11434",
    re.compile(r"""["'= ]lmstudio\b|\s--oss\b"""): "http://localhost:1234",
}


def endpoints_in_variables(files: Iterable[Path], command: Iterable[str]) -> list[str]:
    """Those of the environment, `.env` files and `env` itself, under model SDKs' names."""
    assignments = [f"{name}={value}" for name, value in os.environ.items()]
    return _found(_ANY_PROGRAMS, "\n".join([*assignments, *command, *map(read_settings, files)]))


def endpoints_in_settings(files: Iterable[Path], arguments: Iterable[str]) -> list[str]:
    given = " ".join(["", *arguments, os.environ.get("OPENCODE_CONFIG_CONTENT", "")])
    text = "\n".join([given, *map(read_settings, files)])
    named = [url for pattern, url in _NAMED.items() if pattern.search(text)]
    return _found(_A_CLIENTS, text) + named


def read_settings(path: Path) -> str:
    """Without its comments. What cannot be read is the program's own to complain of."""
    with suppress(LitmusError, OSError):
        if path.is_file():
            return _COMMENT.sub("", read_text(path))
    return ""


def _found(pattern: re.Pattern[str], text: str) -> list[str]:
    text = _SUBSTITUTION.sub(lambda named: os.environ.get(named[1], ""), text.replace("\\/", "/"))
    return [url for url in pattern.findall(text) if address_of(url)]
