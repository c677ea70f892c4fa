"""All that is to be taken out of one cassette, as a single finder."""

import base64
import getpass
import platform
import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from urllib.parse import quote, quote_plus

from litmus.sharing.patterns import find_pattern
from litmus.sharing.rules import (
    HOMES,
    IDENTITY_FIELDS,
    IDENTITY_VARIABLES,
    Rule,
    default_rules,
    field_rules,
    matches,
)
from litmus_conversation.clients import traits_of
from litmus_conversation.dialects import DIALECTS, dialect_for
from litmus_conversation.recorded import read_calls
from litmus_format.cassette import Cassette
from litmus_format.edits import PLACEHOLDER, WITHHELD, Edit, find_escaped, literals, placeholder
from litmus_format.errors import Refused

_PLACEHOLDER = re.compile(PLACEHOLDER.pattern.encode())
_SHORTEST_SECRET = 4
# An id this long is replaced wherever it appears. A shorter one could be an ordinary word.
_DISTINCTIVE = 12
# A name is replaced only in paths and addresses: `root` is also a word.
_NAME_PLACES = (
    rb"(?:[/\\@]|-home-|-Users-|-of-)(?P<value>%b)(?=[/\\:-])",
    rb"(?<![\w.-])(?=[\w.-]++@\w)(?P<value>%b)@",
    rb"(?<=\w)@(?P<value>%b)(?![\w-])",
)
_UNUSABLE = re.compile(rb"\[REDACTED:|^\{")
_AFTER_FIRST_WORD = re.compile(rb'[\s"].*', re.DOTALL)
_ANONYMOUS = {b"localhost", b""}


@dataclass(frozen=True)
class RedactionOptions:
    """What the user wants taken out, besides the defaults."""

    secrets: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    withhold_system: bool = False

    def __post_init__(self) -> None:
        if any(len(secret.strip()) < _SHORTEST_SECRET for secret in self.secrets):
            raise Refused(f"A --secret needs at least {_SHORTEST_SECRET} characters.")
        for pattern in self.patterns:
            try:
                if re.fullmatch(pattern, ""):
                    raise re.error("it matches empty text")
            except (re.error, RecursionError, OverflowError) as error:
                raise Refused(f"--pattern {pattern!r} cannot be used: {error}.") from None


