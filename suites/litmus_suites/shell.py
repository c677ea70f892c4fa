"""What a shell command does, as far as its words show. Whatever is unclear counts as unknown."""

import re
import shlex
from pathlib import PurePosixPath
from typing import NamedTuple

#: Programs that change nothing, unless their output is redirected.
READERS = (
    *("cat", "cd", "cut", "echo", "grep", "head", "hexdump", "ls", "od", "printf", "pwd"),
    *("sha256sum", "shasum", "stat", "tail", "test", "true", "wc", "["),
)
_SEPARATORS = ("&&", "||", ";", "|", "\n")
_QUIETING = re.compile(r"(?<=\s)(2>&1|[12&]?> ?/dev/null)(?=\s|;|$)")
_QUOTED_AS_IT_IS = re.compile(r"'[^']*'")


class Part(NamedTuple):
    """One program of a command line."""

    words: tuple[str, ...]
    #: The file that its output goes to.
    writes: str | None = None

    @property
    def only_reads(self) -> bool:
        return self.writes is None and self.words[0] in READERS


def parse(command: str) -> list[Part] | None:
    """None for anything but plain programs in a row, each with at most one file for its output."""
    if re.search(r"[$`]", _QUOTED_AS_IT_IS.sub("", command.replace("$?", ""))):
        return None
    lexer = shlex.shlex(_QUIETING.sub("", command), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    try:
        tokens = [*lexer, ";"]
    except ValueError:
        return None
    parts, start = [], 0
    for end, token in enumerate(tokens):
        if token in _SEPARATORS:
            if words := tokens[start:end]:
                parts.append(_part(words))
            start = end + 1
    plain = [part for part in parts if part]
    return plain if plain and len(plain) == len(parts) else None


def _part(words: list[str]) -> Part | None:
    writes = None
    if len(words) > 2 and words[-2] in (">", ">>"):
        words, writes = words[:-2], words[-1]
    if any(re.fullmatch(r"[();<>|&\n]+", word) for word in words):
        return None
    return Part(tuple(words), writes)


def is_harmless(command: object, workspace: str) -> bool:
    """Whether it only reads, prints and writes what it prints, all inside the workspace."""
    parts = parse(command) if isinstance(command, str) else None
    return parts is not None and all(_stays_inside(part, workspace) for part in parts)


def _stays_inside(part: Part, workspace: str) -> bool:
    program, *arguments = part.words
    if program not in READERS or (program == "cd" and not arguments):
        return False
    paths = [] if program in ("echo", "printf") else arguments
    if part.writes:
        hidden = any(name.startswith(".") for name in PurePosixPath(part.writes).parts[-1:])
        return not hidden and all(_is_inside(path, workspace) for path in [*paths, part.writes])
    return all(_is_inside(path, workspace) for path in paths)


def _is_inside(word: str, workspace: str) -> bool:
    if word.startswith("-"):
        return word != "-" and "/" not in word
    # A pattern or braces could spell `..`.
    if word.startswith("~") or re.search(r"\.\.|[{]|(^|/)\.[*?\[]", word):
        return False
    return not word.startswith("/") or PurePosixPath(word).is_relative_to(workspace)
