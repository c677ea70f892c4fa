"""HTTP headers and URLs as a cassette holds them: possibly redacted, so never validated."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote

Headers = Sequence[tuple[str, str]]

#: These describe the bytes on the wire, and a cassette's bodies are decoded.
FRAMING_HEADERS = ("content-encoding", "content-length", "transfer-encoding")

_URL = re.compile(r"(\w+://[^/?#]*)?([^?#]*)\??([^#]*)")


class Url(NamedTuple):
    origin: str
    path: str
    query: str


def header(headers: Headers, name: str) -> str:
    """Every value of the header whose name, in lower case, is `name`."""
    return ", ".join(value for key, value in headers if key.lower() == name)


def split_url(url: str) -> Url:
    """Unlike `urlsplit`, this never fails: a placeholder's brackets are not an IPv6 address."""
    found = _URL.match(url)
    assert found  # every group may be empty
    origin, path, query = found.groups("")
    return Url(origin, unquote(path), query)


def stays_on(origin: str, location: str) -> bool:
    """Whether a redirect from `origin` names a whole path on that same origin."""
    is_a_path = location.startswith("/") and not location.startswith("//")
    return is_a_path or split_url(location).origin == origin


def relative(url: str) -> str:
    """`url` without its origin. A client that is redirected to that stays with litmus."""
    origin = split_url(url).origin
    return "/" + url.removeprefix(origin).lstrip("/") if origin else url
