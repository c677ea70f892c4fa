"""Clients of other versions than the pinned ones, and what they say when they cannot start."""

from pathlib import Path

import pytest

from litmus_adapters.clients import executables, releases
from litmus_adapters.clients.base import bare_environment
from litmus_adapters.clients.executables import cause_in
from litmus_conversation.versions import order
from litmus_format.errors import Refused


def program(source):
    path = Path("client").absolute()
    path.write_text(f"#!/bin/sh\n{source}\n")
    path.chmod(0o755)
    return path


def test_a_flag_that_the_help_omits_is_dropped_or_given_its_older_name():
    binary = program('[ "$1" = serve ] && echo "--tools LIST  --old-acp  --safe-mode-extra"')
    newer = {"--safe-mode": "", "--acp": "--old-acp", "--tools": ""}
    given = ["serve", "--safe-mode", "--acp", "--tools=Bash", "--hidden"]
    kept = executables.known_arguments(binary, given, newer, bare_environment)
    assert kept == ["serve", "--old-acp", "--tools=Bash", "--hidden"]


def test_the_version_of_a_crashed_clients_runtime_is_not_taken_for_its_own():
    binary = program("echo 'Node.js v20.1.0' >&2; exit 1")
    assert executables.printed(binary, ("--version",), bare_environment) == ""


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("error: unexpected argument '--x' found\n\nUsage: a\nFor more, try '--help'.", "error: unexpected argument '--x' found"),
        ("file:///a.js:1\n  throw new Error(x)\n  ^\nTypeError: no fetch\n    at f (a.js:1)\n}\nNode.js v18.0.0", "TypeError: no fetch"),
        ('Traceback (most recent call last):\n  File "a.py"\n    raise KeyError(k)\nKeyError: 3', "KeyError: 3"),
        ("WARNING: error in PATH\n\x1b[31mError loading config:\x1b[0m\nunknown field `a`\n  |", "Error loading config: unknown field `a`"),
        ("Unknown argument: acp\nUsage: gemini\n  --help  Show help", "Unknown argument: acp"),
        ("starting\nout of cheese\n", "out of cheese"),
        ("", ""),
    ],
)  # fmt: skip
def test_the_cause_is_found_among_a_clients_last_words(written, cause):
    assert cause_in(written.splitlines()) == cause


@pytest.mark.parametrize("text", ["latest", "1.2", "^1.2.3", "1.2.3/../x", "1.2.3 --global", "file:x"])
def test_only_an_exact_version_is_installed(text):
    with pytest.raises(Refused, match="not an exact version"):
        releases.parse_version(text)


def test_versions_sort_by_number():
    versions = ["0.9.0", "0.10.0-rc.1", "0.10.0", "1.0.0"]
    assert sorted(["1.0.0", "0.10.0", "0.9.0", "0.10.0-rc.1"], key=order) == versions
