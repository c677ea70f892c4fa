"""Private keys: whole, cut short at either end, or with a tool's own text round each line."""

import base64
import re
from collections.abc import Iterable, Iterator

from litmus_redaction.matching import Hit, Rule, before, rule
from litmus_redaction.rules.values import looks_random

_KIND = "private-key"
_LONGEST_KEY = 16_000
#: Lines without key material that may come before the first with some: headers, or code.
_MOST_HEADERS = 5

_BEGIN = re.compile(rb"-----BEGIN [A-Z0-9 ]{0,20}\Z")
_END = re.compile(rb"-----END [A-Z0-9 ]{0,20}\Z")
_WHOLE = re.compile(rb"PRIVATE KEY[A-Z ]{0,9}-----(?:[\w\s+/=:,]|-(?!-))*+-----END [A-Z0-9 ]*-----")
_LINE = re.compile(rb"[^\n]+")
_FULL_LINE = re.compile(rb"[A-Za-z0-9+/]{32,}={0,2}")
_LAST_LINE = re.compile(rb"(?<![\w.])([A-Za-z0-9+/]{2,31}={0,2})[\s\"'`,;+\\]*\Z")
#: Where the JSON string that holds the key ends, or the next block begins.
_STOP = re.compile(rb'-----(?:END|BEGIN) |"\s*(?:[}\]]|,\s*"\w+"\s*:)')


def _armoured(text: bytes, at: int) -> Iterator[Hit]:
    lead = before(text, at, 32)
    if begin := _BEGIN.search(lead):
        if whole := _WHOLE.match(text, at, at + _LONGEST_KEY):
            yield Hit(_KIND, at - len(begin[0]), whole.end())
        else:
            yield from _from_here(text, at)
    elif end := _END.search(lead):
        stop = at - len(end[0])
        start = max(stop - _LONGEST_KEY, 0)
        start = max(start, text.rfind(b"-----", start, stop - 1))
        yield from _body(text, reversed([*_LINE.finditer(text, start, stop)]), is_backwards=True)


def _from_here(text: bytes, at: int) -> Iterator[Hit]:
    stop = _STOP.search(text, at, at + _LONGEST_KEY)
    lines = _LINE.finditer(text, at, stop.start() if stop else at + _LONGEST_KEY)
    return _body(text, lines, is_backwards=False)


def _body(text: bytes, lines: Iterable[re.Match[bytes]], is_backwards: bool) -> Iterator[Hit]:
    """The base64 in `lines`, until they stop having any. The key's last line may be short."""
    patience, has_begun = _MOST_HEADERS, False
    short: Hit | None = None
    for line in lines:
        runs = [run for run in _FULL_LINE.finditer(text, *line.span()) if looks_random(run[0])]
        if runs:
            if short:
                yield short
            yield from (Hit(_KIND, *run.span()) for run in runs)
            patience, has_begun, short = 1, True, None
            continue
        last = _LAST_LINE.search(text, max(line.start(), line.end() - 60), line.end())
        if last and len(last[1]) % 4 == 0 and not last[1].isdigit():
            if is_backwards and not has_begun:
                short = Hit(_KIND, *last.span(1))
            elif has_begun and not is_backwards and not last[1].istitle() and not last[1].islower():
                yield Hit(_KIND, *last.span(1))
        patience -= 1
        if patience < 0:
            return


_BARE_START = re.compile(rb"b3BlbnNzaC1rZXktdjE|MII[\w+/]{3}IBA[AD]|Private-Lines: \d")


def _bare(text: bytes, at: int) -> Iterable[Hit]:
    """OpenSSH's and PKCS's keys are known by their first bytes, and PuTTY's by a label."""
    if before(text, at, 1).isalnum() or not _BARE_START.match(text, at):
        return ()
    if text.startswith(b"Private", at) or _FULL_LINE.match(text, at):
        return _from_here(text, at)
    return ()


def _encodes_a_key(encoded: bytes) -> bool:
    return b"PRIVATE" in base64.b64decode(encoded[:48])


RULES = (
    Rule(("private key-----", "private key block-----"), _armoured),
    Rule(("b3blbnnzac1rzxktdje", "mii", "private-lines: "), _bare),
    # A whole file in base64, as in a kubeconfig.
    rule(_KIND, "ls0tls1crudjti", r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{40,}=*", accept=_encodes_a_key),
)
