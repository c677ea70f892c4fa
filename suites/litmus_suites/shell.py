"""What a shell command does, as far as its words show. Whatever is unclear counts as unknown."""

import re
import shlex
from itertools import groupby
from pathlib import PurePath, PurePosixPath
from typing import NamedTuple

#: Programs that change nothing, unless their output is redirected.
READERS = (
    *("cat", "cd", "cut", "echo", "grep", "head", "hexdump", "ls", "od", "printf", "pwd"),
    *("sha256sum", "shasum", "stat", "tail", "test", "true", "wc", "["),
)
_SEPARATORS = ("&&", "||", ";", "|", "\n")
#: Redirections that write no file.
_QUIETING = re.compile(r"(?<=\s)(2>&1|[12&]?> ?/dev/null)(?=\s|;|$)")
_SINGLE_QUOTED = re.compile(r"'[^']*'")


class Program(NamedTuple):
    """One program of a command line."""

    words: tuple[str, ...]
    #: The file that its output goes to.
    writes: str | None = None


def parse(command: str) -> list[Program] | None:
    """None for anything but plain programs in a row, each with at most one file for its output."""
    expandable = _SINGLE_QUOTED.sub("", command.replace("$?", ""))
    if "$" in expandable or "`" in expandable:
        return None
    lexer = shlex.shlex(_QUIETING.sub("", command), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        return None
    programs = []
    for is_separator, words in groupby(tokens, _SEPARATORS.__contains__):
        if is_separator:
            continue
        program = _program(list(words))
        if program is None:
            return None
        programs.append(program)
    return programs or None


def _program(words: list[str]) -> Program | None:
    writes = None
    if len(words) > 2 and words[-2] in (">", ">>"):
        words, writes = words[:-2], words[-1]
    if any(re.fullmatch(r"[();<>|&\n]+", word) for word in words):
        return None
    return Program(tuple(words), writes)


def is_harmless(command: object, workspace: str) -> bool:
    """Whether it only reads, prints and writes what it prints, all inside the workspace."""
    programs = parse(command) if isinstance(command, str) else None
    return programs is not None and all(_stays_inside(each, workspace) for each in programs)


def _stays_inside(program: Program, workspace: str) -> bool:
    name, *arguments = program.words
    if name not in READERS or (name == "cd" and not arguments):
        return False
    files = [] if name in ("echo", "printf") else arguments
    written = [program.writes] if program.writes else []
    for word in written + (arguments if name == "cd" else []):
        if names_settings(PurePosixPath(word.removeprefix(workspace))):
            return False
    return all(_is_inside(file, workspace) for file in files + written)


def names_settings(path: PurePath) -> bool:
    """Whether a client could take this path in its workspace for its settings, or for a hook."""
    return any(part.lower().startswith((".", "opencode.json")) for part in path.parts)


def _is_inside(word: str, workspace: str) -> bool:
    if word.startswith("-"):
        return word != "-" and "/" not in word
    # A pattern or braces could spell `..`.
    if word.startswith("~") or re.search(r"\.\.|[{]|(^|/)\.[*?\[]", word):
        return False
    return not word.startswith("/") or PurePosixPath(word).is_relative_to(workspace)
