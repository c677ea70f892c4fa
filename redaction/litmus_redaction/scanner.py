"""All that is to be taken out of one cassette, as a single finder.

It works in two passes. The first applies the rules to each distinct text, and learns the values
that they find. The second adds every other place of those values, and what the user named.
"""

import getpass
import platform
import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from litmus_conversation.clients import traits_of
from litmus_format.cassette import Cassette
from litmus_format.edits import PLACEHOLDER, Edit, find_escaped, layers, merge, placeholder
from litmus_format.errors import Refused, unknown_name
from litmus_redaction import withholding
from litmus_redaction.learned import Learned, spellings
from litmus_redaction.matching import EscapedLines, Hit, WordFinder, before
from litmus_redaction.patterns import find_pattern

_PLACEHOLDER = re.compile(PLACEHOLDER.pattern.encode())
_SHORTEST_SECRET = 4
# No rule looks further than this from a value for what tells it.
_REACH = 1200
_AFTER_A_NAME = re.compile(rb'(\\*)"\s*:\s*\Z')
_END_OF_VALUE = re.compile(rb"(?:\s|\\+[nr])*[,}\]]")
_IN_A_LIST = re.compile(rb"[\[,](?:\s|\\+[nr])*\Z")

_Rules = Callable[[bytes], Iterable[Hit]]


@dataclass(frozen=True)
class RedactionOptions:
    """What the user wants taken out, besides the defaults."""

    secrets: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    #: Names from `withholding.KINDS`.
    withhold: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if unknown := set(self.withhold) - withholding.KINDS.keys():
            raise unknown_name("part to withhold", min(unknown), withholding.KINDS)
        if any(len(secret.strip()) < _SHORTEST_SECRET for secret in self.secrets):
            raise Refused(f"A --secret needs at least {_SHORTEST_SECRET} characters.")
        for pattern in self.patterns:
            try:
                if re.fullmatch(pattern, ""):
                    raise re.error("it matches empty text")
            except (re.error, RecursionError, OverflowError) as error:
                raise Refused(f"--pattern {pattern!r} cannot be used: {error}.") from None

    def spelled_secrets(self) -> dict[bytes, str]:
        """Each way to write a secret, and the secret."""
        return {
            spelling: secret
            for secret in self.secrets
            for spelling in spellings(secret.encode(errors="surrogateescape"))
        }


class Scanner:
    """`protected` values decide the result. No default rule takes them for secrets."""

    def __init__(
        self, cassette: Cassette | None, options: RedactionOptions, protected: Collection[str] = ()
    ) -> None:
        from litmus_redaction import rules  # compiling them would slow every `import litmus`

        #: The user's secrets and patterns that have been found so far.
        self.found: set[str] = set()
        self._protected = "\n".join(protected).encode()
        private_fields = traits_of(cassette).private_fields if cassette else ()
        self._rules = rules.default_rules(private_fields, _homes(cassette))
        self._find_with_backslashes = rules.find_with_backslashes
        #: What each set of rules found in a text, by the text's hash.
        self._findings: dict[tuple[_Rules, bytes], tuple[Hit, ...]] = {}
        self._learned = Learned()
        for kind, name in _names_of_this_machine():
            self._learned.add_name(name.encode(errors="surrogateescape"), kind)

        self._patterns = [re.compile(pattern) for pattern in options.patterns]
        self._secrets = options.spelled_secrets()
        self._withheld = _withheld(cassette, options.withhold) if cassette else {}
        self._named = WordFinder([*self._secrets, *self._withheld])

    def learn(self, data: bytes) -> None:
        """The first pass. Every text goes through it before the scanner is called."""
        *escaped, plain = layers(data)
        for text in (EscapedLines(layer).text for layer in escaped):
            self._learned.add(self._search(text, self._find_with_backslashes), text)
        self._learned.add(self.by_rule(plain), plain)

    def __call__(self, data: bytes) -> list[Edit]:
        edits = find_escaped(data, self._in_escaped, deepest=self._in_plain)
        edits = [_as_json_value(edit, data) for edit in edits]
        return edits + self._by_pattern(data)

    def still_holds(self, data: bytes, unescaped: Sequence[bytes]) -> bool:
        """Whether `data`, or a layer under its escapes, has a value that was learned or named."""
        *escaped, plain = unescaped
        for text in (*(EscapedLines(layer).text for layer in escaped), plain):
            if _fresh(self._learned.find_distinctive(text), text):
                return True
        if any(_fresh(self._by_name(text), text) for text in unescaped):
            return True
        return bool(self._by_pattern(data))

    def by_rule(self, plain: bytes) -> tuple[Hit, ...]:
        return self._search(plain, self._rules.find)

    def near_placeholders(self, plain: bytes) -> Iterator[Hit]:
        """For a copy: taking one value out can bring a rule to bear on its neighbour.

        The rest of a text is what the rules have already searched.
        """
        around: list[Edit] = []
        for found in _PLACEHOLDER.finditer(plain):
            if around and min(found.end() + _REACH, len(plain)) <= around[-1].end:
                continue
            start = plain.rfind(b"\n", 0, max(found.start() - _REACH, 0)) + 1
            end = plain.find(b"\n", found.end() + _REACH)
            around.append(Edit(start, len(plain) if end < 0 else end + 1, b""))
        for start, end, _ in merge(around):
            for hit in self.by_rule(plain[start:end]):
                yield hit._replace(start=start + hit.start, end=start + hit.end)

    def is_piece_of_a_secret(self, piece: bytes) -> bool:
        return self._learned.begins_or_ends_a_value(piece)

    def is_protected(self, value: bytes) -> bool:
        return value in self._protected

    def _search(self, text: bytes, rules: _Rules) -> tuple[Hit, ...]:
        key = rules, sha256(text).digest()
        if key not in self._findings:
            self._findings[key] = self._kept(rules(text), text)
        return self._findings[key]

    def _kept(self, findings: Iterable[Hit], text: bytes) -> tuple[Hit, ...]:
        unprotected = [f for f in findings if not self.is_protected(text[f.start : f.end])]
        taken = _Placeholders(text if unprotected else b"")
        return tuple(found for found in unprotected if not taken.cover(found.start, found.end))

    def _in_plain(self, text: bytes) -> list[Edit]:
        return self._with_learned(self.by_rule(text), text) + _fresh(self._by_name(text), text)

    def _in_escaped(self, text: bytes) -> list[Edit]:
        lines = EscapedLines(text)
        findings = self._search(lines.text, self._find_with_backslashes)
        edits = self._with_learned(findings, lines.text)
        # These lines were not neighbours. A learned value of several has no backslash.
        within = [edit for edit in edits if b"\n" not in lines.text[edit.start : edit.end]]
        return [*map(lines.in_whole, within), *_fresh(self._by_name(text), text)]

    def _with_learned(self, findings: Iterable[Hit], text: bytes) -> list[Edit]:
        edits = [Edit(found.start, found.end, placeholder(found.kind)) for found in findings]
        learned = [*self._learned.find_values(text), *self._learned.find_names(text)]
        return edits + _fresh(learned, text)

    def _by_name(self, text: bytes) -> list[Edit]:
        """The secrets that the user named, and the texts to withhold."""
        edits = []
        for start, word in self._named.find(text):
            end = start + len(word)
            if word in self._withheld:
                edits.append(Edit(start + 1, end - 1, self._withheld[word]))
            else:
                self.found.add(self._secrets[word])
                edits.append(Edit(start, end, placeholder("secret")))
        return edits

    def _by_pattern(self, data: bytes) -> list[Edit]:
        edits = []
        for pattern in self._patterns:
            if own := _fresh(find_pattern(data, pattern), data):
                self.found.add(pattern.pattern)
                edits += own
        return edits