def spellings(secret: str) -> Iterator[bytes]:
    """A secret as it is, in a URL, and inside base64 at any alignment."""
    raw = secret.encode(errors="surrogateescape")
    yield from (raw, quote(raw).encode(), quote(raw, "").encode(), quote_plus(raw).encode())
    for skipped in range(3 if len(raw) >= _DISTINCTIVE else 0):
        rest = raw[skipped:]
        yield base64.b64encode(rest[: len(rest) // 3 * 3])


class Scanner:
    """`protected` values decide the result. No default rule takes them for secrets."""

    def __init__(
        self, cassette: Cassette, options: RedactionOptions, protected: Collection[str] = ()
    ) -> None:
        self._protected = "\n".join(protected).encode()
        #: The user's secrets and patterns that have been found so far.
        self.found: set[str] = set()
        self._patterns = [re.compile(pattern) for pattern in options.patterns]
        self._secrets = {
            secret: literals(dict.fromkeys(spellings(secret), placeholder("secret")))
            for secret in options.secrets
        }
        self._prompts = _system_prompts(cassette) if options.withhold_system else {}
        names = dict(IDENTITY_FIELDS)
        if private := "|".join(map(re.escape, traits_of(cassette).private_fields)):
            names["private"] = private
        fields = [rule for kind, pattern in names.items() for rule in field_rules(kind, pattern)]
        fields += IDENTITY_VARIABLES
        self._rules = [*default_rules(), *fields, *_learned_rules(cassette, fields)]

    def __call__(self, data: bytes) -> list[Edit]:
        edits = find_escaped(data, self._in_layer)
        for pattern in self._patterns:
            edits += self._noted(pattern.pattern, _fresh(find_pattern(data, pattern), data))
        return edits

    def _in_layer(self, data: bytes) -> list[Edit]:
        edits = [e for e in self._by_rule(data) if data[e.start : e.end] not in self._protected]
        for secret, find in self._secrets.items():
            edits += self._noted(secret, list(find(data)))
        edits += [Edit(at + 1, end - 1, text) for at, end, text in literals(self._prompts)(data)]
        return _fresh(edits, data)

    def _noted(self, wish: str, edits: list[Edit]) -> list[Edit]:
        if edits:
            self.found.add(wish)
        return edits

    def _by_rule(self, data: bytes) -> Iterator[Edit]:
        for kind, found in matches(self._rules, data):
            group = "value" if "value" in found.re.groupindex else 0
            mark = b'"' if "number" in found.re.groupindex else b""
            # An id made of JSON has members of its own, found under its escapes.
            if not (group and kind == "id" and found[group].startswith(b"{")):
                yield Edit(*found.span(group), mark + placeholder(kind) + mark)


def _fresh(edits: list[Edit], data: bytes) -> list[Edit]:
    done = [(-1, -1), *(found.span() for found in _PLACEHOLDER.finditer(data))] if edits else []
    return [edit for edit in edits if not _within(edit, done)]


def _within(edit: Edit, placeholders: list[tuple[int, int]]) -> bool:
    """Whether a rule has taken a placeholder, or its tail, for a value."""
    start, end = placeholders[bisect_right(placeholders, edit.start, key=itemgetter(0)) - 1]
    return edit.end <= end or start < edit.start < end


def _system_prompts(cassette: Cassette) -> dict[bytes, bytes]:
    """Each system prompt as a JSON string, and what stands for it: at least its markers."""
    traits = traits_of(cassette)
    sent = [turn.sent for turn in read_calls(cassette)]
    # Other endpoints take the same shapes: token counting, and many a local server's own API.
    others = (e.request_body for e in cassette.exchanges if dialect_for(e.url) is None)
    sent += [d.read_prompt(body, "", cassette.limits) for body in others for d in DIALECTS]
    texts = {m.text for prompt in sent if prompt for m in prompt.messages if m.role == "system"}
    markers = (*traits.summary_markers, *traits.side_markers)
    return {
        f'"{text}"'.encode(): " ".join([WITHHELD, *(m for m in markers if m in text)]).encode()
        for text in sorted(texts)
        if text and not text.startswith(WITHHELD)
    }


def _learned_rules(cassette: Cassette, fields: list[Rule]) -> Iterator[Rule]:
    """Rules for the names and ids that the cassette, or this machine, gives away."""
    learned: dict[str, set[bytes]] = {"user": set(), "host": set(), "id": set(), "private": set()}

    def learn(data: bytes) -> list[Edit]:
        for kind, found in matches([*fields, *HOMES], data):
            if kind != "home":
                learned[kind].add(found["value"])
            elif "user" in found.re.groupindex:
                learned["user"].add(found["user"])
        return []

    for part in cassette.parts.values():
        find_escaped(part, learn)
    homes = {str(Path.home())}
    if (setup := cassette.setup).subscription:
        homes.add(setup.places.get("home", ""))
    with suppress(OSError, KeyError):
        learned["user"].add(getpass.getuser().encode())
    learned["host"] |= {platform.node().encode(), platform.node().partition(".")[0].encode()}

    folders = (home.encode(errors="surrogateescape") for home in homes if len(home) > 4)
    yield from _rules_for("home", folders, rb"(?<![\w.<\]-])(?:%b)(?![\w-])")
    for kind in ("id", "private"):
        yield from _rules_for(kind, (v for v in learned[kind] if len(v) >= _DISTINCTIVE), rb"%b")
    for kind in ("user", "host", "private"):
        yield from _rules_for(kind, learned[kind], *_NAME_PLACES)


def _rules_for(kind: str, values: Iterable[bytes], *templates: bytes) -> list[Rule]:
    usable = [v for v in values if v.strip() not in _ANONYMOUS and not _UNUSABLE.search(v)]
    usable.sort(key=lambda value: (-len(value), value))
    either = b"|".join(map(re.escape, usable))
    cue = re.compile(b"|".join(re.escape(_AFTER_FIRST_WORD.sub(b"", value)) for value in usable))
    return [Rule(kind, re.compile(template % either), cue) for template in templates if usable]
