"""The `--trust` file: `authorized_keys` lines, each of which may begin with its key's role."""

import re
from pathlib import Path
from typing import Literal, get_args

from litmus_format.errors import Refused
from litmus_format.keys import PUBLIC_KEY_PATTERN
from litmus_format.textfiles import read_text

#: A recorder seals cassettes and manifests. A redactor seals replacements.
Role = Literal["recorder", "redactor"]
ROLES: frozenset[Role] = frozenset(get_args(Role))

_ROLE_OPTION = re.compile(r'(?:^|[, ])role="([^"]*)"(?=[, ])')
_LIKE_A_ROLE = re.compile(r"(?i)(?:^|[, ])roles? ?[=:]|^\W?re(?:corder|dactor)\W? $")
_ROLE_IN_COMMENT = re.compile(r"(?i)\brole ?= ?\W?re(?:corder|dactor)\b")


def read_trusted(path: Path) -> dict[str, frozenset[Role]]:
    """Each Ed25519 key in the file, with its roles. Other kinds of key are passed over."""
    trusted: dict[str, frozenset[Role]] = {}
    for number, raw in enumerate(read_text(path).splitlines(), start=1):
        line = " ".join(raw.split())
        found = re.search(PUBLIC_KEY_PATTERN, line)
        if line.startswith("#") or not found:
            continue
        roles = _roles(line[: found.start()], line[found.end() :], f"{path} line {number}")
        trusted[found[0]] = trusted.get(found[0], frozenset()) | roles
    if not trusted:
        raise Refused(f"{path} holds no ssh-ed25519 public key. `litmus key` prints such a line.")
    return trusted


def _roles(options: str, comment: str, where: str) -> frozenset[Role]:
    """A role that is misspelled or misplaced is refused: passed over, it would grant both."""
    named = {name.strip() for value in _ROLE_OPTION.findall(options) for name in value.split(",")}
    other_options = _ROLE_OPTION.sub("", options)
    if named - ROLES or _LIKE_A_ROLE.search(other_options) or _ROLE_IN_COMMENT.search(comment):
        raise Refused(
            f'{where}: this role cannot be read. Begin the line with role="recorder" or '
            'role="redactor", or give no role to allow both.'
        )
    return frozenset(role for role in ROLES if role in named) or ROLES
