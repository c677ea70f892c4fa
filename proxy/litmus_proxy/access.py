"""The secret without which litmus's ports are of no use to another process on the machine.

It is a proxy's password, or the start of a base URL's path. A process has one, so that an SDK
client that outlives one test still reaches the next.
"""

import re
import secrets

TOKEN = secrets.token_hex(12)
PROXY_USER = "litmus"
NO_TOKEN = "this port serves only the program that litmus started"

_PREFIXED = re.compile(r"/(\w{24})(?:-(\d{1,3}))?(?=[/?]|$)", re.ASCII)


def prefix(number: int = 0) -> str:
    """How the path of a listener's base URL starts. It has one number for each upstream."""
    return f"/{TOKEN}-{number}" if number else f"/{TOKEN}"


def split_prefix(target: str) -> tuple[int, str] | None:
    """The number in a request's prefix, and the rest of its target. None without the secret."""
    found = _PREFIXED.match(target)
    if not (found and secrets.compare_digest(found[1], TOKEN)):
        return None
    rest = target[found.end() :]
    return int(found[2] or 0), rest if rest.startswith("/") else f"/{rest}"
