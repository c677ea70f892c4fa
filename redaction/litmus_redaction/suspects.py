"""What still looks like a secret in a copy, so that its sender knows where to read."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace

from litmus_redaction.matching import before, native
from litmus_redaction.scanner import Scanner

# Anything longer is an image, a signature or an encrypted item.
_LONGEST = 300
_SHOWN = 3
_FEW = 3
_LONG_RUN = rb"[A-Za-z0-9][\w+/-]{19,}={0,2}"
_SHAPES = (
    ("hex", re.compile(rb"[0-9a-fA-F]+")),
    ("letters and digits", re.compile(rb"[A-Za-z0-9]+")),
    ("base64", re.compile(rb"[A-Za-z0-9+/]+=*")),
)
#: The ids of messages and calls, UUIDs, paths, and alphabets.
_HARMLESS = re.compile(
    rb"(?:msg|toolu|srvtoolu|tooluse|call|req|resp|rs|fc|ctc|cmp|ses|prt|evt|chatcmpl|sha\d+)[-_].*"
    rb"|.*[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}.*|(?:.*/)?[a-z-]{3,}/(?:.*/)?[a-z-]{3,}(?:/.*)?"
    rb"|.*(?:0123456789|abcdefgh|ABCDEFGH).*"
)
_LABELLED_HARMLESS = re.compile(
    rb"(?:(?i:\bid|[-_]id|uuid|sha\d*|hash|digest|checksum|commit|integrity|signature|etag|nonce"
    rb"|fingerprint|obfuscation|cf-ray|websocket-(?:key|accept))|[a-z]Id|ID)\W{1,6}\Z"
)
_TELLING = re.compile(r"(?i)pass|secret|token|key|auth|cred|login|paste|use|with|is$")
_LABEL = re.compile(rb"(?<![\w-])([A-Za-z][A-Za-z_-]{1,29})\W{1,6}\Z")


@dataclass
class Suspect:
    """A value that was left in the copy. Nothing here gives it away."""

    cassette: str
    #: The line of the cassette where it first stands, or where its stream begins.
    line: int
    #: The word before it, if there is one.
    after: str
    #: Its first characters.
    masked: str
    length: int
    shape: str
    #: Bits for each character, by Shannon's measure of the value itself.
    entropy: float
    #: How many stored texts hold it.
    places: int = 1
    #: The rank of its group, from 1. Values that follow the same word are one group.
    group: int = 0


class Suspects:
    def __init__(self) -> None:
        self._by_value: dict[bytes, Suspect] = {}

    def search(self, plain: bytes, scanner: Scanner, cassette: str, line: int) -> None:
        """`plain` is a text of the copy, under all its escapes."""
        spans = {match[0]: match.span() for match in native(_LONG_RUN).finditer(plain)}
        spans = {value: span for value, span in spans.items() if _is_suspect(plain, *span)}
        spans |= {
            plain[f.start : f.end]: (f.start, f.end) for f in scanner.near_placeholders(plain)
        }
        for value, (start, _) in spans.items():
            if value in self._by_value:
                self._by_value[value].places += 1
            elif not scanner.is_protected(value) and b"[REDACTED:" not in value:
                self._by_value[value] = _describe(value, before(plain, start, 40), cassette, line)

    def ranked(self) -> list[Suspect]:
        """Group by group, the likeliest first."""
        groups: dict[str | int, list[Suspect]] = {}
        for suspect in sorted(self._by_value.values(), key=lambda suspect: -suspect.entropy):
            groups.setdefault(suspect.after.lower() or suspect.length, []).append(suspect)
        ranked = []
        for rank, group in enumerate(sorted(groups.values(), key=_unlikeliness), start=1):
            ranked += [replace(suspect, group=rank) for suspect in group]
        return ranked


def _unlikeliness(group: list[Suspect]) -> tuple[bool, bool, bool, float]:
    """A session has few secrets and many ids. Hex is mostly hashes."""
    first = group[0]
    is_telling = bool(_TELLING.search(first.after))
    return len(group) > _FEW, not is_telling, first.shape == "hex", -first.entropy


def _is_suspect(text: bytes, start: int, end: int) -> bool:
    from litmus_redaction.rules.values import looks_random

    value = text[start:end]
    if len(value) > _LONGEST or not looks_random(value) or _HARMLESS.fullmatch(value):
        return False
    return not _LABELLED_HARMLESS.search(before(text, start, 24))


def _describe(value: bytes, lead: bytes, cassette: str, line: int) -> Suspect:
    label = _LABEL.search(lead)
    shape = next((name for name, pattern in _SHAPES if pattern.fullmatch(value)), "mixed")
    shares = [count / len(value) for count in Counter(value).values()]
    entropy = -sum(share * math.log2(share) for share in shares)
    shown = value[: min(_SHOWN, len(value) // 6)].decode(errors="replace")
    after = label[1].decode() if label else ""
    return Suspect(cassette, line, after, f"{shown}…", len(value), shape, round(entropy, 1))