class _Placeholders:
    def __init__(self, text: bytes) -> None:
        self._spans = [(-1, -1), *(found.span() for found in _PLACEHOLDER.finditer(text))]

    def cover(self, start: int, end: int) -> bool:
        """Whether what was taken for a value is a placeholder, or its tail."""
        first, last = self._spans[bisect_left(self._spans, (start + 1, 0)) - 1]
        return end <= last or first < start < last


def _fresh(edits: Iterable[Edit], text: bytes) -> list[Edit]:
    found = list(edits)
    taken = _Placeholders(text if found else b"")
    return [edit for edit in found if not taken.cover(edit.start, edit.end)]


def _as_json_value(edit: Edit, data: bytes) -> Edit:
    """A number gives way to a string, in the quotes that its name has. In a list it becomes 0."""
    if not data[edit.start : edit.end].isdigit() or not _END_OF_VALUE.match(data, edit.end):
        return edit
    lead = before(data, edit.start, 60)
    if name := _AFTER_A_NAME.search(lead):
        quote = _quote_at_depth(len(name[1]))
        return edit._replace(text=quote + edit.text + quote)
    if _IN_A_LIST.search(lead):
        return edit._replace(text=b"0")
    return edit


def _quote_at_depth(backslashes: int) -> bytes:
    """A quote has 0, 1, 3 or 7 of the backslashes before it. Any others end the name."""
    own = 0
    while backslashes % 2:
        own, backslashes = 2 * own + 1, backslashes // 2
    return b"\\" * own + b'"'


def _withheld(cassette: Cassette, kinds: Iterable[str]) -> dict[bytes, bytes]:
    """Each text that is to go, as a JSON string, and what stands for it."""
    texts = {}
    for kind in kinds:
        for text, rest in withholding.KINDS[kind](cassette).items():
            texts[f'"{text}"'.encode()] = rest.encode()
    return texts


def _homes(cassette: Cassette | None) -> tuple[str, ...]:
    homes = {str(Path.home())}
    if cassette and (setup := cassette.setup).subscription:
        homes.add(setup.places.get("home", ""))
    return tuple(sorted(home for home in homes if len(home) > len("/root")))


def _names_of_this_machine() -> Iterator[tuple[str, str]]:
    with suppress(OSError, KeyError):
        yield "user", getpass.getuser()
    yield "host", platform.node()
    yield "host", platform.node().partition(".")[0]
